#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_set_requires_grad (GTensor *self, gboolean requires_grad, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_get_requires_grad (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_get_grad (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_set_grad (GTensor *self, GTensor *grad, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_backward (GTensor *self, GTensor *gradient, gboolean retain_graph,
                            GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_compute_gradients (GTensor *self, GTensor **inputs, gsize n_inputs,
                                       GTensor *gradient, gboolean retain_graph, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_record_gradients (GTensor *self, GTensor **inputs, gsize n_inputs,
                                      GTensor *gradient, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_get_grad_enabled (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_set_grad_enabled (gboolean enabled);

G_END_DECLS
