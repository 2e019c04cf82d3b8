#include "gtensor/gobject/training/g-tensor-dropout.h"

#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-dropout
 * @title: GTensorDropout
 * @short_description: Zeroes elements at random in training
 *
 * In training, each element becomes 0 with some probability, and the others are scaled up to keep
 * the mean. Otherwise the input passes through. It draws from g_tensor_generator_get_default().
 */

/**
 * GTensorDropout:
 *
 * A dropout layer.
 */
typedef struct
{
  double probability;
} GTensorDropoutPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorDropout, g_tensor_dropout, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_dropout_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorDropoutPrivate *priv = g_tensor_dropout_get_instance_private (G_TENSOR_DROPOUT (module));
  double kept = 1 - priv->probability;

  if (kept == 1 || !g_tensor_module_get_training (module))
    return g_object_ref (input);

  g_autoptr (GtTensor) values = gt_tensor_unwrap (input);
  if (!gt_tensor_check_defined (values, error))
    return NULL;
  if (gt_dtype_category (values->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("the input must hold floats, not %s"),
                         gt_dtype_name (values->dtype));

  g_autoptr (GtTensor) limit = gt_tensor_new_weak_scalar (GT_FLOAT64, &kept, error);
  g_autoptr (GtTensor) mask =
      limit != NULL ? gt_rand (gt_tensor_sizes (values), GT_FLOAT32, GT_LAYOUT_STRIDED, NULL, error)
                    : NULL;

  /* Scaling last, the graph keeps only a mask of bools. */
  if (mask == NULL || !gt_replace (&mask, gt_lt (mask, limit, error))
      || !gt_replace (&values, gt_mul (values, mask, error)))
    return NULL;
  return gt_tensor_wrap (gt_scale (values, kept > 0 ? 1 / kept : 0, error));
}

static void
g_tensor_dropout_class_init (GTensorDropoutClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_dropout_forward;
}

static void
g_tensor_dropout_init (GTensorDropout *self)
{
}

/**
 * g_tensor_dropout_new:
 * @probability: the chance that an element is dropped, from 0 to 1 (default: 0.5)
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorDropout *
g_tensor_dropout_new (double probability, GError **error)
{
  g_autoptr (GTensorDropout) self = g_object_new (G_TYPE_TENSOR_DROPOUT, NULL);

  return g_tensor_dropout_setup (self, probability, error) ? g_steal_pointer (&self) : NULL;
}

/**
 * g_tensor_dropout_setup:
 * @self: a layer
 * @probability: the chance that an element is dropped, from 0 to 1 (default: 0.5)
 * @error: return location for an error
 *
 * Does the work of g_tensor_dropout_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_dropout_setup (GTensorDropout *self, double probability, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_DROPOUT (self), FALSE);

  GTensorDropoutPrivate *priv = g_tensor_dropout_get_instance_private (self);
  if (!gt_check_setting ("probability", probability, 1, error))
    return FALSE;
  priv->probability = probability;
  return TRUE;
}
