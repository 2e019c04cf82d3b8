#include "gtensor/io/bytes.h"

#include "gtensor/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>

GFile *
gt_file_new_for_path (const char *path, GError **error)
{
  if (path[0] != '\0')
    return g_file_new_for_path (path);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                       _ ("the name of the file is empty"));
  return NULL;
}

void
gt_error_name_file (GError **error, GFile *file)
{
  g_autofree char *name = gt_file_get_display_name (file);

  gt_error_name_operation (error, name);
}

char *
gt_file_get_display_name (GFile *file)
{
  return gt_file_is_local (file) ? g_filename_display_name (g_file_peek_path (file))
                                 : g_file_get_parse_name (file);
}

gboolean
gt_file_has_suffix (GFile *file, const char *suffix)
{
  g_autofree char *name = g_file_get_basename (file);
  g_autofree char *lower = g_ascii_strdown (name != NULL ? name : "", -1);

  return g_str_has_suffix (lower, suffix);
}

gboolean
gt_bytes_has_prefix (GBytes *bytes, const char *prefix)
{
  return g_bytes_get_size (bytes) >= strlen (prefix)
         && memcmp (g_bytes_get_data (bytes, NULL), prefix, strlen (prefix)) == 0;
}

gboolean
gt_fail_with_errno (int code, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
  return FALSE;
}

gboolean
gt_fail_not_regular (GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE, _ ("not a regular file"));
  return FALSE;
}

/* A new descriptor is the lowest that is free. A host that uses select() needs low ones. */
gboolean
gt_descriptor_is_scarce (int descriptor)
{
  struct rlimit limit = { FD_SETSIZE };

  getrlimit (RLIMIT_NOFILE, &limit);
  return (rlim_t) descriptor >= MIN (limit.rlim_cur, FD_SETSIZE) / 2;
}

typedef struct
{
  gpointer data;
  gsize n_bytes;
} Mapping;

static void
mapping_free (gpointer data)
{
  Mapping *mapping = data;

  munmap (mapping->data, mapping->n_bytes);
  g_free (mapping);
}

/* GMappedFile would have the kernel reserve memory for writes to every page, which fails for a file
 * that is larger than the memory. */
static GBytes *
map_descriptor (int descriptor, GError **error)
{
  struct stat status;

  if (fstat (descriptor, &status) != 0 || !S_ISREG (status.st_mode))
    {
      gt_fail_not_regular (error);
      return NULL;
    }
  if (status.st_size == 0)
    return g_bytes_new (NULL, 0);

  Mapping mapping = { mmap (NULL, status.st_size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_NORESERVE, descriptor, 0),
                      status.st_size };
  if (mapping.data == MAP_FAILED)
    {
      gt_fail_with_errno (errno, error);
      return NULL;
    }
  return g_bytes_new_with_free_func (mapping.data, mapping.n_bytes, mapping_free,
                                     g_memdup2 (&mapping, sizeof mapping));
}

static GBytes *
map_file (const char *path, GError **error)
{
  /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
  int descriptor = g_open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
  if (descriptor < 0)
    {
      gt_fail_with_errno (errno, error);
      return NULL;
    }

  GBytes *contents = map_descriptor (descriptor, error);
  g_close (descriptor, NULL);
  return contents;
}

static GBytes *
read_stream (GInputStream *stream, gsize expected, const GtProgress *progress, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  /* With a byte to spare, the end shows without growing. */
  g_autoptr (GtStorage) buffer = gt_storage_new (expected + 1, error);
  gsize length = 0;

  while (buffer != NULL)
    {
      if (!gt_progress_step (progress, (double) length / (double) MAX (expected, length + 1), error)
          || (length == buffer->n_bytes && !gt_storage_reserve (buffer, 2 * length, error)))
        break;

      gssize n_read = g_input_stream_read (stream, buffer->data + length,
                                           MIN (buffer->n_bytes - length, GT_IO_STEP_BYTES),
                                           cancellable, error);
      if (n_read < 0)
        break;
      if (n_read == 0)
        return g_bytes_new_with_free_func (buffer->data, length, gt_unref, gt_ref (buffer));
      length += n_read;
    }
  return NULL;
}

GBytes *
gt_read_file (GFile *file, const GtProgress *progress, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (progress);

  if (!gt_progress_step (progress, 0, error))
    return NULL;
  if (gt_file_is_local (file))
    return map_file (g_file_peek_path (file), error);

  g_autoptr (GFileInputStream) stream = g_file_read (file, cancellable, error);
  if (stream == NULL)
    return NULL;

  g_autoptr (GFileInfo) info = g_file_query_info (file, G_FILE_ATTRIBUTE_STANDARD_SIZE,
                                                  G_FILE_QUERY_INFO_NONE, cancellable, NULL);
  guint64 size =
      info != NULL ? g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_STANDARD_SIZE) : 0;
  return read_stream (G_INPUT_STREAM (stream), MIN (size, G_MAXSSIZE), progress, error);
}

GtTensor *
gt_tensor_new_from_bytes (GBytes *bytes, GtStorageFlags flags, GtDType dtype, GtInts sizes,
                          GError **error)
{
  gsize n_bytes;
  gpointer data = (gpointer) g_bytes_get_data (bytes, &n_bytes);

  if (!gt_sizes_check (sizes, error))
    return NULL;
  gsize needed = gt_ints_product (sizes) * gt_dtype_size (dtype);
  if (n_bytes != needed)
    /* Translators: as in “sizes [2, 3] of float32 take 24 bytes, not 20”. */
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s of %s take %zu bytes, not %zu"),
                         GT_TEXT (sizes), gt_dtype_name (dtype), needed, n_bytes);

  g_autoptr (GtStorage) storage = NULL;
  if ((guintptr) data % MIN ((gsize) gt_dtype_size (dtype), sizeof (double)) == 0)
    storage = gt_storage_new_borrowed (data, n_bytes, flags, g_bytes_ref (bytes),
                                       (GDestroyNotify) g_bytes_unref);
  else if ((storage = gt_storage_new (n_bytes, error)) != NULL)
    memcpy (storage->data, data, n_bytes);
  return storage != NULL ? gt_tensor_new_on_storage (storage, dtype, sizes, error) : NULL;
}

#define SWAP_WORDS(bits)                                                                           \
  for (gsize i = 0; i < n_bytes; i += (bits) / 8)                                                  \
    {                                                                                              \
      guint##bits word;                                                                            \
      memcpy (&word, from + i, sizeof word);                                                       \
      word = __builtin_bswap##bits (word);                                                         \
      memcpy (to + i, &word, sizeof word);                                                         \
    }

GtTensor *
gt_tensor_new_from_swapped_bytes (GBytes *bytes, GtDType dtype, GtInts sizes, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);
  if (tensor == NULL)
    return NULL;

  gsize n_bytes;
  const char *from = g_bytes_get_data (bytes, &n_bytes);
  char *to = gt_tensor_data (tensor);
  gint64 word_size = gt_dtype_size (gt_dtype_real_part (dtype));

  if (word_size == 2)
    SWAP_WORDS (16)
  else if (word_size == 4)
    SWAP_WORDS (32)
  else
    SWAP_WORDS (64)
  return tensor;
}
