/* From an image to a network's input. */
#pragma once

#include "gtensor/io/images/image.h"
#include "gtensor/tasks/images/image-task.h"

#define GT_LEVELS 255

/* Part of an image. It may reach past the edges. */
typedef struct
{
  gint64 start[2], sizes[2];
} GtRegion;

/* As Pillow does, to the level. It gives @image itself if that has those sizes. */
GtTensor *gt_image_resize (GtTensor *image, gint64 height, gint64 width,
                           GtInterpolation interpolation, GError **error);

/* Resizes @image as the options say. @region is then the part that the network must see. */
GtTensor *gt_image_fit (const GtImageCall *call, GtTensor *image, GtRegion *region,
                        const GtProgress *progress, GError **error);

/* Runs the network on @region. Past the edges, that is grey if the fit pads, and otherwise repeats
 * them. The outputs are those of one image, without the batch's dimension. */
gboolean gt_image_run (const GtImageCall *call, const GtTensor *image, GtRegion region,
                       GtTensor **outputs, const GtProgress *progress, GError **error);
