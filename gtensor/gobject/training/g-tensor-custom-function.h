#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_CUSTOM_FUNCTION:
 *
 * The #GType of #GTensorCustomFunction.
 */
#define G_TYPE_TENSOR_CUSTOM_FUNCTION (g_tensor_custom_function_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorCustomFunction, g_tensor_custom_function, G,
                          TENSOR_CUSTOM_FUNCTION, GObject)

/**
 * GTensorCustomFunctionClass:
 * @forward: see g_tensor_custom_function_forward()
 * @backward: see g_tensor_custom_function_backward()
 *
 * The function and its gradient. One that is left out fails with %G_TENSOR_ERROR_NOT_SUPPORTED.
 */
struct _GTensorCustomFunctionClass
{
  /*< private >*/
  GObjectClass parent_class;

  /*< public >*/
  GTensor *(*forward) (GTensorCustomFunction *self, GPtrArray *inputs, GError **error);
  GTensor *(*backward) (GTensorCustomFunction *self, GTensor *grad, guint position,
                        GPtrArray *inputs, GTensor *output, GError **error);

  /*< private >*/
  gpointer padding[4];
};

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_custom_function_apply (GTensorCustomFunction *self, GTensor **inputs,
                                         gsize n_inputs, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_custom_function_forward (GTensorCustomFunction *self, GPtrArray *inputs,
                                           GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_custom_function_backward (GTensorCustomFunction *self, GTensor *grad,
                                            guint position, GPtrArray *inputs, GTensor *output,
                                            GError **error);

G_END_DECLS
