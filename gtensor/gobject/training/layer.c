/* What the layers share. */
#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

#include <math.h>

void
gt_operands_clear (GtOperands *operands)
{
  gt_unref (operands->input);
  gt_unref (operands->weight);
  gt_unref (operands->bias);
}

gboolean
gt_layer_get_operands (GTensorModule *self, GTensor *input, GtOperands *operands, GError **error)
{
  const GtMember *bias = gt_module_find (self, "bias");

  operands->input = gt_tensor_unwrap (input);
  operands->weight = gt_module_get_own (self, "weight", error);
  operands->bias = bias != NULL && bias->kind != GT_MEMBER_CHILD ? gt_ref (bias->tensor) : NULL;
  return operands->weight != NULL;
}

gboolean
gt_check_setting (const char *name, double value, double most, GError **error)
{
  if (value >= 0 && value <= most)
    return TRUE;
  if (most >= G_MAXDOUBLE)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be a number of at least 0, not %g"),
                    name, value);
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be from 0 to %g, not %g"), name, most,
                  value);
}

gboolean
gt_layer_check_count (const char *name, gint64 count, GError **error)
{
  if (count < 1)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be at least 1, not %" PRId64), name,
                    count);
  return TRUE;
}

gboolean
gt_layer_check_groups (gint64 channels, gint64 groups, GError **error)
{
  if (groups < 1 || channels % groups != 0)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("cannot divide %" PRId64 " channels into %" PRId64 " groups"), channels,
                    groups);
  return TRUE;
}

GtTensor *
gt_scale (GtTensor *tensor, double factor, GError **error)
{
  g_autoptr (GtTensor) scalar = gt_tensor_new_weak_scalar (GT_FLOAT64, &factor, error);

  return scalar != NULL ? gt_mul (tensor, scalar, error) : NULL;
}

static GtTensor *
new_uniform (GtInts sizes, double bound, GError **error)
{
  g_autoptr (GtTensor) half = gt_tensor_new_weak_scalar (GT_FLOAT64, &(double){ 0.5 }, error);
  g_autoptr (GtTensor) values =
      half != NULL ? gt_rand (sizes, GT_FLOAT32, GT_LAYOUT_STRIDED, NULL, error) : NULL;

  if (values == NULL || !gt_replace (&values, gt_sub (values, half, error)))
    return NULL;
  return gt_scale (values, 2 * bound, error);
}

static gboolean
add_parameters (GTensorModule *self, GtTensor *weight, GtTensor *bias, GError **error)
{
  return gt_module_put (self, "weight", GT_MEMBER_PARAMETER, weight, error)
         && gt_module_put (self, "bias", GT_MEMBER_PARAMETER, bias, error);
}

gboolean
gt_layer_add_uniform (GTensorModule *self, GtInts sizes, gboolean has_bias, GError **error)
{
  if (!gt_sizes_check (sizes, error))
    return FALSE;

  double bound =
      1 / sqrt ((double) gt_ints_product ((GtInts){ sizes.values + 1, sizes.length - 1 }));
  g_autoptr (GtTensor) weight = new_uniform (sizes, bound, error);
  g_autoptr (GtTensor) bias = NULL;

  if (weight == NULL
      || (has_bias && (bias = new_uniform (GT_INTS (sizes.values[0]), bound, error)) == NULL))
    return FALSE;
  return add_parameters (self, weight, bias, error);
}

gboolean
gt_layer_add_affine (GTensorModule *self, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) weight = gt_ones (sizes, GT_FLOAT32, GT_LAYOUT_STRIDED, error);
  g_autoptr (GtTensor) bias =
      weight != NULL ? gt_zeros (sizes, GT_FLOAT32, GT_LAYOUT_STRIDED, error) : NULL;

  return bias != NULL && add_parameters (self, weight, bias, error);
}
