#include "gtensor/io/archive.h"

#include "gtensor/base/error.h"
#include "gtensor/io/bytes.h"
#include "gtensor/io/safetensors.h"

static void
entry_free (gpointer data)
{
  GtArchiveEntry *entry = data;

  g_free (entry->name);
  g_free (entry->dtype_name);
  gt_unref (entry->tensor);
  g_free (entry);
}

static void
archive_dispose (GtObject *object)
{
  GtArchive *archive = (GtArchive *) object;

  g_free (archive->display_name);
  g_bytes_unref (archive->contents);
  g_ptr_array_unref (archive->entries);
  g_hash_table_unref (archive->entries_by_name);
  g_hash_table_unref (archive->metadata);
}

static const GtObjectClass archive_class = { .dispose = archive_dispose };

GtArchive *
gt_archive_new (const char *display_name)
{
  GtArchive *archive = gt_object_new (&archive_class, sizeof *archive);

  archive->display_name = g_strdup (display_name);
  archive->contents = NULL;
  archive->entries = g_ptr_array_new_with_free_func (entry_free);
  archive->entries_by_name = g_hash_table_new (g_str_hash, g_str_equal);
  archive->metadata = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return archive;
}

GtArchive *
gt_archive_open (const char *path, GError **error)
{
  g_autofree char *display_name = g_filename_display_name (path);
  g_autoptr (GtArchive) archive = gt_archive_new (display_name);

  archive->contents = gt_map_file (path, error);
  if (archive->contents == NULL || !gt_safetensors_read (archive, error))
    {
      gt_error_name_operation (error, archive->display_name);
      return NULL;
    }
  return g_steal_pointer (&archive);
}

GtArchiveEntry *
gt_archive_add_entry (GtArchive *archive, const char *name)
{
  GtArchiveEntry *entry = g_new0 (GtArchiveEntry, 1);

  entry->name = g_strdup (name);
  g_ptr_array_add (archive->entries, entry);
  g_hash_table_insert (archive->entries_by_name, entry->name, entry);
  return entry;
}

GtTensor *
gt_archive_get_tensor (GtArchive *archive, const char *name, GError **error)
{
  GtArchiveEntry *entry = g_hash_table_lookup (archive->entries_by_name, name);

  if (entry == NULL)
    return gt_fail_null (error, GT_ERROR_NOT_FOUND, _ ("%s has no tensor “%s”"),
                         archive->display_name, name);
  if (entry->dtype == GT_DTYPE_NONE)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                         _ ("%s: tensor “%s” has the dtype %s, which is not supported"),
                         archive->display_name, name, entry->dtype_name);

  if (entry->tensor == NULL)
    {
      g_autoptr (GBytes) bytes =
          g_bytes_new_from_bytes (archive->contents, entry->begin, entry->end - entry->begin);
      GtTensor *tensor =
          gt_tensor_new_from_bytes (bytes, 0, entry->dtype, gt_shape_sizes (&entry->shape), error);
      GtTensor *none = NULL;

      if (tensor == NULL)
        return NULL;
      /* If another thread was first, its tensor is the one. */
      if (!atomic_compare_exchange_strong (&entry->tensor, &none, tensor))
        gt_unref (tensor);
    }
  return gt_ref (entry->tensor);
}
