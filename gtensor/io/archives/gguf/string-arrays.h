/* Arrays of strings, such as a vocabulary, as GVariants that take one block of memory.
 *
 * Their type is “as”, or “aay” if a string has a NUL or is not UTF-8. */
#pragma once

#include <glib.h>

/* Takes the strings one after another, each as its length in 8 bytes and then its bytes, which is
 * how GGUF stores them. The result is not floating. */
GVariant *gt_gguf_strings_new (const char *stored, gsize count, GError **error);

static inline gboolean
gt_gguf_is_strings (GVariant *value)
{
  return g_variant_is_of_type (value, G_VARIANT_TYPE_STRING_ARRAY)
         || g_variant_is_of_type (value, G_VARIANT_TYPE_BYTESTRING_ARRAY);
}

/* The bytes of an element, which last as long as @strings. They may lack a NUL at their end. */
const char *gt_gguf_strings_get (GVariant *strings, gsize index, gsize *length);
