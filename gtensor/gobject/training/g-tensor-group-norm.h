#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_GROUP_NORM:
 *
 * The #GType of #GTensorGroupNorm.
 */
#define G_TYPE_TENSOR_GROUP_NORM (g_tensor_group_norm_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorGroupNorm, g_tensor_group_norm, G, TENSOR_GROUP_NORM,
                          GTensorModule)

/**
 * GTensorGroupNormClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorGroupNorm.
 */
struct _GTensorGroupNormClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorGroupNorm *g_tensor_group_norm_new (gint64 num_groups, gint64 num_channels, double epsilon,
                                           GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_group_norm_setup (GTensorGroupNorm *self, gint64 num_groups, gint64 num_channels,
                                    double epsilon, GError **error);

G_END_DECLS
