/* The product of some rows of input with one panel of weights, which is as wide as two vectors.
 * This is the interface of the micro-kernels behind layers and attention. */
#pragma once

#include "gtensor/base/dtype.h"
#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/cpu/isa.h"

/* The widest panel of any instruction set. */
#define GT_MAX_PANEL_WIDTH 32

/* The panels that a matrix-vector kernel takes at once. */
#define GT_ROW_PANELS 4

/* An element of a quantized row stands for (element − zero_point) × scale. */
typedef struct
{
  float scale;
  gint32 zero_point;
  /* Of its elements, less the zero points. */
  gint32 sum;
} GtRowScale;

/* A term is four bytes of a row, which the kernel broadcasts: a float, two 16-bit numbers or four
 * 8-bit ones. A row's terms lie in runs of equal length, such as the lines of a window. */
typedef struct
{
  const char *data;
  gint64 n_rows, n_runs, run_length;
  /* In bytes: a run starts at the sum of its own offset and its row's. */
  const gint64 *row_offsets, *run_offsets;
  /* Quantized rows only. */
  const GtRowScale *scales;
} GtPanelRows;

/* How a panel of weights of a few bits is divided. Each block of its channels has a scale for each
 * column, then perhaps a zero point for each, and then words of levels with the columns
 * interleaved.
 */
typedef struct
{
  gint64 n_channels, block_length;
  /* Of float16 or float32; and of uint8, float32 or none. */
  int scale_size, zero_point_size;
  /* For all, if the blocks have none. */
  float zero_point;
  /* NULL, or the values that 4-bit levels stand for. */
  const float *table;
} GtNbitLayout;

/* What was cut off one term of a panel of int8 weights. */
typedef struct
{
  gint32 term;
  gint8 weights[];
} GtOutlier;

#define GT_OUTLIER_BYTES(width) ((1 + (width)) * (gint64) sizeof (gint32))

/* Multiplies each column by its value, or adds that. A list of them ends with NULL values. */
typedef struct
{
  const float *values;
  gboolean multiplies;
} GtColumnOp;

/* output = clamp (column_ops (rows × weights + bias) + residual), in the first n_columns columns.
 */
typedef struct
{
  const char *weights;
  /* The next panel, which is prefetched meanwhile. */
  const char *upcoming;
  gint64 n_bytes;
  int n_columns;
  const float *bias; /* may be NULL */
  /* May be NULL. Their values start at first_column, and can be read for a panel's whole width. */
  const GtColumnOp *column_ops;
  gint64 first_column;
  float *output;
  /* It may be NULL, or the output. */
  const float *residual;
  gint64 output_stride, residual_stride;
  float lowest, highest;
  /* Quantized weights only, for the whole width. */
  const float *scales;
  const gint32 *sums, *zero_points;
  const char *outliers;
  gint64 n_outliers;
  /* NULL, or where each column's integer sum starts. Only the rows' sums are then read of their
   * scales, and only if there are zero points. */
  const gint32 *starts;
  /* For requantize(), in place of the output. The clamp lies within their range. */
  guint8 *bytes;
  GtByteScale byte_scale;
  const GtNbitLayout *layout;
} GtPanel;

typedef void (*GtPanelFunc) (const GtPanelRows *rows, const GtPanel *panel);

/* The kernels of one weight format. */
typedef struct
{
  /* The dtype of the rows. */
  GtDType activations;
  /* Whether its int8 weights need their outliers split off; see outliers.h. */
  gboolean saturates;
  /* Quantized rows have one run. With 16-bit weights, several runs have an even length. */
  GtPanelFunc multiply;
  /* May be NULL. One row of one run, by GT_ROW_PANELS consecutive whole panels. Bandwidth-bound:
   * reading four panels at once is 1.5× as fast as one. */
  GtPanelFunc multiply_row;
  /* Int8 weights only: rounds clamp (sums × scales) to bytes. It needs the starts. */
  GtPanelFunc requantize;
  /* May be NULL. Makes the rows that multiply() takes, where each block has a scale of its own. */
  void (*round_row) (char *to, const float *values, const GtNbitLayout *layout);
  /* May be NULL. Converts the first @n_channels rows of a panel to float32. */
  void (*widen) (float *to, const char *panel, gint64 n_channels, const GtNbitLayout *layout);
  /* From so many rows on, that and the float32 kernel are faster than multiply(). */
  int min_widened_rows;
  /* Rows of bfloat16 only: these round floats for multiply(), and may do so in place. Each row
   * becomes one run of whole terms, and up to half a panel's width more is written after it. */
  void (*round_rows) (char *to, gint64 row_bytes, const GtPanelRows *rows);
  void (*round_panel) (char *to, const float *panel, gint64 n_channels);
  /* Whether it multiplies whole matrices at once, many times as fast as vectors do. Its rows have
   * to lie evenly apart. */
  gboolean has_tiles;
} GtPanelKernel;

GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel_float32);

static inline gboolean
gt_panel_kernel_is_quantized (const GtPanelKernel *kernel)
{
  return kernel->requantize != NULL;
}

/* The block of results whose sums stay in registers. */
typedef struct
{
  int rows, columns;
} GtStripShape;

GT_ISA_DECLARE (GtStripShape, gt_kernel_strip_shape);

static inline gint64
gt_panel_width (void)
{
  return GT_ISA_SELECT (gt_kernel_strip_shape)->columns;
}
