#include "gtensor/model/fused/attention.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/model/fused/original.h"
#include "gtensor/ops/operators.h"

#include <math.h>

enum
{
  QUERIES,
  KEYS,
  VALUES,
  MASK,
};

/* NULL if these operands are not those of attention. */
static GtTensor *
try_kernel (const GtStep *step)
{
  GtTensor *queries = gt_step_tensor (step, QUERIES), *keys = gt_step_tensor (step, KEYS);
  GtTensor *mask = gt_step_tensor (step, MASK);
  gint64 axis = gt_node_get_int (step->node, "axis", -1);
  int rank = MAX (MAX (queries->rank, keys->rank), mask != NULL ? mask->rank : 0);

  if (!gt_step_has_original_dtype (step) || (axis != -1 && axis != rank - 1))
    return NULL;

  g_autoptr (GtTensor) rows = gt_transpose (keys, -1, -2, NULL);
  return rows != NULL ? gt_attention (queries, rows, gt_step_tensor (step, VALUES), mask, FALSE,
                                      gt_node_get_float (step->node, "scale", 1), NULL)
                      : NULL;
}

/* Whether the kernel's result can stand for that of the original nodes. It scales and normalises in
 * another order, which matters for infinities and NaN. It also gives zeros for a query whose keys
 * are all masked, where a bare Softmax gives NaN. */
static gboolean
is_as_original (const GtStep *step, GtTensor *result)
{
  gboolean may_be_zero =
      gt_step_tensor (step, MASK) != NULL && gt_node_get_int (step->node, "zeroes_nan", 0) != 0;
  g_autoptr (GtTensor) norms = gt_vector_norm (result, GT_INTS (-1), FALSE, 1, NULL);

  if (norms == NULL || !gt_replace (&norms, gt_cpu_contiguous (norms, GT_FLOAT32, NULL)))
    return FALSE;

  const float *values = gt_tensor_data (norms);
  for (gint64 i = 0; i < norms->numel; i++)
    if (!isfinite (values[i]) || (values[i] == 0 && !may_be_zero))
      return FALSE;
  return TRUE;
}

static gboolean
run (GtStep *step, GError **error)
{
  GtTensor *result = try_kernel (step);

  if (result != NULL && is_as_original (step, result))
    return gt_step_give (step, 0, result);
  gt_unref (result);
  return gt_step_run_original (step, error);
}

const GtNodeOp gt_fused_attention = { "FusedAttention", .run = run };
