#include "gtensor/io/archives/npy.h"

#define SIGNATURE_BYTES 6
#define VERSION_END 8
#define HEADER_ALIGNMENT 64

/* No valid key or dtype is longer. Longer strings are cut, since a small .npz file can unpack to
 * many huge ones. */
#define MAX_STRING_BYTES 64

/* What numpy.savez() calls an array without a name. */
#define ENTRY_NAME "arr_0"

static const char *const type_codes[GT_N_DTYPES] = {
  [GT_BOOL] = "b1",      [GT_INT8] = "i1",        [GT_INT16] = "i2",   [GT_INT32] = "i4",
  [GT_INT64] = "i8",     [GT_UINT8] = "u1",       [GT_UINT16] = "u2",  [GT_UINT32] = "u4",
  [GT_UINT64] = "u8",    [GT_FLOAT16] = "f2",     [GT_FLOAT32] = "f4", [GT_FLOAT64] = "f8",
  [GT_COMPLEX64] = "c8", [GT_COMPLEX128] = "c16",
};

/* The parser's functions take the position in a NUL-terminated header, and move it on. */

static gboolean
skip_word (const char **at, const char *word)
{
  while (g_ascii_isspace (**at))
    (*at)++;
  if (strncmp (*at, word, strlen (word)) != 0)
    return FALSE;
  *at += strlen (word);
  return TRUE;
}

static char *
parse_string (const char **at)
{
  skip_word (at, "u"); /* Python 2 */
  char quote = **at;
  if (quote != '\'' && quote != '"')
    return NULL;

  const char *start = *at + 1;
  const char *end = start;
  for (; *end != quote; end += 1 + (end[0] == '\\' && end[1] != '\0'))
    if (*end == '\0')
      return NULL;
  *at = end + 1;
  return g_utf8_make_valid (start, MIN (end - start, MAX_STRING_BYTES));
}

/* Skips the list of a structured dtype's fields, whose opening bracket has been read. */
static gboolean
skip_fields (const char **at)
{
  for (int depth = 1; depth > 0;)
    if (**at == '\'' || **at == '"')
      {
        g_autofree char *string = parse_string (at);

        if (string == NULL)
          return FALSE;
      }
    else if (**at == '\0')
      return FALSE;
    else
      {
        depth += (**at == '[') - (**at == ']');
        (*at)++;
      }
  return TRUE;
}

/* It counts the dimensions past the limit too, but does not keep them. */
static gboolean
parse_shape (const char **at, GtShape *shape)
{
  if (!skip_word (at, "("))
    return FALSE;
  for (shape->rank = 0; !skip_word (at, ")");)
    {
      char *end;

      if (!g_ascii_isdigit (**at))
        return FALSE;
      shape->sizes[MIN (shape->rank, GT_MAX_RANK - 1)] = g_ascii_strtoll (*at, &end, 10);
      shape->rank++;
      *at = end + (*end == 'L'); /* Python 2 */
      if (!skip_word (at, ","))
        return skip_word (at, ")");
    }
  return TRUE;
}

enum
{
  HAS_DESCR = 1 << 0,
  HAS_ORDER = 1 << 1,
  HAS_SHAPE = 1 << 2,
};

/* Returns which key it read, or 0. */
static int
parse_item (const char **at, GtArchiveEntry *entry)
{
  g_autofree char *key = parse_string (at);

  if (key == NULL || !skip_word (at, ":"))
    return 0;
  if (g_str_equal (key, "descr") && entry->dtype_name == NULL)
    {
      if (!skip_word (at, "["))
        entry->dtype_name = parse_string (at);
      else if (skip_fields (at))
        entry->dtype_name = g_strdup ("structured");
      return entry->dtype_name != NULL ? HAS_DESCR : 0;
    }
  if (g_str_equal (key, "fortran_order"))
    {
      entry->layout.is_column_major = skip_word (at, "True");
      return entry->layout.is_column_major || skip_word (at, "False") ? HAS_ORDER : 0;
    }
  return g_str_equal (key, "shape") && parse_shape (at, &entry->layout.shape) ? HAS_SHAPE : 0;
}

static gboolean
parse_dict (const char *at, GtArchiveEntry *entry)
{
  int keys = 0;

  if (!skip_word (&at, "{"))
    return FALSE;
  while (!skip_word (&at, "}"))
    {
      int key = parse_item (&at, entry);

      if (key == 0 || (!skip_word (&at, ",") && *at != '}'))
        return FALSE;
      keys |= key;
    }
  return keys == (HAS_DESCR | HAS_ORDER | HAS_SHAPE);
}

static GError *
refuse_dtype (const GtArchiveEntry *entry, const char *code)
{
  if (code[0] == 'O')
    return g_error_new (
        gt_error_quark (), GT_ERROR_INVALID_FILE,
        _ ("“%s” holds pickled Python objects, which are refused because loading them can run any code"),
        entry->name);
  return g_error_new (
      gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
      g_str_equal (code, "structured")
          ? _ ("“%s” holds records with named fields: the dtype %s is not supported")
      : code[0] == 'U' || code[0] == 'S' ? _ ("“%s” holds strings: the dtype %s is not supported")
      : code[0] == 'M' || code[0] == 'm'
          ? _ ("“%s” holds dates or durations: the dtype %s is not supported")
          : _ ("“%s” holds elements that no tensor can hold: the dtype %s is not supported"),
      entry->name, entry->dtype_name);
}

static void
resolve_dtype (GtArchiveEntry *entry)
{
  const char *descr = entry->dtype_name;
  const char *code = descr + (descr[0] != '\0' && strchr ("<>|=", descr[0]) != NULL);

  for (GtDType dtype = GT_BOOL; dtype < GT_N_DTYPES; dtype++)
    if (g_strcmp0 (type_codes[dtype], g_str_equal (code, "?") ? "b1" : code) == 0)
      {
        entry->layout.dtype = dtype;
        entry->layout.is_big_endian = descr[0] == '>' && gt_dtype_size (dtype) > 1;
        return;
      }
  entry->refusal = refuse_dtype (entry, code);
}

/* The header's length takes two bytes in version 1, and four later. */
static gsize
find_dict (const char *prefix)
{
  return VERSION_END + (prefix[SIGNATURE_BYTES] == 1 ? 2 : 4);
}

gsize
gt_npy_find_data (const char *prefix, guint64 file_size, GError **error)
{
  if (file_size < GT_NPY_PREFIX_BYTES)
    return gt_fail_invalid (error, _ ("the file is truncated: it ends inside its header"));

  guint8 version = prefix[SIGNATURE_BYTES];
  if (version < 1 || version > 3)
    return gt_fail_invalid (error, _ ("version %d of the .npy format is unknown"), version);

  guint32 length = 0;
  memcpy (&length, prefix + VERSION_END, find_dict (prefix) - VERSION_END);
  if (length > GT_NPY_MAX_HEADER_BYTES)
    return gt_fail_invalid (error, _ ("the header of %u bytes is above the limit of %d"), length,
                            GT_NPY_MAX_HEADER_BYTES);
  if (find_dict (prefix) + length > file_size)
    return gt_fail_invalid (error, _ ("the file is truncated: it ends inside its header"));
  return MAX (find_dict (prefix) + length, GT_NPY_PREFIX_BYTES);
}

gboolean
gt_npy_read_header (GtArchiveEntry *entry, const char *header, guint64 file_size, GError **error)
{
  gsize data_start = gt_npy_find_data (header, file_size, error);
  if (data_start == 0)
    return FALSE;

  g_autofree char *dict = g_strndup (header + find_dict (header), data_start - find_dict (header));
  GtFileLayout *layout = &entry->layout;
  if (!parse_dict (dict, entry))
    return gt_fail_invalid (
        error, _ ("the header of “%s” is not a dict of descr, fortran_order and shape"),
        entry->name);
  if (layout->shape.rank > GT_MAX_RANK || !gt_sizes_check (gt_shape_sizes (&layout->shape), NULL))
    return gt_fail_invalid (error, _ ("tensor “%s” has no valid shape of at most %d dimensions"),
                            entry->name, GT_MAX_RANK);

  resolve_dtype (entry);
  if (entry->refusal == NULL && gt_layout_n_bytes (layout) > file_size - data_start)
    return gt_fail_invalid (
        error,
        _ ("the file is truncated: tensor “%s” has %" PRIu64 " bytes, but sizes %s of %s take %zu"),
        entry->name, file_size - data_start, GT_TEXT (gt_shape_sizes (&layout->shape)),
        gt_dtype_name (layout->dtype), gt_layout_n_bytes (layout));
  return TRUE;
}

gboolean
gt_npy_read (GtArchive *archive, GtSource *source, GError **error)
{
  GtArchiveEntry *entry = gt_archive_add_entry (archive, ENTRY_NAME);

  archive->format = GT_FORMAT_NPY;
  entry->offset = gt_npy_find_data (g_bytes_get_data (source->head, NULL), source->n_bytes, error);
  if (entry->offset == 0)
    return FALSE;

  g_autoptr (GtStorage) header =
      gt_source_read_storage (source, (GtExtent){ 0, entry->offset }, NULL, error);
  if (header == NULL || !gt_npy_read_header (entry, header->data, source->n_bytes, error))
    return FALSE;
  if (entry->refusal != NULL)
    {
      g_propagate_error (error, g_error_copy (entry->refusal));
      return FALSE;
    }
  entry->source = gt_ref (source);
  return TRUE;
}

gboolean
gt_npy_check (GtArchive *snapshot, GError **error)
{
  if (g_hash_table_size (snapshot->metadata) > 0)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("NumPy’s formats hold no metadata; remove it, or use safetensors"));
  for (guint i = 0; i < snapshot->entries->len; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[i];

      if (type_codes[entry->layout.dtype] == NULL)
        return gt_fail (error, GT_ERROR_DTYPE,
                        _ ("tensor “%s” is %s, which NumPy lacks; cast it, or use safetensors"),
                        entry->name, gt_dtype_name (entry->layout.dtype));
    }
  return TRUE;
}

/* Version 1, which every reader knows, holds any header of ours. */
GString *
gt_npy_print_header (const GtFileLayout *layout)
{
  GString *header = g_string_new_len (GT_NPY_SIGNATURE "\1\0\0\0", VERSION_END + 2);
  const GtShape *shape = &layout->shape;

  g_string_append_printf (header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                          gt_dtype_size (layout->dtype) > 1 ? '<' : '|', type_codes[layout->dtype]);
  for (int d = 0; d < shape->rank; d++)
    g_string_append_printf (header, "%s%" PRId64, d > 0 ? ", " : "", shape->sizes[d]);
  g_string_append (header, shape->rank == 1 ? ",), }" : "), }");
  while ((header->len + 1) % HEADER_ALIGNMENT != 0)
    g_string_append_c (header, ' ');
  g_string_append_c (header, '\n');

  guint16 length = header->len - find_dict (header->str);
  return g_string_overwrite_len (header, VERSION_END, (const char *) &length, sizeof length);
}

gboolean
gt_npy_write (GtArchive *snapshot, GtSink *sink, GError **error)
{
  GtArchiveEntry *entry = snapshot->entries->pdata[0];
  g_autoptr (GString) header = gt_npy_print_header (&entry->layout);

  return gt_sink_write (sink, header->str, header->len, error)
         && gt_archive_write_entry (snapshot, entry, sink, gt_sink_write, sink, error);
}
