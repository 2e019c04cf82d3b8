/* Reductions whose accumulator, a summary, is more than one element: a variance needs the mean too,
 * and argmax needs the maximum. */
#pragma once

#include "gtensor/cpu/kernel.h"

/* The accumulator for some consecutive values. All zeros stand for no values. */
typedef struct
{
  union
  {
    double real;
    gint64 integer;
  };
  /* The mean, maximum or minimum, which merging needs too. */
  union
  {
    double pivot;
    char item[sizeof (double)];
  };
} GtSummary;

/* The most that of_columns() takes. */
#define GT_SUMMARY_COLUMNS 1024
#define GT_SUMMARY_ROWS 32

typedef struct
{
  /* Summarises contiguous values, at least one. */
  void (*of_run) (GtSummary *summary, gconstpointer values, gint64 count, double parameter);
  /* Summarises each column of some contiguous rows, at least one. */
  void (*of_columns) (GtSummary *summaries, gint64 width, const char *const *rows, int n_rows,
                      double parameter);
  /* Extends summaries of @n_left values by those of the @n_right values that follow. */
  void (*merge) (GtSummary *left, const GtSummary *right, gint64 width, gint64 n_left,
                 gint64 n_right);
} GtSummaryLoops;

typedef struct
{
  GtSummaryLoops loops[GT_N_DTYPES];
  /* Leaves the result for @count values in each summary's first member. NULL if it is already
   * there. */
  void (*finish) (GtSummary *summaries, gint64 width, gint64 count, double parameter);
  /* GT_FLOAT64 or GT_INT64. */
  GtDType result_dtype;
  /* The most that of_run() takes. */
  gint64 run_bytes;
} GtSummaryKernel;

/* The parameter of these two is the correction. */
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_var);
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_std);
/* The parameter of these is the order: 1, 2, infinity, minus infinity, and any other but 0. */
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_norm_1);
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_norm_2);
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_norm_max);
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_norm_min);
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_norm_p);

GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_logsumexp);
/* For bools only. */
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_count_nonzero);
/* Not for bools. */
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_argmax);
GT_ISA_DECLARE (GtSummaryKernel, gt_kernel_argmin);
