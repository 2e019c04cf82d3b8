#include "gtensor/model/fused/attention.h"

#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/run.h"

enum
{
  QUERIES,
  KEYS,
  VALUES,
  MASK,
};

/* Ranks are not known until the run. FALSE if these operands are not those of attention. */
static gboolean
try_kernel (GtStep *step)
{
  const GtNode *node = step->node;
  GtTensor *queries = gt_step_tensor (step, QUERIES), *keys = gt_step_tensor (step, KEYS);
  gint64 axis = gt_node_get_int (node, "axis", node->opset < 13 ? 1 : -1);

  if (gt_dtype_category (queries->dtype) != GT_CATEGORY_FLOAT
      || (axis != -1 && axis != MAX (queries->rank, keys->rank) - 1))
    return FALSE;

  g_autoptr (GtTensor) rows = gt_transpose (keys, -1, -2, NULL);
  return rows != NULL
         && gt_step_give (step, 0,
                          gt_attention (queries, rows, gt_step_tensor (step, VALUES),
                                        gt_step_tensor (step, MASK), FALSE,
                                        gt_node_get_float (node, "scale", 1), NULL));
}

static gboolean
run_apart (GtStep *step, GError **error)
{
  GtTensor *mask = gt_step_tensor (step, MASK);
  g_autoptr (GtTensor) scores =
      gt_matmul (gt_step_tensor (step, QUERIES), gt_step_tensor (step, KEYS), error);

  if (scores == NULL
      || !gt_rewrite_real (&scores, &gt_op_mul, gt_node_get_float (step->node, "scale", 1), error)
      || (mask != NULL && !gt_rewrite (&scores, &gt_op_add, mask, error)))
    return FALSE;

  g_auto (GtValue) input = gt_value_take (GT_TAG_TENSOR, g_steal_pointer (&scores));
  g_auto (GtValue) weights = GT_NONE;
  GtNode softmax = *step->node;
  softmax.op = gt_onnx_find_op ("Softmax");
  softmax.n_inputs = 1;
  return softmax.op->run (&(GtStep){ &softmax, &input, &weights }, error)
         && gt_step_give (step, 0,
                          gt_matmul (weights.tensor, gt_step_tensor (step, VALUES), error));
}

static gboolean
run (GtStep *step, GError **error)
{
  return gt_step_expect_alike (step, 0, error) && (try_kernel (step) || run_apart (step, error));
}

const GtNodeOp gt_fused_attention = { "FusedAttention", .run = run };
