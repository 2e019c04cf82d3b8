#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_OPAQUE_TENSOR:
 *
 * The #GType of #GOpaqueTensor.
 */
#define G_TYPE_OPAQUE_TENSOR (g_opaque_tensor_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GOpaqueTensor, g_opaque_tensor, G, OPAQUE_TENSOR, GTensor)

/**
 * GOpaqueTensorClass:
 *
 * Only the library's own kinds of tensor derive from this.
 */
struct _GOpaqueTensorClass
{
  /*< private >*/
  GTensorClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_opaque_tensor_new (GObject *object, const gint64 *sizes, gsize n_sizes,
                              GTensorDType dtype, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GObject *g_opaque_tensor_get_object (GOpaqueTensor *self, GError **error);

G_END_DECLS
