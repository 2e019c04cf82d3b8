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
} GtDnnlRequest;

dnnl_status_t gt_dnnl_describe_convolution (const GtDnnlRequest *request, const GtDnnlDesc *source,
                                            const GtDnnlDesc *weights, const GtDnnlDesc *bias,
                                            const GtDnnlDesc *destination, const GtWindow *window);

dnnl_status_t gt_dnnl_describe_deconvolution (const GtDnnlRequest *request,
                                              const GtDnnlDesc *source, const GtDnnlDesc *weights,
                                              const GtDnnlDesc *bias, const GtDnnlDesc *destination,
                                              const GtWindow *window);

dnnl_status_t gt_dnnl_describe_pooling (const GtDnnlRequest *request, dnnl_alg_kind_t algorithm,
                                        const GtDnnlDesc *source, const GtDnnlDesc *destination,
                                        const GtWindow *window);

dnnl_status_t gt_dnnl_describe_batch_norm (const GtDnnlRequest *request, const GtDnnlDesc *data,
                                           float epsilon, unsigned flags);
