/* Calls an operator for a generated wrapper. The tensors among @args are still public objects. */
#pragma once

#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/ops/dispatch/op.h"

/* Returns the first result. @other_results says where each further one goes, if anywhere. */
GTensor *gt_call_operator (const GtOp *op, GtArg *args, GTensor **const *other_results,
                           GError **error);

/* For an operator that returns a list. */
GPtrArray *gt_call_list_operator (const GtOp *op, GtArg *args, GError **error);

/* @target is the output, or an in-place operator's first operand. Returns it, with no new
 * reference. */
GTensor *gt_call_operator_into (const GtOp *op, GtArg *args, GTensor *target, GError **error);
