#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_DROPOUT:
 *
 * The #GType of #GTensorDropout.
 */
#define G_TYPE_TENSOR_DROPOUT (g_tensor_dropout_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorDropout, g_tensor_dropout, G, TENSOR_DROPOUT, GTensorModule)

/**
 * GTensorDropoutClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorDropout.
 */
struct _GTensorDropoutClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorDropout *g_tensor_dropout_new (double probability, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_dropout_setup (GTensorDropout *self, double probability, GError **error);

G_END_DECLS
