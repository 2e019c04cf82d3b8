/* How a convolution's or a pooling's window slides over the dimensions after batch and channels. */
#pragma once

#include <glib.h>

#define GT_MAX_WINDOW_RANK 3

/* Entries past the rank are 0, so that two windows can be compared as bytes. */
typedef struct
{
  gint64 rank;
  gint64 kernel[GT_MAX_WINDOW_RANK];
  gint64 stride[GT_MAX_WINDOW_RANK];
  /* 1 for a window with no gaps. */
  gint64 dilation[GT_MAX_WINDOW_RANK];
  gint64 padding_before[GT_MAX_WINDOW_RANK];
  gint64 padding_after[GT_MAX_WINDOW_RANK];
} GtWindow;

/* The distance from the window's first element to just past its last. */
static inline gint64
gt_window_extent (const GtWindow *window, int dim)
{
  return (window->kernel[dim] - 1) * window->dilation[dim] + 1;
}

typedef struct
{
  /* It slides over the input, or over the result if the convolution is transposed. */
  GtWindow window;
  gint64 groups;
  gboolean is_transposed;
} GtConvolution;

typedef enum
{
  GT_POOL_MAX,
  GT_POOL_MEAN,
  /* The mean in which padding counts as zeros. */
  GT_POOL_PADDED_MEAN,
} GtPoolKind;
