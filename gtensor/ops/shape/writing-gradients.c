/* Argument 0 of an in-place operator stands for the tensor as it was before the write. */
#include "gtensor/ops/dispatch/gradient.h"

static gboolean
overwrite_backward (const GtBackward *back, GError **error)
{
  return GT_GIVE (1, gt_ref (back->grad));
}

GT_GRADIENT_FROM (fill, overwrite_backward);
GT_GRADIENT_FROM (copy, overwrite_backward, .takes_dnnl = TRUE, .takes_sparse = TRUE);
GT_GRADIENT_FROM (copy_from, overwrite_backward, .takes_dnnl = TRUE, .takes_sparse = TRUE);

GT_GRADIENT (zero) { return TRUE; }

/* Where indices repeat, only the value that was written last has a gradient. Writing the values'
 * numbers in the same way shows which that is. */
static GtTensor *
drop_overwritten (const GtBackward *back, GtTensor *picked, GError **error)
{
  const char *subscript = back->args[1].string;
  GtTensors indices = back->args[2].tensors;
  g_autoptr (GtTensor) numbers = gt_tensor_new (GT_INT64, gt_tensor_sizes (picked), error);
  g_autoptr (GtTensor) winners =
      numbers != NULL ? gt_tensor_new (GT_INT64, gt_tensor_sizes (back->grad), error) : NULL;
  g_autoptr (GtTensor) zero =
      winners != NULL ? gt_zeros (GT_NO_INTS, picked->dtype, GT_LAYOUT_STRIDED, error) : NULL;
  if (zero == NULL)
    return NULL;

  gint64 *number = gt_tensor_data (numbers);
  for (gint64 i = 0; i < numbers->numel; i++)
    number[i] = i;
  if (!gt_replace (&winners, gt_index_put (winners, subscript, indices, numbers, FALSE, error))
      || !gt_replace (&winners, gt_index (winners, subscript, indices, error))
      || !gt_replace (&winners, gt_eq (winners, numbers, error)))
    return NULL;
  return gt_where (winners, picked, zero, error);
}

static GtTensor *
gradient_of_values (const GtBackward *back, GError **error)
{
  GtTensors indices = back->args[2].tensors;
  g_autoptr (GtTensor) picked = gt_index (back->grad, back->args[1].string, indices, error);

  if (picked == NULL || back->args[4].boolean)
    return g_steal_pointer (&picked);
  for (gsize i = 0; i < indices.length; i++)
    if (indices.values[i]->dtype != GT_BOOL)
      return drop_overwritten (back, picked, error);
  /* It may be a view of what is about to be cleared. */
  return gt_is_scratch (picked) ? g_steal_pointer (&picked) : gt_clone (picked, error);
}

static GtTensor *
gradient_of_rest (const GtBackward *back, GError **error)
{
  if (back->args[4].boolean)
    return gt_ref (back->grad);

  g_autoptr (GtTensor) rest =
      gt_is_scratch (back->grad) ? gt_ref (back->grad) : gt_clone (back->grad, error);
  g_autoptr (GtTensor) zero =
      rest != NULL ? gt_zeros (GT_NO_INTS, rest->dtype, GT_LAYOUT_STRIDED, error) : NULL;
  return zero != NULL
             ? gt_index_put (rest, back->args[1].string, back->args[2].tensors, zero, FALSE, error)
             : NULL;
}

GT_GRADIENT (index_put, .reads = { [0] = GT_ARG (2), [3] = GT_ARG (2) })
{
  return GT_GIVE (3, gradient_of_values (back, error))
         && GT_GIVE (0, gradient_of_rest (back, error));
}
