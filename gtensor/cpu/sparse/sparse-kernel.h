/* What the sparse kernels need from their callers. Every array is contiguous. */
#pragma once

#include "gtensor/cpu/kernel.h"

/* A CSR matrix of @depth columns times a dense one of @depth rows and @width columns. */
typedef struct
{
  const gint64 *row_pointers;
  const gint64 *columns;
  gconstpointer values;
  gconstpointer dense;
  gpointer result;
  guint64 nnz;
  guint64 depth;
  gint64 width;
  guint64 max_row_entries;
} GtCsrProduct;

typedef struct
{
  /* Computes the rows from @first to before @end. Returns the row at which it stopped: @end, or one
   * that is too long or has an index that is not valid. */
  gint64 (*multiply[GT_N_DTYPES]) (const GtCsrProduct *product, gint64 first, gint64 end);
  /* Adds each of @count blocks of @values to the block of @to that @places names. */
  void (*scatter_add[GT_N_DTYPES]) (gpointer to, const gint64 *places, gconstpointer values,
                                    gint64 count, gint64 block);
} GtSparseKernel;

GT_ISA_DECLARE (GtSparseKernel, gt_kernel_sparse);
