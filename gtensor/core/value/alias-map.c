#include "gtensor/core/value/alias-map.h"

#include "gtensor/base/error.h"
#include "gtensor/core/value/alias.h"

/* Each key that maps to it holds a reference. */
typedef struct
{
  /* Their owners are held, so the keys stay valid if the tensor that they came from changes. */
  GtAliasKeys keys;
  GtValue value;
} Entry;

static void
entry_clear (gpointer data)
{
  Entry *entry = data;

  for (int i = 0; i < entry->keys.length; i++)
    gt_unref (entry->keys.owners[i]);
  gt_value_clear (&entry->value);
}

static void
entry_unref (gpointer entry)
{
  g_rc_box_release_full (entry, entry_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Entry, entry_unref)

void
gt_alias_map_init (GtAliasMap *map)
{
  *map = (GtAliasMap){ g_hash_table_new_full (NULL, NULL, NULL, entry_unref), 0 };
}

void
gt_alias_map_clear (GtAliasMap *map)
{
  g_clear_pointer (&map->entries_by_key, g_hash_table_unref);
}

static Entry *
find_entry (const GtAliasMap *map, const GtValue *key)
{
  GtAliasKeys keys = gt_value_alias_keys (key);
  Entry *entry = NULL;

  for (int i = 0; i < keys.length && entry == NULL; i++)
    entry = g_hash_table_lookup (map->entries_by_key, keys.keys[i]);
  return entry;
}

const GtValue *
gt_alias_map_lookup (const GtAliasMap *map, const GtValue *key)
{
  Entry *entry = find_entry (map, key);

  return entry != NULL ? &entry->value : NULL;
}

gboolean
gt_alias_map_put (GtAliasMap *map, const GtValue *key, const GtValue *value, GError **error)
{
  Entry *present = find_entry (map, key);
  if (present != NULL)
    {
      gt_value_replace (&present->value, gt_value_copy (value));
      return TRUE;
    }

  GtAliasKeys keys = gt_value_alias_keys (key);
  if (keys.length == 0)
    return gt_fail (error, GT_ERROR_TYPE, _ ("this %s aliases nothing, so it could never be found"),
                    gt_tag_name (key->tag));

  g_autoptr (Entry) entry = g_rc_box_new (Entry);
  *entry = (Entry){ keys, gt_value_copy (value) };
  for (int i = 0; i < keys.length; i++)
    {
      gt_ref (keys.owners[i]);
      g_hash_table_insert (map->entries_by_key, (gpointer) keys.keys[i], g_rc_box_acquire (entry));
    }
  map->length++;
  return TRUE;
}

gboolean
gt_alias_map_remove (GtAliasMap *map, const GtValue *key)
{
  Entry *found = find_entry (map, key);
  if (found == NULL)
    return FALSE;

  g_autoptr (Entry) entry = g_rc_box_acquire (found);
  for (int i = 0; i < entry->keys.length; i++)
    g_hash_table_remove (map->entries_by_key, entry->keys.keys[i]);
  map->length--;
  return TRUE;
}
