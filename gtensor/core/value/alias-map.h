/* A map in which a value finds the entry of any value that it aliases.
 *
 * Aliasing is not transitive, so no one hash finds every alias: an entry is indexed under each of
 * its keys. No two entries alias each other. */
#pragma once

#include "gtensor/core/value/value.h"

typedef struct
{
  GHashTable *entries_by_key;
  gsize length;
} GtAliasMap;

void gt_alias_map_init (GtAliasMap *map);
void gt_alias_map_clear (GtAliasMap *map);

/* The borrowed value, or NULL. */
const GtValue *gt_alias_map_lookup (const GtAliasMap *map, const GtValue *key);

/* Replaces the value that a lookup would find, or adds an entry. Fails if @key has no alias keys.
 */
gboolean gt_alias_map_put (GtAliasMap *map, const GtValue *key, const GtValue *value,
                           GError **error);

/* Removes the entry that a lookup would find. FALSE if there is none. */
gboolean gt_alias_map_remove (GtAliasMap *map, const GtValue *key);
