#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor-generator.h"
#include "gtensor/gobject/tensor/g-tensor-quantizer.h"
#include "gtensor/gobject/value/g-ivalue.h"
#include "gtensor/gobject/value/g-tensor-rref.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_tensor (GTensor *tensor);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_ivalue_get_tensor (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_storage (GStorage *storage);
G_TENSOR_AVAILABLE_IN_ALL
GStorage *g_ivalue_get_storage (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_generator (GTensorGenerator *generator);
G_TENSOR_AVAILABLE_IN_ALL
GTensorGenerator *g_ivalue_get_generator (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_quantizer (GTensorQuantizer *quantizer);
G_TENSOR_AVAILABLE_IN_ALL
GTensorQuantizer *g_ivalue_get_quantizer (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_future (GTensorFuture *future);
G_TENSOR_AVAILABLE_IN_ALL
GTensorFuture *g_ivalue_get_future (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_rref (GTensorRRef *rref);
G_TENSOR_AVAILABLE_IN_ALL
GTensorRRef *g_ivalue_get_rref (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_foreign (GObject *object);
G_TENSOR_AVAILABLE_IN_ALL
GObject *g_ivalue_get_foreign (GIValue *self, GError **error);

G_END_DECLS
