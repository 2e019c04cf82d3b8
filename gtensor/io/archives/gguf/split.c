/* A model in parts, such as model-00001-of-00003.gguf. Each says which it is, and the first has the
 * rest of the metadata. */
#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/files/atomic-file.h"
#include "gtensor/io/files/bytes.h"

#define NUMBER_KEY "split.no"
#define COUNT_KEY "split.count"
#define TENSORS_KEY "split.tensors.count"

#define PART_FORMAT "%s-%05u-of-%05u.gguf"
#define PART_ENDING "(-\\d{5}-of-\\d{5})?(\\.gguf)?\\z"

typedef struct
{
  /* From 0. */
  guint16 number;
  guint16 count;
  gint32 n_tensors;
} Place;

/* Removes the keys, which describe the files and not the archive. */
static Place
take_place (GtArchive *part)
{
  static const struct
  {
    const char *key, *type;
    gsize offset;
  } fields[] = {
    { NUMBER_KEY, "q", offsetof (Place, number) },
    { COUNT_KEY, "q", offsetof (Place, count) },
    { TENSORS_KEY, "i", offsetof (Place, n_tensors) },
  };
  Place place = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      g_autoptr (GVariant) value = gt_archive_get_value (part, fields[i].key);

      if (value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE (fields[i].type)))
        g_variant_store (value, (char *) &place + fields[i].offset);
      gt_archive_put_value (part, fields[i].key, NULL);
    }
  return place;
}

/* Links are not followed, since in a model cache only they have the parts' names. */
static GFile *
name_part (GFile *file, Place place)
{
  g_autoptr (GRegex) ending = g_regex_new (PART_ENDING, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  g_autofree char *given = g_file_get_basename (file) ?: g_strdup ("");
  g_autofree char *stem = g_regex_replace_literal (ending, given, -1, 0, "", 0, NULL);
  g_autofree char *name = g_strdup_printf (PART_FORMAT, stem, place.number + 1U, place.count + 0U);
  g_autoptr (GFile) folder = g_file_get_parent (file) ?: g_object_ref (file);

  return g_file_get_child (folder, name);
}

static gboolean
add_part (GtArchive *archive, GtSource *source, Place expected, GError **error)
{
  g_autoptr (GtArchive) part = gt_archive_new ("");
  gboolean is_gguf = gt_bytes_has_prefix (source->head, GT_GGUF_SIGNATURE);

  if (is_gguf && !gt_gguf_read_part (part, source, error))
    return FALSE;

  Place place = take_place (part);
  if (place.number != expected.number || place.count != expected.count
      || place.n_tensors != expected.n_tensors)
    return gt_fail_invalid (error, _ ("it is not part %u of this model’s %u"), expected.number + 1U,
                            expected.count + 0U);
  if (archive->entries->len + part->entries->len > GT_GGUF_MAX_TENSORS)
    return gt_fail_invalid (error, _ ("there are more than %d tensors"), GT_GGUF_MAX_TENSORS);
  if (!gt_check_headroom (part->entries->len, 2 * sizeof (GtArchiveEntry), error))
    return FALSE;

  if (place.number == 0)
    gt_archive_copy_metadata (archive, part);
  for (guint i = 0; i < part->entries->len; i++)
    {
      const GtArchiveEntry *entry = part->entries->pdata[i];

      if (g_hash_table_contains (archive->entries_by_name, entry->name))
        return gt_fail_invalid (error, _ ("two tensors have the name “%s”"), entry->name);
      gt_archive_copy_entry (archive, entry);
    }
  return TRUE;
}

static gboolean
open_part (GtArchive *archive, GFile *given, Place place, gboolean is_mapped,
           const GtProgress *progress, GError **error)
{
  g_autoptr (GFile) file = name_part (given, place);
  GtProgressPart part;

  gt_progress_part_init (&part, progress, (double) place.number / place.count,
                         (place.number + 1.0) / place.count);

  g_autoptr (GtSource) source =
      is_mapped ? gt_source_map (file, error) : gt_source_open (file, &part.progress, error);
  if (source != NULL && add_part (archive, source, place, error))
    return TRUE;

  g_autofree char *name = g_file_get_basename (file);
  g_autofree char *shown = g_filename_display_name (name);
  gt_error_name_operation (error, shown);
  return FALSE;
}

gboolean
gt_gguf_read (GtArchive *archive, GFile *file, GtSource *source, const GtProgress *progress,
              GError **error)
{
  if (!gt_gguf_read_part (archive, source, error))
    return FALSE;

  Place own = take_place (archive);
  if (own.count <= 1)
    return TRUE;

  g_autoptr (GFile) named = file != NULL ? name_part (file, own) : NULL;
  if (named == NULL || own.number >= own.count || !g_file_equal (named, file))
    return gt_fail_invalid (
        error,
        _ ("part %u of %u must be opened by its usual name, so that the others can be found"),
        own.number + 1U, own.count + 0U);

  /* It is read again in its turn. */
  gt_archive_empty (archive);
  archive->format = GT_FORMAT_GGUF_SPLIT;
  for (Place place = { 0, own.count, own.n_tensors }; place.number < own.count; place.number++)
    if (place.number == own.number
            ? !add_part (archive, source, place, error)
            : !open_part (archive, file, place, source->is_shared, progress, error))
      return FALSE;
  return (gint64) archive->entries->len == own.n_tensors
         || gt_fail_invalid (error, _ ("the parts have %u tensors, not %d"), archive->entries->len,
                             own.n_tensors);
}

/* The first entry of each part, and then the end of the last. */
static GArray *
divide (const GtArchive *snapshot)
{
  GArray *starts = g_array_new (FALSE, TRUE, sizeof (guint));
  guint64 n_held = 0;

  g_array_set_size (starts, 1);
  for (guint i = 0; i < snapshot->entries->len; i++)
    {
      gsize n_bytes =
          gt_layout_n_stored_bytes (&((GtArchiveEntry *) snapshot->entries->pdata[i])->layout);

      if (i > 0 && n_held + n_bytes > snapshot->shard_bytes)
        {
          g_array_append_val (starts, i);
          n_held = 0;
        }
      n_held += n_bytes;
    }
  return g_array_append_val (starts, snapshot->entries->len);
}

static GtAtomicFile *
write_part (GtArchive *snapshot, GFile *given, Place place, const guint *starts, GtSink *sink,
            GError **error)
{
  g_autoptr (GtArchive) described = gt_archive_new ("");
  g_autoptr (GVariant) alignment = gt_archive_get_value (snapshot, "general.alignment");
  g_autoptr (GFile) file = name_part (given, place);
  g_autoptr (GtAtomicFile) output =
      gt_atomic_file_new (file, sink->n_total - sink->n_done, sink->progress, error);
  if (output == NULL)
    return NULL;

  if (place.number == 0)
    gt_archive_copy_metadata (described, snapshot);
  gt_archive_put_value (described, "general.alignment", alignment);
  gt_archive_put_value (described, NUMBER_KEY, g_variant_new_uint16 (place.number));
  gt_archive_put_value (described, COUNT_KEY, g_variant_new_uint16 (place.count));
  gt_archive_put_value (described, TENSORS_KEY, g_variant_new_int32 (place.n_tensors));
  sink->stream = output->stream;
  /* The first part is closed when it is committed. */
  return gt_gguf_write (described, snapshot, starts[place.number], starts[place.number + 1], sink,
                        error)
                 && (place.number == 0 || gt_atomic_file_close (output, error))
             ? g_steal_pointer (&output)
             : NULL;
}

/* No index says which files belong together, so a set cannot replace another in one step. The first
 * part takes its name last: with it the set is whole, and without it the others are leftovers. */
gboolean
gt_gguf_write_parts (GtArchive *snapshot, GFile *file, GtSink *sink, GError **error)
{
  static const GPtrArray none;
  g_autoptr (GArray) starts = divide (snapshot);
  if (starts->len - 1 > G_MAXUINT16)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("there would be more than %d parts"), G_MAXUINT16);

  Place place = { 0, starts->len - 1, (gint32) snapshot->entries->len };
  g_autoptr (GFile) first_file = name_part (file, place);
  if (place.count > 1 && gt_file_is_listed (first_file))
    {
      g_autofree char *name = gt_file_get_display_name (first_file);

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                   _ ("%s exists, and several parts cannot be replaced in one step"), name);
      return FALSE;
    }

  g_autoptr (GtAtomicFile) first =
      write_part (snapshot, file, place, (guint *) starts->data, sink, error);
  g_autoptr (GPtrArray) others =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gt_atomic_file_free);
  while (first != NULL && ++place.number < place.count)
    {
      GtAtomicFile *part = write_part (snapshot, file, place, (guint *) starts->data, sink, error);

      if (part == NULL)
        return FALSE;
      g_ptr_array_add (others, part);
    }
  return first != NULL && gt_atomic_file_commit_set (first, others, &none, error);
}
