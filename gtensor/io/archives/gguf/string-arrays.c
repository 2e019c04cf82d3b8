#include "gtensor/io/archives/gguf/string-arrays.h"

#include "gtensor/base/allocator.h"

static const char *
read_next (const char **at, guint64 *length)
{
  const char *bytes = *at + sizeof *length;

  memcpy (length, *at, sizeof *length);
  *at = bytes + *length;
  return bytes;
}

/* GVariantBuilder would make an object of each string, so this writes the serialized form: the
 * elements, and then the offset of each one's end, in as few bytes as reach all of the array. */
GVariant *
gt_gguf_strings_new (const char *stored, gsize count, GError **error)
{
  const char *at = stored;
  gboolean is_text = TRUE;
  gsize n_bytes = 0, offset_size = 1;
  guint64 length;

  for (gsize i = 0; i < count; i++, n_bytes += length)
    {
      const char *bytes = read_next (&at, &length);

      is_text = is_text && g_utf8_validate_len (bytes, length, NULL);
    }
  n_bytes += is_text ? count : 0;
  while (offset_size < sizeof (guint64) && (n_bytes + count * offset_size) >> (8 * offset_size) > 0)
    offset_size *= 2;

  gsize size = n_bytes + count * offset_size;
  char *data = gt_alloc (size, error);
  if (data == NULL)
    return NULL;

  at = stored;
  for (guint64 i = 0, end = 0; i < count; i++)
    {
      const char *bytes = read_next (&at, &length);

      memcpy (data + end, bytes, length);
      end += length;
      if (is_text)
        data[end++] = '\0';
      memcpy (data + n_bytes + i * offset_size, &end, offset_size);
    }
  return g_variant_ref_sink (g_variant_new_from_data (is_text ? G_VARIANT_TYPE_STRING_ARRAY
                                                              : G_VARIANT_TYPE_BYTESTRING_ARRAY,
                                                      data, size, TRUE, gt_free, data));
}

const char *
gt_gguf_strings_get (GVariant *strings, gsize index, gsize *length)
{
  /* Once it is serialized, its elements point into it. */
  g_variant_get_data (strings);

  g_autoptr (GVariant) element = g_variant_get_child_value (strings, index);
  const char *bytes = g_variant_is_of_type (element, G_VARIANT_TYPE_STRING)
                          ? g_variant_get_string (element, length)
                          : g_variant_get_fixed_array (element, length, 1);
  return *length > 0 ? bytes : "";
}
