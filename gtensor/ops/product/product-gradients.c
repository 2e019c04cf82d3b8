#include "gtensor/ops/dispatch/formula.h"

/* All leading dimensions as the rows of one matrix. @tensor is not empty. */
static GtTensor *
as_rows (GtSteps *steps, GtTensor *tensor)
{
  if (tensor == NULL || tensor->rank == 2)
    return tensor;
  return DO (reshape, tensor, GT_INTS (-1, tensor->sizes[tensor->rank - 1]));
}

GT_FORMULA (linear, .reads = { GT_ARG (1), GT_ARG (0) })
{
  if (position == 0)
    return DO (matmul, back->grad, OPERAND (1));
  if (position == 1)
    return DO (matmul, TRANSPOSED (as_rows (steps, back->grad)), as_rows (steps, OPERAND (0)));
  return back->grad;
}

GT_FORMULA (matmul, .reads = { GT_ARG (1), GT_ARG (0) }, .takes_sparse = TRUE)
{
  GtTensor *a = OPERAND (0);
  GtTensor *b = OPERAND (1);
  /* A vector counts as a row on the left, and as a column on the right. */
  GtTensor *grad = b->rank == 1 ? DO (unsqueeze, back->grad, -1) : back->grad;

  if (a->rank == 1)
    grad = DO (unsqueeze, grad, -2);
  if (position == 0)
    return DO (matmul, grad, b->rank == 1 ? DO (unsqueeze, b, 0) : TRANSPOSED (b));

  if (b->rank > 2)
    return DO (matmul, a->rank == 1 ? DO (unsqueeze, a, 1) : TRANSPOSED (a), grad);
  /* One tall product also adds up the batch. */
  GtTensor *product = DO (matmul, TRANSPOSED (as_rows (steps, a)), as_rows (steps, grad));
  return DO (reshape, product, gt_tensor_sizes (b));
}
