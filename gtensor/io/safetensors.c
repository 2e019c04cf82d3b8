#include "gtensor/io/safetensors.h"

#include "gtensor/base/error.h"

#include <json-glib/json-glib.h>

#define LENGTH_BYTES 8
#define METADATA_KEY "__metadata__"

#define invalid(error, ...) gt_fail (error, GT_ERROR_INVALID_FILE, __VA_ARGS__)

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

/* json-glib recurses without a limit, so a deep header would overflow the stack. */
static gboolean
nests_too_deeply (const char *json, gsize length)
{
  char quote = 0;
  int depth = 0;

  for (gsize i = 0; i < length && depth <= GT_SAFETENSORS_MAX_NESTING; i++)
    if (quote != 0)
      {
        quote = (char) (json[i] == quote ? 0 : quote);
        i += json[i] == '\\';
      }
    else if (json[i] == '"')
      quote = json[i];
    else if (strchr ("'/#", json[i]) != NULL)
      return TRUE; /* json-glib takes these as quotes and comments, which could hide brackets */
    else
      depth += (json[i] == '[' || json[i] == '{') - (json[i] == ']' || json[i] == '}');
  return depth > GT_SAFETENSORS_MAX_NESTING;
}

static gboolean
holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

/* Reads an array of up to @max_length integers, none of them negative. */
static gboolean
read_counts (JsonNode *node, gint64 *values, guint max_length, int *length)
{
  if (!holds (node, JSON_TYPE_ARRAY)
      || json_array_get_length (json_node_get_array (node)) > max_length)
    return FALSE;

  JsonArray *array = json_node_get_array (node);
  *length = (int) json_array_get_length (array);
  for (int i = 0; i < *length; i++)
    if (!holds (json_array_get_element (array, i), G_TYPE_INT64)
        || (values[i] = json_array_get_int_element (array, i)) < 0)
      return FALSE;
  return TRUE;
}

static gboolean
read_entry (GtArchiveEntry *entry, JsonNode *node, gsize data_start, gsize file_size,
            GError **error)
{
  JsonObject *object = holds (node, JSON_TYPE_OBJECT) ? json_node_get_object (node) : NULL;
  gint64 offsets[2];
  int n_offsets;

  if (object == NULL || !holds (json_object_get_member (object, "dtype"), G_TYPE_STRING))
    return invalid (error, _ ("tensor “%s” has no dtype"), entry->name);
  if (!read_counts (json_object_get_member (object, "shape"), entry->shape.sizes, GT_MAX_RANK,
                    &entry->shape.rank)
      || !gt_sizes_check (gt_shape_sizes (&entry->shape), NULL))
    return invalid (error, _ ("tensor “%s” has no valid shape of at most %d dimensions"),
                    entry->name, GT_MAX_RANK);
  if (!read_counts (json_object_get_member (object, "data_offsets"), offsets, 2, &n_offsets)
      || n_offsets != 2 || offsets[0] > offsets[1])
    return invalid (error, _ ("tensor “%s” has no valid offsets"), entry->name);

  entry->dtype_name = g_strdup (json_object_get_string_member (object, "dtype"));
  entry->dtype = dtype_named (entry->dtype_name);
  entry->begin = data_start + offsets[0];
  entry->end = data_start + offsets[1];
  if (entry->end > file_size)
    return invalid (error, _ ("the file is truncated: tensor “%s” ends at byte %zu of %zu"),
                    entry->name, entry->end, file_size);

  GtInts sizes = gt_shape_sizes (&entry->shape);
  gsize needed = gt_ints_product (sizes) * gt_dtype_size (entry->dtype);
  if (entry->dtype != GT_DTYPE_NONE && needed != entry->end - entry->begin)
    return invalid (error, _ ("tensor “%s” has %zu bytes, but sizes %s of %s take %zu"),
                    entry->name, entry->end - entry->begin, GT_TEXT (sizes),
                    gt_dtype_name (entry->dtype), needed);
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
    return invalid (error, _ ("the metadata is not a table of strings"));

  json_object_iter_init (&iter, json_node_get_object (node));
  while (json_object_iter_next (&iter, &key, &value))
    {
      if (!holds (value, G_TYPE_STRING))
        return invalid (error, _ ("the metadata is not a table of strings"));
      g_hash_table_insert (archive->metadata, g_strdup (key), json_node_dup_string (value));
    }
  return TRUE;
}

static int
compare_places (gconstpointer first, gconstpointer second)
{
  const GtArchiveEntry *a = *(GtArchiveEntry *const *) first;
  const GtArchiveEntry *b = *(GtArchiveEntry *const *) second;

  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

/* The format has every byte of the data belong to exactly one tensor. */
static gboolean
check_coverage (GtArchive *archive, gsize data_start, gsize file_size, GError **error)
{
  gsize position = data_start;

  g_ptr_array_sort (archive->entries, compare_places);
  for (guint i = 0; i < archive->entries->len; i++)
    {
      const GtArchiveEntry *entry = archive->entries->pdata[i];

      if (entry->begin != position)
        return invalid (error, _ ("tensor “%s” does not start where the one before it ends"),
                        entry->name);
      position = entry->end;
    }
  if (position != file_size)
    return invalid (error, _ ("the last %zu bytes belong to no tensor"), file_size - position);
  return TRUE;
}

static gboolean
read_header (GtArchive *archive, JsonObject *header, gsize data_start, GError **error)
{
  gsize file_size = g_bytes_get_size (archive->contents);
  JsonObjectIter iter;
  const char *name;
  JsonNode *node;

  json_object_iter_init_ordered (&iter, header);
  while (json_object_iter_next_ordered (&iter, &name, &node))
    if (!(g_str_equal (name, METADATA_KEY) ? read_metadata (archive, node, error)
                                           : read_entry (gt_archive_add_entry (archive, name), node,
                                                         data_start, file_size, error)))
      return FALSE;
  return check_coverage (archive, data_start, file_size, error);
}

gboolean
gt_safetensors_read (GtArchive *archive, GError **error)
{
  gsize file_size;
  const char *contents = g_bytes_get_data (archive->contents, &file_size);
  guint64 length;

  if (file_size <= LENGTH_BYTES || contents[LENGTH_BYTES] != '{')
    return invalid (error, _ ("not a safetensors file"));

  memcpy (&length, contents, LENGTH_BYTES);
  if (length > GT_SAFETENSORS_MAX_HEADER_BYTES)
    return invalid (error, _ ("the header of %" PRIu64 " bytes is above the limit of %d"), length,
                    GT_SAFETENSORS_MAX_HEADER_BYTES);
  if (length > file_size - LENGTH_BYTES)
    return invalid (error, _ ("the file is truncated: it ends inside its header"));
  if (length == 0 || nests_too_deeply (contents + LENGTH_BYTES, length))
    return invalid (error, _ ("the header is not plain JSON of at most %d levels"),
                    GT_SAFETENSORS_MAX_NESTING);

  g_autoptr (JsonParser) parser = json_parser_new_immutable ();
  g_autoptr (GError) syntax_error = NULL;
  if (!json_parser_load_from_data (parser, contents + LENGTH_BYTES, (gssize) length, &syntax_error))
    return invalid (error, _ ("the header is not valid JSON: %s"), syntax_error->message);
  if (!holds (json_parser_get_root (parser), JSON_TYPE_OBJECT))
    return invalid (error, _ ("not a safetensors file"));
  return read_header (archive, json_node_get_object (json_parser_get_root (parser)),
                      LENGTH_BYTES + length, error);
}
