/* The calls that differ between oneDNN 2.6 and 3.x, in one form. */
#pragma once

#include "gtensor/core/window.h"

#include <oneapi/dnnl/dnnl.h>

#if DNNL_VERSION_MAJOR >= 3
typedef struct dnnl_memory_desc GtDnnlDesc;
#else
typedef dnnl_memory_desc_t GtDnnlDesc;
#endif

dnnl_status_t gt_dnnl_desc_new (GtDnnlDesc **desc, int rank, const dnnl_dim_t *dims,
                                dnnl_data_type_t type, dnnl_format_tag_t tag);
dnnl_status_t gt_dnnl_desc_copy (GtDnnlDesc **copy, const GtDnnlDesc *desc);
void gt_dnnl_desc_free (GtDnnlDesc *desc);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtDnnlDesc, gt_dnnl_desc_free)

/* What every primitive descriptor is made with, and where it goes. */
typedef struct
{
  dnnl_primitive_desc_t *result;
  dnnl_engine_t engine;
  const_dnnl_primitive_attr_t attributes;
  /* For a backward primitive, the forward one's descriptor if it needs that. */
  const_dnnl_primitive_desc_t hint;
} GtDnnlRequest;

dnnl_status_t gt_dnnl_describe_convolution (const GtDnnlRequest *request, const GtDnnlDesc *source,
                                            const GtDnnlDesc *weights, const GtDnnlDesc *bias,
                                            const GtDnnlDesc *destination, const GtWindow *window);

dnnl_status_t gt_dnnl_describe_deconvolution (const GtDnnlRequest *request,
                                              const GtDnnlDesc *source, const GtDnnlDesc *weights,
                                              const GtDnnlDesc *bias, const GtDnnlDesc *destination,
                                              const GtWindow *window);

dnnl_status_t gt_dnnl_describe_pooling (const GtDnnlRequest *request, dnnl_prop_kind_t purpose,
                                        dnnl_alg_kind_t algorithm, const GtDnnlDesc *source,
                                        const GtDnnlDesc *destination, const GtWindow *window);

dnnl_status_t gt_dnnl_describe_batch_norm (const GtDnnlRequest *request, const GtDnnlDesc *data,
                                           float epsilon, unsigned flags);

/* These name the operands as the forward primitive does, for their gradients too. */

dnnl_status_t gt_dnnl_describe_convolution_backward (const GtDnnlRequest *request,
                                                     const GtDnnlDesc *source,
                                                     const GtDnnlDesc *weights,
                                                     const GtDnnlDesc *destination,
                                                     const GtWindow *window);

dnnl_status_t gt_dnnl_describe_convolution_backward_weights (
    const GtDnnlRequest *request, const GtDnnlDesc *source, const GtDnnlDesc *weights,
    const GtDnnlDesc *bias, const GtDnnlDesc *destination, const GtWindow *window);

dnnl_status_t gt_dnnl_describe_pooling_backward (const GtDnnlRequest *request,
                                                 dnnl_alg_kind_t algorithm,
                                                 const GtDnnlDesc *source,
                                                 const GtDnnlDesc *destination,
                                                 const GtWindow *window);

dnnl_status_t gt_dnnl_describe_batch_norm_backward (const GtDnnlRequest *request,
                                                    const GtDnnlDesc *data, float epsilon,
                                                    unsigned flags);
