/* Gradients that are formulas in other operators. A formula gives the gradient of the argument at
 * one position, and is run for each that wants one:
 *
 *   GT_FORMULA (square, .reads = { GT_ARG (0) })
 *   {
 *     return DO (mul, back->grad, DO (mul, OPERAND (0), NUMBER (2)));
 *   }
 *
 * DO() calls an operator. A GtSteps owns the result until the formula returns. After a failure the
 * result is NULL, which the enclosing calls refuse, so only the first error needs to be kept. */
#pragma once

#include "gtensor/ops/dispatch/gradient.h"

struct GtSteps
{
  GPtrArray *made;
  GError *latest_error;
  GError *first_error;
};

/* Takes @tensor, and returns it borrowed. */
GtTensor *gt_steps_keep (GtSteps *steps, GtTensor *tensor);

/* Drops all that the steps made. FALSE if one of them failed. */
gboolean gt_steps_finish (GtSteps *steps, GError **error);

/* The same, and returns a reference to @lent, which one of them made, or NULL on failure. */
GtTensor *gt_steps_return (GtSteps *steps, GtTensor *lent, GError **error);

/* The same, and first gives each of the first @count arguments that wants one its entry of @lent,
 * unless that is NULL. */
gboolean gt_steps_give (GtSteps *steps, const GtBackward *back, GtTensor *const *lent, int count,
                        GError **error);

/* Fails the steps with GT_ERROR_NOT_SUPPORTED, and returns NULL. */
GtTensor *gt_steps_refuse (GtSteps *steps, const char *reason);

/* Whether an element of @tensor is not 0. FALSE after a failed step. */
gboolean gt_steps_any (GtSteps *steps, GtTensor *tensor);

/* These need steps and back in scope. */
#define DO(name, ...) gt_steps_keep (steps, gt_##name (__VA_ARGS__, &steps->latest_error))
#define NUMBER(value) DO (tensor_new_weak_scalar, GT_FLOAT64, &(double){ (value) })
#define OPERAND(position) (back->args[position].tensor)
#define RESULT (back->results[0])
#define WIDENED(tensor) DO (cast, tensor, gt_dtype_for_compute (RESULT->dtype))
#define TRANSPOSED(tensor) DO (transpose, tensor, -1, -2)
/* A broadcast scalar, so it takes no memory. */
#define ZEROS(dtype, sizes) DO (expand, DO (zeros, GT_NO_INTS, dtype, GT_LAYOUT_STRIDED), sizes)
/* Unlike a product with the mask, it also clears what is not finite. */
#define ONLY_WHERE(mask, tensor) DO (where, mask, tensor, NUMBER (0))
#define EXCEPT_WHERE(mask, tensor) DO (where, mask, NUMBER (0), tensor)

gboolean gt_formula_run (const GtBackward *back, GtFormula *formula, GError **error);

#define GT_FORMULA(name, ...)                                                                      \
  static GtFormula name##_formula;                                                                 \
  GT_GRADIENT (name, __VA_ARGS__) { return gt_formula_run (back, name##_formula, error); }         \
  static GtTensor *name##_formula (const GtBackward *back, int position, GtSteps *steps)

/* A formula of one @expression, for an operator of one tensor. @read is as in GtGradient.reads. */
#define GT_SHORT_FORMULA(name, read, expression)                                                   \
  GT_FORMULA (name, .reads = { read }) { return expression; }

/* @tensor with 1 for each 0. */
static inline GtTensor *
gt_steps_skip_zeros (GtSteps *steps, GtTensor *tensor)
{
  return DO (where, DO (eq, tensor, NUMBER (0)), NUMBER (1), tensor);
}

/* For each of @factors, the product of all the others. @product is that of the nonzero factors, and
 * @n_zeros counts the rest. */
static inline GtTensor *
gt_steps_multiply_others (GtSteps *steps, GtTensor *factors, GtTensor *product, GtTensor *n_zeros)
{
  return ONLY_WHERE (DO (eq, n_zeros, DO (eq, factors, NUMBER (0))),
                     DO (div, product, gt_steps_skip_zeros (steps, factors)));
}

/* Where @tensor is the maximum or minimum @extreme. A NaN always is. */
static inline GtTensor *
gt_steps_find_extremes (GtSteps *steps, GtTensor *tensor, GtTensor *extreme)
{
  return DO (logical_or, DO (eq, tensor, extreme), DO (isnan, tensor));
}
