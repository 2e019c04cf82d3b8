#include "gtensor/core/value/alias.h"

#include "gtensor/core/opaque.h"
#include "gtensor/core/value/container.h"
#include "gtensor/core/value/future.h"
#include "gtensor/core/value/value-hash.h"

#define PREFETCH_DISTANCE 16

static void
add_key (GtAliasKeys *keys, gconstpointer key, gpointer owner)
{
  keys->keys[keys->length] = key;
  keys->owners[keys->length++] = owner;
}

static void
add_tensor_keys (GtAliasKeys *keys, const GtTensor *tensor)
{
  if (gt_tensor_is_sparse (tensor))
    {
      for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
        if (tensor->parts[i] != NULL)
          add_key (keys, tensor->parts[i]->storage, tensor->parts[i]->storage);
    }
  else if (!gt_tensor_has_storage (tensor))
    add_key (keys, tensor->opaque->identity, tensor->opaque);
  else
    add_key (keys, tensor->storage, tensor->storage);
}

static gboolean
is_mutable (GtTag tag)
{
  return tag >= GT_TAG_TENSOR && tag != GT_TAG_TUPLE && tag != GT_TAG_QUANTIZER;
}

GtAliasKeys
gt_value_alias_keys (const GtValue *value)
{
  GtAliasKeys keys = { 0 };

  if (!is_mutable (value->tag) || gt_value_is_null (value))
    return keys;
  if (value->tag == GT_TAG_TENSOR)
    add_tensor_keys (&keys, value->tensor);
  else
    add_key (&keys, gt_value_address (value), value->object);
  return keys;
}

gboolean
gt_value_is_alias_of (const GtValue *a, const GtValue *b)
{
  GtAliasKeys ours = gt_value_alias_keys (a);
  GtAliasKeys theirs = gt_value_alias_keys (b);

  for (int i = 0; i < ours.length; i++)
    for (int j = 0; j < theirs.length; j++)
      if (ours.keys[i] == theirs.keys[j])
        return TRUE;
  return FALSE;
}

gboolean
gt_tensor_is_alias_of (GtTensor *a, GtTensor *b)
{
  return gt_value_is_alias_of (&(GtValue){ .tag = GT_TAG_TENSOR, .tensor = a },
                               &(GtValue){ .tag = GT_TAG_TENSOR, .tensor = b });
}

guint
gt_value_hash_aliased (const GtValue *value)
{
  GtAliasKeys keys = gt_value_alias_keys (value);

  return keys.length > 0 ? gt_hash_address (keys.keys[0]) : 0;
}

/* A depth-first walk that visits each container or future once. It borrows everything, since it
 * runs no code that could change what it walks. */
typedef struct
{
  /* The runs of values still to visit, the innermost last. */
  GArray *runs;
  GHashTable *entered;
} Walk;

typedef struct
{
  const GtValue *next;
  gsize n_left;
} Run;

static void
walk_push (Walk *walk, const GtValue *values, gsize length)
{
  Run run = { values, length };

  if (length > 0)
    g_array_append_val (walk->runs, run);
}

static Walk
walk_new (const GtValue *root)
{
  Walk walk = { g_array_new (FALSE, FALSE, sizeof (Run)), g_hash_table_new (NULL, NULL) };

  walk_push (&walk, root, 1);
  return walk;
}

static void
walk_clear (Walk *walk)
{
  g_array_unref (walk->runs);
  g_hash_table_unref (walk->entered);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Walk, walk_clear)

/* Queues what is inside @value. FALSE if it is a hole or has been entered before. */
static gboolean
walk_enter (Walk *walk, const GtValue *value)
{
  gboolean is_future = value->tag == GT_TAG_FUTURE && !gt_value_is_null (value);

  if (!is_future && !gt_value_is_container (value))
    return value->tag != GT_TAG_ANY;
  if (!g_hash_table_add (walk->entered, value->object))
    return FALSE;

  if (!is_future)
    walk_push (walk, value->container->items, value->container->n_items);
  else if (gt_future_is_done (value->future) && value->future->error == NULL)
    walk_push (walk, &value->future->value, 1);
  return TRUE;
}

static const GtValue *
walk_next (Walk *walk)
{
  while (walk->runs->len > 0)
    {
      Run *run = &g_array_index (walk->runs, Run, walk->runs->len - 1);
      const GtValue *value = run->next++;

      /* Large lists do not fit the cache, so without a prefetch each tensor would be a cache
       * miss. */
      if (run->n_left > PREFETCH_DISTANCE && value[PREFETCH_DISTANCE].tag == GT_TAG_TENSOR)
        {
          __builtin_prefetch (&value[PREFETCH_DISTANCE].tensor->kind);
          __builtin_prefetch (&value[PREFETCH_DISTANCE].tensor->storage);
        }
      if (--run->n_left == 0)
        g_array_set_size (walk->runs, walk->runs->len - 1);
      if (walk_enter (walk, value))
        return value;
    }
  return NULL;
}

static gboolean
holds_any_key (GHashTable *set, const GtAliasKeys *keys)
{
  for (int i = 0; i < keys->length; i++)
    if (g_hash_table_contains (set, keys->keys[i]))
      return TRUE;
  return FALSE;
}

static void
add_keys (GHashTable *set, const GtAliasKeys *keys)
{
  for (int i = 0; i < keys->length; i++)
    g_hash_table_add (set, (gpointer) keys->keys[i]);
}

GArray *
gt_value_get_sub_values (const GtValue *value)
{
  g_auto (Walk) walk = walk_new (value);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GArray *found = gt_value_array_new ();

  while ((value = walk_next (&walk)) != NULL)
    {
      GtAliasKeys keys = gt_value_alias_keys (value);

      if (holds_any_key (seen, &keys))
        continue;
      add_keys (seen, &keys);
      gt_value_array_add (found, gt_value_copy (value));
    }
  return found;
}

gboolean
gt_value_overlaps (const GtValue *a, const GtValue *b)
{
  g_auto (Walk) ours = walk_new (a);
  g_auto (Walk) theirs = walk_new (b);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  const GtValue *value;

  while ((value = walk_next (&ours)) != NULL)
    {
      GtAliasKeys keys = gt_value_alias_keys (value);

      add_keys (seen, &keys);
    }
  while ((value = walk_next (&theirs)) != NULL)
    {
      GtAliasKeys keys = gt_value_alias_keys (value);

      if (holds_any_key (seen, &keys))
        return TRUE;
    }
  return FALSE;
}
