#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_MODULE:
 *
 * The #GType of #GTensorModule.
 */
#define G_TYPE_TENSOR_MODULE (g_tensor_module_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorModule, g_tensor_module, G, TENSOR_MODULE, GObject)

/**
 * GTensorModuleClass:
 * @parent_class: the parent class
 * @forward: computes the result for an input
 * @forward_many: computes any number of results from any number of inputs. Since: 1.1
 *
 * What a subclass overrides. Either is enough, since each calls the other by default.
 */
struct _GTensorModuleClass
{
  GObjectClass parent_class;

  GTensor *(*forward) (GTensorModule *self, GTensor *input, GError **error);
  GTensor **(*forward_many) (GTensorModule *self, GTensor **inputs, gsize n_inputs, GError **error);

  /*< private >*/
  gpointer padding[7];
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorModule *g_tensor_module_new (void);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_module_forward (GTensorModule *self, GTensor *input, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensor **g_tensor_module_forward_many (GTensorModule *self, GTensor **inputs, gsize n_inputs,
                                        GError **error);

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_module_set_parameter (GTensorModule *self, const char *name, GTensor *tensor,
                                        GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_module_set_buffer (GTensorModule *self, const char *name, GTensor *tensor,
                                     GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_module_set_child (GTensorModule *self, const char *name, GTensorModule *child,
                                    GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_module_disown_child (GTensorModule *self, const char *name);

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_module_get_parameter (GTensorModule *self, const char *name);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_module_get_buffer (GTensorModule *self, const char *name);
G_TENSOR_AVAILABLE_IN_ALL
GTensorModule *g_tensor_module_get_child (GTensorModule *self, const char *name);

G_TENSOR_AVAILABLE_IN_ALL
char **g_tensor_module_get_parameter_names (GTensorModule *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
char **g_tensor_module_get_buffer_names (GTensorModule *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
char **g_tensor_module_get_child_names (GTensorModule *self);

G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_module_set_training (GTensorModule *self, gboolean training);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_module_get_training (GTensorModule *self);

G_END_DECLS
