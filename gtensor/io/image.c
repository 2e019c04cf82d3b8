#include "gtensor/io/image.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/io/bytes.h"
#include "gtensor/io/draft.h"
#include "gtensor/io/image-container.h"

#ifdef GT_HAVE_PIXBUF

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <math.h>

#define OPAQUE 255
#define JPEG_MAX_SIDE 65500
/* libpng's own limit. */
#define PNG_MAX_SIDE 1000000
#define DECODING_STEP_BYTES (64 << 10)

typedef struct
{
  gint64 max_pixels;
  gboolean is_png;
  gboolean is_huge;
  /* The size of the result, and how far down the decoder has come. */
  int width;
  int height;
  int n_decoded_rows;
} Decoding;

static void
choose_size (GdkPixbufLoader *loader, int width, int height, Decoding *decoding)
{
  gint64 n_pixels = (gint64) width * height;
  gint64 max_pixels = decoding->max_pixels;

  decoding->width = width;
  decoding->height = height;
  decoding->is_huge = n_pixels > GT_IMAGE_MAX_PIXELS;
  /* A size of 0 makes the decoder stop before it allocates. */
  if (decoding->is_huge)
    gdk_pixbuf_loader_set_size (loader, 0, 0);
  else if (max_pixels > 0 && n_pixels > max_pixels)
    {
      double scale = sqrt ((double) max_pixels / (double) n_pixels);
      /* Where one side cannot shrink below a pixel, the other gives way. */
      decoding->height = (int) CLAMP ((gint64) (height * scale), 1, max_pixels);
      decoding->width = (int) CLAMP ((gint64) (width * scale), 1, max_pixels / decoding->height);
      /* A loader that shrinks tells nothing of the rows, and decodes a PNG file whole anyway. */
      if (!decoding->is_png)
        gdk_pixbuf_loader_set_size (loader, decoding->width, decoding->height);
    }
}

static void
count_rows (GdkPixbufLoader *loader, int x, int y, int width, int height, Decoding *decoding)
{
  decoding->n_decoded_rows = MAX (decoding->n_decoded_rows, y + height);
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

static gboolean
feed (GdkPixbufLoader *loader, GBytes *contents, const GtProgress *progress, GError **error)
{
  gsize length;
  const guint8 *data = g_bytes_get_data (contents, &length);

  for (gsize done = 0; done < length; done += DECODING_STEP_BYTES)
    if (!gt_progress_step (progress, (double) done / (double) length, error)
        || !gdk_pixbuf_loader_write (loader, data + done, MIN (length - done, DECODING_STEP_BYTES),
                                     error))
      return FALSE;
  return TRUE;
}

/* Rows that the file lacks would show whatever the memory held before. */
static gboolean
finish_png (GdkPixbuf **pixbuf, const Decoding *decoding, GError **error)
{
  int height = gdk_pixbuf_get_height (*pixbuf);

  if (decoding->n_decoded_rows < height)
    return refuse (_ ("the file is truncated"), error) != NULL;
  if (decoding->height == height && decoding->width == gdk_pixbuf_get_width (*pixbuf))
    return TRUE;

  g_autoptr (GdkPixbuf) whole = *pixbuf;
  *pixbuf = gdk_pixbuf_scale_simple (whole, decoding->width, decoding->height, GDK_INTERP_BILINEAR);
  return *pixbuf != NULL
         || gt_fail (error, GT_ERROR_NO_MEMORY, _ ("cannot allocate %zu bytes"),
                     (gsize) decoding->width * decoding->height
                         * gdk_pixbuf_get_n_channels (whole));
}

static GdkPixbuf *
decode (GBytes *contents, gint64 max_pixels, const GtProgress *progress, GError **error)
{
  if (g_bytes_get_size (contents) == 0 || gt_image_is_truncated (contents))
    return refuse (_ ("the file is truncated"), error);

  g_autoptr (GdkPixbufLoader) loader = gdk_pixbuf_loader_new ();
  g_autoptr (GError) cause = NULL;
  Decoding decoding = { max_pixels, gt_bytes_has_prefix (contents, GT_PNG_SIGNATURE) };

  g_signal_connect (loader, "size-prepared", G_CALLBACK (choose_size), &decoding);
  g_signal_connect (loader, "area-updated", G_CALLBACK (count_rows), &decoding);
  gboolean is_written = feed (loader, contents, progress, &cause);
  gdk_pixbuf_loader_close (loader, is_written ? &cause : NULL);

  if (!gt_progress_step (progress, 1, error))
    return NULL;
  if (decoding.is_huge)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the image is above the limit of %d pixels"), GT_IMAGE_MAX_PIXELS);
  if (g_error_matches (cause, GDK_PIXBUF_ERROR, GDK_PIXBUF_ERROR_INSUFFICIENT_MEMORY))
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, "%s", cause->message);
  if (cause != NULL || gdk_pixbuf_loader_get_pixbuf (loader) == NULL)
    return refuse (cause != NULL ? cause->message : _ ("the file has no pixels"), error);

  g_autoptr (GdkPixbuf) pixbuf = g_object_ref (gdk_pixbuf_loader_get_pixbuf (loader));
  if (decoding.is_png && !finish_png (&pixbuf, &decoding, error))
    return NULL;
  return turn_upright (pixbuf, contents, error);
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

static gboolean
check_mode (GtImageMode mode, GError **error)
{
  return (guint) mode < GT_N_IMAGE_MODES
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), (int) mode, "mode");
}

GtTensor *
gt_image_from_pixbuf (GObject *object, GtImageMode mode, GError **error)
{
  static const int channels[] = { [GT_IMAGE_RGB] = 3, [GT_IMAGE_GRAY] = 1, [GT_IMAGE_RGBA] = 4 };

  if (!check_mode (mode, error))
    return NULL;
  if (!GDK_IS_PIXBUF (object))
    return gt_fail_null (error, GT_ERROR_TYPE, _ ("a %s is not a GdkPixbuf"),
                         G_OBJECT_TYPE_NAME (object));

  GdkPixbuf *pixbuf = GDK_PIXBUF (object);
  gint64 height = gdk_pixbuf_get_height (pixbuf);
  gint64 width = gdk_pixbuf_get_width (pixbuf);
  gint64 row_bytes = gdk_pixbuf_get_rowstride (pixbuf);
  int n_channels = gdk_pixbuf_get_n_channels (pixbuf);
  /* A script can construct a pixbuf with any properties. */
  if (gdk_pixbuf_get_bits_per_sample (pixbuf) != 8 || n_channels < 3 || n_channels > 4
      || row_bytes < width * n_channels)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("the pixbuf does not have rows of 8-bit RGB or RGBA"));

  const guint8 *pixels = gdk_pixbuf_read_pixels (pixbuf);
  GtTensor *image = gt_tensor_new (GT_UINT8, GT_INTS (height, width, channels[mode]), error);
  for (gint64 y = 0; image != NULL && y < height; y++)
    convert_row ((guint8 *) gt_tensor_data (image) + y * width * channels[mode], channels[mode],
                 pixels + y * row_bytes, n_channels, width);
  return image;
}

static gboolean
check_image (const GtTensor *image, GError **error)
{
  if (!gt_tensor_check_defined (image, error))
    return FALSE;
  if (gt_tensor_is_sparse (image))
    return gt_fail (error, GT_ERROR_LAYOUT, _ ("an image cannot be sparse"));
  if (image->dtype != GT_UINT8)
    return gt_fail (error, GT_ERROR_DTYPE,
                    _ ("an image is uint8, not %s; scale it to 0…255 and cast it"),
                    gt_dtype_name (image->dtype));
  if (image->numel == 0
      || (image->rank != 2 && (image->rank != 3 || image->sizes[2] == 2 || image->sizes[2] > 4)))
    return gt_fail (
        error, GT_ERROR_SHAPE,
        _ ("an image has the sizes (height, width) or (height, width, 1, 3 or 4), not %s"),
        GT_SIZES_TEXT (image));
  if (image->sizes[0] * image->sizes[1] > GT_IMAGE_MAX_PIXELS)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the image is above the limit of %d pixels"),
                    GT_IMAGE_MAX_PIXELS);
  return TRUE;
}

static void
drop_pixels (guchar *pixels, gpointer tensor)
{
  gt_unref (tensor);
}

GObject *
gt_image_to_pixbuf (GtTensor *image, GError **error)
{
  g_autoptr (GtTensor) dense =
      check_image (image, error) ? gt_tensor_to_dense (image, error) : NULL;
  if (dense == NULL)
    return NULL;

  GtGeometry geometry;
  gt_tensor_get_geometry (dense, &geometry);
  if (geometry.rank == 2 || geometry.sizes[2] == 1)
    {
      geometry.rank = 3;
      geometry.sizes[2] = 3;
      geometry.strides[2] = 0;
    }

  g_autoptr (GtTensor) colours = gt_tensor_new_view (dense, &geometry, error);
  GtTensor *pixels = colours != NULL ? gt_cpu_clone (colours, GT_UINT8, error) : NULL;
  if (pixels == NULL)
    return NULL;
  return (GObject *) gdk_pixbuf_new_from_data (
      gt_tensor_data (pixels), GDK_COLORSPACE_RGB, pixels->sizes[2] == 4, 8, (int) pixels->sizes[1],
      (int) pixels->sizes[0], (int) pixels->strides[0], drop_pixels, pixels);
}

GtTensor *
gt_image_read (GFile *file, GtImageMode mode, gint64 max_pixels, const GtProgress *progress,
               GError **error)
{
  if (max_pixels < 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” cannot be negative, but is %" PRId64),
                         "max_pixels", max_pixels);

  double split = gt_file_is_local (file) ? 0 : 0.5;
  GtProgressPart reading, decoding;

  gt_progress_part_init (&reading, progress, 0, split);
  gt_progress_part_init (&decoding, progress, split, 1);

  g_autoptr (GBytes) contents =
      check_mode (mode, error) ? gt_read_file (file, &reading.progress, error) : NULL;
  g_autoptr (GdkPixbuf) pixbuf =
      contents != NULL ? decode (contents, max_pixels, &decoding.progress, error) : NULL;
  GtTensor *image = pixbuf != NULL ? gt_image_from_pixbuf (G_OBJECT (pixbuf), mode, error) : NULL;
  if (image == NULL)
    gt_error_name_file (error, file);
  return image;
}

static gboolean
resolve_format (GtImageFormat *format, GFile *file, GError **error)
{
  if ((guint) *format >= GT_N_IMAGE_FORMATS)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), (int) *format,
                    "format");
  if (*format != GT_IMAGE_AUTO)
    return TRUE;

  if (gt_file_has_suffix (file, ".png"))
    *format = GT_IMAGE_PNG;
  else if (gt_file_has_suffix (file, ".jpg") || gt_file_has_suffix (file, ".jpeg"))
    *format = GT_IMAGE_JPEG;
  else
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the name ends in none of .png, .jpg and .jpeg, so a format must be given"));
  return TRUE;
}

static gboolean
check_fits (GdkPixbuf *pixbuf, GtImageFormat format, int quality, GError **error)
{
  int side = MAX (gdk_pixbuf_get_width (pixbuf), gdk_pixbuf_get_height (pixbuf));
  int max_side = format == GT_IMAGE_JPEG ? JPEG_MAX_SIDE : PNG_MAX_SIDE;

  if (quality < 0 || quality > 100)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the quality is from 1 to 100, not %d"), quality);
  if (format == GT_IMAGE_JPEG && gdk_pixbuf_get_has_alpha (pixbuf))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("JPEG has no alpha; drop that channel, or use PNG"));
  if (side > max_side)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("a side of %d pixels is above the format’s limit of %d"), side, max_side);
  return TRUE;
}

static gboolean
encode (GdkPixbuf *pixbuf, GtImageFormat format, int quality, GtDraft *draft, GError **error)
{
  if (format == GT_IMAGE_PNG)
    return gdk_pixbuf_save_to_stream (pixbuf, draft->stream, "png", draft->cancellable, error,
                                      NULL);

  g_autofree char *text = g_strdup_printf ("%d", quality > 0 ? quality : GT_JPEG_DEFAULT_QUALITY);
  return gdk_pixbuf_save_to_stream (pixbuf, draft->stream, "jpeg", draft->cancellable, error,
                                    "quality", text, NULL);
}

gboolean
gt_image_write (GObject *object, GFile *file, GtImageFormat format, int quality,
                const GtProgress *progress, GError **error)
{
  GdkPixbuf *pixbuf = GDK_PIXBUF (object);
  g_autoptr (GtDraft) draft = NULL;

  if (resolve_format (&format, file, error) && check_fits (pixbuf, format, quality, error))
    draft = gt_draft_new (file, 0, progress, error);
  if (draft != NULL && encode (pixbuf, format, quality, draft, error)
      && gt_draft_commit (draft, error))
    return TRUE;
  gt_error_name_file (error, file);
  return FALSE;
}

#else

static gpointer
refuse (GError **error)
{
  return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                       _ ("GTensor was built without GdkPixbuf, and cannot handle images"));
}

GtTensor *
gt_image_from_pixbuf (GObject *object, GtImageMode mode, GError **error)
{
  return refuse (error);
}

GObject *
gt_image_to_pixbuf (GtTensor *image, GError **error)
{
  return refuse (error);
}

GtTensor *
gt_image_read (GFile *file, GtImageMode mode, gint64 max_pixels, const GtProgress *progress,
               GError **error)
{
  return refuse (error);
}

gboolean
gt_image_write (GObject *object, GFile *file, GtImageFormat format, int quality,
                const GtProgress *progress, GError **error)
{
  return refuse (error) != NULL;
}

#endif
