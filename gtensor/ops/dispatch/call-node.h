/* The node that stands for one call of an operator, and runs its gradient. */
#pragma once

#include "gtensor/autograd/node.h"
#include "gtensor/ops/dispatch/op.h"

/* Runs the statement for each tensor among the arguments, with the argument's position. */
#define GT_FOR_EACH_OPERAND(op, args, position, operand)                                           \
  for (int position = 0; position < (op)->n_params; position++)                                    \
    for (GtTensors rest = gt_arg_tensors (&(op)->params[position], &(args)[position]);             \
         rest.length > 0 && ((operand) = *rest.values, TRUE); rest.values++, rest.length--)

/* Its inputs are all the tensors among the arguments. Its saved slots, all empty, are one for each
 * of those, then the results, then what the implementation kept. NULL if no operand requires a
 * gradient. */
GtGradNode *gt_call_node_new (const GtOp *op, const GtArg *args);

/* Saves the operands whose GT_ARG() is in @reads, and describes the others. @target is the tensor
 * that the call will write, or NULL. */
gboolean gt_call_node_save (GtGradNode *node, const GtArg *args, guint32 reads, GtTensor *target,
                            GError **error);
