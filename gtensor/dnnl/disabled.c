/* The backend of a build without oneDNN. No oneDNN tensor can be made, so the calls that take one
 * are never reached, and nor are those that gt_dnnl_is_available() guards. */
#include "gtensor/base/error.h"
#include "gtensor/dnnl/backend.h"

static gpointer
refuse (GError **error)
{
  return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED, _ ("GTensor was built without oneDNN"));
}

gboolean
gt_dnnl_is_tensor (const GtTensor *tensor)
{
  return FALSE;
}

gboolean
gt_dnnl_is_channels_last (const GtTensor *tensor)
{
  return FALSE;
}

gboolean
gt_dnnl_is_padded (const GtTensor *tensor)
{
  return FALSE;
}

gboolean
gt_dnnl_check_supported (GtDType dtype, gsize rank, GError **error)
{
  return refuse (error) != NULL;
}

gboolean
gt_dnnl_try_gemm (const GtGemm *gemm)
{
  return FALSE;
}

#define REFUSED(name, ...)                                                                         \
  GtTensor *name (__VA_ARGS__, GError **error) { return refuse (error); }

REFUSED (gt_dnnl_empty, GtDType dtype, GtInts sizes)
REFUSED (gt_dnnl_from_dense, GtTensor *dense)
REFUSED (gt_dnnl_adopt, GtTensor *dense)
REFUSED (gt_dnnl_borrow_channels_last, const GtTensor *tensor)
REFUSED (gt_dnnl_get_buffer, GtTensor *tensor, const GtTensor *model)
REFUSED (gt_dnnl_new_like, const GtTensor *model, GtTensor *buffer)
REFUSED (gt_dnnl_convolve, GtTensor *input, GtTensor *weight, GtTensor *bias,
         const GtWindow *window, gint64 groups, GtInts sizes)
REFUSED (gt_dnnl_convolve_transposed, GtTensor *input, GtTensor *weight, GtTensor *bias,
         const GtWindow *window, gint64 groups, GtInts sizes)
REFUSED (gt_dnnl_pool, GtTensor *input, GtPoolKind kind, const GtWindow *window, GtInts sizes)
REFUSED (gt_dnnl_batch_norm, GtTensor *input, GtTensor *mean, GtTensor *variance, GtTensor *scale,
         GtTensor *shift, double epsilon)
REFUSED (gt_dnnl_convolve_backward, GtTensor *grad, GtTensor *weight, const GtWindow *window,
         gint64 groups, GtInts sizes)
REFUSED (gt_dnnl_convolve_backward_weights, GtTensor *input, GtTensor *grad, const GtWindow *window,
         gint64 groups, GtInts sizes, GtTensor **bias_grad)
REFUSED (gt_dnnl_pool_backward, GtTensor *grad, GtTensor *input, GtPoolKind kind,
         const GtWindow *window, GtInts sizes)
REFUSED (gt_dnnl_batch_norm_backward, GtTensor *grad, GtTensor *input, GtTensor *mean,
         GtTensor *variance, GtTensor *scale, double epsilon, GtTensor **scale_grad,
         GtTensor **shift_grad)
