#include "gtensor/io/images/image.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/io/files/atomic-file.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/images/image-container.h"

gboolean
gt_image_check (const GtTensor *image, GError **error)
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

#ifdef GT_HAVE_PIXBUF

#include "gtensor/io/files/source.h"
#include "gtensor/io/images/decoders/decoders.h"
#include "gtensor/ops/operators.h"

#define LARGE_FILE_BYTES (32 << 20)
/* What GdkPixbuf looks at to choose a decoder. */
#define SNIFFED_BYTES 4096

#define JPEG_MAX_SIDE 65500
/* libpng's own limit. */
#define PNG_MAX_SIDE 1000000
/* A 16-bit image that would keep no more levels than this is data, such as labels, not a picture.
 */
#define FEW_LEVELS 16

static const struct
{
  int channels;
  GtDType dtype;
} modes[GT_N_IMAGE_MODES] = {
  [GT_IMAGE_RGB] = { 3, GT_UINT8 },     [GT_IMAGE_GRAY] = { 1, GT_UINT8 },
  [GT_IMAGE_RGBA] = { 4, GT_UINT8 },    [GT_IMAGE_RGB16] = { 3, GT_UINT16 },
  [GT_IMAGE_GRAY16] = { 1, GT_UINT16 }, [GT_IMAGE_RGBA16] = { 4, GT_UINT16 },
};

/* Two channels are grey and alpha. */
static inline void
convert_pixels (gpointer to, int to_channels, gconstpointer from, int from_channels, gint64 count,
                gboolean is_deep)
{
  for (gint64 i = 0; i < count; i++)
    {
      guint rgb[3];

      for (int c = 0; c < 3; c++)
        rgb[c] = gt_get_sample (from, i * from_channels + (from_channels > 2 ? c : 0), is_deep);
      if (to_channels == 1)
        gt_set_sample (to, i, gt_luma (rgb[0], rgb[1], rgb[2]), is_deep);
      else
        for (int c = 0; c < 3; c++)
          gt_set_sample (to, i * to_channels + c, rgb[c], is_deep);
      if (to_channels == 4)
        gt_set_sample (to, i * 4 + 3,
                       from_channels == 2 ? gt_get_sample (from, i * 2 + 1, is_deep) : G_MAXUINT16,
                       is_deep);
    }
}

static GtTensor *
convert_channels (GtDType dtype, GtInts sizes, const guint8 *from, gint64 row_bytes, int channels,
                  GError **error)
{
  gint64 height = sizes.values[0], width = sizes.values[1];
  int from_channels = (int) sizes.values[2];
  gint64 to_bytes = width * channels * gt_dtype_size (dtype);
  GtTensor *image = gt_tensor_new (dtype, GT_INTS (height, width, channels), error);

  for (gint64 y = 0; image != NULL && y < height; y++, from += row_bytes)
    {
      guint8 *to = (guint8 *) gt_tensor_data (image) + y * to_bytes;

      if (channels == from_channels)
        memcpy (to, from, to_bytes);
      else if (dtype == GT_UINT16)
        convert_pixels (to, channels, from, from_channels, width, TRUE);
      else
        convert_pixels (to, channels, from, from_channels, width, FALSE);
    }
  return image;
}

/* Fails if 8 bits would merge distinct samples and leave only a few levels. Black always counts as
 * one, so that a mask filled with one small label is refused too. */
static gboolean
check_narrowing (const GtTensor *image, GError **error)
{
  const guint16 *samples = gt_tensor_data (image);
  gint64 channels = image->sizes[2];
  /* For each high byte, the first sample that had it, plus 1. */
  guint firsts[256] = { 1 };
  int n_levels = 1;
  gboolean merges = FALSE;

  for (gint64 pixel = 0; pixel < image->numel && n_levels <= FEW_LEVELS; pixel += channels)
    for (gint64 i = pixel; i < pixel + (channels > 2 ? 3 : 1); i++)
      {
        guint *first = &firsts[samples[i] >> 8];

        n_levels += *first == 0;
        *first = *first == 0 ? samples[i] + 1U : *first;
        merges |= *first != samples[i] + 1U;
      }
  return !merges || n_levels > FEW_LEVELS
         || gt_fail (
             error, GT_ERROR_DTYPE,
             _ ("8 bits would lose nearly all of this 16-bit image; read it in the mode GRAY16, RGB16 or RGBA16"));
}

/* Keeps the high byte of each sample, or repeats its only one. */
static gboolean
convert_depth (GtTensor **image, GtDType dtype, GError **error)
{
  if ((*image)->dtype == dtype)
    return TRUE;
  if (dtype == GT_UINT8 && !check_narrowing (*image, error))
    return FALSE;

  GtTensor *result = gt_tensor_new (dtype, gt_tensor_sizes (*image), error);
  gconstpointer from = gt_tensor_data (*image);
  gpointer to = result != NULL ? gt_tensor_data (result) : NULL;
  gint64 count = result != NULL ? result->numel : 0;
  for (gint64 i = 0; i < count; i++)
    if (dtype == GT_UINT8)
      ((guint8 *) to)[i] = ((const guint16 *) from)[i] >> 8;
    else
      ((guint16 *) to)[i] = ((const guint8 *) from)[i] * 0x101;
  return gt_replace (image, result);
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

  g_autoptr (GtTensor) image =
      convert_channels (GT_UINT8, GT_INTS (height, width, n_channels),
                        gdk_pixbuf_read_pixels (pixbuf), row_bytes, modes[mode].channels, error);
  return image != NULL && convert_depth (&image, modes[mode].dtype, error)
             ? g_steal_pointer (&image)
             : NULL;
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
      gt_image_check (image, error) ? gt_tensor_to_dense (image, error) : NULL;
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

static gboolean
convert_mode (GtTensor **image, GtImageMode mode, GError **error)
{
  if (modes[mode].dtype == GT_UINT8 && !convert_depth (image, GT_UINT8, error))
    return FALSE;

  const GtTensor *from = *image;
  gint64 row_bytes = (gint64) gt_tensor_n_bytes (from) / from->sizes[0];
  return (from->sizes[2] == modes[mode].channels
          || gt_replace (image, convert_channels (from->dtype, gt_tensor_sizes (from),
                                                  gt_tensor_data (from), row_bytes,
                                                  modes[mode].channels, error)))
         && convert_depth (image, modes[mode].dtype, error);
}

/* 8 bits go through GdkPixbuf, as the other formats do. */
static gboolean
shrink (GtTensor **image, GtImageMode mode, gint64 max_pixels, GError **error)
{
  int height = (int) (*image)->sizes[0];
  int width = (int) (*image)->sizes[1];

  if (!gt_fit_sides (&width, &height, max_pixels))
    return TRUE;
  if ((*image)->dtype == GT_UINT16)
    return gt_replace (image, gt_permute (*image, GT_INTS (2, 0, 1), error))
           && gt_replace (image, gt_interpolate (*image, GT_INTS (height, width),
                                                 GT_INTERPOLATION_LINEAR, TRUE, FALSE, error))
           && gt_replace (image, gt_permute (*image, GT_INTS (1, 2, 0), error));

  g_autoptr (GObject) whole = gt_image_to_pixbuf (*image, error);
  if (whole == NULL)
    return FALSE;
  g_autoptr (GdkPixbuf) small =
      gdk_pixbuf_scale_simple (GDK_PIXBUF (whole), width, height, GDK_INTERP_BILINEAR);
  if (small == NULL)
    return gt_fail (error, GT_ERROR_NO_MEMORY, _ ("not enough memory to decode the image"));
  return gt_replace (image, gt_image_from_pixbuf (G_OBJECT (small), mode, error));
}

/* EXIF's orientations 5 to 8 are 1 to 4 after a transposition. */
static gboolean
turn_upright (GtTensor **image, guint orientation, GError **error)
{
  static const gboolean flips[4][2] = { { 0, 0 }, { 0, 1 }, { 1, 1 }, { 1, 0 } };
  guint turn = orientation >= 1 && orientation <= 8 ? orientation - 1 : 0;
  GtGeometry view;

  gt_tensor_get_geometry (*image, &view);
  for (int d = 0; d < 2; d++)
    {
      int stored = turn < 4 ? d : 1 - d;

      view.sizes[d] = (*image)->sizes[stored];
      view.strides[d] = (*image)->strides[stored];
      if (flips[turn % 4][d])
        {
          view.offset += (view.sizes[d] - 1) * view.strides[d];
          view.strides[d] *= -1;
        }
    }
  return gt_replace (image, gt_tensor_new_view (*image, &view, error))
         && gt_replace (image, gt_cpu_contiguous (*image, (*image)->dtype, error));
}

static GtTensor *
decode (GBytes *contents, GtImageMode mode, gint64 max_pixels, const GtProgress *progress,
        GError **error)
{
  g_autoptr (GtTensor) image = NULL;
  guint orientation = gt_png_get_orientation (contents);

  if (gt_image_is_truncated (contents))
    {
      gt_refuse_image (_ ("the file is truncated"), error);
      return NULL;
    }
  if (!gt_check_pixel_limit (gt_image_count_pixels (contents), error))
    return NULL;

  if (gt_bytes_has_prefix (contents, GT_PNG_SIGNATURE))
    image = gt_decode_png (contents, progress, error);
  else if (gt_image_is_tiff (contents))
    image = gt_decode_tiff (contents, &orientation, progress, error);
  else if (gt_image_is_deep_pnm (contents))
    image = gt_decode_deep_pnm (contents, error);
  else
    {
      g_autoptr (GdkPixbuf) pixbuf = gt_decode_pixbuf (contents, max_pixels, progress, error);

      return pixbuf != NULL ? gt_image_from_pixbuf (G_OBJECT (pixbuf), mode, error) : NULL;
    }

  gboolean is_done =
      image != NULL && gt_progress_step (progress, 1, error) && convert_mode (&image, mode, error)
      && shrink (&image, mode, max_pixels, error) && turn_upright (&image, orientation, error);
  return is_done ? g_steal_pointer (&image) : NULL;
}

/* A large file, such as a video, is read only if it starts as an image does. */
static GBytes *
read_file (GFile *file, const GtProgress *progress, GError **error)
{
  g_autoptr (GtSource) source = gt_source_open (file, progress, error);

  if (source == NULL)
    return NULL;
  if (source->contents != NULL)
    return g_bytes_ref (source->contents);
  if (source->n_bytes > LARGE_FILE_BYTES && !gt_bytes_has_prefix (source->head, GT_PNG_SIGNATURE)
      && !gt_image_is_tiff (source->head) && gt_pnm_read_header (source->head).kind == 0)
    {
      g_autoptr (GBytes) start =
          gt_source_read_bytes (source, (GtExtent){ 0, SNIFFED_BYTES }, NULL, error);

      if (start == NULL || !gt_pixbuf_check_format (start, error))
        return NULL;
    }
  return gt_source_read_bytes (source, (GtExtent){ 0, source->n_bytes }, progress, error);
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
      check_mode (mode, error) ? read_file (file, &reading.progress, error) : NULL;
  GtTensor *image =
      contents != NULL ? decode (contents, mode, max_pixels, &decoding.progress, error) : NULL;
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
encode (GdkPixbuf *pixbuf, GtImageFormat format, int quality, GtAtomicFile *output, GError **error)
{
  if (format == GT_IMAGE_PNG)
    return gdk_pixbuf_save_to_stream (pixbuf, output->stream, "png", output->cancellable, error,
                                      NULL);

  g_autofree char *text = g_strdup_printf ("%d", quality > 0 ? quality : GT_JPEG_DEFAULT_QUALITY);
  return gdk_pixbuf_save_to_stream (pixbuf, output->stream, "jpeg", output->cancellable, error,
                                    "quality", text, NULL);
}

gboolean
gt_image_write (GObject *object, GFile *file, GtImageFormat format, int quality,
                const GtProgress *progress, GError **error)
{
  GdkPixbuf *pixbuf = GDK_PIXBUF (object);
  g_autoptr (GtAtomicFile) output = NULL;

  if (resolve_format (&format, file, error) && check_fits (pixbuf, format, quality, error))
    output = gt_atomic_file_new (file, 0, progress, error);
  if (output != NULL && encode (pixbuf, format, quality, output, error)
      && gt_atomic_file_commit (output, error))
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
