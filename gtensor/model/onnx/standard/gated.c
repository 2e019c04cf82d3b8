#include "gtensor/model/onnx/standard/gated.h"

#include "gtensor/cpu/map.h"
#include "gtensor/model/onnx/apply.h"

#include <math.h>

GT_ISA_DECLARE (GtKernel, gt_kernel_gated_gelu);
GT_ISA_DECLARE (GtKernel, gt_kernel_gated_gelu_tanh);
GT_ISA_DECLARE (GtKernel, gt_kernel_gated_hardswish);
GT_ISA_DECLARE (GtKernel, gt_kernel_gated_mish);
GT_ISA_DECLARE (GtKernel, gt_kernel_gated_swish);

static const GtKernel *
find_kernel (const char *name, const GtNode *node, float *parameter)
{
  if (g_str_equal (name, "Gelu"))
    {
      *parameter = gt_node_get_float (node, "highest", INFINITY);
      return g_str_equal (gt_node_get_string (node, "approximate", "none"), "tanh")
                 ? GT_ISA_SELECT (gt_kernel_gated_gelu_tanh)
                 : GT_ISA_SELECT (gt_kernel_gated_gelu);
    }
  *parameter = gt_node_get_float (node, "alpha", 1);
  if (g_str_equal (name, "HardSwish"))
    return GT_ISA_SELECT (gt_kernel_gated_hardswish);
  if (g_str_equal (name, "Mish"))
    return GT_ISA_SELECT (gt_kernel_gated_mish);
  return g_str_equal (name, "Swish") ? GT_ISA_SELECT (gt_kernel_gated_swish) : NULL;
}

const GtKernel *
gt_onnx_find_gated_kernel (const GtNode *node, float *parameter)
{
  return node->op->domain == NULL ? find_kernel (node->op->name, node, parameter) : NULL;
}

/* The activation of that @name, with the attributes of @node, as @result_dtype. */
static GtTensor *
activate (const char *name, const GtNode *node, GtTensor *x, GtDType result_dtype, GError **error)
{
  GtDType dtype = gt_dtype_for_compute (x->dtype);
  float number;
  const GtKernel *kernel = find_kernel (name, node, &number);
  g_autoptr (GtTensor) parameter = gt_real_scalar (number, error);
  GtMap map = { .loop = kernel->loops[dtype],
                .n_operands = 3,
                .operands = { NULL, x, parameter },
                .dtypes = { dtype, dtype, dtype } };
  gboolean is_in_place = x->dtype == result_dtype && gt_tensor_is_reusable (x);

  return parameter != NULL ? gt_map_into (&map, result_dtype, is_in_place ? x : NULL, error) : NULL;
}

gboolean
gt_onnx_run_gated (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);

  return gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
         && gt_step_give (step, 0, activate (step->node->op->name, step->node, x, x->dtype, error));
}

/* An activation of the first input, times the second. */
static gboolean
run_linear_unit (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtDType dtype = x->dtype;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
      || !gt_step_expect_alike (step, 0, error)
      || !gt_step_expect_sizes (step, 1, gt_tensor_sizes (x), error))
    return FALSE;

  g_autoptr (GtTensor) y =
      activate (step->node->op->data, step->node, x, gt_dtype_for_compute (dtype), error);
  gt_value_clear (&step->inputs[0]);
  return y != NULL && gt_rewrite (&y, &gt_op_mul, gt_step_tensor (step, 1), error)
         && gt_step_give_as (step, 0, g_steal_pointer (&y), dtype, error);
}

static gboolean
prepare_gelu (GtNode *node, GError **error)
{
  static const char *const approximations[] = { "none", "tanh", NULL };

  return gt_node_get_choice (node, "approximate", approximations, error) >= 0;
}

const GtNodeOp gt_onnx_gated[] = {
  { "Gelu", .since = 20, .n_inputs = 1, .run = gt_onnx_run_gated, .prepare = prepare_gelu,
    GT_ATTRIBUTES (GT_OPTIONAL ("approximate", STRING)) },
  { "HardSwish", .since = 14, .n_inputs = 1, .run = gt_onnx_run_gated },
  { "Mish", .since = 18, .n_inputs = 1, .run = gt_onnx_run_gated },
  { "Swish", .since = 24, .n_inputs = 1, .run = gt_onnx_run_gated,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "GeGLU", .since = 29, .n_inputs = 2, .run = run_linear_unit, .data = "Gelu",
    .prepare = prepare_gelu, GT_ATTRIBUTES (GT_OPTIONAL ("approximate", STRING)) },
  { "SwiGLU", .since = 28, .n_inputs = 2, .run = run_linear_unit, .data = "Swish",
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { NULL },
};
