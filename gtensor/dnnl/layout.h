/* A counted, immutable oneDNN memory descriptor, shared by tensors and primitives. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/dnnl/compat.h"

typedef struct
{
  GtObject object;
  GtDnnlDesc *desc;
  gsize n_bytes; /* with padding */
} GtDnnlLayout;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtDnnlLayout, gt_unref)

/* Turns a oneDNN status into an error. */
gboolean gt_dnnl_check (dnnl_status_t status, GError **error);

/* dnnl_data_type_undef for a dtype that oneDNN tensors cannot have. */
dnnl_data_type_t gt_dnnl_data_type (GtDType dtype);

GtDnnlLayout *gt_dnnl_layout_new (GtDType dtype, GtInts sizes, dnnl_format_tag_t tag,
                                  GError **error);

/* Row-major. oneDNN has no rank 0, so a scalar becomes a vector of one. */
GtDnnlLayout *gt_dnnl_layout_new_plain (GtDType dtype, GtInts sizes, GError **error);

GtDnnlLayout *gt_dnnl_layout_new_from_desc (const GtDnnlDesc *desc, GError **error);

/* Accepts NULL. */
gboolean gt_dnnl_layout_equal (const GtDnnlLayout *a, const GtDnnlLayout *b);
