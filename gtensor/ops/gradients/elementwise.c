#include "gtensor/ops/gradient.h"

GT_GRADIENT (add, .takes_dnnl = TRUE, .takes_sparse = TRUE)
{
  return GT_GIVE (0, gt_ref (back->grad)) && GT_GIVE (1, gt_ref (back->grad));
}

GT_GRADIENT (mul, .reads = { GT_ARG (1), GT_ARG (0) }, .takes_dnnl = TRUE)
{
  return GT_GIVE (0, gt_mul (back->grad, back->args[1].tensor, error))
         && GT_GIVE (1, gt_mul (back->grad, back->args[0].tensor, error));
}
