#include "gtensor/gobject/value/g-ivalue-containers.h"

#include "gtensor/base/allocator.h"
#include "gtensor/core/value/dict.h"
#include "gtensor/gobject/value/ivalue-private.h"
#include "gtensor/ops/value/value-print.h"

/**
 * SECTION:g-ivalue-containers
 * @title: Containers
 * @short_description: Tuples, lists, dicts and objects
 *
 * A container shares the payloads of the values that it is given. Tuples and lists have items, by
 * index; a negative index counts from the end. Dicts and objects have entries, by key, and keep
 * them in the order in which they were first put. An object’s keys are Strings: its slots’ names.
 *
 * Any value with a hash can be a key. Keys are compared as by g_ivalue_equals(), except that
 * tensors are compared by identity.
 */

/* A #GIValue with its place in an array, roughly. */
#define WRAPPER_BYTES 96

static gboolean
check_container (const GtValue *value, GError **error)
{
  if (!gt_value_is_container (value))
    return gt_fail (error, GT_ERROR_TYPE, _ ("expected a container, got %s"),
                    gt_tag_name (value->tag));
  return TRUE;
}

static gboolean
has_entries (const GtValue *value)
{
  return value->tag == GT_TAG_DICT || value->tag == GT_TAG_OBJECT;
}

static gboolean
check_has_entries (const GtValue *value, GError **error)
{
  if (!has_entries (value))
    return gt_fail (error, GT_ERROR_TYPE, _ ("expected Dict or Object, got %s"),
                    gt_tag_name (value->tag));
  return TRUE;
}

static gboolean
check_key (const GtValue *value, const GtValue *key, GError **error)
{
  return check_has_entries (value, error) && gt_dict_check_key (value->dict, key, error);
}

static gboolean
refuse_key (const GtValue *key, GError **error)
{
  g_autofree char *text = gt_value_to_string (key);

  return gt_fail (error, GT_ERROR_NOT_FOUND, _ ("there is no key %s"), text);
}

static gboolean
check_headroom_for_wrappers (const GtValue *value, GError **error)
{
  return gt_check_headroom (value->container->n_items, WRAPPER_BYTES, error);
}

/**
 * g_ivalue_new_tuple:
 * @items: (array length=n_items) (nullable): the items
 * @n_items: how many there are
 * @error: return location for an error
 *
 * Makes a Tuple, whose items are fixed.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_tuple (GIValue **items, gsize n_items, GError **error)
{
  g_autoptr (GArray) values = gt_ivalue_unwrap_all (items, n_items, error);
  GtValue tuple;

  return gt_ivalue_wrap_result (
      values != NULL && gt_value_new_tuple ((GtValue *) values->data, n_items, &tuple, error),
      &tuple, "new_tuple", error);
}

/**
 * g_ivalue_new_list:
 * @element_tag: the tag that every item must have, or %G_TENSOR_TAG_ANY
 * @items: (array length=n_items) (nullable): the first items
 * @n_items: how many there are
 * @error: return location for an error
 *
 * Makes a List.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_list (GTensorTag element_tag, GIValue **items, gsize n_items, GError **error)
{
  g_autoptr (GArray) values = gt_ivalue_unwrap_all (items, n_items, error);
  GtValue list;

  return gt_ivalue_wrap_result (values != NULL
                                    && gt_value_new_list ((GtTag) element_tag,
                                                          (GtValue *) values->data, n_items, &list,
                                                          error),
                                &list, "new_list", error);
}

/**
 * g_ivalue_new_dict:
 * @key_tag: the tag that every key must have, or %G_TENSOR_TAG_ANY
 * @element_tag: the same for the values
 * @error: return location for an error
 *
 * Makes an empty Dict.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_dict (GTensorTag key_tag, GTensorTag element_tag, GError **error)
{
  GtValue dict;

  return gt_ivalue_wrap_result (
      gt_value_new_dict ((GtTag) key_tag, (GtTag) element_tag, &dict, error), &dict, "new_dict",
      error);
}

/**
 * g_ivalue_new_object:
 * @class_name: the name of its class
 *
 * Makes an Object with no slots yet.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_object (const char *class_name)
{
  g_return_val_if_fail (class_name != NULL, NULL);

  return gt_ivalue_wrap (gt_value_new_object (class_name));
}

/**
 * g_ivalue_get_length:
 * @self: a container
 * @error: return location for an error
 *
 * Counts the items or entries.
 *
 * Returns: the count, or -1 on failure
 */
gint64
g_ivalue_get_length (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), -1);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  if (!gt_checked (check_container (&value, error), "get_length", error))
    return -1;
  return (gint64) (has_entries (&value) ? value.dict->length : value.container->n_items);
}

/**
 * g_ivalue_get_element_tag:
 * @self: a container
 * @error: return location for an error
 *
 * Gets the tag that a list’s items or a dict’s values must have.
 *
 * Returns: the tag; %G_TENSOR_TAG_ANY for a tuple or an object, and on failure
 */
GTensorTag
g_ivalue_get_element_tag (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), G_TENSOR_TAG_ANY);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  if (!gt_checked (check_container (&value, error), "get_element_tag", error)
      || value.tag == GT_TAG_TUPLE)
    return G_TENSOR_TAG_ANY;
  return (GTensorTag) (has_entries (&value) ? value.dict->value_tag : value.list->element_tag);
}

/**
 * g_ivalue_get_elements:
 * @self: a container
 * @error: return location for an error
 *
 * Lists the items, or the values of the entries, in order.
 *
 * Returns: (transfer container) (element-type GIValue): the values
 */
GPtrArray *
g_ivalue_get_elements (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  if (!gt_checked (check_container (&value, error) && check_headroom_for_wrappers (&value, error),
                   "get_elements", error))
    return NULL;
  if (has_entries (&value) && value.container->n_items > 0)
    return gt_ivalue_wrap_all (value.container->items + 1, value.container->n_items - 1, 2);
  return gt_ivalue_wrap_all (value.container->items, value.container->n_items, 1);
}

/**
 * g_ivalue_remove_all:
 * @self: a list, a dict or an object
 * @error: return location for an error
 *
 * Empties the container.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_remove_all (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), FALSE);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  if (value.tag != GT_TAG_LIST && !has_entries (&value))
    return gt_fail (error, GT_ERROR_TYPE, _ ("%s: expected List, Dict or Object, got %s"),
                    "remove_all", gt_tag_name (value.tag));
  gt_value_remove_all (&value);
  return TRUE;
}

/**
 * g_ivalue_get_item:
 * @self: a tuple or a list
 * @index: the item’s place
 * @error: return location for an error
 *
 * Gets an item.
 *
 * Returns: (transfer full): the item
 */
GIValue *
g_ivalue_get_item (GIValue *self, gint64 index, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  const GtValue *item = gt_value_check_sequence (&value, error)
                            ? gt_sequence_get (value.container, index, error)
                            : NULL;
  return gt_checked (item != NULL, "get_item", error) ? gt_ivalue_wrap (gt_value_copy (item))
                                                      : NULL;
}

/**
 * g_ivalue_set_item:
 * @self: a list
 * @index: the item’s place
 * @item: the new item
 * @error: return location for an error
 *
 * Replaces an item.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_set_item (GIValue *self, gint64 index, GIValue *item, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (item), FALSE);

  g_auto (GtValue) value = GT_NONE;
  g_auto (GtValue) added = gt_ivalue_unwrap (item);
  return gt_ivalue_unwrap_as (self, GT_TAG_LIST, &value, "set_item", error)
         && gt_checked (gt_list_set (value.list, index, &added, error), "set_item", error);
}

/**
 * g_ivalue_insert_item:
 * @self: a list
 * @index: the place of the item that will follow it, or the length
 * @item: the new item
 * @error: return location for an error
 *
 * Adds an item anywhere.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_insert_item (GIValue *self, gint64 index, GIValue *item, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (item), FALSE);

  g_auto (GtValue) value = GT_NONE;
  g_auto (GtValue) added = gt_ivalue_unwrap (item);
  return gt_ivalue_unwrap_as (self, GT_TAG_LIST, &value, "insert_item", error)
         && gt_checked (gt_list_insert (value.list, index, &added, error), "insert_item", error);
}

/**
 * g_ivalue_append:
 * @self: a list
 * @item: the new item
 * @error: return location for an error
 *
 * Adds an item at the end.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_append (GIValue *self, GIValue *item, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (item), FALSE);

  g_auto (GtValue) value = GT_NONE;
  g_auto (GtValue) added = gt_ivalue_unwrap (item);
  return gt_ivalue_unwrap_as (self, GT_TAG_LIST, &value, "append", error)
         && gt_checked (gt_list_append (value.list, &added, error), "append", error);
}

/**
 * g_ivalue_remove_item:
 * @self: a list
 * @index: the item’s place
 * @error: return location for an error
 *
 * Removes an item.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_remove_item (GIValue *self, gint64 index, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), FALSE);

  g_auto (GtValue) value = GT_NONE;
  g_auto (GtValue) removed = GT_NONE;
  return gt_ivalue_unwrap_as (self, GT_TAG_LIST, &value, "remove_item", error)
         && gt_checked (gt_list_remove (value.list, index, &removed, error), "remove_item", error);
}

/**
 * g_ivalue_get_key_tag:
 * @self: a dict or an object
 * @error: return location for an error
 *
 * Gets the tag that the keys must have.
 *
 * Returns: the tag, or %G_TENSOR_TAG_ANY on failure
 */
GTensorTag
g_ivalue_get_key_tag (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), G_TENSOR_TAG_ANY);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  if (!gt_checked (check_has_entries (&value, error), "get_key_tag", error))
    return G_TENSOR_TAG_ANY;
  return (GTensorTag) value.dict->key_tag;
}

/**
 * g_ivalue_get_keys:
 * @self: a dict or an object
 * @error: return location for an error
 *
 * Lists the keys, in order.
 *
 * Returns: (transfer container) (element-type GIValue): the keys
 */
GPtrArray *
g_ivalue_get_keys (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  if (!gt_checked (check_has_entries (&value, error) && check_headroom_for_wrappers (&value, error),
                   "get_keys", error))
    return NULL;
  return gt_ivalue_wrap_all (value.container->items, value.container->n_items, 2);
}

/**
 * g_ivalue_has_key:
 * @self: a dict or an object
 * @key: a key
 * @error: return location for an error
 *
 * Checks for an entry.
 *
 * Returns: whether there is one; %FALSE on failure too
 */
gboolean
g_ivalue_has_key (GIValue *self, GIValue *key, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (key), FALSE);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  return gt_checked (check_key (&value, &wanted, error), "has_key", error)
         && gt_dict_lookup (value.dict, &wanted) != NULL;
}

/**
 * g_ivalue_lookup:
 * @self: a dict or an object
 * @key: a key
 * @error: return location for an error
 *
 * Gets the value of an entry. A key that is not there is a %G_TENSOR_ERROR_NOT_FOUND.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_lookup (GIValue *self, GIValue *key, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (key), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  const GtValue *found = NULL;
  if (check_key (&value, &wanted, error) && (found = gt_dict_lookup (value.dict, &wanted)) == NULL)
    refuse_key (&wanted, error);
  return gt_checked (found != NULL, "lookup", error) ? gt_ivalue_wrap (gt_value_copy (found))
                                                     : NULL;
}

/**
 * g_ivalue_put:
 * @self: a dict or an object
 * @key: a key
 * @element: its value
 * @error: return location for an error
 *
 * Adds an entry at the end, or gives the entry of that key a new value where it is.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_put (GIValue *self, GIValue *key, GIValue *element, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (key) && G_IS_IVALUE (element), FALSE);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  g_auto (GtValue) added = gt_ivalue_unwrap (element);
  return gt_checked (check_has_entries (&value, error)
                         && gt_dict_put (value.dict, &wanted, &added, error),
                     "put", error);
}

/**
 * g_ivalue_remove_key:
 * @self: a dict or an object
 * @key: a key
 * @error: return location for an error
 *
 * Removes an entry. A key that is not there is a %G_TENSOR_ERROR_NOT_FOUND.
 *
 * Returns: whether it worked
 */
gboolean
g_ivalue_remove_key (GIValue *self, GIValue *key, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (key), FALSE);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  g_auto (GtValue) wanted = gt_ivalue_unwrap (key);
  return gt_checked (check_key (&value, &wanted, error)
                         && (gt_dict_remove (value.dict, &wanted) || refuse_key (&wanted, error)),
                     "remove_key", error);
}
