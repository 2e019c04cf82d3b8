#include "gtensor/io/archives/gguf/values.h"

#include "gtensor/base/allocator.h"

#include <math.h>

typedef enum
{
  UINT8,
  INT8,
  UINT16,
  INT16,
  UINT32,
  INT32,
  FLOAT32,
  BOOL,
  STRING,
  ARRAY,
  UINT64,
  INT64,
  FLOAT64,
  N_TYPES
} Type;

/* GVariant has no int8 and only one real type, so a tuple marks the two types that are rare. */
static const struct
{
  const char *variant_type;
  gsize file_size, variant_size;
} types[N_TYPES] = {
  [UINT8] = { "y", 1, 1 },     [INT8] = { "(n)", 1, 2 }, [UINT16] = { "q", 2, 2 },
  [INT16] = { "n", 2, 2 },     [UINT32] = { "u", 4, 4 }, [INT32] = { "i", 4, 4 },
  [FLOAT32] = { "d", 4, 8 },   [BOOL] = { "b", 1, 1 },   [STRING] = { "s" },
  [ARRAY] = { "v" },           [UINT64] = { "t", 8, 8 }, [INT64] = { "x", 8, 8 },
  [FLOAT64] = { "(d)", 8, 8 },
};

static void
count_value (guint *n_values, int depth, GError **error)
{
  if (++*n_values > GT_GGUF_MAX_VALUES || depth > GT_GGUF_MAX_NESTING)
    g_set_error (error, gt_error_quark (), GT_ERROR_INVALID_FILE,
                 _ ("the metadata has more than %d values, or %d levels of arrays"),
                 GT_GGUF_MAX_VALUES, GT_GGUF_MAX_NESTING);
}

/* In place, so from the last to the first. */
static void
widen (Type type, char *data, gsize count)
{
  for (gsize i = count; i-- > 0;)
    if (type == FLOAT32)
      {
        float number;

        memcpy (&number, data + i * sizeof number, sizeof number);
        memcpy (data + i * sizeof (double), &(double){ number }, sizeof (double));
      }
    else if (type == INT8)
      memcpy (data + i * sizeof (gint16), &(gint16){ (gint8) data[i] }, sizeof (gint16));
    else if (type == BOOL)
      data[i] = (char) (data[i] != 0);
}

static GVariant *
read_numbers (GtGgufReader *reader, Type type, guint64 count, gboolean is_array)
{
  char *data = gt_gguf_expect (reader, count, types[type].file_size)
                   ? gt_alloc_n (count, types[type].variant_size, &reader->error)
                   : NULL;
  if (data == NULL)
    return NULL;

  g_autofree char *name = g_strconcat (is_array ? "a" : "", types[type].variant_type, NULL);
  gt_gguf_read_numbers (reader, data, count, types[type].file_size);
  widen (type, data, count);
  return g_variant_ref_sink (g_variant_new_from_data (
      G_VARIANT_TYPE (name), data, count * types[type].variant_size, TRUE, gt_free, data));
}

static GVariant *
read_strings (GtGgufReader *reader, guint64 count)
{
  gsize start = reader->position;

  gt_gguf_expect (reader, count, sizeof (guint64));
  for (guint64 i = 0; i < count && reader->error == NULL; i++)
    {
      guint64 length = gt_gguf_read_uint64 (reader);

      if (gt_gguf_expect (reader, length, 1))
        reader->position += length;
    }

  gsize n_bytes = reader->position - start;
  gt_autofree char *stored = reader->error == NULL ? gt_alloc (n_bytes, &reader->error) : NULL;
  if (stored == NULL)
    return NULL;

  reader->position = start;
  gt_gguf_read_bytes (reader, stored, n_bytes);
  /* Each length is checked again, since the file may have changed in between. */
  for (guint64 i = 0, at = 0, length; i < count && reader->error == NULL; i++)
    {
      gsize n_left = n_bytes - at - (count - i) * sizeof length;

      if (reader->is_big_endian)
        gt_reverse_bytes ((guint8 *) stored + at, sizeof length);
      memcpy (&length, stored + at, sizeof length);
      if (length > n_left)
        gt_gguf_fail (reader, GT_ERROR_INVALID_FILE,
                      _ ("the file has changed since it was opened"));
      at += sizeof length + length;
    }
  return reader->error == NULL ? gt_gguf_strings_new (stored, count, &reader->error) : NULL;
}

static Type
read_type (GtGgufReader *reader, const char *key)
{
  guint32 type = gt_gguf_read_uint32 (reader);

  if (type < N_TYPES)
    return type;
  gt_gguf_fail (reader, GT_ERROR_INVALID_FILE, _ ("“%s” has a value of the wrong type"), key);
  return UINT8;
}

static GVariant *
read_array (GtGgufReader *reader, const char *key, int depth)
{
  Type type = read_type (reader, key);
  guint64 count = gt_gguf_read_uint64 (reader);

  if (type != ARRAY)
    return type == STRING ? read_strings (reader, count) : read_numbers (reader, type, count, TRUE);

  g_auto (GVariantBuilder) builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("av"));
  for (guint64 i = 0; i < count && reader->error == NULL; i++)
    {
      count_value (&reader->n_values, depth + 1, &reader->error);

      g_autoptr (GVariant) inner =
          reader->error == NULL ? read_array (reader, key, depth + 1) : NULL;
      if (inner != NULL)
        g_variant_builder_add (&builder, "v", inner);
    }
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

GVariant *
gt_gguf_read_value (GtGgufReader *reader, const char *key)
{
  count_value (&reader->n_values, 0, gt_gguf_error (reader));

  Type type = read_type (reader, key);
  g_autoptr (GVariant) value =
      type == ARRAY    ? read_array (reader, key, 1)
      : type == STRING ? g_variant_ref_sink (g_variant_new_take_string (gt_gguf_read_text (reader)))
                       : read_numbers (reader, type, 1, FALSE);
  return reader->error == NULL ? g_steal_pointer (&value) : NULL;
}

/* N_TYPES if there is none. */
static Type
find_type (const char *variant_type)
{
  Type type = 0;

  while (type < N_TYPES && !g_str_equal (types[type].variant_type, variant_type))
    type++;
  return type;
}

static void
refuse_type (GtGgufWriter *writer, const char *key, GVariant *value)
{
  gt_gguf_fail (writer, GT_ERROR_TYPE, _ ("“%s” has the type “%s”, which GGUF lacks"), key,
                g_variant_get_type_string (value));
}

static void
write_numbers (GtGgufWriter *writer, const char *key, Type type, GVariant *value)
{
  gconstpointer data = g_variant_get_data (value);
  gsize count = g_variant_get_size (value) / types[type].variant_size;
  gboolean fits = TRUE;

  if (type == FLOAT32)
    for (const double *number = data; count-- > 0; number++)
      {
        fits &= !isfinite (*number) || isfinite ((float) *number);
        gt_gguf_write_bytes (writer, &(float){ (float) *number }, sizeof (float));
      }
  else if (type == INT8)
    for (const gint16 *number = data; count-- > 0; number++)
      {
        fits &= *number >= G_MININT8 && *number <= G_MAXINT8;
        gt_gguf_write_bytes (writer, &(gint8){ (gint8) *number }, sizeof (gint8));
      }
  else
    gt_gguf_write_bytes (writer, data, g_variant_get_size (value));
  if (!fits)
    gt_gguf_fail (writer, GT_ERROR_ARGUMENT, _ ("“%s” has a number that does not fit in %s"), key,
                  type == INT8 ? "int8" : "float32");
}

static void
write_array (GtGgufWriter *writer, const char *key, GVariant *array, int depth)
{
  const char *name = g_variant_get_type_string (array);
  Type type = gt_gguf_is_strings (array) ? STRING : name[0] == 'a' ? find_type (name + 1) : N_TYPES;
  if (type == N_TYPES)
    {
      refuse_type (writer, key, array);
      return;
    }

  gsize count = g_variant_n_children (array), length;
  gt_gguf_write_uint32 (writer, type);
  gt_gguf_write_uint64 (writer, count);
  if (type == STRING)
    for (gsize i = 0; i < count && writer->error == NULL; i++)
      {
        const char *bytes = gt_gguf_strings_get (array, i, &length);

        gt_gguf_write_string (writer, bytes, length);
      }
  else if (type == ARRAY)
    for (gsize i = 0; i < count && writer->error == NULL; i++)
      {
        g_autoptr (GVariant) inner = NULL;

        g_variant_get_child (array, i, "v", &inner);
        count_value (&writer->n_values, depth + 1, &writer->error);
        if (writer->error == NULL)
          write_array (writer, key, inner, depth + 1);
      }
  else
    write_numbers (writer, key, type, array);
}

void
gt_gguf_write_value (GtGgufWriter *writer, const char *key, GVariant *value)
{
  Type type = find_type (g_variant_get_type_string (value));

  count_value (&writer->n_values, 0, gt_gguf_error (writer));
  gt_gguf_write_uint32 (writer, type == N_TYPES ? ARRAY : type);
  if (type == N_TYPES || type == ARRAY)
    write_array (writer, key, value, 1);
  else if (type == STRING)
    {
      gsize length;
      const char *text = g_variant_get_string (value, &length);

      gt_gguf_write_string (writer, text, length);
    }
  else
    write_numbers (writer, key, type, value);
}

gboolean
gt_gguf_check_value (const char *key, GVariant *value, GError **error)
{
  GtGgufWriter writer = { NULL };

  gt_gguf_write_value (&writer, key, value);
  return gt_gguf_writer_finish (&writer, error);
}
