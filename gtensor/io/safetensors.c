#include "gtensor/io/safetensors.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/json.h"

#define LENGTH_BYTES 8
#define METADATA_KEY "__metadata__"

/* The bytes of the file that a tensor has. */
typedef struct
{
  const char *name;
  gsize begin;
  gsize end;
} Place;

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
read_entry (GtArchiveEntry *entry, JsonNode *node, GBytes *contents, gsize data_start, Place *place,
            GError **error)
{
  gsize file_size = g_bytes_get_size (contents);
  JsonObject *object = gt_json_holds (node, JSON_TYPE_OBJECT) ? json_node_get_object (node) : NULL;
  gint64 offsets[2];
  int n_offsets;

  if (object == NULL || !gt_json_holds (json_object_get_member (object, "dtype"), G_TYPE_STRING))
    return gt_fail_invalid (error, _ ("tensor “%s” has no dtype"), entry->name);
  if (!read_counts (json_object_get_member (object, "shape"), entry->layout.shape.sizes,
                    GT_MAX_RANK, &entry->layout.shape.rank)
      || !gt_sizes_check (gt_shape_sizes (&entry->layout.shape), NULL))
    return gt_fail_invalid (error, _ ("tensor “%s” has no valid shape of at most %d dimensions"),
                            entry->name, GT_MAX_RANK);
  if (!read_counts (json_object_get_member (object, "data_offsets"), offsets, 2, &n_offsets)
      || n_offsets != 2 || offsets[0] > offsets[1])
    return gt_fail_invalid (error, _ ("tensor “%s” has no valid offsets"), entry->name);

  *place = (Place){ entry->name, data_start + offsets[0], data_start + offsets[1] };
  if (place->end > file_size)
    return gt_fail_invalid (error, _ ("the file is truncated: tensor “%s” ends at byte %zu of %zu"),
                            entry->name, place->end, file_size);

  GtLayout *layout = &entry->layout;
  gsize n_bytes = place->end - place->begin;
  entry->dtype_name = g_strdup (json_object_get_string_member (object, "dtype"));
  layout->dtype = dtype_named (entry->dtype_name);
  if (layout->dtype == GT_DTYPE_NONE)
    entry->refusal = g_error_new (gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                                  _ ("tensor “%s” has the dtype %s, which is not supported"),
                                  entry->name, entry->dtype_name);
  else if (n_bytes != gt_layout_n_bytes (layout))
    return gt_fail_invalid (error, _ ("tensor “%s” has %zu bytes, but sizes %s of %s take %zu"),
                            entry->name, n_bytes, GT_TEXT (gt_shape_sizes (&layout->shape)),
                            gt_dtype_name (layout->dtype), gt_layout_n_bytes (layout));
  entry->elements = g_bytes_new_from_bytes (contents, place->begin, n_bytes);
  return TRUE;
}

static gboolean
read_metadata (GtArchive *archive, JsonNode *node, GError **error)
{
  JsonObjectIter iter;
  const char *key;
  JsonNode *value;

  if (JSON_NODE_HOLDS_NULL (node))
    return TRUE;
  if (!JSON_NODE_HOLDS_OBJECT (node))
    return gt_fail_invalid (error, _ ("the metadata is not a table of strings"));

  json_object_iter_init (&iter, json_node_get_object (node));
  while (json_object_iter_next (&iter, &key, &value))
    {
      if (!gt_json_holds (value, G_TYPE_STRING))
        return gt_fail_invalid (error, _ ("the metadata is not a table of strings"));
      g_hash_table_insert (archive->metadata, g_strdup (key), json_node_dup_string (value));
    }
  return TRUE;
}

static int
compare_places (gconstpointer first, gconstpointer second)
{
  const Place *a = first;
  const Place *b = second;

  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

/* The format has every byte of the data belong to exactly one tensor. */
static gboolean
check_coverage (GArray *places, gsize data_start, gsize file_size, GError **error)
{
  gsize position = data_start;

  g_array_sort (places, compare_places);
  for (guint i = 0; i < places->len; i++)
    {
      const Place *place = &g_array_index (places, Place, i);

      if (place->begin != position)
        return gt_fail_invalid (
            error, _ ("tensor “%s” does not start where the one before it ends"), place->name);
      position = place->end;
    }
  if (position != file_size)
    return gt_fail_invalid (error, _ ("the last %zu bytes belong to no tensor"),
                            file_size - position);
  return TRUE;
}

static gboolean
read_header (GtArchive *archive, JsonObject *header, GBytes *contents, gsize data_start,
             GError **error)
{
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (Place));
  JsonObjectIter iter;
  const char *name;
  JsonNode *node;
  Place place;

  json_object_iter_init_ordered (&iter, header);
  while (json_object_iter_next_ordered (&iter, &name, &node))
    if (g_str_equal (name, METADATA_KEY))
      {
        if (!read_metadata (archive, node, error))
          return FALSE;
      }
    else if (read_entry (gt_archive_add_entry (archive, name), node, contents, data_start, &place,
                         error))
      g_array_append_val (places, place);
    else
      return FALSE;
  return check_coverage (places, data_start, g_bytes_get_size (contents), error);
}

/* The format has no signature. The top byte of the length tells it from text. */
gboolean
gt_safetensors_recognize (GBytes *contents)
{
  gsize file_size;
  const char *data = g_bytes_get_data (contents, &file_size);

  return file_size > LENGTH_BYTES && data[LENGTH_BYTES - 1] == 0 && data[LENGTH_BYTES] == '{';
}

gboolean
gt_safetensors_read (GtArchive *archive, GBytes *contents, GError **error)
{
  gsize file_size;
  const char *data = g_bytes_get_data (contents, &file_size);
  guint64 length;

  memcpy (&length, data, LENGTH_BYTES);
  if (!gt_json_check_length (length, GT_JSON_HEADER, error))
    return FALSE;
  if (length > file_size - LENGTH_BYTES)
    return gt_fail_invalid (error, _ ("the file is truncated: it ends inside its header"));

  g_autoptr (JsonObject) header =
      gt_json_parse (data + LENGTH_BYTES, length, GT_JSON_HEADER, error);
  archive->format = GT_FORMAT_SAFETENSORS;
  return header != NULL && read_header (archive, header, contents, LENGTH_BYTES + length, error);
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

static JsonArray *
array_of (GtInts ints)
{
  JsonArray *array = json_array_new ();

  for (gsize i = 0; i < ints.length; i++)
    json_array_add_int_element (array, ints.values[i]);
  return array;
}

/* In the order of the keys, so that the same archive gives the same bytes. */
static JsonObject *
describe_metadata (GHashTable *metadata)
{
  JsonObject *object = json_object_new ();
  g_autoptr (GList) keys = g_list_sort (g_hash_table_get_keys (metadata), (GCompareFunc) strcmp);

  for (GList *key = keys; key != NULL; key = key->next)
    json_object_set_string_member (object, key->data, g_hash_table_lookup (metadata, key->data));
  return object;
}

/* The header keeps the order of the archive, and the data has the order of @stored. */
static GString *
print_header (GtArchive *snapshot, guint first, GPtrArray *stored, GError **error)
{
  g_autoptr (JsonObject) header = json_object_new ();
  gint64 position = 0;

  if (g_hash_table_size (snapshot->metadata) > 0)
    json_object_set_object_member (header, METADATA_KEY, describe_metadata (snapshot->metadata));
  for (guint i = 0; i < stored->len; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[first + i];

      json_object_set_object_member (header, entry->name, json_object_new ());
    }
  for (guint i = 0; i < stored->len; i++)
    {
      const GtArchiveEntry *entry = stored->pdata[i];
      JsonObject *object = json_object_get_object_member (header, entry->name);
      gint64 end = position + (gint64) gt_layout_n_bytes (&entry->layout);

      json_object_set_string_member (object, "dtype", dtype_names[entry->layout.dtype]);
      json_object_set_array_member (object, "shape",
                                    array_of (gt_shape_sizes (&entry->layout.shape)));
      json_object_set_array_member (object, "data_offsets", array_of (GT_INTS (position, end)));
      position = end;
    }

  GString *text = gt_json_print (header, FALSE, GT_JSON_HEADER, error);
  while (text != NULL && (LENGTH_BYTES + text->len) % GT_ALIGNMENT != 0
         && text->len < GT_JSON_MAX_BYTES)
    g_string_append_c (text, ' ');
  return text;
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

  g_autoptr (GString) header = print_header (snapshot, first, stored, error);
  if (header == NULL || !gt_sink_write (sink, &(guint64){ header->len }, LENGTH_BYTES, error)
      || !gt_sink_write (sink, header->str, header->len, error))
    return FALSE;

  for (guint i = 0; i < stored->len; i++)
    {
      g_autoptr (GtTensor) tensor = gt_archive_take_tensor (snapshot, stored->pdata[i], error);

      if (tensor == NULL || !gt_sink_write_elements (sink, tensor, gt_sink_write, sink, error))
        return FALSE;
    }
  return TRUE;
}
