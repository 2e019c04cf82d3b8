/* Running sums and products along one dimension. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

/* A line is scanned in blocks of this many values, wherever threads divide it. */
#define GT_SCAN_BLOCK 4096
/* The most that columns() takes. */
#define GT_SCAN_COLUMNS 2048

/* Each may write to its input. */
typedef struct
{
  /* Scans contiguous values that follow @n_totals blocks with those @totals. */
  void (*line) (gpointer out, gconstpointer in, gint64 count, const GtItem *totals,
                gint64 n_totals);
  /* Finds the total of one block. NULL if a line cannot be divided. */
  void (*total) (GtItem *total, gconstpointer in);
  /* Scans each column of contiguous rows that start @stride elements apart. */
  void (*columns) (gpointer out, gconstpointer in, gint64 width, gint64 n_rows, gint64 stride);
} GtScanLoops;

typedef struct
{
  GtScanLoops loops[GT_N_DTYPES];
  gint64 identity;
} GtScanKernel;

GT_ISA_DECLARE (GtScanKernel, gt_kernel_cumsum);
GT_ISA_DECLARE (GtScanKernel, gt_kernel_cumprod);

/* Makes the result, of a @dtype that @kernel has loops for. With @include_initial each lane starts
 * with the identity. The result does not depend on the number of threads. */
GtTensor *gt_scan_run (const GtScanKernel *kernel, GtTensor *input, GtDType dtype, int dim,
                       gboolean include_initial, GError **error);
