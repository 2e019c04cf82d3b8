/* Winograd's F(2×2, 3×3) in integers, where it is exact: 16 products for four outputs, not 36.
 *
 * The transformed operands need 16 bits, so it pays only against a kernel that is no faster on
 * bytes. Each run transforms the weights anew, which costs as much as two tiles and saves memory.
 */
#pragma once

#include "gtensor/cpu/convolution/layer.h"

/* Whether weights of @sizes, in one group, suit it. They must then be interleaved by two. */
gboolean gt_integer_winograd_suits (GtInts sizes);

/* Whether it can run @job. */
gboolean gt_integer_winograd_takes (const GtLayerJob *job);

gboolean gt_integer_winograd_run (const GtLayerJob *job, GError **error);

#define GT_TILE_PLACES 16

/* Some tiles, counted through the batch. The arrays are one thread's, and have the places of a tile
 * outermost. */
typedef struct
{
  const GtLayerJob *job;
  gint64 first, count;
  /* A pixel of padding. */
  const guint8 *padding;
  /* For each tile, its channels. */
  gint16 *inputs;
  gint64 input_stride;
  /* One panel. */
  char *weights;
  gint64 weight_stride;
  /* For each tile, the panel's columns. */
  gint32 *sums;
} GtIntegerTiles;

typedef struct
{
  void (*transform_inputs) (const GtIntegerTiles *tiles);
  /* The outputs of @panel start at the first pixel. */
  void (*run_panel) (const GtIntegerTiles *tiles, const GtPanel *panel);
} GtIntegerWinogradKernel;

GT_ISA_DECLARE (GtIntegerWinogradKernel, gt_kernel_integer_winograd);
