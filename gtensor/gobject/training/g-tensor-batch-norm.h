#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_BATCH_NORM:
 *
 * The #GType of #GTensorBatchNorm.
 */
#define G_TYPE_TENSOR_BATCH_NORM (g_tensor_batch_norm_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorBatchNorm, g_tensor_batch_norm, G, TENSOR_BATCH_NORM,
                          GTensorModule)

/**
 * GTensorBatchNormClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorBatchNorm.
 */
struct _GTensorBatchNormClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorBatchNorm *g_tensor_batch_norm_new (gint64 num_features, double epsilon, double momentum,
                                           GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_batch_norm_setup (GTensorBatchNorm *self, gint64 num_features, double epsilon,
                                    double momentum, GError **error);

G_END_DECLS
