#include "gtensor/ops/dispatch/formula.h"

#include <math.h>

enum
{
  QUERY,
  KEY,
  VALUE,
  MASK,
  IS_CAUSAL,
  SCALE,
};

/* The forward pass kept no scores, so they are computed again. */
static GtTensor *
recompute_weights (const GtBackward *back, GtSteps *steps, GtTensor *query, GtTensor *key)
{
  GtTensor *mask = OPERAND (MASK);
  GtTensor *scores = DO (matmul, query, TRANSPOSED (key));

  if (mask != NULL)
    scores = mask->dtype == GT_BOOL ? DO (where, mask, scores, NUMBER (-INFINITY))
                                    : DO (add, scores, mask);
  if (back->args[IS_CAUSAL].boolean && scores != NULL)
    {
      GtInts sizes = { scores->sizes + scores->rank - 2, 2 };

      scores = DO (where, DO (tril, DO (ones, sizes, GT_BOOL, GT_LAYOUT_STRIDED), 0), scores,
                   NUMBER (-INFINITY));
    }
  return EXCEPT_WHERE (DO (eq, DO (max, scores, GT_INTS (-1), TRUE), NUMBER (-INFINITY)),
                       DO (softmax, scores, -1));
}

/* Fills @gradients with those that are wanted. */
static void
attend_backward (const GtBackward *back, GtSteps *steps, GtTensor **gradients)
{
  GtDType dtype = gt_dtype_for_compute (back->grad->dtype);
  gint64 n_features = OPERAND (KEY)->sizes[OPERAND (KEY)->rank - 1];
  double given_scale = back->args[SCALE].real;
  GtTensor *scale =
      NUMBER (given_scale != 0 ? given_scale : 1 / sqrt ((double) MAX (n_features, 1)));
  GtTensor *grad = DO (cast, back->grad, dtype);
  GtTensor *query = DO (mul, DO (cast, OPERAND (QUERY), dtype), scale);
  GtTensor *weights = recompute_weights (back, steps, query, OPERAND (KEY));

  if (gt_wants (back, VALUE))
    gradients[VALUE] = DO (matmul, TRANSPOSED (weights), grad);

  GtTensor *weights_grad = DO (matmul, grad, TRANSPOSED (OPERAND (VALUE)));
  GtTensor *mean = DO (unsqueeze, DO (vecdot, weights_grad, weights, -1), -1);
  GtTensor *scores_grad = gradients[MASK] = DO (mul, weights, DO (sub, weights_grad, mean));
  if (gt_wants (back, QUERY))
    gradients[QUERY] = DO (mul, DO (matmul, scores_grad, OPERAND (KEY)), scale);
  if (gt_wants (back, KEY))
    gradients[KEY] = DO (matmul, TRANSPOSED (scores_grad), query);
}

#define ATTENDED (GT_ARG (QUERY) | GT_ARG (KEY) | GT_ARG (VALUE) | GT_ARG (MASK))

GT_GRADIENT (attention, .reads = { ATTENDED, ATTENDED, ATTENDED, ATTENDED })
{
  GtTensor *gradients[MASK + 1] = { NULL };
  GtSteps steps = { 0 };
  gboolean has_given = TRUE;

  if (back->grad->numel == 0 || OPERAND (VALUE)->numel == 0)
    return TRUE;
  attend_backward (back, &steps, gradients);
  for (int position = QUERY; position <= MASK && has_given && steps.first_error == NULL; position++)
    has_given = gradients[position] == NULL || GT_GIVE (position, gt_ref (gradients[position]));
  return gt_steps_finish (&steps, error) && has_given;
}
