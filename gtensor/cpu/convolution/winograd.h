/* 3x3 convolution at stride 1 by Winograd's F(4x4, 3x3): a 4x4 tile of outputs takes 36
 * multiplications per pair of channels instead of 144. Input tiles and filters are transformed to
 * 36 points, each point is a matrix product over the channels, and the sums are transformed back.
 *
 * The transforms mix all pixels of a tile, and what an output's window does not hold cancels only
 * up to rounding. So a tile is computed directly if it holds anything that is not finite, or is far
 * larger than all that one of its windows holds. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"

#define GT_WINOGRAD_TILE 4
#define GT_WINOGRAD_SIDE 6
#define GT_WINOGRAD_POINTS 36

/* The user's choice. */
extern _Atomic gboolean gt_winograd_enabled;

/* Whether it is allowed, can do the job, and is likely to be the faster. */
gboolean gt_winograd_suits (GtInts weight_sizes, gint64 groups, const GtWindow *window,
                            GtInts output_sizes);

/* Transforms @weights, the first time. Clears @is_suitable if some filter is of whole numbers:
 * those count or sum, and direct convolution does that exactly. */
gboolean gt_winograd_prepare (GtPackedWeights *weights, gboolean *is_suitable, GError **error);

/* The weights are prepared. */
gboolean gt_winograd_run (const GtLayerJob *job, GError **error);

/* What the kernels get: some tiles, counted in row-major order through the batch, and the memory of
 * one thread. The channels are taken a chunk at a time. */
typedef struct
{
  const GtLayerJob *job;
  gint64 first_tile, n_tiles;
  gint64 chunk;
  /* Inputs below this magnitude cannot overflow on the way. */
  float max_input;
  /* A bit for each tile that is computed directly. */
  guint64 direct_tiles;
  /* For each chunk and point, a row of the chunk's channels for each tile. */
  float *points;
  gint64 point_stride;
  /* For each tile, a panel's width of each point. */
  float *sums;
  /* Scratch for GT_WINOGRAD_SIDE points of a chunk of a panel. */
  float *filter_points;
  /* Scratch for the pixels of one tile. */
  float *pixels;
} GtWinogradTask;

typedef struct
{
  /* Gives (points, channels, panel width). */
  void (*transform_panel) (float *transformed, const float *panel, gint64 channels);
  /* Returns the task's direct_tiles. */
  guint64 (*transform_tiles) (const GtWinogradTask *task);
  /* @taps is the panel in float32. Given @transformed, which holds all panels, run_panel() does not
   * read it; otherwise it transforms the taps as it goes. */
  void (*run_panel) (const GtWinogradTask *task, gint64 panel, const float *taps,
                     const float *transformed);
  void (*run_direct_tiles) (const GtWinogradTask *task, gint64 panel, const float *taps);
  /* The bits of the largest magnitude among @count floats, which are whole vectors. */
  gint32 (*find_peak) (const float *values, gint64 count);
} GtWinogradKernel;

GT_ISA_DECLARE (GtWinogradKernel, gt_kernel_winograd);
