/* Softmax and its logarithm, along any dimension. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

/* Exponentials are summed in blocks of this many, and the blocks' sums in double precision. */
#define GT_SOFTMAX_BLOCK 2048

/* The most columns that are worked on side by side. */
#define GT_SOFTMAX_MAX_COLUMNS 1024

/* @output is new, and has the sizes of @input. */
gboolean gt_softmax_run (GtTensor *output, GtTensor *input, int dim, gboolean is_log,
                         GError **error);

/* A sum of exponentials. Each maximum contributes exactly 1. Log-softmax counts those apart, since
 * adding the rest to 1 would round it away. */
typedef struct
{
  double n_maxima;
  double rest;
} GtSoftmaxSum;

static inline void
gt_softmax_sum_add (GtSoftmaxSum *sum, GtSoftmaxSum part)
{
  sum->n_maxima += part.n_maxima;
  sum->rest += part.rest;
}

typedef struct
{
  /* The three steps of a lane, for at most a block of it. */
  double (*find_max) (gconstpointer in, gint64 count);
  GtSoftmaxSum (*exponentiate) (gpointer out, gconstpointer in, gint64 count, double maximum,
                                gboolean is_log);
  void (*finish) (gpointer out, gconstpointer in, gint64 count, double maximum, GtSoftmaxSum sum,
                  gboolean is_log);
  /* Down each of @n_columns adjacent columns. The stride from row to row counts elements. */
  void (*columns) (gpointer out, gconstpointer in, gint64 n_rows, gint64 stride, gint64 n_columns,
                   gboolean is_log);
} GtSoftmaxSteps;

typedef struct
{
  GtSoftmaxSteps steps[GT_N_DTYPES];
} GtSoftmaxKernel;

GT_ISA_DECLARE (GtSoftmaxKernel, gt_kernel_softmax_steps);

/* These take the output lane and then the input lane, which may be the same, and nothing else. */
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_softmax);
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_log_softmax);

/* These take the lanes of the input's gradient, the result's gradient and the result. */
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_softmax_backward);
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_log_softmax_backward);
