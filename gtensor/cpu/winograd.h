/* 3x3 convolution at stride 1 by Winograd's F(4x4, 3x3): a 4x4 tile of outputs takes 36
 * multiplications per pair of channels instead of 144. Input tiles and filters are transformed to
 * 36 points, each point is a matrix product over the channels, and the sums are transformed back.
 */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/isa.h"

#define GT_WINOGRAD_TILE 4
#define GT_WINOGRAD_POINTS 36

/* A batch of float32 images whose channels lie side by side in blocks, the batch outermost, then
 * the blocks, rows and columns. One block of all the channels is the channels-last layout. */
typedef struct
{
  float *data;
  gint64 channels;
  gint64 height;
  gint64 width;
  gint64 block;
} GtBlockedImages;

typedef struct
{
  GtBlockedImages input;
  GtBlockedImages output;
  gint64 batch;
  gint64 padding_top;
  gint64 padding_left;
  const float *filters; /* from gt_winograd_pack() */
  const float *bias;    /* may be NULL */
} GtWinograd;

/* The user's choice, which whoever picks a convolution kernel must respect. */
extern _Atomic gboolean gt_winograd_enabled;

/* Both channel counts must be multiples of twice this, and blocks multiples of it. */
int gt_winograd_get_lanes (void);

/* Transforms contiguous float32 weights of sizes (filters, channels, 3, 3). */
GtTensor *gt_winograd_pack (GtTensor *weight, GError **error);

gboolean gt_winograd_run (const GtWinograd *problem, GError **error);

/* What the kernels get: some tiles, counted in row-major order through the batch, and some panels.
 * A panel is as many filters as two vectors hold. */
typedef struct
{
  gint64 first_tile;
  gint64 n_tiles;
  gint64 first_panel;
  gint64 end_panel;
  /* For each point, n_tiles rows of the input channels. */
  float *points;
  gint64 point_stride;
  /* For each tile, a panel of each point. */
  float *sums;
} GtWinogradTask;

typedef struct
{
  int lanes;
  void (*pack_panel) (float *packed, const float *filters, gint64 channels);
  void (*run) (const GtWinograd *problem, const GtWinogradTask *task);
} GtWinogradKernel;

GT_ISA_DECLARE (GtWinogradKernel, gt_kernel_winograd);
