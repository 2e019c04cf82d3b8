#include "gtensor/gobject/training/g-tensor-group-norm.h"

#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-group-norm
 * @title: GTensorGroupNorm
 * @short_description: Normalises groups of channels
 *
 * Runs g_tensor_group_norm() with the parameters `weight` and `bias`, which start as 1 and 0.
 */

/**
 * GTensorGroupNorm:
 *
 * A group norm.
 */
typedef struct
{
  gint64 groups;
  double epsilon;
} GTensorGroupNormPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorGroupNorm, g_tensor_group_norm, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_group_norm_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorGroupNormPrivate *priv =
      g_tensor_group_norm_get_instance_private (G_TENSOR_GROUP_NORM (module));
  g_auto (GtOperands) operands = { 0 };

  if (!gt_layer_get_operands (module, input, &operands, error))
    return NULL;
  return gt_tensor_wrap (gt_group_norm (operands.input, priv->groups, operands.weight,
                                        operands.bias, priv->epsilon, error));
}

static void
g_tensor_group_norm_class_init (GTensorGroupNormClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_group_norm_forward;
}

static void
g_tensor_group_norm_init (GTensorGroupNorm *self)
{
}

/**
 * g_tensor_group_norm_new:
 * @num_groups: a divisor of @num_channels
 * @num_channels: the input’s channels
 * @epsilon: what keeps the divisor from 0 (default: 1e-05)
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorGroupNorm *
g_tensor_group_norm_new (gint64 num_groups, gint64 num_channels, double epsilon, GError **error)
{
  g_autoptr (GTensorGroupNorm) self = g_object_new (G_TYPE_TENSOR_GROUP_NORM, NULL);

  return g_tensor_group_norm_setup (self, num_groups, num_channels, epsilon, error)
             ? g_steal_pointer (&self)
             : NULL;
}

/**
 * g_tensor_group_norm_setup:
 * @self: a layer
 * @num_groups: a divisor of @num_channels
 * @num_channels: the input’s channels
 * @epsilon: what keeps the divisor from 0 (default: 1e-05)
 * @error: return location for an error
 *
 * Does the work of g_tensor_group_norm_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_group_norm_setup (GTensorGroupNorm *self, gint64 num_groups, gint64 num_channels,
                           double epsilon, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_GROUP_NORM (self), FALSE);

  GTensorGroupNormPrivate *priv = g_tensor_group_norm_get_instance_private (self);
  if (!gt_layer_check_count ("num_channels", num_channels, error)
      || !gt_layer_check_groups (num_channels, num_groups, error)
      || !gt_check_setting ("epsilon", epsilon, G_MAXDOUBLE, error)
      || !gt_layer_add_affine (G_TENSOR_MODULE (self), GT_INTS (num_channels), error))
    return FALSE;
  *priv = (GTensorGroupNormPrivate){ num_groups, epsilon };
  return TRUE;
}
