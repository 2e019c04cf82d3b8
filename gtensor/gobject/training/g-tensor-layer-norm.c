#include "gtensor/gobject/training/g-tensor-layer-norm.h"

#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-layer-norm
 * @title: GTensorLayerNorm
 * @short_description: Normalises the last dimensions
 *
 * Runs g_tensor_layer_norm() with the parameters `weight` and `bias`, which start as 1 and 0.
 */

/**
 * GTensorLayerNorm:
 *
 * A layer norm.
 */
typedef struct
{
  double epsilon;
} GTensorLayerNormPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorLayerNorm, g_tensor_layer_norm, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_layer_norm_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorLayerNormPrivate *priv =
      g_tensor_layer_norm_get_instance_private (G_TENSOR_LAYER_NORM (module));
  g_auto (GtOperands) operands = { 0 };

  if (!gt_layer_get_operands (module, input, &operands, error))
    return NULL;
  return gt_tensor_wrap (gt_layer_norm (operands.input, gt_tensor_sizes (operands.weight),
                                        operands.weight, operands.bias, priv->epsilon, error));
}

static void
g_tensor_layer_norm_class_init (GTensorLayerNormClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_layer_norm_forward;
}

static void
g_tensor_layer_norm_init (GTensorLayerNorm *self)
{
}

/**
 * g_tensor_layer_norm_new:
 * @sizes: (array length=n_sizes): the sizes of the last dimensions
 * @n_sizes: how many there are
 * @epsilon: what keeps the divisor from 0 (default: 1e-05)
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorLayerNorm *
g_tensor_layer_norm_new (const gint64 *sizes, gsize n_sizes, double epsilon, GError **error)
{
  g_autoptr (GTensorLayerNorm) self = g_object_new (G_TYPE_TENSOR_LAYER_NORM, NULL);

  return g_tensor_layer_norm_setup (self, sizes, n_sizes, epsilon, error) ? g_steal_pointer (&self)
                                                                          : NULL;
}

/**
 * g_tensor_layer_norm_setup:
 * @self: a layer
 * @sizes: (array length=n_sizes): the sizes of the last dimensions
 * @n_sizes: how many there are
 * @epsilon: what keeps the divisor from 0 (default: 1e-05)
 * @error: return location for an error
 *
 * Does the work of g_tensor_layer_norm_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_layer_norm_setup (GTensorLayerNorm *self, const gint64 *sizes, gsize n_sizes,
                           double epsilon, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_LAYER_NORM (self), FALSE);

  GTensorLayerNormPrivate *priv = g_tensor_layer_norm_get_instance_private (self);
  if (n_sizes == 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "sizes");
  if (!gt_check_setting ("epsilon", epsilon, G_MAXDOUBLE, error)
      || !gt_layer_add_affine (G_TENSOR_MODULE (self), (GtInts){ sizes, n_sizes }, error))
    return FALSE;
  priv->epsilon = epsilon;
  return TRUE;
}
