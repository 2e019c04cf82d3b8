#include "gtensor/ops/dispatch/dtype-rule.h"

#include "gtensor/base/error.h"

/* The dtypes of the tensors that take part in promotion: the first, and the promoted dtypes of
 * ordinary tensors and of weak scalars. */
typedef struct
{
  GtDType first;
  GtDType strong;
  GtDType weak;
  /* The range of the weak integer scalars, which always includes 0. */
  gint64 lowest;
  gint64 highest;
} Operands;

static gboolean
add_operand (Operands *operands, const GtTensor *tensor, GError **error)
{
  GtDType *so_far = tensor->is_weak_scalar ? &operands->weak : &operands->strong;
  gboolean is_plain = *so_far == GT_BOOL || *so_far == tensor->dtype;
  GtDType promoted = is_plain ? tensor->dtype : gt_dtype_promote (*so_far, tensor->dtype);

  if (promoted == GT_DTYPE_NONE)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("no dtype holds both %s and %s; cast one of them"),
                    gt_dtype_name (*so_far), gt_dtype_name (tensor->dtype));
  *so_far = promoted;

  if (tensor->is_weak_scalar && tensor->dtype == GT_INT64)
    {
      gint64 value = *(const gint64 *) gt_tensor_data (tensor);

      operands->lowest = MIN (operands->lowest, value);
      operands->highest = MAX (operands->highest, value);
    }
  return TRUE;
}

static gboolean
collect_dtypes (const GtOp *op, const GtArg *args, Operands *operands, GError **error)
{
  *operands = (Operands){ .strong = GT_BOOL, .weak = GT_BOOL };
  for (int i = 0; i < op->n_params; i++)
    {
      GtTensors tensors = gt_arg_tensors (&op->params[i], &args[i]);

      for (gsize t = 0; t < tensors.length && !op->params[i].keeps_dtype; t++)
        {
          if (operands->first == GT_DTYPE_NONE)
            operands->first = tensors.values[t]->dtype;
          if (op->dtype_rule == GT_RULE_FIRST)
            return TRUE;
          if (!add_operand (operands, tensors.values[t], error))
            return FALSE;
        }
    }
  return TRUE;
}

static GtDType
apply_rule (GtDTypeRule rule, const Operands *operands)
{
  if (operands->first == GT_DTYPE_NONE)
    return rule == GT_RULE_ACCUMULATE ? GT_INT64 : GT_FLOAT32;
  if (rule == GT_RULE_FIRST)
    return operands->first;

  GtDType dtype = operands->weak == GT_BOOL
                      ? operands->strong
                      : gt_dtype_promote_weak (operands->strong, operands->weak);
  if (rule == GT_RULE_PROMOTE || gt_dtype_category (dtype) >= GT_CATEGORY_FLOAT)
    return dtype;
  if (rule == GT_RULE_INEXACT)
    return GT_FLOAT32;
  return dtype == GT_BOOL || gt_dtype_info[dtype].is_signed ? GT_INT64 : GT_UINT64;
}

static GtDType
result_dtype (GtResultRule rule, GtDType operand_dtype)
{
  switch (rule)
    {
    case GT_RESULT_BOOL:
      return GT_BOOL;
    case GT_RESULT_INDEX:
      return GT_INT64;
    case GT_RESULT_REAL:
      return gt_dtype_real_part (operand_dtype);
    case GT_RESULT_COMPLEX:
      return gt_dtype_promote (operand_dtype, GT_COMPLEX64);
    default:
      return operand_dtype;
    }
}

/* A number that the dtype cannot hold would silently wrap. */
static gboolean
check_fits (GtDType dtype, gint64 value, GError **error)
{
  return value == 0 || gt_dtype_holds_integer (dtype, value)
         || gt_fail (error, GT_ERROR_DTYPE, _ ("%" PRId64 " does not fit in %s"), value,
                     gt_dtype_name (dtype));
}

gboolean
gt_call_refuse_dtype (const GtCall *call, GError **error)
{
  return gt_fail (error, GT_ERROR_DTYPE, _ ("%s is not supported; cast the tensor first"),
                  gt_dtype_name (call->operand_dtype));
}

gboolean
gt_call_settle_dtypes (GtCall *call, const GtArg *args, GError **error)
{
  const GtOp *op = call->op;
  Operands operands;

  if (!collect_dtypes (op, args, &operands, error))
    return FALSE;
  GtDType dtype = apply_rule (op->dtype_rule, &operands);
  for (int i = 0; i < op->n_params; i++)
    if (op->params[i].type == GT_ARG_DTYPE && args[i].dtype != GT_DTYPE_NONE)
      dtype = args[i].dtype;

  if (!check_fits (dtype, operands.lowest, error) || !check_fits (dtype, operands.highest, error))
    return FALSE;

  call->operand_dtype = dtype;
  call->dtype = result_dtype (op->result_rule, dtype);
  return op->categories & 1U << gt_dtype_category (dtype) || gt_call_refuse_dtype (call, error);
}
