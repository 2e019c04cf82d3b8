/* Weights in files beside the model. */
#include "gtensor/base/quota.h"
#include "gtensor/io/bytes.h"
#include "gtensor/model/import/import.h"

#include <errno.h>
#include <stdlib.h>

static gboolean
is_plain_relative_path (const char *location)
{
  g_auto (GStrv) parts = g_strsplit (location, "/", -1);

  return location[0] != '\0' && !g_path_is_absolute (location)
         && !g_strv_contains ((const char *const *) parts, "..");
}

/* The local @file without symbolic links. */
static GFile *
resolve_links (GFile *file, GError **error)
{
  char *path = realpath (g_file_peek_path (file), NULL);

  if (path == NULL)
    {
      int code = errno;

      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
      return NULL;
    }

  GFile *resolved = g_file_new_for_path (path);
  free (path);
  return resolved;
}

/* Download caches, such as Hugging Face's, make a model and its data links into one other folder.
 * So the folder that really holds the model counts as its own too. */
static GFile *
resolve_within_folder (GFile *file, GFile *model, GFile *folder, GError **error)
{
  g_autoptr (GFile) real_file = NULL;
  g_autoptr (GFile) real_model = NULL;
  g_autoptr (GFile) real_folder = NULL;

  if ((real_file = resolve_links (file, error)) == NULL
      || (real_model = resolve_links (model, error)) == NULL
      || (real_folder = resolve_links (folder, error)) == NULL)
    return NULL;

  g_autoptr (GFile) store = g_file_get_parent (real_model);
  if (!g_file_has_prefix (real_file, real_folder) && !g_file_has_parent (real_file, store))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("a link leads out of the model's folder"));
  return g_steal_pointer (&real_file);
}

/* Borrowed. */
static GBytes *
read_once (GtImport *import, GFile *file, GError **error)
{
  g_autofree char *uri = g_file_get_uri (file);
  GBytes *bytes = g_hash_table_lookup (import->read_files, uri);
  GtProgress silent = { .cancellable = gt_progress_get_cancellable (import->progress) };

  if (bytes != NULL)
    return bytes;

  /* It is not known yet what the file adds to the quota. */
  gsize quota = gt_quota_exchange (GT_NO_QUOTA);
  bytes = gt_read_file (file, &silent, error);
  gt_quota_exchange (quota);
  if (bytes == NULL)
    return NULL;
  gt_quota_add (GT_MAX_LOAD_GROWTH * g_bytes_get_size (bytes));
  g_hash_table_insert (import->read_files, g_steal_pointer (&uri), bytes);
  return bytes;
}

/* Borrowed. */
static GBytes *
read_beside_model (GtImport *import, const char *location, GError **error)
{
  g_autoptr (GFile) folder = import->file != NULL ? g_file_get_parent (import->file) : NULL;

  if (folder == NULL)
    return gt_fail_null (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("a model with external data must be loaded from its file, not from bytes"));
  if (!is_plain_relative_path (location))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the path must be relative and stay within the model's folder"));

  g_autoptr (GFile) named = g_file_resolve_relative_path (folder, location);
  g_autoptr (GFile) file = gt_file_is_mapped (import->file)
                               ? resolve_within_folder (named, import->file, folder, error)
                               : g_object_ref (named);
  return file != NULL ? read_once (import, file, error) : NULL;
}

static const char *
find_entry (const GtProto__Tensor *proto, const char *key, const char *fallback)
{
  for (gsize i = 0; i < proto->n_external_data; i++)
    if (g_str_equal (proto->external_data[i]->key, key))
      return proto->external_data[i]->value;
  return fallback;
}

/* Leaves @number as it is if there is no such entry. */
static gboolean
read_number (const GtProto__Tensor *proto, const char *key, guint64 *number, GError **error)
{
  const char *text = find_entry (proto, key, NULL);

  if (text != NULL && !g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT64, number, NULL))
    return gt_fail (error, GT_ERROR_INVALID_FILE,
                    _ ("“%s” is “%s”, which is not a number of bytes"), key, text);
  return TRUE;
}

/* Once a weight is packed or folded, its pages need not wait for the rest of the file. */
static void
release_mapped_part (gpointer part)
{
  gt_forget_pages (g_bytes_get_data (part, NULL), g_bytes_get_size (part));
  g_bytes_unref (part);
}

static GBytes *
read_part (GtImport *import, const GtProto__Tensor *proto, const char *location, gsize n_bytes,
           GError **error)
{
  GBytes *whole = g_hash_table_lookup (import->external_files, location);
  guint64 offset = 0, length = n_bytes;

  if (!read_number (proto, "offset", &offset, error)
      || !read_number (proto, "length", &length, error))
    return NULL;
  if (length != n_bytes)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the length is %" PRIu64 " bytes, but the tensor takes %zu"), length,
                         n_bytes);
  if (whole == NULL)
    {
      if ((whole = read_beside_model (import, location, error)) == NULL)
        return NULL;
      g_hash_table_insert (import->external_files, (char *) location, whole);
    }
  if (offset + length > g_bytes_get_size (whole))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the data ends at byte %" PRIu64 ", but the file has only %zu"),
                         offset + length, g_bytes_get_size (whole));
  if (length == 0)
    return g_bytes_new (NULL, 0);

  GBytes *part = g_bytes_new_from_bytes (whole, offset, length);
  return gt_file_is_mapped (import->file) ? g_bytes_new_with_free_func (
             g_bytes_get_data (part, NULL), length, release_mapped_part, part)
                                          : part;
}

GBytes *
gt_import_external_data (GtImport *import, const GtProto__Tensor *proto, gsize n_bytes,
                         GError **error)
{
  const char *location = find_entry (proto, "location", "");
  GBytes *part = read_part (import, proto, location, n_bytes, error);

  if (part == NULL)
    g_prefix_error (error, _ ("external data “%s”: "), location);
  return part;
}
