#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
char **gtensor_list_operators (void);
G_TENSOR_AVAILABLE_IN_ALL
char *gtensor_get_operator_signature (const char *name, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *gtensor_call_operator (const char *name, GIValue **args, gsize n_args, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *gtensor_call_operator_out (const char *name, GIValue **args, gsize n_args, GTensor *out,
                                    GError **error);

G_END_DECLS
