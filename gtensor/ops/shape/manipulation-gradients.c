#include "gtensor/ops/dispatch/formula.h"

GT_GRADIENT (cat)
{
  GtTensors pieces = back->args[0].tensors;
  gint64 dim = (back->args[1].integer + back->grad->rank) % back->grad->rank;
  gint64 start = 0;

  for (gsize i = 0; i < pieces.length; start += pieces.values[i++]->sizes[dim])
    if (!GT_GIVE_ITEM (0, i,
                       gt_narrow (back->grad, dim, start, pieces.values[i]->sizes[dim], error)))
      return FALSE;
  return TRUE;
}

GT_GRADIENT (stack)
{
  for (gsize i = 0; i < back->args[0].tensors.length; i++)
    if (!GT_GIVE_ITEM (0, i, gt_select (back->grad, back->args[1].integer, (gint64) i, error)))
      return FALSE;
  return TRUE;
}

/* With a vector's dimension last, the others are those that it was broadcast along. */
GT_GRADIENT (meshgrid)
{
  gboolean swaps = back->args[1].choice == GT_GRID_ORDER_XY && back->n_results > 1;

  for (guint i = 0; i < back->n_results; i++)
    if (back->grads[i] != NULL
        && !GT_GIVE_ITEM (0, i,
                          gt_transpose (back->grads[i], swaps && i < 2 ? 1 - i : i, -1, error)))
      return FALSE;
  return TRUE;
}

GT_SHORT_FORMULA (tril, 0, DO (tril, back->grad, back->args[1].integer))
GT_SHORT_FORMULA (triu, 0, DO (triu, back->grad, back->args[1].integer))

/* Flipping before and after reverses the direction of the shifts. */
GT_SHORT_FORMULA (
    roll, 0,
    DO (flip, DO (roll, DO (flip, back->grad, GT_NO_INTS), back->args[1].ints, back->args[2].ints),
        GT_NO_INTS))

GT_FORMULA (tile)
{
  const GtTensor *self = OPERAND (0);
  GtTensor *grad = back->grad;
  gint64 outer = 1;

  for (int d = 0, own = self->rank - grad->rank; d < back->grad->rank; d++, own++)
    {
      gint64 size = own >= 0 ? self->sizes[own] : 1;
      gint64 copies = back->grad->sizes[d] / size;

      if (copies > 1)
        grad = DO (sum, DO (reshape, grad, GT_INTS (outer, copies, -1)), GT_INTS (1), FALSE);
      outer *= size;
    }
  return DO (reshape, grad, gt_tensor_sizes (self));
}

static GtTensor *
count_up (GtSteps *steps, gint64 length)
{
  return DO (cumsum, DO (ones, GT_INTS (length - 1), GT_INT64, GT_LAYOUT_STRIDED), 0, TRUE);
}

/* @origins tells which index of argument 0 each one along @dim of @grad is a copy of. @shape is
 * that of @grad, and becomes the result's. */
static GtTensor *
add_copies (const GtBackward *back, GtSteps *steps, GtTensor *grad, GtShape *shape, gint64 dim,
            GtTensor *origins)
{
  shape->sizes[dim] = OPERAND (0)->sizes[dim];
  return DO (index_add, ZEROS (back->grad->dtype, gt_shape_sizes (shape)), dim, origins, grad);
}

GT_FORMULA (repeat_interleave, .reads = { GT_ARG (1) })
{
  gint64 dim = (back->args[2].integer + back->grad->rank) % back->grad->rank;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (back->grad));
  return add_copies (
      back, steps, back->grad, &shape, dim,
      DO (repeat_interleave, count_up (steps, OPERAND (0)->sizes[dim]), OPERAND (1), 0));
}

static GtTensor *
constant_pad_gradient (const GtBackward *back, int position, GtSteps *steps)
{
  GtInts amounts = back->args[1].ints;
  gint64 opposite[2 * GT_MAX_RANK];

  if (position != 0)
    return ONLY_WHERE (DO (pad, ZEROS (GT_BOOL, gt_tensor_sizes (OPERAND (0))), amounts,
                           GT_PAD_MODE_CONSTANT, NUMBER (1)),
                       back->grad);
  for (gsize i = 0; i < amounts.length; i++)
    opposite[i] = -amounts.values[i];
  return DO (pad, back->grad, ((GtInts){ opposite, amounts.length }), GT_PAD_MODE_CONSTANT, NULL);
}

GT_FORMULA (pad)
{
  GtInts amounts = back->args[1].ints;
  GtPadMode mode = back->args[2].choice;
  GtTensor *grad = back->grad;
  GtShape shape;

  if (mode == GT_PAD_MODE_CONSTANT)
    return constant_pad_gradient (back, position, steps);

  gt_shape_init (&shape, gt_tensor_sizes (grad));
  for (gsize i = 0; i < amounts.length; i += 2)
    {
      gint64 dim = shape.rank - 1 - (gint64) (i / 2);

      grad = add_copies (back, steps, grad, &shape, dim,
                         DO (pad, count_up (steps, OPERAND (0)->sizes[dim]),
                             ((GtInts){ amounts.values + i, 2 }), mode, NULL));
    }
  return grad;
}
