/* The product of some rows of input with one panel of weights, which is as wide as two vectors:
 * what the drivers of layers and of attention ask of kernels/panel.c. */
#pragma once

#include "gtensor/cpu/isa.h"

/* The widest panel of any instruction set. */
#define GT_MAX_PANEL_WIDTH 32

#define GT_ROW_PANELS 4

/* A row's terms lie in runs of equal length. A term is a float, two int16 or four uint8. */
typedef struct
{
  const char *data;
  gint64 n_rows, n_runs, run_length;
  /* In bytes: a run starts at the sum of its own offset and its row's. */
  const gint64 *row_offsets, *run_offsets;
  /* Quantized rows only: their common scale and zero point, and each one's sum without it. */
  float scale;
  gint32 zero_point;
  const gint32 *sums;
} GtPanelRows;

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
  /* As many bytes as the weights have are fetched into the cache from here meanwhile. */
  const char *upcoming;
  int n_columns;
  const float *bias; /* may be NULL */
  /* May be NULL. Their values start at first_column, and can be read for a panel's whole width. */
  const GtColumnOp *column_ops;
  gint64 first_column;
  float *output;
  /* NULL, or laid out like the output, which it may be. */
  const float *residual;
  gint64 output_stride;
  float lowest, highest;
  /* Quantized weights only, for the whole width. */
  const float *scales;
  const gint32 *sums, *zero_points;
} GtPanel;

typedef void (*GtPanelFunc) (const GtPanelRows *rows, const GtPanel *panel);

typedef struct
{
  int width;
  /* The rows whose sums stay in registers. */
  int strip_rows;
  /* The last is NULL in an instruction set that has no product of bytes. */
  GtPanelFunc multiply, multiply_by_pairs, multiply_by_quads;
  /* One row of one run, by GT_ROW_PANELS whole panels that follow one another. Memory is the limit
   * there, and delivers half as much again to several streams as to one. */
  GtPanelFunc multiply_row;
} GtPanelKernel;

GT_ISA_DECLARE (GtPanelKernel, gt_kernel_panel);

static inline gint64
gt_panel_width (void)
{
  return GT_ISA_SELECT (gt_kernel_panel)->width;
}
