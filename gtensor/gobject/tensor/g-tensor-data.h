#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/gobject/value/g-ivalue-data.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_scalar (double value);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_int_scalar (gint64 value);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_doubles (const double *values, gsize n_values, const gint64 *sizes,
                                    gsize n_sizes, GTensorDType dtype, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_ints (const gint64 *values, gsize n_values, const gint64 *sizes,
                                 gsize n_sizes, GTensorDType dtype, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_bytes (GBytes *bytes, const gint64 *sizes, gsize n_sizes,
                                  GTensorDType dtype, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_memory (gpointer data, const gint64 *sizes, gsize n_sizes,
                                   GTensorDType dtype, GDestroyNotify notify, gpointer user_data,
                                   GError **error);

G_TENSOR_AVAILABLE_IN_ALL
double g_tensor_to_double (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_to_int (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
double *g_tensor_to_doubles (GTensor *self, gsize *n_values, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 *g_tensor_to_ints (GTensor *self, gsize *n_values, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GBytes *g_tensor_to_bytes (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GBytes *g_tensor_export_bytes (GTensor *self, gsize *offset, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorDevice g_tensor_get_device (GTensor *self);

G_END_DECLS
