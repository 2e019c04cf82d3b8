/* The interface between gemm.c and its micro-kernels. Operands have the dtype of c, except for
 * GtGemvKernel. */
#pragma once

#include "gtensor/cpu/product/gemm.h"

/* The shortest vector of any instruction set. */
#define GT_GEMM_NARROW_BYTES 16

/* Cuts the rows of @from, which are contiguous, into @n_panels panels that follow one another. */
typedef void (*GtGemmPack) (char *to, const GtTile *from, gint64 n_panels, gint64 rows);

typedef struct
{
  /* Any strides, one element at a time. */
  void (*scalar) (const GtGemm *gemm);
  /* For contiguous rows in a and contiguous columns in b. c may have any strides. */
  void (*dots) (const GtGemm *gemm);

  /* Real dtypes only: for rows of b that are contiguous and hold whole narrow vectors. */
  void (*narrow) (const GtGemm *gemm);
  /* Real dtypes only: at most strip_rows rows of c. b lies in panels that are @panel_stride bytes
   * apart, and whose rows can all be read for panel_bytes. */
  void (*strip) (const GtGemm *gemm, gint64 panel_stride);
  /* Real dtypes only: packs panels that are strip_rows elements wide. */
  GtGemmPack pack_strips;

  /* Complex dtypes only: fills every second row of a panel with i times the row before it. */
  void (*rotate) (gpointer panels, gint64 n_pairs);
} GtGemmLoops;

typedef struct
{
  /* The block of c that stays in registers. */
  gint64 strip_rows;
  gint64 panel_bytes;
  GtGemmPack pack_panels;
  GtGemmLoops loops[GT_N_DTYPES];
} GtGemmKernel;

GT_ISA_DECLARE (GtGemmKernel, gt_kernel_gemm);

/* Adds a product of @vector and a float16 or bfloat16 @matrix, with contiguous rows, to @result.
 * @scratch holds @n_columns floats. */
typedef void (*GtGemvFunc) (float *result, const float *vector, const GtTile *matrix,
                            gint64 n_columns, gint64 n_rows, float *scratch);

typedef struct
{
  /* The columns must be a multiple of this. */
  int column_step;
  /* vector × matrix, and matrix × vector. */
  GtGemvFunc combine_rows, dot_rows;
} GtGemvKernel;

GT_ISA_DECLARE (GtGemvKernel, gt_kernel_gemv);
