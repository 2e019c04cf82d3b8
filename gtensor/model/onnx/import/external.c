/* The files of a model: its own, and those beside it that hold weights. */
#include "gtensor/base/quota.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/files/hub-cache.h"
#include "gtensor/model/onnx/import/import.h"

#include <errno.h>
#include <stdlib.h>

GtSource *
gt_import_open (GFile *file, const GtProgress *progress, GError **error)
{
  /* The quota depends on the file's size, which is not known until it is open. */
  gsize quota = gt_quota_exchange (GT_NO_QUOTA);
  GtSource *source = gt_source_open (file, progress, error);

  gt_quota_exchange (quota);
  if (source != NULL)
    gt_quota_add (GT_MAX_LOAD_GROWTH * source->n_bytes);
  return source;
}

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

/* Download caches make a model and its data links into one other folder, or into several of
 * Hugging Face's. Only where the model really is counts, as a stranger can make any link. */
static gboolean
is_in_same_store (GFile *real_file, GFile *real_model)
{
  g_autoptr (GFile) store = g_file_get_parent (real_model);
  g_autoptr (GFile) file_cache = gt_hub_cache_find_root (real_file);
  g_autoptr (GFile) model_cache = gt_hub_cache_find_root (real_model);

  return g_file_has_parent (real_file, store)
         || (file_cache != NULL && model_cache != NULL && g_file_equal (file_cache, model_cache));
}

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
  if (!g_file_has_prefix (real_file, real_folder) && !is_in_same_store (real_file, real_model))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("a link leads out of the model's folder"));
  return g_steal_pointer (&real_file);
}

/* Borrowed. */
static GtSource *
open_once (GtImport *import, GFile *file, GError **error)
{
  g_autofree char *uri = g_file_get_uri (file);
  GtSource *source = g_hash_table_lookup (import->open_files, uri);
  GtProgress silent = { .cancellable = gt_progress_get_cancellable (import->progress) };

  if (source == NULL && (source = gt_import_open (file, &silent, error)) != NULL)
    g_hash_table_insert (import->open_files, g_steal_pointer (&uri), source);
  return source;
}

/* Borrowed. */
static GtSource *
open_beside_model (GtImport *import, const char *location, GError **error)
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
  g_autoptr (GFile) file = gt_file_is_local (import->file)
                               ? resolve_within_folder (named, import->file, folder, error)
                               : g_object_ref (named);
  return file != NULL ? open_once (import, file, error) : NULL;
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

static GtStorage *
read_part (GtImport *import, const GtProto__Tensor *proto, const char *location, gsize n_bytes,
           GError **error)
{
  GtSource *whole = g_hash_table_lookup (import->external_files, location);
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
      if ((whole = open_beside_model (import, location, error)) == NULL)
        return NULL;
      g_hash_table_insert (import->external_files, g_strdup (location), whole);
    }
  if (offset + length > whole->n_bytes)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the data ends at byte %" PRIu64 ", but the file has only %zu"),
                         offset + length, whole->n_bytes);
  return gt_reader_read (import->reader, whole, (GtExtent){ offset, length }, error);
}

GtStorage *
gt_import_external_data (GtImport *import, const GtProto__Tensor *proto, gsize n_bytes,
                         GError **error)
{
  const char *location = find_entry (proto, "location", "");
  GtStorage *part = read_part (import, proto, location, n_bytes, error);

  if (part == NULL)
    g_prefix_error (error, _ ("external data “%s”: "), location);
  return part;
}

double
gt_estimate_external_bytes (const GtProto__Graph *graph)
{
  double total = 0;

  for (gsize i = 0; i < graph->n_initializers; i++)
    {
      guint64 length = 0;

      read_number (graph->initializers[i], "length", &length, NULL);
      total += (double) length;
    }
  return total;
}
