#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/archives/gguf/tensor-types.h"
#include "gtensor/io/archives/gguf/values.h"
#include "gtensor/io/files/bytes.h"

#define ALIGNMENT_KEY "general.alignment"
#define DEFAULT_ALIGNMENT 32
#define MAX_ALIGNMENT (1 << 20)

/* An entry with its name and its place in the tables, roughly. */
#define ENTRY_BYTES 1024

/* The bytes that a tensor has, counted from the start of the data. */
typedef struct
{
  GtArchiveEntry *entry;
  guint64 offset, n_bytes;
} Range;

gboolean
gt_gguf_recognize_file (GFile *file)
{
  if (gt_file_has_suffix (file, ".gguf"))
    return TRUE;

  g_autoptr (GtSource) source = gt_file_is_local (file) ? gt_source_open (file, NULL, NULL) : NULL;
  return source != NULL && gt_bytes_has_prefix (source->head, GT_GGUF_SIGNATURE);
}

gsize
gt_gguf_get_alignment (const GtArchive *archive, GError **error)
{
  g_autoptr (GVariant) value = gt_archive_get_value (archive, ALIGNMENT_KEY);
  if (value == NULL)
    return DEFAULT_ALIGNMENT;

  gsize alignment =
      g_variant_is_of_type (value, G_VARIANT_TYPE_UINT32) ? g_variant_get_uint32 (value) : 0;
  if (alignment > 0 && alignment <= MAX_ALIGNMENT && (alignment & (alignment - 1)) == 0)
    return alignment;
  return gt_fail_invalid (error, _ ("“%s” must be a uint32 that is a power of two up to %d"),
                          ALIGNMENT_KEY, MAX_ALIGNMENT);
}

static void
read_version (GtGgufReader *reader)
{
  guint32 version = gt_gguf_read_uint32 (reader);

  /* Only the version tells the byte order. */
  reader->is_big_endian = (version & 0xffff) == 0;
  if (reader->is_big_endian)
    version = GUINT32_SWAP_LE_BE (version);
  if (version != 2 && version != 3)
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE, _ ("version %u of GGUF is not supported"),
                  version);
}

static void
read_metadata (GtGgufReader *reader, GtArchive *archive)
{
  g_autofree char *key = gt_gguf_read_text (reader);
  g_autoptr (GVariant) value = gt_gguf_read_value (reader, key);
  g_autoptr (GVariant) earlier = gt_archive_get_value (archive, key);

  if (earlier != NULL)
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE, _ ("the metadata has “%s” twice"), key);
  else if (value != NULL)
    gt_archive_put_value (archive, key, value);
}

/* GGUF lists the sizes from the innermost. */
static gboolean
read_shape (GtGgufReader *reader, GtShape *shape)
{
  guint32 rank = gt_gguf_read_uint32 (reader);
  if (rank > GT_MAX_RANK)
    return FALSE;

  shape->rank = (int) rank;
  for (int d = shape->rank; d-- > 0;)
    shape->sizes[d] = (gint64) gt_gguf_read_uint64 (reader);
  return gt_sizes_check (gt_shape_sizes (shape), NULL);
}

/* Returns the bytes of the data, or 0 if the type does not tell them. */
static guint64
read_type (GtGgufReader *reader, GtArchiveEntry *entry)
{
  guint32 number = gt_gguf_read_uint32 (reader);
  const GtGgufType *type = gt_gguf_type_get (number) ?: &(GtGgufType){ NULL };
  GtFileLayout *layout = &entry->layout;
  GtInts sizes = gt_shape_sizes (&layout->shape);

  layout->dtype = type->dtype;
  layout->is_quantized = type->is_quantized;
  layout->block_type = type->block_type;
  layout->is_big_endian = reader->is_big_endian && type->block_bytes > 1;
  entry->dtype_name = type->name != NULL ? g_strdup (type->name) : g_strdup_printf ("%u", number);
  if (type->dtype == GT_DTYPE_NONE)
    entry->refusal = g_error_new (gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                                  _ ("tensor “%s” has the dtype %s, which is not supported"),
                                  entry->name, entry->dtype_name);
  if (type->block_length == 0)
    return 0;

  if ((sizes.length > 0 ? sizes.values[sizes.length - 1] : 1) % type->block_length != 0)
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE,
                  _ ("tensor “%s” has sizes %s, whose rows are not whole blocks of %s"),
                  entry->name, GT_TEXT (sizes), type->name);
  return gt_ints_product (sizes) / type->block_length * type->block_bytes;
}

static void
read_entry (GtGgufReader *reader, GtArchive *archive, GArray *ranges)
{
  g_autofree char *name = gt_gguf_read_text (reader);
  GtShape shape;

  if (!read_shape (reader, &shape))
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE,
                  _ ("tensor “%s” has no valid shape of at most %d dimensions"), name, GT_MAX_RANK);
  if (g_hash_table_contains (archive->entries_by_name, name))
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE, _ ("two tensors have the name “%s”"), name);
  if (reader->error != NULL)
    return;

  Range range = { gt_archive_add_entry (archive, name) };
  range.entry->layout.shape = shape;
  range.n_bytes = read_type (reader, range.entry);
  range.offset = gt_gguf_read_uint64 (reader);
  g_array_append_val (ranges, range);
}

static int
compare_ranges (gconstpointer first, gconstpointer second)
{
  const Range *a = first;
  const Range *b = second;

  if (a->offset != b->offset)
    return a->offset < b->offset ? -1 : 1;
  return (a->n_bytes > b->n_bytes) - (a->n_bytes < b->n_bytes);
}

/* Tensors may not overlap, or a small file could take any amount of memory. */
static gboolean
place_entries (GArray *ranges, GtSource *source, gsize header_bytes, gsize alignment,
               GError **error)
{
  gsize start = gt_round_up ((gint64) header_bytes, (gint64) alignment), end = start;

  g_array_sort (ranges, compare_ranges);
  for (guint i = 0; i < ranges->len; i++)
    {
      const Range *range = &g_array_index (ranges, Range, i);
      GtArchiveEntry *entry = range->entry;

      entry->offset = start + range->offset;
      if (range->offset > G_MAXINT64 / 2 || range->offset % alignment != 0 || entry->offset < end)
        return gt_fail_invalid (error, _ ("tensor “%s” has no valid offsets"), entry->name);
      end = entry->offset + range->n_bytes;
      if (end > source->n_bytes)
        return gt_fail_invalid (error,
                                _ ("the file is truncated: tensor “%s” ends at byte %zu of %zu"),
                                entry->name, end, source->n_bytes);
      entry->source = entry->refusal == NULL ? gt_ref (source) : NULL;
    }
  return TRUE;
}

gboolean
gt_gguf_read_part (GtArchive *archive, GtSource *source, GError **error)
{
  GtGgufReader reader = { source, .position = strlen (GT_GGUF_SIGNATURE) };
  g_autoptr (GArray) ranges = g_array_new (FALSE, FALSE, sizeof (Range));

  read_version (&reader);
  guint64 n_tensors = gt_gguf_read_uint64 (&reader);
  guint64 n_keys = gt_gguf_read_uint64 (&reader);
  if (n_tensors > GT_GGUF_MAX_TENSORS)
    gt_gguf_fail (&reader, GT_ERROR_INVALID_FILE, _ ("there are more than %d tensors"),
                  GT_GGUF_MAX_TENSORS);
  for (guint64 i = 0; i < n_keys && reader.error == NULL; i++)
    read_metadata (&reader, archive);
  if (gt_gguf_expect (&reader, n_tensors, 1))
    gt_check_headroom (n_tensors, ENTRY_BYTES, &reader.error);
  for (guint64 i = 0; i < n_tensors && reader.error == NULL; i++)
    read_entry (&reader, archive, ranges);
  if (reader.error != NULL)
    {
      g_propagate_error (error, reader.error);
      return FALSE;
    }

  gsize alignment = gt_gguf_get_alignment (archive, error);
  archive->format = GT_FORMAT_GGUF;
  return alignment > 0 && place_entries (ranges, source, reader.position, alignment, error);
}
