/* Finds operators by name, and calls them with boxed arguments (GtValue). */
#pragma once

#include "gtensor/core/value/value.h"
#include "gtensor/ops/dispatch/op.h"

const GtOp *gt_op_find (const char *name, GError **error);

/* An argument that is None or absent takes its default. @out may be NULL. The result is a tensor, a
 * list of tensors, or a tuple of several results. Errors name the operator. */
gboolean gt_op_call (const GtOp *op, const GtValue *values, gsize n_values, GtTensor *out,
                     GtValue *result, GError **error);

/* The name of a dtype's or a choice's value @number, or NULL past the last. */
static inline const char *
gt_param_option_name (const GtParam *param, int number)
{
  if (param->type == GT_ARG_CHOICE)
    return param->choices[number];
  return number == GT_DTYPE_NONE ? "default" : number < GT_N_DTYPES ? gt_dtype_name (number) : NULL;
}

/* Such as "sum(self: tensor, dims: ints = [], keepdim: bool = False) -> tensor". */
char *gt_op_get_signature (const GtOp *op);
