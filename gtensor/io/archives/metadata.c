#include "gtensor/io/archives/archive.h"
#include "gtensor/io/archives/gguf/values.h"

void
gt_archive_put_value (GtArchive *archive, const char *key, GVariant *value)
{
  g_autoptr (GVariant) held = value != NULL ? g_variant_ref_sink (value) : NULL;
  /* @key may be the one in a table. */
  g_autofree char *copy = g_strdup (key);

  g_hash_table_remove (archive->metadata, copy);
  g_hash_table_remove (archive->values, copy);
  if (held != NULL && g_variant_is_of_type (held, G_VARIANT_TYPE_STRING))
    g_hash_table_insert (archive->metadata, g_steal_pointer (&copy),
                         g_variant_dup_string (held, NULL));
  else if (held != NULL)
    g_hash_table_insert (archive->values, g_steal_pointer (&copy), g_steal_pointer (&held));
}

gboolean
gt_archive_set_metadata (GtArchive *archive, const char *key, const char *value, GError **error)
{
  if (value != NULL
      && !(gt_archive_check_text (key, error) && gt_archive_check_text (value, error)))
    return FALSE;
  gt_archive_put_value (archive, key, value != NULL ? g_variant_new_string (value) : NULL);
  return TRUE;
}

gboolean
gt_archive_set_value (GtArchive *archive, const char *key, GVariant *value, GError **error)
{
  g_autoptr (GVariant) given = value != NULL ? g_variant_ref_sink (value) : NULL;
  /* The writer copies its bytes. */
  g_autoptr (GVariant) normal = given != NULL ? g_variant_get_normal_form (given) : NULL;

  if (normal != NULL
      && !(gt_archive_check_text (key, error) && gt_gguf_check_value (key, normal, error)))
    return FALSE;
  gt_archive_put_value (archive, key, normal);
  return TRUE;
}

GVariant *
gt_archive_get_value (const GtArchive *archive, const char *key)
{
  const char *text = g_hash_table_lookup (archive->metadata, key);
  GVariant *value =
      text != NULL ? g_variant_new_string (text) : g_hash_table_lookup (archive->values, key);

  return value != NULL ? g_variant_ref_sink (value) : NULL;
}

GStrv
gt_archive_list_keys (const GtArchive *archive)
{
  g_autoptr (GList) keys = g_list_sort (g_list_concat (g_hash_table_get_keys (archive->metadata),
                                                       g_hash_table_get_keys (archive->values)),
                                        (GCompareFunc) strcmp);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (GList *key = keys; key != NULL; key = key->next)
    g_strv_builder_add (builder, key->data);
  return g_strv_builder_end (builder);
}

void
gt_archive_copy_metadata (GtArchive *archive, const GtArchive *original)
{
  GHashTableIter iter;
  gpointer key, value;

  g_hash_table_iter_init (&iter, original->metadata);
  while (g_hash_table_iter_next (&iter, &key, &value))
    g_hash_table_insert (archive->metadata, g_strdup (key), g_strdup (value));
  g_hash_table_iter_init (&iter, original->values);
  while (g_hash_table_iter_next (&iter, &key, &value))
    g_hash_table_insert (archive->values, g_strdup (key), g_variant_ref (value));
}
