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
