#include "gtensor/ops/creation/creation.h"

#include "gtensor/base/error.h"
#include "gtensor/core/sparse.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"

gboolean
gt_layout_check_strided (GtLayout layout, GError **error)
{
  switch (layout)
    {
    case GT_LAYOUT_STRIDED:
      return TRUE;
    case GT_LAYOUT_DNNL:
      return gt_fail (error, GT_ERROR_LAYOUT,
                      _ ("cannot make a oneDNN tensor; make a strided one and call to_dnnl"));
    case GT_LAYOUT_OPAQUE:
      return gt_fail (error, GT_ERROR_LAYOUT,
                      _ ("an opaque tensor needs its object; call OpaqueTensor.new"));
    default:
      return gt_fail (
          error, GT_ERROR_LAYOUT,
          _ ("cannot make a sparse tensor; make a strided one and call to_sparse_coo or to_sparse_csr"));
    }
}

GtTensor *
gt_empty_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout, GError **error)
{
  switch (layout)
    {
    case GT_LAYOUT_DNNL:
      return gt_dnnl_empty (call->dtype, sizes, error);
    case GT_LAYOUT_SPARSE_COO:
      return gt_sparse_new_zeros (GT_TENSOR_COO, call->dtype, sizes, error);
    case GT_LAYOUT_SPARSE_CSR:
      return gt_sparse_new_zeros (GT_TENSOR_CSR, call->dtype, sizes, error);
    default:
      return gt_layout_check_strided (layout, error) ? gt_tensor_new (call->dtype, sizes, error)
                                                     : NULL;
    }
}

static GtTensor *
new_filled (const GtCall *call, GtInts sizes, GtLayout layout, gint64 value, GError **error)
{
  if (!gt_layout_check_strided (layout, error))
    return NULL;

  GtTensor *tensor = gt_tensor_new (call->dtype, sizes, error);
  if (tensor != NULL)
    gt_cpu_fill_int (tensor, value);
  return tensor;
}

GtTensor *
gt_zeros_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout, GError **error)
{
  if (layout == GT_LAYOUT_SPARSE_COO || layout == GT_LAYOUT_SPARSE_CSR)
    return gt_empty_impl (call, sizes, dtype, layout, error);
  return new_filled (call, sizes, layout, 0, error);
}

GtTensor *
gt_ones_impl (const GtCall *call, GtInts sizes, GtDType dtype, GtLayout layout, GError **error)
{
  return new_filled (call, sizes, layout, 1, error);
}
