/* From the contents of image files to pixels.
 *
 * GdkPixbuf has only 8 bits, premultiplies TIFF, and from 2.44 on applies colour profiles. So PNG
 * and TIFF go to their own libraries, and it gets the rest. */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/io/images/image.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <math.h>

/* These give contiguous uint8 or uint16 of sizes (height, width, channels), as the file has them:
 * grey or RGB, and then perhaps alpha, which is not premultiplied. */

GtTensor *gt_decode_png (GBytes *contents, const GtProgress *progress, GError **error);

/* @orientation is EXIF's. */
GtTensor *gt_decode_tiff (GBytes *contents, guint *orientation, const GtProgress *progress,
                          GError **error);

/* For a whole file of which gt_image_is_deep_pnm() holds. */
GtTensor *gt_decode_deep_pnm (GBytes *contents, GError **error);

/* Fails if GdkPixbuf has no decoder for a file that starts so. */
gboolean gt_pixbuf_check_format (GBytes *start, GError **error);

/* Upright, and shrunk to @max_pixels unless that is 0. */
GdkPixbuf *gt_decode_pixbuf (GBytes *contents, gint64 max_pixels, const GtProgress *progress,
                             GError **error);

static inline guint
gt_get_sample (gconstpointer samples, gint64 index, gboolean is_deep)
{
  return is_deep ? ((const guint16 *) samples)[index] : ((const guint8 *) samples)[index];
}

static inline void
gt_set_sample (gpointer samples, gint64 index, guint value, gboolean is_deep)
{
  if (is_deep)
    ((guint16 *) samples)[index] = value;
  else
    ((guint8 *) samples)[index] = value;
}

static inline gboolean
gt_refuse_image (const char *reason, GError **error)
{
  return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("not a readable image: %s"), reason);
}

static inline gboolean
gt_check_pixel_limit (guint64 n_pixels, GError **error)
{
  return n_pixels <= GT_IMAGE_MAX_PIXELS
         || gt_fail (error, GT_ERROR_INVALID_FILE,
                     _ ("not a readable image: it is above the limit of %d pixels"),
                     GT_IMAGE_MAX_PIXELS);
}

/* Shrinks the sides to an area of @max_pixels. FALSE if that is 0, or they fit already. */
static inline gboolean
gt_fit_sides (int *width, int *height, gint64 max_pixels)
{
  gint64 n_pixels = (gint64) *width * *height;
  if (max_pixels == 0 || n_pixels <= max_pixels)
    return FALSE;

  double scale = sqrt ((double) max_pixels / (double) n_pixels);
  /* Where one side cannot shrink below a pixel, the other gives way. */
  *height = (int) CLAMP ((gint64) (*height * scale), 1, max_pixels);
  *width = (int) CLAMP ((gint64) (*width * scale), 1, max_pixels / *height);
  return TRUE;
}
