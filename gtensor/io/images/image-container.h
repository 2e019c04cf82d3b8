/* What the headers of image files tell without decoding. */
#pragma once

#include <glib.h>

#define GT_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

gboolean gt_image_is_tiff (GBytes *contents);

/* Whether it is a PNM file with more than 8 bits in a sample. */
gboolean gt_image_is_deep_pnm (GBytes *contents);

/* Whether a PNG, JPEG, BMP or PNM file stops short of its end. GdkPixbuf would make up the missing
 * pixels. */
gboolean gt_image_is_truncated (GBytes *contents);

/* The size that a JPEG, GIF, BMP, PNM, WebP, HEIF, AVIF or QOI file claims, or 0. glycin cannot be
 * stopped once it has told the size. */
guint64 gt_image_count_pixels (GBytes *contents);

/* Where the signature of the next colour profile is, from @start on, in a JPEG, GIF, BMP, WebP,
 * HEIF or AVIF file. The file's length if there is none. */
gsize gt_image_find_profile (GBytes *contents, gsize start);

/* The EXIF orientation of a PNG file, from 1 to 8, or 0 if it has none. */
guint gt_png_get_orientation (GBytes *contents);

typedef struct
{
  GBytes *contents;
  /* 1 to 3 for bits, grey and colour as text, 4 to 6 for the same as bytes, or 0 if not PNM. */
  int kind;
  int channels;
  /* These three are -1 if the file ends before them. */
  gint64 width;
  gint64 height;
  gint64 max_value;
  /* Of the last byte before the next sample. */
  gsize offset;
} GtPnm;

GtPnm gt_pnm_read_header (GBytes *contents);

gint64 gt_pnm_next_deep_sample (GtPnm *pnm);
