#pragma once

#include "gtensor/ops/dispatch/formula.h"

/* The gradient of x, given the @grad of @normalized, which is (x − its mean) × @scale over @dims.
 */
static inline GtTensor *
gt_steps_normalize_backward (GtSteps *steps, GtTensor *grad, GtTensor *normalized, GtTensor *scale,
                             GtInts dims, gboolean centers)
{
  GtTensor *rest =
      DO (sub, grad, DO (mul, normalized, DO (mean, DO (mul, grad, normalized), dims, TRUE)));

  return DO (mul, centers ? DO (sub, rest, DO (mean, grad, dims, TRUE)) : rest, scale);
}
