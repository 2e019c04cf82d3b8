#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"

GtTensor *
gt_empty_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout, GError **error)
{
  if (layout == GT_LAYOUT_DNNL)
    return gt_dnnl_empty (call->dtype, sizes, error);
  return gt_tensor_new (call->dtype, sizes, error);
}

static GtTensor *
new_filled (const GtCall *call, GtInts sizes, GtLayout layout, gint64 value, GError **error)
{
  if (layout == GT_LAYOUT_DNNL)
    return gt_fail_null (error, GT_ERROR_LAYOUT,
                         _("cannot make a oneDNN tensor; make a strided one and call to_dnnl"));

  GtTensor *tensor = gt_tensor_new (call->dtype, sizes, error);
  if (tensor != NULL)
    gt_cpu_fill_int (tensor, value);
  return tensor;
}

GtTensor *
gt_zeros_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout, GError **error)
{
  return new_filled (call, sizes, layout, 0, error);
}

GtTensor *
gt_ones_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout, GError **error)
{
  return new_filled (call, sizes, layout, 1, error);
}
