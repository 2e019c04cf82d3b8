/* Copies, resizes and products of sparse tensors. */
#pragma once

#include "gtensor/core/sparse.h"

/* A strided @tensor itself, or a contiguous copy of one of any other kind, sparse too. */
GtTensor *gt_cpu_densify (GtTensor *tensor, GError **error);

/* A copy of a strided or sparse tensor as a sparse one. It is coalesced unless the kind and the
 * dtype stay the same. */
GtTensor *gt_sparse_copy (GtTensor *tensor, GtTensorKind kind, GtDType dtype, GError **error);

gboolean gt_sparse_resize (GtTensor *tensor, GtInts sizes, GError **error);

/* Multiplies each matrix in the last two dimensions of @dense by the sparse @matrix, or by its
 * transpose, from the left. The caller has checked the sizes. The result is contiguous. */
GtTensor *gt_sparse_multiply (GtTensor *matrix, gboolean transposes, GtTensor *dense, GtDType dtype,
                              GError **error);
