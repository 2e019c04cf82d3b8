/* Steps of a formula that replace a variable, and can be chained with &&. */
#pragma once

#include "gtensor/model/step.h"

typedef GtTensor *(*GtBinaryOperator) (GtTensor *self, GtTensor *other, GError **error);

/* Leaves @variable as it is if there is no @operand. */
static inline gboolean
gt_update (GtTensor **variable, GtBinaryOperator op, GtTensor *operand, GError **error)
{
  return operand == NULL || gt_replace (variable, op (*variable, operand, error));
}

static inline gboolean
gt_update_by_real (GtTensor **variable, GtBinaryOperator op, double operand, GError **error)
{
  g_autoptr (GtTensor) scalar = gt_real_scalar (operand, error);

  return scalar != NULL && gt_update (variable, op, scalar, error);
}
