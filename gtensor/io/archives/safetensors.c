#include "gtensor/io/archives/safetensors.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/json-members.h"

#define LENGTH_BYTES 8
#define METADATA_KEY "__metadata__"

/* The bytes of the file that a tensor has. */
typedef struct
{
  const char *name;
  gsize begin;
  gsize end;
} ByteRange;

static const char *const dtype_names[GT_N_DTYPES] = {
  [GT_BOOL] = "BOOL",   [GT_INT8] = "I8",       [GT_INT16] = "I16",     [GT_INT32] = "I32",
  [GT_INT64] = "I64",   [GT_UINT8] = "U8",      [GT_UINT16] = "U16",    [GT_UINT32] = "U32",
  [GT_UINT64] = "U64",  [GT_FLOAT16] = "F16",   [GT_BFLOAT16] = "BF16", [GT_FLOAT32] = "F32",
  [GT_FLOAT64] = "F64", [GT_COMPLEX64] = "C64",
};

static GtDType
dtype_named (const char *name)
{
  for (GtDType dtype = GT_BOOL; dtype < GT_N_DTYPES; dtype++)
    if (g_strcmp0 (dtype_names[dtype], name) == 0)
      return dtype;
  return GT_DTYPE_NONE;
}

/* Reads an array of up to @max_length integers, none of them negative. */
static gboolean
read_counts (JsonNode *node, gint64 *values, guint max_length, int *length)
{
  if (!gt_json_holds (node, JSON_TYPE_ARRAY)
      || json_array_get_length (json_node_get_array (node)) > max_length)
    return FALSE;

  JsonArray *array = json_node_get_array (node);
  *length = (int) json_array_get_length (array);
  for (int i = 0; i < *length; i++)
    if (!gt_json_holds (json_array_get_element (array, i), G_TYPE_INT64)
        || (values[i] = json_array_get_int_element (array, i)) < 0)
      return FALSE;
  return TRUE;
}

static gboolean
read_entry (GtArchiveEntry *entry, JsonNode *node, GtSource *source, gsize data_start,
            ByteRange *range, GError **error)
{
  JsonNode *dtype = gt_json_find (node, "dtype");
  gint64 offsets[2];
  int n_offsets;

  if (!gt_json_holds (dtype, G_TYPE_STRING))
    return gt_fail_invalid (error, _ ("tensor “%s” has no dtype"), entry->name);
  if (!read_counts (gt_json_find (node, "shape"), entry->layout.shape.sizes, GT_MAX_RANK,
                    &entry->layout.shape.rank)
      || !gt_sizes_check (gt_shape_sizes (&entry->layout.shape), NULL))
    return gt_fail_invalid (error, _ ("tensor “%s” has no valid shape of at most %d dimensions"),
                            entry->name, GT_MAX_RANK);
  if (!read_counts (gt_json_find (node, "data_offsets"), offsets, 2, &n_offsets) || n_offsets != 2
      || offsets[0] > offsets[1])
    return gt_fail_invalid (error, _ ("tensor “%s” has no valid offsets"), entry->name);

  *range = (ByteRange){ entry->name, data_start + offsets[0], data_start + offsets[1] };
  if (range->end > source->n_bytes)
    return gt_fail_invalid (error, _ ("the file is truncated: tensor “%s” ends at byte %zu of %zu"),
                            entry->name, range->end, source->n_bytes);

  GtFileLayout *layout = &entry->layout;
  gsize n_bytes = range->end - range->begin;
  entry->dtype_name = json_node_dup_string (dtype);
  layout->dtype = dtype_named (entry->dtype_name);
  if (layout->dtype == GT_DTYPE_NONE)
    entry->refusal = g_error_new (gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                                  _ ("tensor “%s” has the dtype %s, which is not supported"),
                                  entry->name, entry->dtype_name);
  else if (n_bytes != gt_layout_n_bytes (layout))
    return gt_fail_invalid (error, _ ("tensor “%s” has %zu bytes, but sizes %s of %s take %zu"),
                            entry->name, n_bytes, GT_TEXT (gt_shape_sizes (&layout->shape)),
                            gt_dtype_name (layout->dtype), gt_layout_n_bytes (layout));
  entry->source = entry->refusal == NULL ? gt_ref (source) : NULL;
  entry->offset = range->begin;
  return TRUE;
}

static gboolean
read_metadata (GtArchive *archive, JsonNode *node, GError **error)
{
  if (JSON_NODE_HOLDS_NULL (node))
    return TRUE;
  if (!JSON_NODE_HOLDS_OBJECT (node))
    return gt_fail_invalid (error, _ ("the metadata is not a table of strings"));

  for (guint i = 0; i < gt_json_count_members (node); i++)
    {
      JsonNode *value = gt_json_get_value (node, i);

      if (!gt_json_holds (value, G_TYPE_STRING))
        return gt_fail_invalid (error, _ ("the metadata is not a table of strings"));
      g_hash_table_insert (archive->metadata, g_strdup (gt_json_get_name (node, i)),
                           json_node_dup_string (value));
    }
  return TRUE;
}

static int
compare_ranges (gconstpointer first, gconstpointer second)
{
  const ByteRange *a = first;
  const ByteRange *b = second;

  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

/* The format has every byte of the data belong to exactly one tensor. */
static gboolean
check_coverage (GArray *ranges, gsize data_start, gsize file_size, GError **error)
{
  gsize position = data_start;

  g_array_sort (ranges, compare_ranges);
  for (guint i = 0; i < ranges->len; i++)
    {
      const ByteRange *range = &g_array_index (ranges, ByteRange, i);

      if (range->begin != position)
        return gt_fail_invalid (
            error, _ ("tensor “%s” does not start where the one before it ends"), range->name);
      position = range->end;
    }
  if (position != file_size)
    return gt_fail_invalid (error, _ ("the last %zu bytes belong to no tensor"),
                            file_size - position);
  return TRUE;
}

static gboolean
read_header (GtArchive *archive, JsonNode *header, GtSource *source, gsize data_start,
             GError **error)
{
  g_autoptr (GArray) ranges = g_array_new (FALSE, FALSE, sizeof (ByteRange));

  for (guint i = 0; i < gt_json_count_members (header); i++)
    {
      const char *name = gt_json_get_name (header, i);
      JsonNode *node = gt_json_get_value (header, i);
      ByteRange range;

      if (g_str_equal (name, METADATA_KEY))
        {
          if (!read_metadata (archive, node, error))
            return FALSE;
        }
      else if (g_hash_table_contains (archive->entries_by_name, name))
        return gt_fail_invalid (error, _ ("two tensors have the name “%s”"), name);
      else if (read_entry (gt_archive_add_entry (archive, name), node, source, data_start, &range,
                           error))
        g_array_append_val (ranges, range);
      else
        return FALSE;
    }
  return check_coverage (ranges, data_start, source->n_bytes, error);
}

/* The format has no signature. The top byte of the length tells it from text. */
gboolean
gt_safetensors_recognize (GBytes *head)
{
  gsize n_bytes;
  const char *data = g_bytes_get_data (head, &n_bytes);

  return n_bytes > LENGTH_BYTES && data[LENGTH_BYTES - 1] == 0 && data[LENGTH_BYTES] == '{';
}

gboolean
gt_safetensors_read (GtArchive *archive, GtSource *source, GError **error)
{
  guint64 length;

  memcpy (&length, g_bytes_get_data (source->head, NULL), LENGTH_BYTES);
  if (!gt_json_check_length (length, GT_JSON_HEADER, error))
    return FALSE;
  if (length > source->n_bytes - LENGTH_BYTES)
    return gt_fail_invalid (error, _ ("the file is truncated: it ends inside its header"));

  g_autoptr (GtStorage) text =
      gt_source_read_storage (source, (GtExtent){ LENGTH_BYTES, length }, NULL, error);
  g_autoptr (JsonNode) header =
      text != NULL ? gt_json_parse_members (text->data, length, GT_JSON_HEADER, error) : NULL;
  archive->format = GT_FORMAT_SAFETENSORS;
  return header != NULL && read_header (archive, header, source, LENGTH_BYTES + length, error);
}

gboolean
gt_safetensors_check (GtArchive *snapshot, GError **error)
{
  for (guint i = 0; i < snapshot->entries->len; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[i];

      if (g_str_equal (entry->name, METADATA_KEY))
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("safetensors reserves the name “%s”"),
                        METADATA_KEY);
      if (dtype_names[entry->layout.dtype] == NULL)
        return gt_fail (error, GT_ERROR_DTYPE,
                        _ ("tensor “%s” is %s, which safetensors lacks; use .npz"), entry->name,
                        gt_dtype_name (entry->layout.dtype));
    }
  return TRUE;
}

static void
print_name (GString *text, const char *name)
{
  if (text->str[text->len - 1] != '{')
    g_string_append_c (text, ',');
  gt_json_print_string (text, name);
  g_string_append_c (text, ':');
}

/* In the order of the keys, so that the same archive gives the same bytes. */
static void
print_metadata (GString *text, GHashTable *metadata)
{
  g_autoptr (GList) keys = g_list_sort (g_hash_table_get_keys (metadata), (GCompareFunc) strcmp);

  print_name (text, METADATA_KEY);
  g_string_append_c (text, '{');
  for (GList *key = keys; key != NULL; key = key->next)
    {
      print_name (text, key->data);
      gt_json_print_string (text, g_hash_table_lookup (metadata, key->data));
    }
  g_string_append_c (text, '}');
}

static void
print_entry (GString *text, const GtArchiveEntry *entry, guint64 begin)
{
  const GtFileLayout *layout = &entry->layout;

  print_name (text, entry->name);
  g_string_append_printf (text, "{\"dtype\":\"%s\",\"shape\":[", dtype_names[layout->dtype]);
  for (int d = 0; d < layout->shape.rank; d++)
    g_string_append_printf (text, "%s%" PRId64, d > 0 ? "," : "", layout->shape.sizes[d]);
  g_string_append_printf (text, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", begin,
                          begin + gt_layout_n_bytes (layout));
}

/* The header keeps the order of the archive. In the data, the widest dtypes come first. */
static GString *
print_header (GtArchive *snapshot, guint first, guint end, GError **error)
{
  g_autoptr (GString) text = g_string_new ("{");
  /* Where the next tensor of each item size goes. */
  guint64 positions[GT_MAX_ITEM_SIZE + 1] = { 0 };

  for (guint i = first; i < end; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[i];

      for (gint64 size = gt_dtype_size (entry->layout.dtype) / 2; size > 0; size /= 2)
        positions[size] += gt_layout_n_bytes (&entry->layout);
    }

  if (g_hash_table_size (snapshot->metadata) > 0)
    print_metadata (text, snapshot->metadata);
  for (guint i = first; i < end; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[i];
      guint64 *position = &positions[gt_dtype_size (entry->layout.dtype)];

      print_entry (text, entry, *position);
      *position += gt_layout_n_bytes (&entry->layout);
    }
  g_string_append_c (text, '}');

  while ((LENGTH_BYTES + text->len) % GT_ALIGNMENT != 0 && text->len < GT_JSON_MAX_BYTES)
    g_string_append_c (text, ' ');
  return gt_json_check (text->str, text->len, GT_JSON_HEADER, error) ? g_steal_pointer (&text)
                                                                     : NULL;
}

gboolean
gt_safetensors_write (GtArchive *snapshot, guint first, guint end, GtSink *sink, GError **error)
{
  g_autoptr (GPtrArray) stored = g_ptr_array_new ();

  /* The format allows no gaps, so every tensor is aligned only if the widest dtypes come first. */
  for (gint64 size = GT_MAX_ITEM_SIZE; size > 0; size /= 2)
    for (guint i = first; i < end; i++)
      {
        GtArchiveEntry *entry = snapshot->entries->pdata[i];

        if (gt_dtype_size (entry->layout.dtype) == size)
          g_ptr_array_add (stored, entry);
      }

  g_autoptr (GString) header = print_header (snapshot, first, end, error);
  if (header == NULL || !gt_sink_write (sink, &(guint64){ header->len }, LENGTH_BYTES, error)
      || !gt_sink_write (sink, header->str, header->len, error))
    return FALSE;

  for (guint i = 0; i < stored->len; i++)
    if (!gt_archive_write_entry (snapshot, stored->pdata[i], sink, gt_sink_write, sink, error))
      return FALSE;
  return TRUE;
}
