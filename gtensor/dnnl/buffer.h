/* The opaque buffer of a oneDNN tensor. */
#pragma once

#include "gtensor/core/opaque.h"
#include "gtensor/dnnl/layout.h"

typedef struct
{
  GtOpaque opaque;
  GtTensor *elements; /* contiguous, in layout order */
  GtDnnlLayout *layout;
} GtDnnlBuffer;

static inline GtDnnlBuffer *
gt_dnnl_buffer (const GtTensor *tensor)
{
  return (GtDnnlBuffer *) tensor->opaque;
}

/* A oneDNN tensor that shares the memory of @elements. */
GtTensor *gt_dnnl_tensor_new (GtTensor *elements, GtDnnlLayout *layout, GtInts sizes,
                              GError **error);

/* A strided or oneDNN tensor as a float32 oneDNN one, to be read only: it may share memory. */
GtTensor *gt_dnnl_as_input (GtTensor *tensor, GError **error);

/* The same as a contiguous strided tensor. */
GtTensor *gt_dnnl_as_plain_input (GtTensor *tensor, GError **error);

/* The same as a buffer in @layout. */
GtTensor *gt_dnnl_lay_out (GtTensor *tensor, GtDnnlLayout *layout, GError **error);
