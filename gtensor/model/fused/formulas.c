#include "gtensor/model/fused/formulas.h"

#include "gtensor/model/fused/original.h"
#include "gtensor/model/onnx/standard/gated.h"
#include "gtensor/ops/operators.h"

static gboolean
run_gelu (GtStep *step, GError **error)
{
  return (gt_step_has_original_dtype (step) ? gt_onnx_run_gated : gt_step_run_original) (step,
                                                                                         error);
}

static gboolean
run_layer_norm (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtTensor *scale = gt_step_tensor (step, 1), *shift = gt_step_tensor (step, 2);

  if (!gt_step_has_original_dtype (step) || x->rank == 0 || x->sizes[x->rank - 1] != scale->numel
      || shift->numel != scale->numel)
    return gt_step_run_original (step, error);
  return gt_step_give (step, 0,
                       gt_layer_norm (x, gt_tensor_sizes (scale), scale, shift,
                                      gt_node_get_float (step->node, "epsilon", 0), error));
}

const GtNodeOp gt_fused_gelu = { "Gelu", .run = run_gelu };
const GtNodeOp gt_fused_layer_norm = { "LayerNormalization", .run = run_layer_norm };
