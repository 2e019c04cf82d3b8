#include "gtensor/ops/dispatch/gradient.h"

static gboolean
reshape_backward (const GtBackward *back, GError **error)
{
  return GT_GIVE (0, gt_reshape (back->grad, gt_tensor_sizes (back->args[0].tensor), error));
}

GT_GRADIENT_FROM (reshape, reshape_backward);
GT_GRADIENT_FROM (flatten, reshape_backward);
GT_GRADIENT_FROM (squeeze, reshape_backward);
GT_GRADIENT_FROM (unsqueeze, reshape_backward);
GT_GRADIENT_FROM (expand, gt_pass_backward);

static gboolean
add_to_part (GtTensor *part, GtTensor *addend, GError **error)
{
  GtArg sum;

  if (!gt_grad_is_enabled ())
    {
      gt_add_into (part, addend);
      return TRUE;
    }
  if (!gt_op_invoke (&gt_op_add, (GtArg[]){ { .tensor = part }, { .tensor = addend } }, part, &sum,
                     error))
    return FALSE;
  gt_unref (sum.tensor);
  return TRUE;
}

/* For an operator whose results are always views of parts of argument 0, and which reads only its
 * other arguments: runs it on the gradient so far, and adds to the parts. */
static gboolean
part_backward (const GtBackward *back, GError **error)
{
  GtArg args[GT_MAX_PARAMS];
  GtArg result;

  memcpy (args, back->args, sizeof args);
  args[0].tensor = gt_borrow_sum (back, 0, error);
  if (args[0].tensor == NULL || !gt_op_invoke (back->op, args, NULL, &result, error))
    return FALSE;

  g_autoptr (GPtrArray) parts = back->op->returns_list ? result.list : NULL;
  g_autoptr (GtTensor) part = parts == NULL ? result.tensor : NULL;
  for (guint i = 0; i < back->n_results; i++)
    if (back->grads[i] != NULL
        && !add_to_part (parts != NULL ? parts->pdata[i] : part, back->grads[i], error))
      return FALSE;
  return TRUE;
}

GT_GRADIENT_FROM (narrow, part_backward);
GT_GRADIENT_FROM (select, part_backward);
GT_GRADIENT_FROM (slice_dim, part_backward);
GT_GRADIENT_FROM (diagonal, part_backward);
GT_GRADIENT_FROM (split, part_backward);
GT_GRADIENT_FROM (unstack, part_backward);

GT_GRADIENT (permute)
{
  GtInts dims = back->args[1].ints;
  gint64 inverse[GT_MAX_RANK];

  for (gsize d = 0; d < dims.length; d++)
    inverse[(dims.values[d] + dims.length) % dims.length] = (gint64) d;
  return GT_GIVE (0, gt_permute (back->grad, (GtInts){ inverse, dims.length }, error));
}

GT_GRADIENT (transpose)
{
  return GT_GIVE (0,
                  gt_transpose (back->grad, back->args[1].integer, back->args[2].integer, error));
}

GT_GRADIENT (movedim)
{
  return GT_GIVE (0, gt_movedim (back->grad, back->args[2].ints, back->args[1].ints, error));
}

GT_GRADIENT (flip) { return GT_GIVE (0, gt_flip (back->grad, back->args[1].ints, error)); }

GT_GRADIENT (broadcast_tensors)
{
  for (guint i = 0; i < back->n_results; i++)
    if (back->grads[i] != NULL && !GT_GIVE_ITEM (0, i, gt_ref (back->grads[i])))
      return FALSE;
  return TRUE;
}
