/* Calls an operator for a generated wrapper. The tensors among @args are still public objects. */
#pragma once

#include "gtensor/gobject/g-tensor.h"
#include "gtensor/ops/op.h"

/* Returns the first result. @other_results says where each further one goes, if anywhere. */
GTensor *gt_call_operator (const GtOp *op, GtArg *args, GTensor **const *other_results,
                           GError **error);

/* Returns @out, without a new reference. */
GTensor *gt_call_operator_out (const GtOp *op, GtArg *args, GTensor *out, GError **error);
