#include "gtensor/model/onnx/expect.h"

static gboolean
expect_dtype (GtDType dtype, const char *name, char kind, GError **error)
{
  GtCategory category = gt_dtype_category (dtype);

  switch (kind)
    {
    case 'f':
      return category == GT_CATEGORY_FLOAT
             || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold floats, not %s"), name,
                         gt_dtype_name (dtype));
    case 'i':
      return category == GT_CATEGORY_INTEGER
             || gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold integers, not %s"), name,
                         gt_dtype_name (dtype));
    case 'q':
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
expect_kind (const GtTensor *tensor, const char *name, const char *word, GError **error)
{
  int rank = g_ascii_digit_value (word[1]);

  if (!expect_dtype (tensor->dtype, name, word[0], error))
    return FALSE;
  if (rank < 0 || tensor->rank == rank)
    return TRUE;
  if (word[2] != '+')
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs rank %d, but has sizes %s"), name, rank,
                    GT_SIZES_TEXT (tensor));
  if (tensor->rank < rank)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs rank %d or more, but has sizes %s"), name,
                    rank, GT_SIZES_TEXT (tensor));
  return TRUE;
}

gboolean
gt_step_expect (const GtStep *step, const char *kinds, GError **error)
{
  for (int i = 0; *kinds != '\0'; i++)
    {
      const GtTensor *tensor = gt_step_tensor (step, i);

      if (tensor != NULL && !expect_kind (tensor, step->node->inputs[i]->name, kinds, error))
        return FALSE;
      while (*kinds != '\0' && *kinds++ != ' ')
        continue;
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
