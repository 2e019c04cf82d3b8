#include "gtensor/base/error.h"
#include "gtensor/cpu/reduce/scan.h"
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

/* @tensor has at least one element along @dim. */
static GtTensor *
differences (GtTensor *tensor, gint64 dim, GError **error)
{
  gint64 length = tensor->sizes[dim] - 1;
  g_autoptr (GtTensor) earlier = gt_narrow (tensor, dim, 0, length, error);
  g_autoptr (GtTensor) later = earlier != NULL ? gt_narrow (tensor, dim, 1, length, error) : NULL;

  if (later == NULL)
    return NULL;
  return (tensor->dtype == GT_BOOL ? gt_ne : gt_sub) (later, earlier, error);
}

GtTensor *
gt_diff_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtTensor *prepend,
              GtTensor *append, GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;
  if (n < 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("cannot take differences %" PRId64 " times"),
                         n);

  GtTensor *pieces[] = { prepend, self, append };
  GtTensors given = { pieces + (prepend == NULL), 1 + (prepend != NULL) + (append != NULL) };
  g_autoptr (GtTensor) result = given.length > 1 ? gt_cat (given, dim, error) : gt_ref (self);
  if (result == NULL)
    return NULL;

  /* With nothing to subtract, the result must still be a copy. */
  if (n == 0 || n >= result->sizes[dim] || result->numel == 0)
    return gt_replace (&result, gt_narrow (result, dim, 0, MAX (result->sizes[dim] - n, 0), error))
               ? gt_clone (result, error)
               : NULL;

  for (gint64 round = 0; round < n; round++)
    if (!gt_replace (&result, differences (result, dim, error)))
      return NULL;
  return g_steal_pointer (&result);
}
