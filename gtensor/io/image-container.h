/* What GdkPixbuf overlooks in image files. */
#pragma once

#include <glib.h>

#define GT_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

/* Whether a PNG, JPEG, BMP or PNM file stops short of its end. GdkPixbuf would make up the missing
 * pixels. */
gboolean gt_image_is_truncated (GBytes *contents);

/* The EXIF orientation of a PNG file, from 1 to 8, or 0 if it has none. */
guint gt_png_get_orientation (GBytes *contents);
