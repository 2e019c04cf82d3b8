/* How the gradient of an operator is written. Each whose table says gradient = "own" has one in a
 * -gradients.c file of its group's folder, or the library does not link:
 *
 *   GT_GRADIENT (mul, .reads = { GT_ARG (1), GT_ARG (0) })
 *   {
 *     return GT_GIVE (0, gt_mul (back->grad, back->args[1].tensor, error))
 *            && GT_GIVE (1, gt_mul (back->grad, back->args[0].tensor, error));
 *   }
 *
 * It runs only on real floats, and only if some argument wants a gradient. An argument that is
 * given nothing gets zeros.
 *
 * For higher derivatives it runs with recording on, and must then call only operators. One that
 * calls a kernel sets GtGradient.recorded or GtGradient.linear_in. */
#pragma once

#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/ops/operators.h"

typedef struct
{
  const GtOp *op;
  /* As the implementation got them. A tensor that was not saved is a placeholder: it has its dtype,
   * sizes and strides, but it is undefined, so an operator refuses it. */
  GtArg args[GT_MAX_PARAMS];
  /* The same for the results, unless they are a list. */
  GtTensor *results[GT_MAX_RESULTS];
  /* The tensors that the forward pass stored in GtCall.kept. */
  GtTensor *const *kept;
  /* The first result's gradient, with its sizes and dtype and any strides, even 0. It is borrowed,
   * and may be overwritten if gt_is_scratch() says so. So may a saved or kept tensor. */
  GtTensor *grad;
  /* The gradients of all results. NULL stands for zeros, even in grad above, but not all are
   * NULL. */
  GtTensor *const *grads;
  guint n_results;

  const GtFlow *flow;
  /* For each argument, the index of its first tensor among the node's inputs. Then the number of
   * inputs. */
  guint first_input[GT_MAX_PARAMS + 1];
} GtBackward;

typedef gboolean GtBackwardFunc (const GtBackward *back, GError **error);

typedef struct GtSteps GtSteps;

/* The gradient of the argument at @position, as formula.h tells. NULL with no failed step stands
 * for zeros. Neither the argument nor the first result is empty. */
typedef GtTensor *GtFormula (const GtBackward *back, int position, GtSteps *steps);

#define GT_ARG(position) (1U << (position))
#define GT_RESULT(position) (1U << (GT_MAX_PARAMS + (position)))

struct GtGradient
{
  GtBackwardFunc *backward;
  /* For each argument, the tensor arguments and results whose elements its gradient reads. Only
   * those are saved, and only if that argument requires a gradient. */
  guint32 reads[GT_MAX_PARAMS];
  /* The gradient of the result may then be a oneDNN tensor. Otherwise it is strided. */
  gboolean takes_dnnl;
  /* Constant operands may then be sparse. Otherwise a backward pass refuses the call. */
  gboolean takes_sparse;
  /* Runs instead in a recorded pass. */
  GtFormula *recorded;
  /* Or else the one or two arguments in each of which the result is linear. A recorded pass then
   * keeps their kernels. Any other tensor argument is an optional term, such as a bias. */
  guint32 linear_in;
};

/* Defines the gradient of @name as @function, followed by other fields of GtGradient. */
#define GT_GRADIENT_FROM(name, ...)                                                                \
  const GtGradient gt_gradient_##name = { .backward = __VA_ARGS__ }

/* The same with the function's body to follow, in which the parameters are back and error. */
#define GT_GRADIENT(name, ...)                                                                     \
  static GtBackwardFunc name##_backward;                                                           \
  GT_GRADIENT_FROM (name, name##_backward, __VA_ARGS__);                                           \
  static gboolean name##_backward (const GtBackward *back, GError **error)

/* For tensor number @item of argument @position; an argument that is not a list has only item 0. */
static inline gboolean
gt_wants_item (const GtBackward *back, int position, gsize item)
{
  gsize input = back->first_input[position] + item;

  return input < back->first_input[position + 1] && gt_flow_wants (back->flow, input);
}

static inline gboolean
gt_wants (const GtBackward *back, int position)
{
  return gt_wants_item (back, position, 0);
}

/* Takes a new reference from @gradient, which is evaluated only if it is wanted, and is NULL after
 * an error. It may be of any float dtype and layout, and larger or smaller than the argument: it is
 * cast, added up where the argument was broadcast, and repeated where it has size 1 itself. */
#define GT_GIVE_ITEM(position, item, gradient)                                                     \
  (!gt_wants_item (back, position, item)                                                           \
   || gt_flow_give (back->flow, back->first_input[position] + (item), gradient, error))

#define GT_GIVE(position, gradient) GT_GIVE_ITEM (position, 0, gradient)

/* An alternative to GT_GIVE(): borrows the accumulated gradient of an argument that wants one,
 * strided and writable, to add into it. This saves a tensor of zeros and an addition where only
 * some elements get a gradient. */
static inline GtTensor *
gt_borrow_sum (const GtBackward *back, int position, GError **error)
{
  return gt_flow_borrow_sum (back->flow, back->first_input[position], error);
}

/* Gives the result's gradient to argument 0 as it is. */
GtBackwardFunc gt_pass_backward;
