#include "gtensor/io/image.h"

#include "gtensor/base/error.h"
#include "gtensor/io/bytes.h"
#include "gtensor/io/image-container.h"

#ifdef GT_HAVE_PIXBUF

#include <gdk-pixbuf/gdk-pixbuf.h>

#define OPAQUE 255

static void
refuse_huge_image (GdkPixbufLoader *loader, int width, int height, gpointer is_huge)
{
  *(gboolean *) is_huge = (gint64) width * height > GT_IMAGE_MAX_PIXELS;
  /* A size of 0 makes the decoder stop before it allocates. */
  if (*(gboolean *) is_huge)
    gdk_pixbuf_loader_set_size (loader, 0, 0);
}

static GdkPixbuf *
turn_upright (GdkPixbuf *pixbuf, GBytes *contents, GError **error)
{
  g_autofree char *orientation = g_strdup_printf ("%u", gt_png_get_orientation (contents));

  /* This does nothing if the decoder has set it. */
  gdk_pixbuf_set_option (pixbuf, "orientation", orientation);
  GdkPixbuf *upright = gdk_pixbuf_apply_embedded_orientation (pixbuf);
  if (upright == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY,
                         _ ("not enough memory to turn the image upright"));
  return upright;
}

static GdkPixbuf *
refuse (const char *reason, GError **error)
{
  return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("not a readable image: %s"), reason);
}

static GdkPixbuf *
decode (GBytes *contents, GError **error)
{
  if (g_bytes_get_size (contents) == 0 || gt_image_is_truncated (contents))
    return refuse (_ ("the file is truncated"), error);

  g_autoptr (GdkPixbufLoader) loader = gdk_pixbuf_loader_new ();
  g_autoptr (GError) cause = NULL;
  gboolean is_huge = FALSE;

  g_signal_connect (loader, "size-prepared", G_CALLBACK (refuse_huge_image), &is_huge);
  gboolean is_written = gdk_pixbuf_loader_write_bytes (loader, contents, &cause);
  gdk_pixbuf_loader_close (loader, is_written ? &cause : NULL);

  if (is_huge)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the image is above the limit of %d pixels"), GT_IMAGE_MAX_PIXELS);
  if (cause != NULL || gdk_pixbuf_loader_get_pixbuf (loader) == NULL)
    return refuse (cause != NULL ? cause->message : _ ("the file has no pixels"), error);
  return turn_upright (gdk_pixbuf_loader_get_pixbuf (loader), contents, error);
}

/* ITU-R BT.601's weights, in 16-bit fixed point. They add up to 1, so grey stays as it is. */
static guint8
luma (const guint8 *rgb)
{
  return (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + (1 << 15)) >> 16;
}

static void
convert_row (guint8 *to, int to_channels, const guint8 *from, int from_channels, gint64 width)
{
  if (to_channels == from_channels)
    {
      memcpy (to, from, width * to_channels);
      return;
    }
  for (gint64 x = 0; x < width; x++, to += to_channels, from += from_channels)
    {
      if (to_channels == 1)
        to[0] = luma (from);
      else
        memcpy (to, from, 3);
      if (to_channels == 4)
        to[3] = OPAQUE;
    }
}

static GtTensor *
read_image (const char *path, int n_channels, GError **error)
{
  g_autoptr (GBytes) contents = gt_map_file (path, error);
  g_autoptr (GdkPixbuf) pixbuf = contents != NULL ? decode (contents, error) : NULL;
  if (pixbuf == NULL)
    return NULL;

  gint64 height = gdk_pixbuf_get_height (pixbuf);
  gint64 width = gdk_pixbuf_get_width (pixbuf);
  GtTensor *image = gt_tensor_new (GT_UINT8, GT_INTS (height, width, n_channels), error);

  for (gint64 y = 0; image != NULL && y < height; y++)
    convert_row ((guint8 *) gt_tensor_data (image) + y * width * n_channels, n_channels,
                 gdk_pixbuf_read_pixels (pixbuf) + y * gdk_pixbuf_get_rowstride (pixbuf),
                 gdk_pixbuf_get_n_channels (pixbuf), width);
  return image;
}

#else

static GtTensor *
read_image (const char *path, int n_channels, GError **error)
{
  return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                       _ ("GTensor was built without GdkPixbuf, and cannot read images"));
}

#endif

GtTensor *
gt_image_read (const char *path, int n_channels, GError **error)
{
  GtTensor *image = read_image (path, n_channels, error);

  if (image == NULL)
    {
      g_autofree char *name = g_filename_display_name (path);

      gt_error_name_operation (error, name);
    }
  return image;
}
