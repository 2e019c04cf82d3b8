/* All that the layers below see of oneDNN. This header includes none of oneDNN's. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"
#include "gtensor/cpu/product/gemm.h"

#define GT_DNNL_MAX_RANK 5

/* The most primitives that are kept for reuse. */
#define GT_DNNL_MAX_PRIMITIVES 512

static inline gboolean
gt_dnnl_is_available (void)
{
#ifdef GT_HAVE_DNNL
  return TRUE;
#else
  return FALSE;
#endif
}

gboolean gt_dnnl_is_tensor (const GtTensor *tensor);

/* Whether a oneDNN tensor can have this dtype and rank. */
gboolean gt_dnnl_check_supported (GtDType dtype, gsize rank, GError **error);

GtTensor *gt_dnnl_empty (GtDType dtype, GtInts sizes, GError **error);

/* A oneDNN copy of a strided tensor. */
GtTensor *gt_dnnl_from_dense (GtTensor *dense, GError **error);

/* The same for a tensor that the caller is about to drop, whose memory it may take instead. */
GtTensor *gt_dnnl_adopt (GtTensor *dense, GError **error);

/* Whether it has rank 4, with the channels innermost and in no blocks. */
gboolean gt_dnnl_is_channels_last (const GtTensor *tensor);

/* Whether it is a strided tensor that oneDNN reads as channels-last, with no copy. */
static inline gboolean
gt_dnnl_lies_in_pixels (const GtTensor *tensor)
{
  return gt_tensor_has_storage (tensor) && tensor->dtype == GT_FLOAT32 && tensor->rank == 4
         && tensor->is_channels_last && !tensor->is_contiguous;
}

/* A oneDNN tensor of rank 4 as a channels-last strided one, to be read only: it may share memory.
 */
GtTensor *gt_dnnl_borrow_channels_last (const GtTensor *tensor, GError **error);

/* Elementwise operators run on buffers directly. A buffer is a strided tensor of rank 1, in layout
 * order. It is longer than the tensor where blocks are padded, and that padding must stay 0. */

gboolean gt_dnnl_is_padded (const GtTensor *tensor);

/* The buffer that @tensor would have in the layout of @like, which has its sizes and dtype. */
GtTensor *gt_dnnl_get_buffer (GtTensor *tensor, const GtTensor *like, GError **error);

/* A tensor with the sizes and layout of @like, around another buffer. */
GtTensor *gt_dnnl_new_like (const GtTensor *like, GtTensor *buffer, GError **error);

/* These take strided or oneDNN tensors with no size of 0, whose shapes the caller has checked.
 * They compute in float32, and give a oneDNN tensor in the layout that the primitive prefers. */

GtTensor *gt_dnnl_convolve (GtTensor *input, GtTensor *weight, GtTensor *bias,
                            const GtWindow *window, gint64 groups, GtInts sizes, GError **error);

GtTensor *gt_dnnl_convolve_transposed (GtTensor *input, GtTensor *weight, GtTensor *bias,
                                       const GtWindow *window, gint64 groups, GtInts sizes,
                                       GError **error);

/* This and its gradient give NULL and no error for a maximum that oneDNN would get wrong. */
GtTensor *gt_dnnl_pool (GtTensor *input, GtPoolKind kind, const GtWindow *window, GtInts sizes,
                        GError **error);

GtTensor *gt_dnnl_batch_norm (GtTensor *input, GtTensor *mean, GtTensor *variance, GtTensor *scale,
                              GtTensor *shift, double epsilon, GError **error);

/* Their gradients. @sizes are the result's, and those of parameters are strided. */

GtTensor *gt_dnnl_convolve_backward (GtTensor *grad, GtTensor *weight, const GtWindow *window,
                                     gint64 groups, GtInts sizes, GError **error);

/* @bias_grad may be NULL. The caller frees it, even after a failure. */
GtTensor *gt_dnnl_convolve_backward_weights (GtTensor *input, GtTensor *grad,
                                             const GtWindow *window, gint64 groups, GtInts sizes,
                                             GtTensor **bias_grad, GError **error);

/* A mean takes no @input. */
GtTensor *gt_dnnl_pool_backward (GtTensor *grad, GtTensor *input, GtPoolKind kind,
                                 const GtWindow *window, GtInts sizes, GError **error);

/* The caller frees @scale_grad and @shift_grad, even after a failure. */
GtTensor *gt_dnnl_batch_norm_backward (GtTensor *grad, GtTensor *input, GtTensor *mean,
                                       GtTensor *variance, GtTensor *scale, double epsilon,
                                       GtTensor **scale_grad, GtTensor **shift_grad,
                                       GError **error);

/* Runs a product on the calling thread if oneDNN is likely to be the faster for it. After FALSE,
 * the caller must compute it. */
gboolean gt_dnnl_try_gemm (const GtGemm *gemm);

typedef struct
{
  guint64 primitives_made;
  guint64 weights_packed;
  guint64 reorders_run;
} GtDnnlCounters;

/* Totals since the process began, by which tests see that work is not repeated. */
extern GtDnnlCounters gt_dnnl_counters;
