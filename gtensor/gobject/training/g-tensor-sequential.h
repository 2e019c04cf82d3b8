#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_SEQUENTIAL:
 *
 * The #GType of #GTensorSequential.
 */
#define G_TYPE_TENSOR_SEQUENTIAL (g_tensor_sequential_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorSequential, g_tensor_sequential, G, TENSOR_SEQUENTIAL,
                          GTensorModule)

/**
 * GTensorSequentialClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorSequential.
 */
struct _GTensorSequentialClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorSequential *g_tensor_sequential_new (GTensorModule **children, gsize n_children,
                                            GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_sequential_append (GTensorSequential *self, GTensorModule *child, GError **error);

G_END_DECLS
