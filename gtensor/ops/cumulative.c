#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/scan.h"
#include "gtensor/ops/operators.h"

static GtTensor *
scan (const GtCall *call, const GtScanKernel *kernel, GtTensor *self, gint64 dim,
      gboolean include_initial, GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;

  g_autoptr (GtTensor) result = gt_scan_run (kernel, self, gt_dtype_for_compute (call->dtype),
                                             (int) dim, include_initial, error);
  return result != NULL ? gt_cast (result, call->dtype, error) : NULL;
}

GtTensor *
gt_cumsum_impl (const GtCall *call, GtTensor *self, gint64 dim, gboolean include_initial,
                GError **error)
{
  return scan (call, GT_ISA_SELECT (gt_kernel_cumsum), self, dim, include_initial, error);
}

GtTensor *
gt_cumprod_impl (const GtCall *call, GtTensor *self, gint64 dim, gboolean include_initial,
                 GError **error)
{
  return scan (call, GT_ISA_SELECT (gt_kernel_cumprod), self, dim, include_initial, error);
}
