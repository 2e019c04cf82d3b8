#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_LINEAR:
 *
 * The #GType of #GTensorLinear.
 */
#define G_TYPE_TENSOR_LINEAR (g_tensor_linear_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorLinear, g_tensor_linear, G, TENSOR_LINEAR, GTensorModule)

/**
 * GTensorLinearClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorLinear.
 */
struct _GTensorLinearClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorLinear *g_tensor_linear_new (gint64 in_features, gint64 out_features, gboolean bias,
                                    GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_linear_setup (GTensorLinear *self, gint64 in_features, gint64 out_features,
                                gboolean bias, GError **error);

G_END_DECLS
