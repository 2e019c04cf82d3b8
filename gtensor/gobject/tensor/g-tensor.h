#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-choices.h"
#include "gtensor/gobject/tensor/g-storage.h"
#include "gtensor/gobject/tensor/g-tensor-dtype.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR:
 *
 * The #GType of #GTensor.
 */
#define G_TYPE_TENSOR (g_tensor_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensor, g_tensor, G, TENSOR, GObject)

/**
 * GTensorClass:
 *
 * Only the library's own kinds of tensor derive from this.
 */
struct _GTensorClass
{
  /*< private >*/
  GObjectClass parent_class;
  gpointer padding[8];
};

G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_release (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_is_defined (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_is_same (GTensor *self, GTensor *other);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_equal (GTensor *self, GTensor *other, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
guint g_tensor_get_use_count (GTensor *self);

G_TENSOR_AVAILABLE_IN_ALL
GTensorDType g_tensor_get_dtype (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
GTensorLayout g_tensor_get_layout (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_get_numel (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
int g_tensor_get_rank (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_get_size (GTensor *self, gint64 dim, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 *g_tensor_get_sizes (GTensor *self, gsize *rank, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_has_storage (GTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
GStorage *g_tensor_get_storage (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 *g_tensor_get_strides (GTensor *self, gsize *rank, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_get_storage_offset (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_is_contiguous (GTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_is_channels_last (GTensor *self, GError **error);

G_END_DECLS
