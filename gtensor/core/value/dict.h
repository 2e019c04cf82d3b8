/* A hash table of values that keeps insertion order. An object is one with a class name, whose keys
 * are the names of its slots. */
#pragma once

#include "gtensor/core/value/container.h"

typedef struct GtDict
{
  GtContainer container;
  GtTag key_tag;
  GtTag value_tag;
  char *class_name; /* NULL in a Dict */
  gsize length;
  /* Open addressing with linear probes. A bucket holds the position in the items of a value, which
   * is odd, or 0 if it is free. There are at least as many buckets as items, so half stay free. */
  gsize *buckets;
  gsize n_buckets;
} GtDict;

gboolean gt_value_new_dict (GtTag key_tag, GtTag value_tag, GtValue *result, GError **error);
GtValue gt_value_new_object (const char *class_name);

/* Fails unless @key has the dict's key type and a hash. */
gboolean gt_dict_check_key (const GtDict *dict, const GtValue *key, GError **error);

/* The borrowed value, or NULL. */
const GtValue *gt_dict_lookup (const GtDict *dict, const GtValue *key);

/* A key that is already there keeps its place. */
gboolean gt_dict_put (GtDict *dict, const GtValue *key, const GtValue *value, GError **error);

/* FALSE if the key was not there. */
gboolean gt_dict_remove (GtDict *dict, const GtValue *key);

/* Releases all that a list, a dict or an object holds. */
void gt_value_remove_all (const GtValue *value);
