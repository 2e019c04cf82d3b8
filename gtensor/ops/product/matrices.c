#include "gtensor/ops/product/matrices.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/matmul.h"
#include "gtensor/dnnl/backend.h"

GtTensor *
gt_multiply_matrices (GtTensor *a, GtTensor *b, GtTensor *bias, GtDType dtype, GtInts sizes,
                      GError **error)
{
  g_autoptr (GtTensor) c = gt_tensor_new (gt_gemm_dtype (dtype), sizes, error);
  GtMatmul matmul;

  if (c == NULL)
    return NULL;
  if (bias != NULL)
    gt_cpu_copy (c, bias);
  else if (a->numel == 0)
    gt_cpu_fill_int (c, 0);

  if (c->numel > 0 && a->numel > 0)
    {
      gt_matmul_init (&matmul, c, a, b);
      matmul.first.accumulates = bias != NULL;
      if (matmul.batch.count == 1)
        matmul.try_gemm = gt_dnnl_try_gemm;
      if (!gt_matmul_run (&matmul, error))
        return NULL;
    }
  return gt_cpu_contiguous (c, dtype, error);
}
