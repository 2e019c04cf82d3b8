/* Copies between strided tensors, and between them and plain arrays. */
#pragma once

#include "gtensor/core/tensor.h"

/* Broadcasts and converts @from into @to. The two must not overlap. */
void gt_cpu_copy (GtTensor *to, GtTensor *from);

/* A contiguous copy in @dtype. */
GtTensor *gt_cpu_clone (GtTensor *tensor, GtDType dtype, GError **error);

/* The same, or @tensor itself if it is already that. */
GtTensor *gt_cpu_contiguous (GtTensor *tensor, GtDType dtype, GError **error);

/* Sets every element to @item, which is of @item_dtype. The tensor may overlap itself. */
void gt_cpu_fill (GtTensor *tensor, gconstpointer item, GtDType item_dtype);

static inline void
gt_cpu_fill_int (GtTensor *tensor, gint64 value)
{
  gt_cpu_fill (tensor, &value, GT_INT64);
}
