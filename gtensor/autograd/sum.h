/* Gradient accumulation. Broadcasting and promotion are undone here, once for all operators.
 * Gradients have a history only in a recorded pass, and then so have their sums. */
#pragma once

#include "gtensor/autograd/node.h"

/* Adds @gradient to @sum, which may be NULL, and which has the sizes and dtype of @like. It takes
 * @gradient, and writes in place into whichever of the two is unshared. @gradient is summed along
 * dimensions that @like lacks or has as 1, and broadcast along those that it lacks or has as 1
 * itself. */
gboolean gt_sum_add (GtTensor **sum, const GtTensor *like, GtTensor *gradient, GError **error);

/* Makes @sum, of which NULL stands for zeros, a strided tensor that the caller may write. */
gboolean gt_sum_make_writable (GtTensor **sum, const GtTensor *like, GError **error);

/* Adds @addend, of the same sizes, to @target. Where elements of @target share memory, all their
 * addends accumulate there. Both are strided. */
void gt_add_into (GtTensor *target, GtTensor *addend);

/* A copy of the strided @tensor, with the dtype, sizes and memory order of @like. */
GtTensor *gt_copy_like (GtTensor *tensor, const GtTensor *like, GError **error);

/* The same, with the history of @tensor. */
GtTensor *gt_copy_recorded (GtTensor *tensor, const GtTensor *like, GError **error);

/* Replaces a tensor of another kind with a strided copy, which has its history. */
gboolean gt_make_strided (GtTensor **tensor, GError **error);

/* Whether the caller may overwrite @tensor, of any kind, without recording that. */
gboolean gt_is_scratch (const GtTensor *tensor);

static inline gboolean
gt_flow_wants (const GtFlow *flow, guint input)
{
  return flow->sums[input] != NULL;
}

/* Takes @gradient for an input that wants one. FALSE if @gradient is NULL, so that errors
 * propagate. */
static inline gboolean
gt_flow_give (const GtFlow *flow, guint input, GtTensor *gradient, GError **error)
{
  return gradient != NULL
         && gt_sum_add (flow->sums[input], gt_grad_edge_describe (flow->node->inputs[input]),
                        gradient, error);
}

/* Borrows an input's accumulated gradient, to add to a part of it without making zeros for the
 * rest. In a recorded pass, only operators may write it. */
static inline GtTensor *
gt_flow_borrow_sum (const GtFlow *flow, guint input, GError **error)
{
  return gt_sum_make_writable (flow->sums[input], gt_grad_edge_describe (flow->node->inputs[input]),
                               error)
             ? *flow->sums[input]
             : NULL;
}
