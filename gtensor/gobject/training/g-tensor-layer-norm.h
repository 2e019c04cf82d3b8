#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_LAYER_NORM:
 *
 * The #GType of #GTensorLayerNorm.
 */
#define G_TYPE_TENSOR_LAYER_NORM (g_tensor_layer_norm_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorLayerNorm, g_tensor_layer_norm, G, TENSOR_LAYER_NORM,
                          GTensorModule)

/**
 * GTensorLayerNormClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorLayerNorm.
 */
struct _GTensorLayerNormClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorLayerNorm *g_tensor_layer_norm_new (const gint64 *sizes, gsize n_sizes, double epsilon,
                                           GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_layer_norm_setup (GTensorLayerNorm *self, const gint64 *sizes, gsize n_sizes,
                                    double epsilon, GError **error);

G_END_DECLS
