#include "gtensor/ops/gradient.h"

/* @reduced, which has the result's sizes, with the reduced dimensions back as size 1. */
static GtTensor *
restore_dims (const GtBackward *back, GtTensor *reduced, GError **error)
{
  const GtTensor *self = back->args[0].tensor;
  GtInts dims = back->args[1].ints;
  GtDimSet named = ~(GtDimSet) 0;
  GtShape shape = { .rank = self->rank };

  if (dims.length > 0 && !gt_dims_resolve (dims, self->rank, &named, error))
    return NULL;
  for (int d = 0; d < self->rank; d++)
    shape.sizes[d] = named & 1U << d ? 1 : self->sizes[d];
  return gt_reshape (reduced, gt_shape_sizes (&shape), error);
}

GT_GRADIENT (sum) { return GT_GIVE (0, restore_dims (back, back->grad, error)); }
