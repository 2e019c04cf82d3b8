/* Metadata as settings, for the getters of config-file.h to check. */
#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/gguf/gguf.h"

/* A float32 that stands for 0.7 gives 0.7, not 0.699999988. */
static double
shorten (double number)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  double shorter = g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.7g", number), NULL);

  return (float) shorter == (float) number ? shorter : number;
}

static JsonNode *
to_json (GVariant *value)
{
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_TUPLE))
    {
      g_autoptr (GVariant) number = g_variant_get_child_value (value, 0);

      return json_gvariant_serialize (number);
    }
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    return json_node_init_double (json_node_alloc (), shorten (g_variant_get_double (value)));
  return g_variant_is_container (value) ? json_from_string ("[\"…\"]", NULL)
                                        : json_gvariant_serialize (value);
}

gboolean
gt_gguf_get_settings (GtConfig *settings, const GtArchive *archive, GFile *file, const char *prefix,
                      GError **error)
{
  g_auto (GStrv) keys = gt_archive_list_keys (archive);

  *settings = (GtConfig){ file != NULL ? g_object_ref (file) : NULL, json_object_new () };
  for (char **key = keys; *key != NULL; key++)
    if (g_str_has_prefix (*key, prefix))
      {
        const char *text = g_hash_table_lookup (archive->metadata, *key);

        /* The message about a wrong string is cut from a copy with escapes. */
        if (text == NULL)
          json_object_set_member (settings->object, *key,
                                  to_json (g_hash_table_lookup (archive->values, *key)));
        else if (gt_check_headroom (strlen (text), 16, error))
          json_object_set_string_member (settings->object, *key, text);
        else
          return FALSE;
      }
  return TRUE;
}
