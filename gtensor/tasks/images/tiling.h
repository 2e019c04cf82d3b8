/* How a filter splits an image into tiles whose results join without a seam.
 *
 * A graph does not tell how far a pixel's influence really goes, so trial runs find that out. */
#pragma once

#include "gtensor/tasks/images/pixels.h"

/* Along one direction, tile i starts at i × @step, and is @length long unless it is the last. Its
 * result is used from @overlap on. */
typedef struct
{
  gint64 size, n_tiles;
  gint64 length, step, overlap;
  gint64 last_start, last_length;
} GtTileAxis;

typedef struct
{
  /* 0 if the image cannot be split, or even padded, and so goes through the network as it is. */
  gint64 scale;
  gint64 n_channels;
  GtTileAxis axes[2];
} GtTiling;

gboolean gt_tiling_plan (GtTiling *tiling, const GtImageCall *call, const GtTensor *image,
                         GCancellable *cancellable, GError **error);

/* What the network sees of a tile, and the part of the image for which its result is used. */
void gt_tiling_get_tile (const GtTiling *tiling, const gint64 *index, GtRegion *seen,
                         GtRegion *used);

/* gt_image_run() for a filter. It gives (height, width, 1 or 3). */
GtTensor *gt_filter_run (const GtImageCall *call, const GtTensor *image, GtRegion region,
                         const GtProgress *progress, GError **error);
