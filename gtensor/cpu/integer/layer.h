/* Convolutions and linear layers on activations of 8 bits. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"

/* The job's layer is an integer one, and its input has no padding written out. */
gboolean gt_integer_layer_run (const GtLayerJob *job, GtDType input_dtype, GError **error);

/* For the drivers of each algorithm: panel @index, for the outputs from @first_pixel on. */
GtPanel gt_integer_job_panel (const GtLayerJob *job, gint64 index, gint64 first_pixel);

/* What a gather may write past the end of a row. */
#define GT_GATHER_SLACK 64

/* The windows of some output pixels, over one group's channels, as rows for a panel kernel. */
typedef struct
{
  gint64 first_pixel, n_rows, group;
  /* int16 rows have the zero point taken off. Those of uint8 are levels, and those of int8 are 128
   * less. */
  GtDType dtype;
  char *rows;
  gint64 row_bytes;
  /* NULL, or it gets the sum of each row. */
  GtRowScale *scales;
} GtGather;

typedef struct
{
  void (*gather) (const GtLayerJob *job, const GtGather *gather);
} GtGatherKernel;

GT_ISA_DECLARE (GtGatherKernel, gt_kernel_gather_windows);
