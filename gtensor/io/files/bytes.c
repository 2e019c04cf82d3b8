#include "gtensor/io/files/bytes.h"

#include "gtensor/base/error.h"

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
gt_file_is_listed (GFile *file)
{
  return g_file_query_file_type (file, G_FILE_QUERY_INFO_NOFOLLOW_SYMLINKS, NULL)
         != G_FILE_TYPE_UNKNOWN;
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
      memcpy (&word, data + i, sizeof word);                                                       \
      word = __builtin_bswap##bits (word);                                                         \
      memcpy (data + i, &word, sizeof word);                                                       \
    }

void
gt_tensor_swap_bytes (GtTensor *tensor)
{
  gsize n_bytes = gt_tensor_n_bytes (tensor);
  char *data = gt_tensor_data (tensor);
  gint64 word_size = gt_dtype_size (gt_dtype_real_part (tensor->dtype));

  if (word_size == 2)
    SWAP_WORDS (16)
  else if (word_size == 4)
    SWAP_WORDS (32)
  else
    SWAP_WORDS (64)
}
