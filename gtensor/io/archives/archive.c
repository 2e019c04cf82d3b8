#include "gtensor/io/archives/archive.h"

#include "gtensor/base/text-hash.h"
#include "gtensor/core/opaque.h"
#include "gtensor/io/files/bytes.h"

static void
entry_drop_data (GtArchiveEntry *entry)
{
  entry->member = 0;
  g_clear_pointer (&entry->source, gt_unref);
  g_clear_pointer (&entry->tensor, gt_unref);
}

static void
entry_free (gpointer data)
{
  GtArchiveEntry *entry = data;

  entry_drop_data (entry);
  gt_unref (entry->snapshot);
  g_clear_error (&entry->refusal);
  g_free (entry->name);
  g_free (entry->dtype_name);
  g_free (entry);
}

static void
archive_dispose (GtObject *object)
{
  GtArchive *archive = (GtArchive *) object;

  g_free (archive->display_name);
  g_ptr_array_unref (archive->entries);
  g_hash_table_unref (archive->entries_by_name);
  g_hash_table_unref (archive->metadata);
  g_hash_table_unref (archive->values);
}

static const GtObjectClass archive_class = { .dispose = archive_dispose };

GtArchive *
gt_archive_new (const char *display_name)
{
  GtArchive *archive = gt_object_new (&archive_class, sizeof *archive);

  archive->display_name = g_strdup (display_name);
  archive->format = GT_FORMAT_AUTO;
  archive->shard_bytes = GT_DEFAULT_SHARD_BYTES;
  archive->entries = g_ptr_array_new_with_free_func (entry_free);
  archive->entries_by_name = g_hash_table_new (gt_text_hash, g_str_equal);
  archive->metadata = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, g_free);
  archive->values =
      g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, (GDestroyNotify) g_variant_unref);
  archive->n_members = 0;
  archive->unpack = NULL;
  atomic_init (&archive->lock, 0);
  return archive;
}

void
gt_archive_empty (GtArchive *archive)
{
  g_hash_table_remove_all (archive->entries_by_name);
  g_ptr_array_set_size (archive->entries, 0);
  g_hash_table_remove_all (archive->metadata);
  g_hash_table_remove_all (archive->values);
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

GtArchiveEntry *
gt_archive_copy_entry (GtArchive *archive, const GtArchiveEntry *original)
{
  GtArchiveEntry *entry = gt_archive_add_entry (archive, original->name);

  entry->layout = original->layout;
  entry->dtype_name = g_strdup (original->dtype_name);
  entry->refusal = original->refusal != NULL ? g_error_copy (original->refusal) : NULL;
  entry->source = original->source != NULL ? gt_ref (original->source) : NULL;
  entry->offset = original->offset;
  entry->member = original->member;
  return entry;
}

static GtArchiveEntry *
find_entry (GtArchive *archive, const char *name, GError **error)
{
  GtArchiveEntry *entry = g_hash_table_lookup (archive->entries_by_name, name);

  if (entry == NULL)
    /* Translators: the first is a file’s name, or “the archive”. */
    return gt_fail_null (error, GT_ERROR_NOT_FOUND, _ ("%s has no tensor “%s”"),
                         archive->display_name, name);
  return entry;
}

static gboolean
check_not_refused (const GtArchiveEntry *entry, GError **error)
{
  if (entry->refusal != NULL)
    g_propagate_error (error, g_error_copy (entry->refusal));
  return entry->refusal == NULL;
}

/* The file is closed once no entry needs it. */
static gboolean
make_tensor (GtArchive *archive, GtArchiveEntry *entry, const GtProgress *progress, GError **error)
{
  if (entry->source == NULL)
    return check_not_refused (entry, error);

  gboolean is_made;
  /* A ZIP member may have been unpacked early, along with another. A changed file must give the
   * same error then. */
  if (entry->tensor != NULL)
    is_made = gt_source_check (entry->source, error);
  else if (entry->member != 0)
    is_made = archive->unpack (archive, entry, progress, error);
  else
    is_made = (entry->tensor =
                   gt_layout_read (&entry->layout, entry->source, entry->offset, progress, error))
              != NULL;
  if (is_made)
    g_clear_pointer (&entry->source, gt_unref);
  else if ((archive->format == GT_FORMAT_SHARDED || archive->format == GT_FORMAT_GGUF_SPLIT)
           && entry->source->path != NULL)
    {
      g_autofree char *shard = g_filename_display_basename (entry->source->path);

      gt_error_name_operation (error, shard);
    }
  return is_made;
}

GtTensor *
gt_archive_get_tensor (GtArchive *archive, const char *name, GError **error)
{
  GtArchiveEntry *entry = find_entry (archive, name, error);
  if (entry == NULL)
    return NULL;

  g_autoptr (GtLock) lock = gt_lock (&archive->lock);
  if (make_tensor (archive, entry, NULL, error))
    return gt_ref (entry->tensor);
  gt_error_name_operation (error, archive->display_name);
  return NULL;
}

GtTensor *
gt_archive_take_entry (GtArchive *archive, GtArchiveEntry *entry, GCancellable *cancellable,
                       GError **error)
{
  if (make_tensor (archive, entry, &(GtProgress){ cancellable }, error))
    return g_steal_pointer (&entry->tensor);
  gt_error_name_operation (error, archive->display_name);
  return NULL;
}

static GtFileLayout
get_layout (const GtTensor *tensor)
{
  GtFileLayout layout = { tensor->dtype, .is_quantized = gt_tensor_is_quantized (tensor) };

  gt_shape_init (&layout.shape, gt_tensor_sizes (tensor));
  if (layout.is_quantized)
    layout.block_type = gt_quantized_get_type (tensor);
  return layout;
}

const char *
gt_archive_describe (GtArchive *archive, const char *name, GtShape *shape, GError **error)
{
  GtArchiveEntry *entry = find_entry (archive, name, error);
  if (entry == NULL)
    return NULL;

  g_autoptr (GtLock) lock = gt_lock (&archive->lock);
  GtFileLayout layout = entry->tensor != NULL ? get_layout (entry->tensor) : entry->layout;
  *shape = layout.shape;
  if (entry->refusal != NULL)
    return entry->dtype_name;
  return layout.is_quantized ? gt_block_type_name (layout.block_type)
                             : gt_dtype_name (layout.dtype);
}

static double
count_bytes (const GtArchiveEntry *entry)
{
  return entry->refusal == NULL ? (double) gt_layout_n_stored_bytes (&entry->layout) : 0;
}

gboolean
gt_archive_make_tensors (GtArchive *archive, const GtProgress *progress, GError **error)
{
  double n_done = 0, n_total = 1;

  if (archive->n_members > 0 && !archive->unpack (archive, NULL, progress, error))
    return FALSE;
  for (guint i = 0; i < archive->entries->len; i++)
    n_total += count_bytes (archive->entries->pdata[i]);

  for (guint i = 0; i < archive->entries->len; i++)
    {
      GtArchiveEntry *entry = archive->entries->pdata[i];
      double start = n_done / n_total;
      GtProgressPart part;

      n_done += count_bytes (entry);
      gt_progress_part_init (&part, progress, start, n_done / n_total);
      if (entry->refusal == NULL && !make_tensor (archive, entry, &part.progress, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
gt_archive_check_text (const char *text, GError **error)
{
  if (g_utf8_validate (text, -1, NULL))
    return TRUE;

  g_autofree char *shown = g_utf8_make_valid (text, -1);
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is not valid UTF-8"), shown);
}

gboolean
gt_archive_set_tensor (GtArchive *archive, const char *name, GtTensor *tensor, GError **error)
{
  if (!gt_archive_check_text (name, error) || !gt_tensor_check_defined (tensor, error))
    return FALSE;
  if (gt_tensor_is_sparse (tensor))
    return gt_fail (error, GT_ERROR_LAYOUT,
                    _ ("“%s” is sparse, which no format holds; save its parts, or make it dense"),
                    name);

  GtArchiveEntry *entry = find_entry (archive, name, NULL);
  if (entry == NULL)
    entry = gt_archive_add_entry (archive, name);
  entry_drop_data (entry);
  g_clear_error (&entry->refusal);
  entry->tensor = gt_ref (tensor);
  return TRUE;
}

static gboolean
hold_tensor (GtArchiveEntry *entry, GtTensor *tensor, gboolean is_for_later, GError **error)
{
  if (!gt_tensor_check_defined (tensor, error))
    return FALSE;
  entry->layout = get_layout (tensor);
  entry_drop_data (entry);
  /* A quantized tensor never changes. */
  if (is_for_later && !entry->layout.is_quantized)
    return (entry->snapshot = gt_snapshot_new (tensor, error)) != NULL;
  return gt_replace (&entry->tensor, gt_tensor_detach (tensor));
}

/* The caller could later get a tensor on this writable mapping, and change pages that are yet to be
 * saved. */
static gboolean
may_be_written (const GtArchiveEntry *entry)
{
  return entry->source != NULL && entry->source->is_shared && entry->source->flags == 0;
}

GtArchive *
gt_archive_snapshot (GtArchive *archive, gboolean is_for_later, GError **error)
{
  g_autoptr (GtArchive) snapshot = gt_archive_new (archive->display_name);

  snapshot->format = archive->format;
  snapshot->shard_bytes = archive->shard_bytes;
  snapshot->n_members = archive->n_members;
  snapshot->unpack = archive->unpack;
  gt_archive_copy_metadata (snapshot, archive);

  for (guint i = 0; i < archive->entries->len; i++)
    {
      GtArchiveEntry *source = archive->entries->pdata[i];

      gt_lock (&archive->lock);
      gboolean is_made_now = source->tensor != NULL || (is_for_later && may_be_written (source));
      gboolean is_ready = !is_made_now || make_tensor (archive, source, NULL, error);
      GtArchiveEntry *entry = gt_archive_copy_entry (snapshot, source);
      g_autoptr (GtTensor) tensor = source->tensor != NULL ? gt_ref (source->tensor) : NULL;
      gt_unlock (&archive->lock);

      if (!is_ready)
        gt_error_name_operation (error, archive->display_name);
      if (!is_ready || !check_not_refused (entry, error)
          || (tensor != NULL && !hold_tensor (entry, tensor, is_for_later, error)))
        return NULL;
    }
  return g_steal_pointer (&snapshot);
}

gboolean
gt_archive_write_entry (GtArchive *snapshot, GtArchiveEntry *entry, GtSink *sink, GtWriteFunc write,
                        gpointer target, GError **error)
{
  if (!make_tensor (snapshot, entry, NULL, error))
    {
      gt_error_name_operation (error, snapshot->display_name);
      return FALSE;
    }

  g_autoptr (GtSnapshot) held = g_steal_pointer (&entry->snapshot);
  g_autoptr (GtTensor) tensor = g_steal_pointer (&entry->tensor);
  return gt_replace (&tensor, held != NULL ? gt_snapshot_open (held, error)
                                           : gt_tensor_to_dense (tensor, error))
         && gt_sink_write_elements (sink, tensor, held, write, target, error);
}
