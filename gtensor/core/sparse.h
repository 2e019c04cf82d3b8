/* Sparse tensors: making them, and reading their indices safely.
 *
 * A sparse tensor holds private views of its parts (indices and values), and a storage never
 * shrinks, so the parts' sizes and dtypes can be trusted. The indices cannot: whoever shares them
 * may write to them. */
#pragma once

#include "gtensor/core/tensor.h"

/* These share their parts, and check them. */
GtTensor *gt_sparse_new_coo (GtTensor *indices, GtTensor *values, GtInts sizes, GError **error);
GtTensor *gt_sparse_new_csr (GtTensor *row_pointers, GtTensor *columns, GtTensor *values,
                             GtInts sizes, GError **error);

/* With no entries. */
GtTensor *gt_sparse_new_zeros (GtTensorKind kind, GtDType dtype, GtInts sizes, GError **error);

/* Whether a sparse tensor of @kind can have @sizes. */
gboolean gt_sparse_check_sizes (GtTensorKind kind, GtInts sizes, GError **error);

static inline gint64
gt_sparse_nnz (const GtTensor *tensor)
{
  return tensor->parts[GT_SPARSE_VALUES]->sizes[0];
}

/* How many of the leading dimensions have indices. The others are dense within each value. */
static inline int
gt_sparse_dim (const GtTensor *tensor)
{
  return tensor->rank - (tensor->parts[GT_SPARSE_VALUES]->rank - 1);
}

/* Checks the indices. @keys, unless NULL, gets each entry's key: its row-major linear index over
 * the sparse dimensions. Being a copy, the keys stay valid if the indices change. */
gboolean gt_sparse_read_keys (const GtTensor *tensor, gint64 *keys, GError **error);

static inline gboolean
gt_keys_increase (const gint64 *keys, gint64 count)
{
  for (gint64 i = 1; i < count; i++)
    if (keys[i - 1] >= keys[i])
      return FALSE;
  return TRUE;
}

/* Checks the indices, and tells whether the keys strictly increase. */
gboolean gt_sparse_check_order (const GtTensor *tensor, gboolean *is_coalesced, GError **error);
