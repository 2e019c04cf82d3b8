/* A gradient may have any layout, and the engine casts it, so these only pass it on. */
#include "gtensor/ops/dispatch/gradient.h"

gboolean
gt_pass_backward (const GtBackward *back, GError **error)
{
  return GT_GIVE (0, gt_ref (back->grad));
}

GT_GRADIENT_FROM (cast, gt_pass_backward);
GT_GRADIENT_FROM (clone, gt_pass_backward, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (contiguous, gt_pass_backward);
GT_GRADIENT_FROM (to_channels_last, gt_pass_backward);
GT_GRADIENT_FROM (to_dnnl, gt_pass_backward, .takes_dnnl = TRUE);

/* A backward pass refuses these before it starts, as it does all that is sparse. */
GT_GRADIENT_FROM (to_dense, gt_pass_backward);
GT_GRADIENT_FROM (to_sparse_coo, gt_pass_backward);
GT_GRADIENT_FROM (to_sparse_csr, gt_pass_backward);
GT_GRADIENT_FROM (coalesce, gt_pass_backward);
