/* The product of two matrices of any layout and dtype, on one thread. */
#pragma once

#include "gtensor/cpu/tile.h"

/* c = a × b, of sizes (m, n), (m, k) and (k, n), none of them 0. c has contiguous rows and a dtype
 * that gt_gemm_dtype() gives, to which a and b are converted on the way. It overlaps neither. */
typedef struct
{
  GtTile c, a, b;
  gint64 m, n, k;
  /* Whether the product is added to what c holds. */
  gboolean accumulates;
} GtGemm;

/* The dtype in which products of @dtype are computed. A cast from it gives the result. */
GtDType gt_gemm_dtype (GtDType dtype);

/* What each thread needs for packing, whatever the sizes. */
#define GT_GEMM_SCRATCH_BYTES (1152 << 10)

void gt_gemm_run (const GtGemm *gemm, gpointer scratch);

/* About how many elements of simple work take as long, for gt_threads_for(). */
double gt_gemm_cost (gint64 m, gint64 n, gint64 k);

/* How many threads @count items of that @cost deserve. */
int gt_gemm_threads_for (gint64 count, double cost);

/* The parts of a product that start at an index and have at most @count of them. */

static inline GtGemm
gt_gemm_rows (const GtGemm *gemm, gint64 first, gint64 count)
{
  GtGemm part = *gemm;

  part.c.data += first * part.c.row_stride;
  part.a.data += first * part.a.row_stride;
  part.m = MIN (count, gemm->m - first);
  return part;
}

static inline GtGemm
gt_gemm_columns (const GtGemm *gemm, gint64 first, gint64 count)
{
  GtGemm part = *gemm;

  part.c.data += first * part.c.column_stride;
  part.b.data += first * part.b.column_stride;
  part.n = MIN (count, gemm->n - first);
  return part;
}

static inline GtGemm
gt_gemm_terms (const GtGemm *gemm, gint64 first, gint64 count)
{
  GtGemm part = *gemm;

  part.a.data += first * part.a.column_stride;
  part.b.data += first * part.b.row_stride;
  part.k = MIN (count, gemm->k - first);
  part.accumulates |= first > 0;
  return part;
}
