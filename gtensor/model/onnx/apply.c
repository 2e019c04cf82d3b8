#include "gtensor/model/onnx/apply.h"

#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/indexing/indices.h"

gboolean
gt_tensor_is_reusable (const GtTensor *tensor)
{
  if (tensor->is_weak_scalar || !gt_tensor_is_private (tensor))
    return FALSE;
  if (tensor->is_contiguous)
    return TRUE;

  GtSpan span = gt_tensor_get_span (tensor);
  return span.last - span.first + 1 == tensor->numel
         && gt_tensor_check_no_self_overlap (tensor, NULL);
}

static GtTensor *
operand_at (const GtOp *op, const GtArg *args, int index)
{
  return op->params[index].type == GT_ARG_TENSOR ? args[index].tensor : NULL;
}

static gboolean
has_result_sizes (const GtOp *op, const GtArg *args, const GtTensor *candidate)
{
  for (int i = 0; i < op->n_params; i++)
    {
      const GtTensor *operand = operand_at (op, args, i);

      if (operand != NULL
          && !gt_sizes_broadcast_to (gt_tensor_sizes (operand), gt_tensor_sizes (candidate)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_promoted (const GtOp *op, const GtArg *args, GtDType dtype)
{
  for (int i = 0; i < op->n_params && op->result_rule != GT_RESULT_BOOL; i++)
    {
      const GtTensor *operand = operand_at (op, args, i);

      if (operand != NULL && operand->dtype != dtype && !operand->is_weak_scalar
          && gt_dtype_promote (dtype, operand->dtype) != dtype)
        return TRUE;
    }
  return FALSE;
}

/* Among the first @n_candidates arguments. */
static GtTensor *
find_reusable (const GtOp *op, const GtArg *args, int n_candidates)
{
  /* A condition comes before the operand that has the result's dtype. */
  GtDType dtype = op->result_rule == GT_RESULT_BOOL
                      ? GT_BOOL
                      : args[op->params[0].keeps_dtype ? 1 : 0].tensor->dtype;

  if (op->result_rule == GT_RESULT_REAL)
    dtype = gt_dtype_real_part (dtype);
  for (int i = 0; i < n_candidates; i++)
    {
      GtTensor *operand = operand_at (op, args, i);

      if (operand != NULL && operand->dtype == dtype && gt_tensor_is_reusable (operand)
          && has_result_sizes (op, args, operand) && !is_promoted (op, args, dtype))
        return operand;
    }
  return NULL;
}

static GtTensor *
apply (const GtOp *op, GtArg *args, int n_candidates, GError **error)
{
  GtArg result;

  return gt_op_invoke (op, args, find_reusable (op, args, n_candidates), &result, error)
             ? result.tensor
             : NULL;
}

GtTensor *
gt_apply (const GtOp *op, GtArg *args, GError **error)
{
  return apply (op, args, op->n_params, error);
}

gboolean
gt_rewrite (GtTensor **tensor, const GtOp *op, GtTensor *other, GError **error)
{
  return gt_replace (tensor,
                     apply (op, (GtArg[]){ { .tensor = *tensor }, { .tensor = other } }, 1, error));
}

gboolean
gt_rewrite_real (GtTensor **tensor, const GtOp *op, double number, GError **error)
{
  if (op->params[1].type == GT_ARG_FLOAT)
    return gt_replace (
        tensor, gt_apply (op, (GtArg[]){ { .tensor = *tensor }, { .real = number } }, error));

  g_autoptr (GtTensor) scalar = gt_real_scalar (number, error);
  return scalar != NULL ? gt_rewrite (tensor, op, scalar, error) : gt_replace (tensor, NULL);
}

gboolean
gt_step_give_as (GtStep *step, int output, GtTensor *tensor, GtDType dtype, GError **error)
{
  if (tensor != NULL && tensor->dtype != dtype)
    gt_replace (&tensor, gt_cast (tensor, dtype, error));
  return gt_step_give (step, output, tensor);
}

gboolean
gt_step_expect_alike (const GtStep *step, int first, GError **error)
{
  for (int i = first + 1; i < step->node->n_inputs; i++)
    if (!gt_step_expect_dtype_of (step, i, first, error))
      return FALSE;
  return TRUE;
}

GtTensor *
gt_step_read_indices (const GtStep *step, int index, GError **error)
{
  GtTensor *tensor = gt_step_tensor (step, index);

  return gt_check_integers (tensor, error) ? gt_cpu_contiguous (tensor, GT_INT64, error) : NULL;
}

gboolean
gt_step_require_ints (const GtStep *step, int index, const char *attribute, GtStepInts *ints,
                      GError **error)
{
  return gt_step_read_ints (step, index, attribute, ints, error)
         && (ints->is_given
             || gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), attribute));
}

gboolean
gt_axes_resolve (GtStepInts *axes, gsize count, int rank, GError **error)
{
  GtDimSet named;

  if (!axes->is_given)
    for (axes->length = 0; axes->length < count; axes->length++)
      axes->values[axes->length] = (gint64) axes->length;
  if (axes->length != count)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("there are values for %zu axes, but the axes are %s"), count,
                    GT_TEXT (gt_step_ints (axes)));
  if (!gt_dims_resolve (gt_step_ints (axes), rank, &named, error))
    return FALSE;
  for (gsize i = 0; i < count; i++)
    axes->values[i] += axes->values[i] < 0 ? rank : 0;
  return TRUE;
}

int
gt_step_get_axis (const GtStep *step, gint64 fallback, GError **error)
{
  gint64 axis = gt_node_get_int (step->node, "axis", fallback);

  return gt_dim_resolve (&axis, gt_step_tensor (step, 0)->rank, error) ? (int) axis : -1;
}

static const GtAttribute *
find_result_type (const GtNode *node)
{
  static const char *const names[] = { "to", "dtype", "output_datatype" };
  const GtAttribute *type = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (names) && type == NULL; i++)
    type = gt_node_find_attribute (node, names[i], GT_ATTRIBUTE_INT);
  return type;
}

GtDType
gt_node_get_result_dtype (const GtNode *node, GtDType fallback)
{
  const GtAttribute *type = find_result_type (node);

  return type != NULL ? gt_onnx_dtype (type->integer, NULL) : fallback;
}

gboolean
gt_node_check_result_dtype (GtNode *node, GError **error)
{
  const GtAttribute *type = find_result_type (node);

  return type == NULL || gt_onnx_dtype (type->integer, error) != GT_DTYPE_NONE;
}

GtTensor *
gt_as_matrix (GtTensor *tensor, int dim, GError **error)
{
  gint64 rows = gt_ints_product ((GtInts){ tensor->sizes, dim });
  gint64 columns = gt_ints_product ((GtInts){ tensor->sizes + dim, tensor->rank - dim });

  return gt_reshape (tensor, GT_INTS (rows, columns), error);
}

GtTensor **
gt_step_list_tensors (const GtStep *step)
{
  GtTensor **tensors = g_new (GtTensor *, step->node->n_inputs);

  for (int i = 0; i < step->node->n_inputs; i++)
    tensors[i] = gt_step_tensor (step, i);
  return tensors;
}

GtTensor *
gt_expand_within_limit (GtTensor *tensor, GtInts sizes, GError **error)
{
  if (!gt_sizes_check (sizes, error))
    return NULL;
  if (gt_ints_product (sizes) > GT_MAX_EXPANDED_ELEMENTS)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("sizes %s are past the limit of %" PRId64 " elements"), GT_TEXT (sizes),
                         GT_MAX_EXPANDED_ELEMENTS);
  return gt_expand (tensor, sizes, error);
}
