#include "gtensor/io/archives/shards.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/io/archives/foreign.h"
#include "gtensor/io/archives/json-members.h"
#include "gtensor/io/archives/safetensors.h"
#include "gtensor/io/files/atomic-file.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/json.h"

#define MAP_KEY "weight_map"

/* A GFile with its path and its place in a table, roughly. */
#define FILE_BYTES 512

static gsize
find_json (const char *text, gsize length)
{
  gsize start = strlen (GT_BYTE_ORDER_MARK);

  if (length < start || memcmp (text, GT_BYTE_ORDER_MARK, start) != 0)
    start = 0;
  while (start < length && g_ascii_isspace (text[start]))
    start++;
  return start;
}

gboolean
gt_shards_recognize (GBytes *head)
{
  gsize length;
  const char *text = g_bytes_get_data (head, &length);
  gsize start = find_json (text, length);

  return start < length ? text[start] == '{' : length == GT_SOURCE_HEAD_BYTES;
}

/* The weight_map, from each tensor's name to its shard's. */
static JsonNode *
parse_map (GtSource *source, GError **error)
{
  g_autoptr (GtStorage) text =
      gt_json_check_length (source->n_bytes, GT_JSON_INDEX, error)
          ? gt_source_read_storage (source, (GtExtent){ 0, source->n_bytes }, NULL, error)
          : NULL;
  if (text == NULL)
    return NULL;

  gsize start = find_json (text->data, text->n_bytes);
  g_autoptr (JsonNode) index =
      gt_json_parse_members (text->data + start, text->n_bytes - start, GT_JSON_INDEX, error);
  if (index == NULL)
    return NULL;

  JsonNode *map = gt_json_find (index, MAP_KEY);
  if (!gt_json_holds (map, JSON_TYPE_OBJECT))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the file is JSON, but no index of shards: it has no “%s”"), MAP_KEY);
  return json_node_ref (map);
}

/* Only the name must stay inside the folder. Links are followed, since model caches are made of
 * them. */
static GFile *
find_shard (GFile *index, const char *name, GError **error)
{
  g_autoptr (GFile) folder = g_file_get_parent (index);
  g_autoptr (GFile) shard = folder != NULL ? g_file_resolve_relative_path (folder, name) : NULL;

  if (shard == NULL || g_path_is_absolute (name) || !g_file_has_prefix (shard, folder))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the shard “%s” is not inside the index’s folder"), name);
  return g_steal_pointer (&shard);
}

static GtArchive *
open_shard (GFile *file, const char *name, gboolean is_mapped, const GtProgress *progress,
            GError **error)
{
  g_autoptr (GtSource) source =
      is_mapped ? gt_source_map (file, error) : gt_source_open (file, progress, error);
  g_autoptr (GtArchive) shard = gt_archive_new (name);

  if (source != NULL && gt_safetensors_recognize (source->head))
    {
      if (gt_safetensors_read (shard, source, error))
        return g_steal_pointer (&shard);
    }
  else if (source != NULL && gt_file_has_suffix (file, ".bin"))
    gt_refuse_pickle (error);
  else if (source != NULL)
    gt_refuse_foreign (source->head, error);
  gt_error_name_operation (error, name);
  return NULL;
}

static void
add_metadata (gpointer key, gpointer value, gpointer archive)
{
  gt_archive_set_metadata (archive, key, value, NULL);
}

/* Lists the file of each tensor, and adds each file to @shards as a key with no value yet. */
static GPtrArray *
list_shards (JsonNode *map, GFile *index, GHashTable *shards, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_object_unref);

  if (!gt_check_headroom (gt_json_count_members (map), FILE_BYTES, error))
    return NULL;
  for (guint i = 0; i < gt_json_count_members (map); i++)
    {
      JsonNode *node = gt_json_get_value (map, i);

      if (!gt_json_holds (node, G_TYPE_STRING))
        return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                             _ ("the index names no shard for tensor “%s”"),
                             gt_json_get_name (map, i));

      GFile *file = find_shard (index, json_node_get_string (node), error);
      if (file == NULL)
        return NULL;
      g_ptr_array_add (files, file);
      g_hash_table_insert (shards, g_object_ref (file), NULL);
    }
  return g_steal_pointer (&files);
}

static guint
hash_file (gconstpointer file)
{
  g_autofree char *uri = g_file_get_uri ((GFile *) file);

  return gt_text_hash (uri);
}

static GHashTable *
shard_table_new (void)
{
  return g_hash_table_new_full (hash_file, (GEqualFunc) g_file_equal, g_object_unref, gt_unref);
}

gboolean
gt_shards_read (GtArchive *archive, GFile *index, GtSource *source, const GtProgress *progress,
                GError **error)
{
  g_autoptr (JsonNode) map = parse_map (source, error);
  if (map == NULL)
    return FALSE;
  if (index == NULL)
    return gt_fail_invalid (
        error, _ ("an index of shards must be opened as a file, so that they can be found"));

  g_autoptr (GHashTable) shards = shard_table_new ();
  g_autoptr (GPtrArray) files = list_shards (map, index, shards, error);
  double n_opened = 0;

  archive->format = GT_FORMAT_SHARDED;
  for (guint i = 0; files != NULL && i < files->len; i++)
    {
      const char *name = gt_json_get_name (map, i);
      GtArchive *shard = g_hash_table_lookup (shards, files->pdata[i]);
      if (shard == NULL)
        {
          GtProgressPart part;

          gt_progress_part_init (&part, progress, n_opened / g_hash_table_size (shards),
                                 (n_opened + 1) / g_hash_table_size (shards));
          shard = open_shard (files->pdata[i], json_node_get_string (gt_json_get_value (map, i)),
                              source->is_shared, &part.progress, error);
          if (shard == NULL)
            return FALSE;
          n_opened++;
          g_hash_table_insert (shards, g_object_ref (files->pdata[i]), shard);
          g_hash_table_foreach (shard->metadata, add_metadata, archive);
        }

      const GtArchiveEntry *entry = g_hash_table_lookup (shard->entries_by_name, name);
      if (entry == NULL)
        return gt_fail_invalid (error, _ ("%s has no tensor “%s”"), shard->display_name, name);
      if (g_hash_table_contains (archive->entries_by_name, name))
        return gt_fail_invalid (error, _ ("two tensors have the name “%s”"), name);
      gt_archive_copy_entry (archive, entry);
    }
  return files != NULL;
}

/* A run of the snapshot's entries, and its file. */
typedef struct
{
  guint first;
  guint end;
  guint64 n_bytes;
  char *name;
  GFile *file;
} Shard;

static void
shard_clear (gpointer data)
{
  Shard *shard = data;

  g_clear_pointer (&shard->name, g_free);
  g_clear_object (&shard->file);
}

static GArray *
divide (GtArchive *snapshot)
{
  GArray *shards = g_array_new (FALSE, TRUE, sizeof (Shard));

  g_array_set_clear_func (shards, shard_clear);
  g_array_set_size (shards, 1);
  for (guint i = 0; i < snapshot->entries->len; i++)
    {
      gsize n_bytes = gt_layout_n_bytes (&((GtArchiveEntry *) snapshot->entries->pdata[i])->layout);
      Shard *last = &g_array_index (shards, Shard, shards->len - 1);

      if (i > 0 && last->n_bytes + n_bytes > snapshot->shard_bytes)
        g_array_append_vals (shards, &(Shard){ i, i + 1, n_bytes }, 1);
      else
        *last = (Shard){ last->first, i + 1, last->n_bytes + n_bytes };
    }
  return shards;
}

/* "model" for model.safetensors.index.json. */
static char *
get_stem (GFile *index)
{
  static const char *const suffixes[] = { ".json", ".index", ".safetensors" };
  g_autofree char *name = g_file_get_basename (index);
  char *stem = g_utf8_make_valid (name, -1);

  for (gsize i = 0; i < G_N_ELEMENTS (suffixes); i++)
    if (g_str_has_suffix (stem, suffixes[i]))
      stem[strlen (stem) - strlen (suffixes[i])] = '\0';
  return stem;
}

/* No shard takes the name of a file that exists, so the old set stays whole until the new index
 * replaces the old. Returns whether the names of this @attempt are free. */
static gboolean
name_shards (GArray *shards, GFile *folder, const char *stem, guint attempt)
{
  g_autofree char *prefix =
      attempt > 0 ? g_strdup_printf ("%s.%u", stem, attempt) : g_strdup (stem);

  for (guint i = 0; i < shards->len; i++)
    {
      Shard *shard = &g_array_index (shards, Shard, i);

      shard_clear (shard);
      shard->name = g_strdup_printf ("%s-%05u-of-%05u.safetensors", prefix, i + 1, shards->len);
      shard->file = g_file_get_child (folder, shard->name);
      if (g_file_query_file_type (shard->file, G_FILE_QUERY_INFO_NOFOLLOW_SYMLINKS, NULL)
          != G_FILE_TYPE_UNKNOWN)
        return FALSE;
    }
  return TRUE;
}

/* The shards of the index that is about to be replaced, if they follow our naming. A file with
 * another name may be in use elsewhere, so it is not to be deleted. */
static GPtrArray *
list_old_shards (GFile *index, GFile *folder, const char *stem)
{
  g_autoptr (GtSource) source = gt_source_open (index, NULL, NULL);
  g_autoptr (JsonNode) map =
      source != NULL && gt_shards_recognize (source->head) ? parse_map (source, NULL) : NULL;
  g_autoptr (GRegex) rest =
      g_regex_new ("^(\\.\\d+)?-\\d{5,}-of-\\d{5,}\\.safetensors\\z", 0, 0, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new (gt_text_hash, g_str_equal);
  GPtrArray *files = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < gt_json_count_members (map); i++)
    {
      JsonNode *node = gt_json_get_value (map, i);
      const char *name = gt_json_holds (node, G_TYPE_STRING) ? json_node_get_string (node) : "";

      if (g_hash_table_add (seen, (gpointer) name) && g_str_has_prefix (name, stem)
          && g_regex_match (rest, name + strlen (stem), 0, NULL))
        {
          g_autoptr (GFile) file = g_file_get_child (folder, name);

          /* A new shard may take the name of one that is missing. */
          if (g_file_query_exists (file, NULL))
            g_ptr_array_add (files, g_steal_pointer (&file));
        }
    }
  return files;
}

static GString *
print_index (GtArchive *snapshot, GArray *shards, guint64 n_bytes, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "{\n  \"metadata\": {\"total_size\": %" PRIu64 "},\n  \"" MAP_KEY "\": {",
                   n_bytes);
  for (guint s = 0; s < shards->len; s++)
    {
      const Shard *shard = &g_array_index (shards, Shard, s);

      for (guint i = shard->first; i < shard->end; i++)
        {
          g_string_append (text, i > 0 ? ",\n    " : "\n    ");
          gt_json_print_string (text, ((GtArchiveEntry *) snapshot->entries->pdata[i])->name);
          g_string_append (text, ": ");
          gt_json_print_string (text, shard->name);
        }
    }
  g_string_append (text, "\n  }\n}\n");
  return gt_json_check (text->str, text->len, GT_JSON_INDEX, error) ? g_steal_pointer (&text)
                                                                    : NULL;
}

static GtAtomicFile *
write_shard (GtArchive *snapshot, const Shard *shard, GtAtomicFile *index, GtSink *sink,
             GError **error)
{
  g_autoptr (GtAtomicFile) output =
      gt_atomic_file_new (shard->file, sink->n_total - sink->n_done, sink->progress, error);
  if (output == NULL)
    return NULL;

  /* The shards are part of what replaces the old index, and take its permissions. */
  if (index->replaced != NULL)
    g_set_object (&output->replaced, index->replaced);
  sink->stream = output->stream;
  return gt_safetensors_write (snapshot, shard->first, shard->end, sink, error)
                 && gt_atomic_file_close (output, error)
             ? g_steal_pointer (&output)
             : NULL;
}

gboolean
gt_shards_write (GtArchive *snapshot, GFile *index, GtSink *sink, GError **error)
{
  if (snapshot->entries->len == 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("there are no tensors to divide into shards"));

  g_autoptr (GtAtomicFile) output = gt_atomic_file_new_in_folder (index, sink->progress, error);
  if (output == NULL)
    return FALSE;

  g_autoptr (GFile) folder = g_file_get_parent (index);
  g_autofree char *stem = get_stem (index);
  g_autoptr (GPtrArray) old_shards = list_old_shards (index, folder, stem);
  g_autoptr (GArray) shards = divide (snapshot);
  for (guint attempt = 0; !name_shards (shards, folder, stem, attempt);)
    attempt++;

  g_autoptr (GString) text = print_index (snapshot, shards, sink->n_total, error);
  if (text == NULL)
    return FALSE;

  g_autoptr (GPtrArray) parts =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gt_atomic_file_free);
  for (guint i = 0; i < shards->len; i++)
    {
      GtAtomicFile *part =
          write_shard (snapshot, &g_array_index (shards, Shard, i), output, sink, error);

      if (part == NULL)
        return FALSE;
      g_ptr_array_add (parts, part);
    }
  sink->stream = output->stream;
  return gt_sink_write (sink, text->str, text->len, error)
         && gt_atomic_file_commit_set (output, parts, old_shards, error);
}
