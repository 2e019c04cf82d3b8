#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"
#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_APPLY:
 *
 * The #GType of #GTensorApply.
 */
#define G_TYPE_TENSOR_APPLY (g_tensor_apply_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorApply, g_tensor_apply, G, TENSOR_APPLY, GTensorModule)

/**
 * GTensorApplyClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorApply.
 */
struct _GTensorApplyClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorApply *g_tensor_apply_new (const char *name, GIValue **args, gsize n_args, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_apply_setup (GTensorApply *self, const char *name, GIValue **args, gsize n_args,
                               GError **error);

G_END_DECLS
