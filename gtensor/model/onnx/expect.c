#include "gtensor/model/onnx/expect.h"

static gboolean
expect_dtype (GtDType dtype, const char *name, GtDTypeSet dtypes, GError **error)
{
  GtCategory category = gt_dtype_category (dtype);

  switch (dtypes)
    {
    case GT_ANY_FLOAT:
      return category == GT_CATEGORY_FLOAT
             || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold floats, not %s"), name,
                         gt_dtype_name (dtype));
    case GT_ANY_INTEGER:
      return category == GT_CATEGORY_INTEGER
             || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold integers, not %s"), name,
                         gt_dtype_name (dtype));
    case GT_ANY_8_BIT:
      return dtype == GT_INT8 || dtype == GT_UINT8
             || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold int8 or uint8, not %s"), name,
                         gt_dtype_name (dtype));
    default:
      return category != GT_CATEGORY_COMPLEX
             || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold real numbers, not %s"), name,
                         gt_dtype_name (dtype));
    }
}

static gboolean
expect_input (const GtTensor *tensor, const char *name, GtInputSpec spec, GError **error)
{
  if (!expect_dtype (tensor->dtype, name, spec.dtypes, error))
    return FALSE;
  if (spec.rank > 0 && tensor->rank != spec.rank)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs rank %d, but has sizes %s"), name,
                    spec.rank, GT_SIZES_TEXT (tensor));
  if (tensor->rank < spec.min_rank)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs rank %d or more, but has sizes %s"), name,
                    spec.min_rank, GT_SIZES_TEXT (tensor));
  return TRUE;
}

gboolean
gt_step_expect (const GtStep *step, GtInputSpecs specs, GError **error)
{
  for (int i = 0; i < specs.length; i++)
    {
      const GtTensor *tensor = gt_step_tensor (step, i);

      if (tensor != NULL
          && !expect_input (tensor, step->node->inputs[i]->name, specs.values[i], error))
        return FALSE;
    }
  return TRUE;
}

gboolean
gt_step_expect_sizes (const GtStep *step, int index, GtInts sizes, GError **error)
{
  const GtTensor *tensor = gt_step_tensor (step, index);

  if (tensor != NULL && !gt_ints_equal (gt_tensor_sizes (tensor), sizes))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs sizes %s, not %s"),
                    step->node->inputs[index]->name, GT_TEXT (sizes), GT_SIZES_TEXT (tensor));
  return TRUE;
}

gboolean
gt_step_expect_dtype_of (const GtStep *step, int index, int model, GError **error)
{
  const GtTensor *tensor = gt_step_tensor (step, index);
  GtDType dtype = gt_step_tensor (step, model)->dtype;

  if (tensor != NULL && tensor->dtype != dtype)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold %s like “%s”, not %s"),
                    step->node->inputs[index]->name, gt_dtype_name (dtype),
                    step->node->inputs[model]->name, gt_dtype_name (tensor->dtype));
  return TRUE;
}

gboolean
gt_node_expect_at_least (const GtNode *node, const char *name, gint64 least, GError **error)
{
  gint64 value = gt_node_get_int (node, name, least);

  if (value < least)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be at least %" PRId64 ", not %" PRId64),
                    name, least, value);
  return TRUE;
}

gboolean
gt_step_expect_dtype (const GtStep *step, int index, GtDType dtype, GError **error)
{
  const GtTensor *tensor = gt_step_tensor (step, index);

  return tensor == NULL || tensor->dtype == dtype
         || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold %s, not %s"),
                     step->node->inputs[index]->name, gt_dtype_name (dtype),
                     gt_dtype_name (tensor->dtype));
}
