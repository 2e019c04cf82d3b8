#include "gtensor/base/allocator.h"
#include "gtensor/io/images/decoders/decoders.h"

#include <png.h>

/* libpng fails by longjmp(), so whatever must be freed is kept here, outside the frames that it
 * unwinds. */
typedef struct
{
  const guint8 *data;
  gsize n_left;
  GtTensor *pixels;
  gboolean lacks_memory;
  GError **error;
} Reader;

static void
read_bytes (png_struct *png, png_byte *to, size_t count)
{
  Reader *reader = png_get_io_ptr (png);

  if (count > reader->n_left)
    png_error (png, _ ("the file is truncated"));
  memcpy (to, reader->data, count);
  reader->data += count;
  reader->n_left -= count;
}

static void *
allocate (png_struct *png, png_alloc_size_t n_bytes)
{
  Reader *reader = png_get_mem_ptr (png);
  void *memory = gt_alloc (n_bytes, NULL);

  reader->lacks_memory |= memory == NULL;
  return memory;
}

static void
release (png_struct *png, void *memory)
{
  gt_free (memory);
}

static void
fail (png_struct *png, const char *message)
{
  Reader *reader = png_get_error_ptr (png);

  if (!reader->lacks_memory)
    gt_refuse_image (g_str_equal (message, "Not enough image data") ? _ ("the file is truncated")
                                                                    : message,
                     reader->error);
  png_longjmp (png, 1);
}

static void
ignore (png_struct *png, const char *message)
{
}

static gboolean
read_pixels (png_struct *png, png_info *info, Reader *reader, const GtProgress *progress)
{
  png_set_read_fn (png, reader, read_bytes);
  /* Text and profiles are not even unpacked. */
  png_set_keep_unknown_chunks (png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info (png, info);

  gint64 width = png_get_image_width (png, info);
  gint64 height = png_get_image_height (png, info);
  if (!gt_check_pixel_limit (width * height, reader->error))
    return FALSE;

  png_set_expand (png);
  png_set_swap (png);
  gint64 n_rows = height * png_set_interlace_handling (png);
  png_read_update_info (png, info);
  reader->pixels =
      gt_tensor_new (png_get_bit_depth (png, info) == 16 ? GT_UINT16 : GT_UINT8,
                     GT_INTS (height, width, png_get_channels (png, info)), reader->error);
  if (reader->pixels == NULL)
    return FALSE;

  png_byte *rows = gt_tensor_data (reader->pixels);
  for (gint64 i = 0; i < n_rows; i++)
    {
      if (!gt_progress_step (progress, (double) i / (double) n_rows, reader->error))
        return FALSE;
      png_read_row (png, rows + i % height * png_get_rowbytes (png, info), NULL);
    }
  return TRUE;
}

static gboolean
try_to_read (png_struct *png, png_info *info, Reader *reader, const GtProgress *progress)
{
  if (setjmp (png_jmpbuf (png)) != 0)
    return FALSE;
  return read_pixels (png, info, reader, progress);
}

GtTensor *
gt_decode_png (GBytes *contents, const GtProgress *progress, GError **error)
{
  GError *cause = NULL;
  Reader reader = { g_bytes_get_data (contents, NULL), g_bytes_get_size (contents),
                    .error = &cause };
  png_struct *png = png_create_read_struct_2 (PNG_LIBPNG_VER_STRING, &reader, fail, ignore, &reader,
                                              allocate, release);
  png_info *info = png_create_info_struct (png);
  gboolean is_read = info != NULL && try_to_read (png, info, &reader, progress);

  png_destroy_read_struct (&png, &info, NULL);
  if (is_read)
    return reader.pixels;

  gt_unref (reader.pixels);
  if (cause == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, _ ("not enough memory to decode the image"));
  g_propagate_error (error, cause);
  return NULL;
}
