#include "gtensor/gobject/training/g-tensor-linear.h"

#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-linear
 * @title: GTensorLinear
 * @short_description: A fully connected layer
 *
 * Runs g_tensor_linear() with the parameters `weight`, of sizes (outputs, inputs), and `bias`. Both
 * start uniform within ±1 / √inputs, as in PyTorch.
 */

/**
 * GTensorLinear:
 *
 * A fully connected layer.
 */
G_DEFINE_TYPE (GTensorLinear, g_tensor_linear, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_linear_forward (GTensorModule *module, GTensor *input, GError **error)
{
  g_auto (GtOperands) operands = { 0 };

  if (!gt_layer_get_operands (module, input, &operands, error))
    return NULL;
  return gt_tensor_wrap (gt_linear (operands.input, operands.weight, operands.bias, error));
}

static void
g_tensor_linear_class_init (GTensorLinearClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_linear_forward;
}

static void
g_tensor_linear_init (GTensorLinear *self)
{
}

/**
 * g_tensor_linear_new:
 * @in_features: the size of the input’s last dimension
 * @out_features: that of the result’s
 * @bias: whether it has a bias (default: %TRUE)
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorLinear *
g_tensor_linear_new (gint64 in_features, gint64 out_features, gboolean bias, GError **error)
{
  g_autoptr (GTensorLinear) self = g_object_new (G_TYPE_TENSOR_LINEAR, NULL);

  return g_tensor_linear_setup (self, in_features, out_features, bias, error)
             ? g_steal_pointer (&self)
             : NULL;
}

/**
 * g_tensor_linear_setup:
 * @self: a layer
 * @in_features: the size of the input’s last dimension
 * @out_features: that of the result’s
 * @bias: whether it has a bias (default: %TRUE)
 * @error: return location for an error
 *
 * Does the work of g_tensor_linear_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_linear_setup (GTensorLinear *self, gint64 in_features, gint64 out_features, gboolean bias,
                       GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_LINEAR (self), FALSE);

  return gt_layer_check_count ("in_features", in_features, error)
         && gt_layer_check_count ("out_features", out_features, error)
         && gt_layer_add_uniform (G_TENSOR_MODULE (self), GT_INTS (out_features, in_features), bias,
                                  error);
}
