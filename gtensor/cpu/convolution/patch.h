/* The geometry of a convolution, always in three dimensions. A window slides over an image, and the
 * places where it stops make a grid. A tap is one element of the window. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"
#include "gtensor/cpu/isa.h"

typedef struct
{
  GtWindow window;
  gint64 image[GT_MAX_WINDOW_RANK];
  gint64 grid[GT_MAX_WINDOW_RANK];
  gint64 n_pixels, n_places, n_taps;
  /* The grid is cut into boxes of at most these sizes, each contiguous and within one plane. */
  gint64 box_lines, box_columns;
  gint64 n_boxes;
} GtSlide;

/* Reads the sizes of @image and @grid after batch and channels. */
void gt_slide_init (GtSlide *slide, const GtWindow *window, const GtTensor *image,
                    const GtTensor *grid, gint64 max_box_places);

typedef struct
{
  gint64 first[GT_MAX_WINDOW_RANK];
  gint64 sizes[GT_MAX_WINDOW_RANK];
  /* The same as a range of places. */
  gint64 offset, n_places;
} GtBox;

GtBox gt_slide_box (const GtSlide *slide, gint64 index);

/* Offsets and strides count elements. */
typedef struct
{
  gpointer data;
  gint64 offset, step, line_stride, channel_stride;
} GtPatchSide;

/* The places of a box where one tap lies inside the image, and the pixels that it meets there. */
typedef struct
{
  GtPatchSide places, pixels;
  gint64 columns, lines, channels;
} GtPatch;

/* Sets all but the data, channels and channel strides. FALSE if the tap meets only padding. */
gboolean gt_slide_patch (const GtSlide *slide, const GtBox *box, gint64 tap, GtPatch *patch);

typedef struct
{
  /* Copies the pixels to the places. */
  void (*gather) (const GtPatch *patch);
  /* Adds the pixels to the places, or the reverse if it @scatters, times a weight per channel. NULL
   * @weights are 1. */
  void (*add) (const GtPatch *patch, gboolean scatters, gconstpointer weights,
               gint64 weight_stride);
} GtPatchLoops;

typedef struct
{
  GtPatchLoops loops[GT_N_DTYPES];
} GtPatchKernel;

GT_ISA_DECLARE (GtPatchKernel, gt_kernel_patch);
