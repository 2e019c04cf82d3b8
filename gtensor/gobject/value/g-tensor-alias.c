#include "gtensor/gobject/value/g-tensor-alias.h"

#include "gtensor/core/value/alias-map.h"
#include "gtensor/core/value/alias.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-tensor-alias
 * @title: Aliasing
 * @short_description: Which tensors and values share memory
 *
 * Aliasing is not transitive: a sparse tensor aliases both its indices and its values. So a hash
 * table of your own on g_ivalue_hash_aliased() can miss an alias. The set and the map here do not.
 *
 * An entry keeps alive, and goes on standing for, what its value shared when it was added. Changing
 * a set or a map that other threads use needs the caller’s own lock.
 */

/**
 * g_tensor_is_alias_of:
 * @self: a tensor
 * @other: a tensor
 *
 * Checks whether the two share a storage or an opaque buffer, even in ranges that do not meet. A
 * sparse tensor has the storages of its indices and of its values. The undefined tensor has none.
 *
 * Returns: whether they alias
 */
gboolean
g_tensor_is_alias_of (GTensor *self, GTensor *other)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && G_IS_TENSOR (other), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) other_core = gt_tensor_unwrap (other);
  return gt_tensor_is_alias_of (core, other_core);
}

/**
 * GTensorAliasSet:
 *
 * A set of values, no two of which alias.
 */
struct _GTensorAliasSet
{
  GObject parent_instance;
  GtAliasMap map;
};

G_DEFINE_FINAL_TYPE (GTensorAliasSet, g_tensor_alias_set, G_TYPE_OBJECT)

static void
g_tensor_alias_set_finalize (GObject *object)
{
  gt_alias_map_clear (&G_TENSOR_ALIAS_SET (object)->map);
  G_OBJECT_CLASS (g_tensor_alias_set_parent_class)->finalize (object);
}

static void
g_tensor_alias_set_class_init (GTensorAliasSetClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_alias_set_finalize;
}

static void
g_tensor_alias_set_init (GTensorAliasSet *self)
{
  gt_alias_map_init (&self->map);
}

/**
 * g_tensor_alias_set_new:
 *
 * Makes an empty set.
 *
 * Returns: (transfer full): the set
 */
GTensorAliasSet *
g_tensor_alias_set_new (void)
{
  return g_object_new (G_TYPE_TENSOR_ALIAS_SET, NULL);
}

/**
 * g_tensor_alias_set_add:
 * @self: a set
 * @value: a value
 *
 * Adds @value, unless it aliases a member or can alias nothing.
 *
 * Returns: whether it was added
 */
gboolean
g_tensor_alias_set_add (GTensorAliasSet *self, GIValue *value)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_SET (self) && G_IS_IVALUE (value), FALSE);

  g_auto (GtValue) key = gt_ivalue_unwrap (value);
  return gt_alias_map_lookup (&self->map, &key) == NULL
         && gt_alias_map_put (&self->map, &key, &GT_NONE, NULL);
}

/**
 * g_tensor_alias_set_contains:
 * @self: a set
 * @value: a value
 *
 * Looks for a member that @value aliases, in constant time.
 *
 * Returns: whether there is one
 */
gboolean
g_tensor_alias_set_contains (GTensorAliasSet *self, GIValue *value)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_SET (self) && G_IS_IVALUE (value), FALSE);

  g_auto (GtValue) key = gt_ivalue_unwrap (value);
  return gt_alias_map_lookup (&self->map, &key) != NULL;
}

/**
 * g_tensor_alias_set_remove:
 * @self: a set
 * @value: a value
 *
 * Removes one member that @value aliases.
 *
 * Returns: whether there was one
 */
gboolean
g_tensor_alias_set_remove (GTensorAliasSet *self, GIValue *value)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_SET (self) && G_IS_IVALUE (value), FALSE);

  g_auto (GtValue) key = gt_ivalue_unwrap (value);
  return gt_alias_map_remove (&self->map, &key);
}

/**
 * g_tensor_alias_set_get_length:
 * @self: a set
 *
 * Counts the members.
 *
 * Returns: the count
 */
gint64
g_tensor_alias_set_get_length (GTensorAliasSet *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_SET (self), 0);

  return (gint64) self->map.length;
}

/**
 * GTensorAliasMap:
 *
 * A map in which a key finds the entry of any key that it aliases.
 */
struct _GTensorAliasMap
{
  GObject parent_instance;
  GtAliasMap map;
};

G_DEFINE_FINAL_TYPE (GTensorAliasMap, g_tensor_alias_map, G_TYPE_OBJECT)

static void
g_tensor_alias_map_finalize (GObject *object)
{
  gt_alias_map_clear (&G_TENSOR_ALIAS_MAP (object)->map);
  G_OBJECT_CLASS (g_tensor_alias_map_parent_class)->finalize (object);
}

static void
g_tensor_alias_map_class_init (GTensorAliasMapClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_alias_map_finalize;
}

static void
g_tensor_alias_map_init (GTensorAliasMap *self)
{
  gt_alias_map_init (&self->map);
}

/**
 * g_tensor_alias_map_new:
 *
 * Makes an empty map.
 *
 * Returns: (transfer full): the map
 */
GTensorAliasMap *
g_tensor_alias_map_new (void)
{
  return g_object_new (G_TYPE_TENSOR_ALIAS_MAP, NULL);
}

/**
 * g_tensor_alias_map_put:
 * @self: a map
 * @key: a value that can alias
 * @value: any value
 * @error: return location for an error
 *
 * Gives the entry that g_tensor_alias_map_lookup() would find a new value, or else adds an entry.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_alias_map_put (GTensorAliasMap *self, GIValue *key, GIValue *value, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_MAP (self) && G_IS_IVALUE (key) && G_IS_IVALUE (value),
                        FALSE);

  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  g_auto (GtValue) added = gt_ivalue_unwrap (value);
  return gt_checked (gt_alias_map_put (&self->map, &wanted, &added, error), "put", error);
}

/**
 * g_tensor_alias_map_lookup:
 * @self: a map
 * @key: a value
 *
 * Finds an entry that @key aliases, in constant time. A sparse tensor may alias several, and then
 * finds the one of its values first.
 *
 * Returns: (transfer full) (nullable): the entry’s value, or %NULL if there is none
 */
GIValue *
g_tensor_alias_map_lookup (GTensorAliasMap *self, GIValue *key)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_MAP (self) && G_IS_IVALUE (key), NULL);

  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  const GtValue *found = gt_alias_map_lookup (&self->map, &wanted);
  return found != NULL ? gt_ivalue_wrap (gt_value_copy (found)) : NULL;
}

/**
 * g_tensor_alias_map_remove:
 * @self: a map
 * @key: a value
 *
 * Removes the entry that g_tensor_alias_map_lookup() would find.
 *
 * Returns: whether there was one
 */
gboolean
g_tensor_alias_map_remove (GTensorAliasMap *self, GIValue *key)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_MAP (self) && G_IS_IVALUE (key), FALSE);

  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  return gt_alias_map_remove (&self->map, &wanted);
}

/**
 * g_tensor_alias_map_get_length:
 * @self: a map
 *
 * Counts the entries.
 *
 * Returns: the count
 */
gint64
g_tensor_alias_map_get_length (GTensorAliasMap *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ALIAS_MAP (self), 0);

  return (gint64) self->map.length;
}
