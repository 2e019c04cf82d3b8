#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_set_size (GTensor *self, gint64 dim, gint64 size, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_set_stride (GTensor *self, gint64 dim, gint64 stride, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_set_storage_offset (GTensor *self, gint64 offset, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_resize (GTensor *self, const gint64 *sizes, gsize n_sizes, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_resize_dim (GTensor *self, gint64 rank, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_set_data (GTensor *self, GTensor *source, GError **error);

G_END_DECLS
