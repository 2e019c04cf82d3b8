#include "gtensor/core/value/dict.h"

#include "gtensor/base/error.h"
#include "gtensor/core/value/value-equal.h"
#include "gtensor/core/value/value-hash.h"

#define MIN_BUCKETS 8

static void
dict_empty (GtDict *dict)
{
  g_clear_pointer (&dict->buckets, g_free);
  dict->n_buckets = dict->length = 0;
  gt_container_empty (&dict->container.object);
}

static void
dict_dispose (GtObject *object)
{
  GtDict *dict = (GtDict *) object;

  dict_empty (dict);
  g_free (dict->class_name);
}

static GtDict *
dict_new (GtTag key_tag, GtTag value_tag, const char *class_name)
{
  static const GtObjectClass klass = { .dispose = dict_dispose };
  GtDict *dict = gt_container_new (&klass, sizeof *dict);

  dict->key_tag = key_tag;
  dict->value_tag = value_tag;
  dict->class_name = g_strdup (class_name);
  return dict;
}

gboolean
gt_value_new_dict (GtTag key_tag, GtTag value_tag, GtValue *result, GError **error)
{
  if (!gt_element_tag_check (key_tag, error) || !gt_element_tag_check (value_tag, error)
      || !gt_tag_check_hashable (key_tag, error))
    return FALSE;
  *result = gt_value_take (GT_TAG_DICT, dict_new (key_tag, value_tag, NULL));
  return TRUE;
}

GtValue
gt_value_new_object (const char *class_name)
{
  return gt_value_take (GT_TAG_OBJECT, dict_new (GT_TAG_STRING, GT_TAG_ANY, class_name));
}

gboolean
gt_dict_check_key (const GtDict *dict, const GtValue *key, GError **error)
{
  guint hash;

  return gt_element_check (key, dict->key_tag, error) && gt_value_hash (key, &hash, error);
}

/* The bucket of @key, or the free one where it would go. A hole matches no key. */
static gsize *
find_bucket (const GtDict *dict, const GtValue *key)
{
  guint hash = 0;

  gt_value_try_hash (key, &hash);
  for (gsize probe = hash;; probe++)
    {
      gsize *bucket = &dict->buckets[probe & (dict->n_buckets - 1)];

      if (*bucket == 0 || gt_value_is_same_key (&dict->container.items[*bucket - 1], key))
        return bucket;
    }
}

/* The position among the items of the value of @key, or 0. */
static gsize
find_value (const GtDict *dict, const GtValue *key)
{
  return dict->length > 0 ? *find_bucket (dict, key) : 0;
}

const GtValue *
gt_dict_lookup (const GtDict *dict, const GtValue *key)
{
  gsize position = find_value (dict, key);

  return position != 0 ? &dict->container.items[position] : NULL;
}

/* Takes a pair whose key is new. The capacity must be enough. */
static void
add_pair (GtDict *dict, GtValue key, GtValue value)
{
  GtContainer *container = &dict->container;

  *find_bucket (dict, &key) = container->n_items + 1;
  container->items[container->n_items++] = key;
  container->items[container->n_items++] = value;
}

/* Removes the holes, and rehashes with capacity for twice the present pairs. */
static gboolean
rebuild (GtDict *dict, GError **error)
{
  GtContainer *container = &dict->container;
  gsize n_items = container->n_items;
  gsize n_buckets = MIN_BUCKETS;

  while (n_buckets < 4 * dict->length)
    n_buckets *= 2;
  if (!gt_container_reserve (container, n_buckets, error))
    return FALSE;
  gsize *buckets = g_try_new0 (gsize, n_buckets);
  if (buckets == NULL)
    return gt_fail (error, GT_ERROR_NO_MEMORY, _ ("there is no memory for %zu values"), n_buckets);

  g_free (dict->buckets);
  dict->buckets = buckets;
  dict->n_buckets = n_buckets;
  container->n_items = 0;
  for (gsize i = 0; i < n_items; i += 2)
    if (container->items[i].tag != GT_TAG_ANY)
      add_pair (dict, container->items[i], container->items[i + 1]);
  return TRUE;
}

gboolean
gt_dict_put (GtDict *dict, const GtValue *key, const GtValue *value, GError **error)
{
  if (!gt_dict_check_key (dict, key, error) || !gt_element_check (value, dict->value_tag, error))
    return FALSE;

  /* The two may lie in the array that is about to move. */
  GtValue pair[] = { *key, *value };
  gsize position = find_value (dict, key);
  if (position != 0)
    {
      gt_value_replace (&dict->container.items[position], gt_value_copy (value));
      return TRUE;
    }

  if (dict->container.n_items == dict->n_buckets && !rebuild (dict, error))
    return FALSE;
  add_pair (dict, gt_value_copy (&pair[0]), gt_value_copy (&pair[1]));
  dict->length++;
  return TRUE;
}

gboolean
gt_dict_remove (GtDict *dict, const GtValue *key)
{
  gsize position = find_value (dict, key);
  if (position == 0)
    return FALSE;

  GtValue *present = &dict->container.items[position];
  g_auto (GtValue) old_key = present[-1];
  g_auto (GtValue) old_value = present[0];
  present[-1] = present[0] = GT_HOLE;
  dict->length--;
  return TRUE;
}

void
gt_value_remove_all (const GtValue *value)
{
  if (value->tag == GT_TAG_LIST)
    gt_container_empty (value->object);
  else
    dict_empty (value->dict);
}
