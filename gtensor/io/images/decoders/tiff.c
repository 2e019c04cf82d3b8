#include "gtensor/cpu/copy.h"
#include "gtensor/io/images/decoders/decoders.h"
#include "gtensor/io/images/decoders/sonames.h"

#include <dlfcn.h>
#include <tiffio.h>

/* The size of libtiff's messages about conversion to RGBA. */
#define MESSAGE_BYTES 1024

/* clang-format off */
#define FUNCTIONS(X) \
  X (ClientOpenExt) X (Close) X (ComputeStrip) X (ComputeTile) X (GetField) X (GetFieldDefaulted) \
  X (IsTiled) X (OpenOptionsAlloc) X (OpenOptionsFree) X (OpenOptionsSetErrorHandlerExtR) \
  X (OpenOptionsSetWarningHandlerExtR) X (RGBAImageOK) X (ReadEncodedStrip) X (ReadEncodedTile) \
  X (ReadRGBAImageOriented)
#define DECLARE(name) __typeof__ (TIFF##name) *name;
#define LOOK_UP(name) && (libtiff.name = dlsym (library, "TIFF" #name)) != NULL

static struct { FUNCTIONS (DECLARE) } libtiff;
/* clang-format on */

/* Returns why it failed, or NULL. */
static gpointer
open_libtiff (gpointer unused)
{
  void *library = dlopen (GT_TIFF_SONAME, RTLD_NOW);

  return library != NULL FUNCTIONS (LOOK_UP) ? NULL : g_strdup (dlerror ());
}

typedef struct
{
  const guint8 *data;
  guint64 length;
  guint64 position;
  TIFF *tiff;
  /* libtiff's latest error. */
  char message[MESSAGE_BYTES];
} Reader;

static tmsize_t
read_bytes (thandle_t handle, void *to, tmsize_t count)
{
  Reader *reader = handle;
  guint64 start = MIN (reader->position, reader->length);
  guint64 n_read = MIN ((guint64) count, reader->length - start);

  memcpy (to, reader->data + start, n_read);
  reader->position += n_read;
  return (tmsize_t) n_read;
}

static tmsize_t
write_nothing (thandle_t handle, void *from, tmsize_t count)
{
  return -1;
}

static toff_t
seek (thandle_t handle, toff_t offset, int whence)
{
  Reader *reader = handle;

  reader->position = offset
                     + (whence == SEEK_CUR   ? reader->position
                        : whence == SEEK_END ? reader->length
                                             : 0);
  return reader->position;
}

static int
close_nothing (thandle_t handle)
{
  return 0;
}

static toff_t
get_length (thandle_t handle)
{
  return ((Reader *) handle)->length;
}

/* Warnings come with no reader. */
G_GNUC_PRINTF (4, 0)
static int
note_message (TIFF *tiff, void *data, const char *module, const char *format, va_list arguments)
{
  if (data != NULL)
    g_vsnprintf (((Reader *) data)->message, MESSAGE_BYTES, format, arguments);
  return TRUE;
}

static gpointer
refuse (const Reader *reader, GError **error)
{
  g_autofree char *reason = g_utf8_make_valid (reader->message, -1);

  gt_refuse_image (*reason != '\0' ? reason : _ ("the file is truncated"), error);
  return NULL;
}

/* The first image of a file. It is stored in blocks, which are strips or tiles. */
typedef struct
{
  guint32 width;
  guint32 height;
  guint32 block_width;
  guint32 block_height;
  guint16 bits;
  guint16 sample_format;
  guint16 photometric;
  guint16 n_samples;
  guint16 planar_config;
  /* The kind of the first sample after the colours. */
  guint16 extra;
  guint16 orientation;
} Layout;

static Layout
read_layout (TIFF *tiff)
{
  Layout layout = { .photometric = G_MAXUINT16 };
  guint16 n_extras = 0;
  guint16 *extras = NULL;

  libtiff.GetField (tiff, TIFFTAG_IMAGEWIDTH, &layout.width);
  libtiff.GetField (tiff, TIFFTAG_IMAGELENGTH, &layout.height);
  libtiff.GetField (tiff, TIFFTAG_PHOTOMETRIC, &layout.photometric);
  libtiff.GetField (tiff, TIFFTAG_EXTRASAMPLES, &n_extras, &extras);
  libtiff.GetFieldDefaulted (tiff, TIFFTAG_BITSPERSAMPLE, &layout.bits);
  libtiff.GetFieldDefaulted (tiff, TIFFTAG_SAMPLEFORMAT, &layout.sample_format);
  libtiff.GetFieldDefaulted (tiff, TIFFTAG_SAMPLESPERPIXEL, &layout.n_samples);
  libtiff.GetFieldDefaulted (tiff, TIFFTAG_PLANARCONFIG, &layout.planar_config);
  libtiff.GetFieldDefaulted (tiff, TIFFTAG_ORIENTATION, &layout.orientation);
  layout.extra = n_extras > 0 ? extras[0] : EXTRASAMPLE_UNSPECIFIED;

  if (libtiff.IsTiled (tiff))
    {
      libtiff.GetField (tiff, TIFFTAG_TILEWIDTH, &layout.block_width);
      libtiff.GetField (tiff, TIFFTAG_TILELENGTH, &layout.block_height);
    }
  else
    {
      libtiff.GetFieldDefaulted (tiff, TIFFTAG_ROWSPERSTRIP, &layout.block_height);
      layout.block_width = layout.width;
      layout.block_height = MIN (layout.block_height, layout.height);
    }
  return layout;
}

/* 0 if the samples are not plain grey or RGB. Some programs leave RGB's alpha unnamed. */
static int
count_channels (const Layout *layout)
{
  if (layout->bits != 8 && layout->bits != 16)
    return 0;
  if (layout->photometric == PHOTOMETRIC_RGB)
    return layout->n_samples >= 3 ? MIN (layout->n_samples, 4) : 0;
  if (layout->photometric == PHOTOMETRIC_MINISBLACK
      || layout->photometric == PHOTOMETRIC_MINISWHITE)
    return layout->n_samples > 1 && layout->extra != EXTRASAMPLE_UNSPECIFIED ? 2 : 1;
  return 0;
}

/* Reads the block at @x and @y of a plane, and copies what lies inside the image to @pixels. */
static gboolean
read_block (Reader *reader, GtTensor *block, guint32 x, guint32 y, guint16 plane, GtTensor *pixels,
            GError **error)
{
  TIFF *tiff = reader->tiff;
  GtGeometry to, from;

  gt_tensor_get_geometry (pixels, &to);
  gt_tensor_get_geometry (block, &from);
  to.offset = y * to.strides[0] + x * to.strides[1] + plane;
  to.sizes[0] = from.sizes[0] = MIN (from.sizes[0], to.sizes[0] - y);
  to.sizes[1] = from.sizes[1] = MIN (from.sizes[1], to.sizes[1] - x);
  to.sizes[2] = from.sizes[2] = MIN (from.sizes[2], to.sizes[2]);

  tmsize_t n_bytes = (tmsize_t) gt_tensor_n_bytes (block);
  tmsize_t n_read = libtiff.IsTiled (tiff)
                        ? libtiff.ReadEncodedTile (tiff, libtiff.ComputeTile (tiff, x, y, 0, plane),
                                                   gt_tensor_data (block), n_bytes)
                        : libtiff.ReadEncodedStrip (tiff, libtiff.ComputeStrip (tiff, y, plane),
                                                    gt_tensor_data (block), n_bytes);
  if (n_read < n_bytes / block->sizes[0] * from.sizes[0])
    return refuse (reader, error) != NULL;

  g_autoptr (GtTensor) target = gt_tensor_new_view (pixels, &to, error);
  g_autoptr (GtTensor) source = target != NULL ? gt_tensor_new_view (block, &from, error) : NULL;
  if (source != NULL)
    gt_cpu_copy (target, source);
  return source != NULL;
}

/* Divides premultiplied colours by their alpha, and inverts grey whose 0 is white. */
static void
normalize (GtTensor *pixels, const Layout *layout)
{
  gint64 channels = pixels->sizes[2];
  gboolean has_alpha = channels % 2 == 0;
  gboolean divides = has_alpha && layout->extra == EXTRASAMPLE_ASSOCALPHA;
  gboolean inverts = layout->photometric == PHOTOMETRIC_MINISWHITE;
  gboolean is_deep = pixels->dtype == GT_UINT16;
  guint full = is_deep ? G_MAXUINT16 : G_MAXUINT8;
  gpointer samples = gt_tensor_data (pixels);

  for (gint64 pixel = 0; (divides || inverts) && pixel < pixels->numel; pixel += channels)
    for (gint64 i = pixel; i < pixel + channels - has_alpha; i++)
      {
        guint alpha = divides ? gt_get_sample (samples, pixel + channels - 1, is_deep) : full;
        guint value =
            alpha > 0 ? MIN (gt_get_sample (samples, i, is_deep) * full / alpha, full) : 0;

        gt_set_sample (samples, i, inverts ? full - value : value, is_deep);
      }
}

static GtTensor *
read_samples (Reader *reader, const Layout *layout, const GtProgress *progress, GError **error)
{
  int channels = count_channels (layout);
  gboolean has_planes = layout->planar_config == PLANARCONFIG_SEPARATE;
  GtDType dtype = layout->bits == 16 ? GT_UINT16 : GT_UINT8;
  GtInts sizes =
      GT_INTS (layout->block_height, layout->block_width, has_planes ? 1 : layout->n_samples);
  /* A block may be no larger than the largest RGBA image. */
  g_autoptr (GtTensor) block = gt_check_pixel_limit (gt_ints_product (sizes) / 4, error)
                                   ? gt_tensor_new (dtype, sizes, error)
                                   : NULL;
  g_autoptr (GtTensor) pixels =
      block != NULL
          ? gt_tensor_new (dtype, GT_INTS (layout->height, layout->width, channels), error)
          : NULL;
  if (pixels == NULL)
    return NULL;

  for (guint32 y = 0; y < layout->height; y += layout->block_height)
    for (guint32 x = 0; x < layout->width; x += layout->block_width)
      for (int plane = 0; plane < (has_planes ? channels : 1); plane++)
        if (!gt_progress_step (progress, (double) y / layout->height, error)
            || !read_block (reader, block, x, y, plane, pixels, error))
          return NULL;
  normalize (pixels, layout);
  return g_steal_pointer (&pixels);
}

/* For palettes, single bits, YCbCr, CMYK and the like. Asking for the file's own orientation keeps
 * libtiff from flipping. */
static GtTensor *
convert_to_rgba (Reader *reader, const Layout *layout, GError **error)
{
  if (!libtiff.RGBAImageOK (reader->tiff, reader->message))
    return refuse (reader, error);

  g_autoptr (GtTensor) pixels =
      gt_tensor_new (GT_UINT8, GT_INTS (layout->height, layout->width, 4), error);
  if (pixels != NULL
      && !libtiff.ReadRGBAImageOriented (reader->tiff, layout->width, layout->height,
                                         gt_tensor_data (pixels), layout->orientation, TRUE))
    return refuse (reader, error);
  return g_steal_pointer (&pixels);
}

static GtTensor *
read_image (Reader *reader, guint *orientation, const GtProgress *progress, GError **error)
{
  Layout layout = read_layout (reader->tiff);
  guint64 n_pixels = (guint64) layout.width * layout.height;
  guint64 block_pixels = (guint64) layout.block_width * layout.block_height;

  *orientation = layout.orientation;
  if (!gt_check_pixel_limit (MAX (n_pixels, block_pixels), error))
    return NULL;
  if (n_pixels == 0 || block_pixels == 0)
    gt_refuse_image (_ ("the file has no pixels"), error);
  else if (layout.sample_format != SAMPLEFORMAT_UINT && layout.sample_format != SAMPLEFORMAT_VOID)
    gt_refuse_image (_ ("its samples are not unsigned integers"), error);
  else
    return count_channels (&layout) > 0 ? read_samples (reader, &layout, progress, error)
                                        : convert_to_rgba (reader, &layout, error);
  return NULL;
}

GtTensor *
gt_decode_tiff (GBytes *contents, guint *orientation, const GtProgress *progress, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const char *failure = g_once (&once, open_libtiff, NULL);
  if (failure != NULL)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED, _ ("TIFF files need libtiff: %s"), failure);

  Reader reader = { g_bytes_get_data (contents, NULL), g_bytes_get_size (contents) };
  TIFFOpenOptions *options = libtiff.OpenOptionsAlloc ();
  if (options == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, _ ("not enough memory to decode the image"));

  libtiff.OpenOptionsSetErrorHandlerExtR (options, note_message, &reader);
  libtiff.OpenOptionsSetWarningHandlerExtR (options, note_message, NULL);
  reader.tiff = libtiff.ClientOpenExt ("TIFF", "r", &reader, read_bytes, write_nothing, seek,
                                       close_nothing, get_length, NULL, NULL, options);
  libtiff.OpenOptionsFree (options);
  if (reader.tiff == NULL)
    return refuse (&reader, error);

  GtTensor *pixels = read_image (&reader, orientation, progress, error);
  libtiff.Close (reader.tiff);
  return pixels;
}
