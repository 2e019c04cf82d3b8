/* Images as uint8 or uint16 tensors of sizes (height, width, channels). One channel is grey, three
 * are RGB and four RGBA. Without GdkPixbuf, files and pixbufs are refused. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/tensor.h"

#define GT_IMAGE_MAX_PIXELS (1 << 28)
#define GT_JPEG_DEFAULT_QUALITY 90

/* The public enums document these two and share their values. */
typedef enum
{
  GT_IMAGE_RGB,
  GT_IMAGE_GRAY,
  GT_IMAGE_RGBA,
  GT_IMAGE_RGB16,
  GT_IMAGE_GRAY16,
  GT_IMAGE_RGBA16,
  GT_N_IMAGE_MODES
} GtImageMode;

typedef enum
{
  GT_IMAGE_AUTO,
  GT_IMAGE_PNG,
  GT_IMAGE_JPEG,
  GT_N_IMAGE_FORMATS
} GtImageFormat;

/* ITU-R BT.601's weights, in 16-bit fixed point. They add up to 1, so grey stays as it is. */
static inline guint
gt_luma (guint red, guint green, guint blue)
{
  return (19595 * red + 38470 * green + 7471 * blue + (1 << 15)) >> 16;
}

/* Whether it is an 8-bit image, as gt_image_to_pixbuf() and the tasks take. */
gboolean gt_image_check (const GtTensor *image, GError **error);

/* Both copy. A tensor may also be of sizes (height, width). */
GtTensor *gt_image_from_pixbuf (GObject *pixbuf, GtImageMode mode, GError **error);
GObject *gt_image_to_pixbuf (GtTensor *image, GError **error);

/* Turns the image upright, and shrinks it to @max_pixels unless that is 0. Errors name the file. */
GtTensor *gt_image_read (GFile *file, GtImageMode mode, gint64 max_pixels,
                         const GtProgress *progress, GError **error);

/* Saves atomically. A @quality of 0 is the default. Errors name the file. */
gboolean gt_image_write (GObject *pixbuf, GFile *file, GtImageFormat format, int quality,
                         const GtProgress *progress, GError **error);
