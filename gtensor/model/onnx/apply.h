/* Calls the registry's operators the way ONNX wants them: with no promotion, and in place wherever
 * nobody else can see the operand. */
#pragma once

#include "gtensor/model/onnx/expect.h"
#include "gtensor/ops/operators.h"

/* Moves an input out of the step, so that it stays private while the caller holds it. */
static inline GtTensor *
gt_step_take (GtStep *step, int index)
{
  GtTensor *tensor = gt_step_tensor (step, index);

  step->inputs[index] = (GtValue){ .tag = GT_TAG_NONE };
  return tensor;
}

/* Whether a result may take the place of @tensor: it is private, and dense in some order. */
gboolean gt_tensor_is_reusable (const GtTensor *tensor);

/* Whether @tensor is channels-last, with gaps or without, and is not also contiguous. */
static inline gboolean
gt_tensor_has_inner_channels (const GtTensor *tensor)
{
  return tensor->rank >= 4 && !tensor->is_contiguous && tensor->strides[1] == 1
         && tensor->sizes[1] > 1;
}

/* Runs an elementwise operator whose result has the dtype that its operands promote to, or is of
 * bools. It may overwrite any operand that is private. */
GtTensor *gt_apply (const GtOp *op, GtArg *args, GError **error);

/* These two replace @tensor with that result, or with NULL on failure. @other may be NULL, and is
 * never overwritten. */
gboolean gt_rewrite (GtTensor **tensor, const GtOp *op, GtTensor *other, GError **error);

/* @number is the operator's second argument, a tensor or a float. @tensor holds floats. */
gboolean gt_rewrite_real (GtTensor **tensor, const GtOp *op, double number, GError **error);

/* The dtype for a formula of several steps: float64 for integers, float32 for the 16-bit floats. */
static inline GtDType
gt_dtype_for_formula (GtDType dtype)
{
  return gt_dtype_category (dtype) < GT_CATEGORY_FLOAT ? GT_FLOAT64 : gt_dtype_for_compute (dtype);
}

/* gt_step_give() after a cast. */
gboolean gt_step_give_as (GtStep *step, int output, GtTensor *tensor, GtDType dtype,
                          GError **error);

/* Checks that the inputs from @first on have one dtype. */
gboolean gt_step_expect_alike (const GtStep *step, int first, GError **error);

/* An input of integers, of any size, as contiguous int64. */
GtTensor *gt_step_read_indices (const GtStep *step, int index, GError **error);

/* gt_step_read_ints() for a list that must be given. */
gboolean gt_step_require_ints (const GtStep *step, int index, const char *attribute,
                               GtStepInts *ints, GError **error);

/* Resolves @axes, which must be @count different dimensions. If not given, they are the first. */
gboolean gt_axes_resolve (GtStepInts *axes, gsize count, int rank, GError **error);

/* The attribute "axis" as a dimension of input 0, or -1 and an error. */
int gt_step_get_axis (const GtStep *step, gint64 fallback, GError **error);

/* The dtype in the attribute "to", "dtype" or "output_datatype", or else @fallback. */
GtDType gt_node_get_result_dtype (const GtNode *node, GtDType fallback);

/* Refuses a type there that we lack. For GtNodeOp's prepare. */
gboolean gt_node_check_result_dtype (GtNode *node, GError **error);

/* @tensor as a matrix whose rows are its dimensions before @dim. */
GtTensor *gt_as_matrix (GtTensor *tensor, int dim, GError **error);

/* Borrows the inputs of a node that takes any number. Free the list with g_free(). */
GtTensor **gt_step_list_tensors (const GtStep *step);

/* The limit on an expanded view. It takes no memory, so no failed allocation would stop a sum over
 * a huge one from running for years. */
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define GT_MAX_EXPANDED_ELEMENTS (G_GINT64_CONSTANT (1) << 34)
#else
#define GT_MAX_EXPANDED_ELEMENTS (G_GINT64_CONSTANT (1) << 18)
#endif

GtTensor *gt_expand_within_limit (GtTensor *tensor, GtInts sizes, GError **error);
