/* The working form of a COO or CSR tensor. Each entry has a key, which is its row-major linear
 * index over the sparse dimensions, and a dense block of values. The keys are a checked copy, so
 * they can be trusted. */
#pragma once

#include "gtensor/core/sparse.h"

/* Starts as { 0 }. After a failure it can only be cleared. */
typedef struct
{
  GtShape shape;
  int sparse_dim;
  gint64 count;
  gint64 *keys;
  /* Contiguous, of any sizes. It may be a part of the tensor that was read. */
  GtTensor *values;
} GtEntries;

void gt_entries_clear (GtEntries *entries);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtEntries, gt_entries_clear)

/* Reads a sparse tensor, and splits its dense blocks until at least @sparse_dim dimensions are
 * sparse. */
gboolean gt_entries_read (GtEntries *entries, const GtTensor *sparse, int sparse_dim,
                          GError **error);

/* Finds the elements of a strided tensor that are not zero. */
gboolean gt_entries_find (GtEntries *entries, GtTensor *dense, GError **error);

/* Coalesces: sorts the entries and sums duplicates in their original order. Floats are summed in
 * double precision. */
gboolean gt_entries_merge (GtEntries *entries, GError **error);

/* Merges first if the dtype changes, since a sum of casts is not the cast of the sum. */
gboolean gt_entries_cast (GtEntries *entries, GtDType dtype, GError **error);

/* For entries with no dense dimensions. */
gboolean gt_entries_drop_zeros (GtEntries *entries, GError **error);

/* @other has the same sizes, sparse dimensions and dtype. */
gboolean gt_entries_append (GtEntries *entries, const GtEntries *other, GError **error);

/* Swaps two sparse dimensions. */
void gt_entries_transpose (GtEntries *entries, int dim0, int dim1);

/* Gives the sparse dimensions @dims size 1, which turns the entries along them into duplicates. */
void gt_entries_collapse (GtEntries *entries, GtDimSet dims);

/* A contiguous tensor. Duplicates add up as in a merge, which this may do. */
GtTensor *gt_entries_to_dense (GtEntries *entries, GError **error);

/* A tensor that shares nothing with any other, after which the entries can only be cleared. CSR
 * needs two dimensions, both sparse; it keeps the order of the entries within each row. */
GtTensor *gt_entries_to_sparse (GtEntries *entries, GtTensorKind kind, GError **error);
