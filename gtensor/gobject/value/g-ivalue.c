#include "gtensor/base/allocator.h"
#include "gtensor/base/lock.h"
#include "gtensor/core/value/alias.h"
#include "gtensor/core/value/deepcopy.h"
#include "gtensor/core/value/value-hash.h"
#include "gtensor/gobject/value/ivalue-private.h"
#include "gtensor/ops/value/value-compare.h"
#include "gtensor/ops/value/value-print.h"

/**
 * SECTION:g-ivalue
 * @title: GIValue
 * @short_description: A value of any type
 *
 * A value is a #GTensorTag and a payload. Numbers, bools and devices are held inline. Any other
 * payload is counted, and values share it: changing a list changes it for all who hold it. A
 * #GIValue is only a handle, so compare two with g_ivalue_is_same(), not by address.
 *
 * Nothing here is limited by how deeply values nest, and all of it ends on values that hold
 * themselves. Such cycles are not collected: break one with g_ivalue_remove_all().
 *
 * Any number of threads may read a value. Changing a container that others use needs the caller's
 * own lock.
 */

/**
 * GIValue:
 *
 * A handle on a value. One that was constructed bare, moved from or released is None.
 */
struct _GIValue
{
  GObject parent_instance;
  /* Held between loading the value and taking a reference, or a release could free it in
   * between. */
  GtLock lock;
  GtValue value;
};

G_DEFINE_FINAL_TYPE (GIValue, g_ivalue, G_TYPE_OBJECT)

G_STATIC_ASSERT ((int) G_TENSOR_TAG_RREF == (int) GT_TAG_RREF);

static void
g_ivalue_finalize (GObject *object)
{
  gt_value_clear (&((GIValue *) object)->value);
  G_OBJECT_CLASS (g_ivalue_parent_class)->finalize (object);
}

static void
g_ivalue_class_init (GIValueClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_ivalue_finalize;
}

static void
g_ivalue_init (GIValue *self)
{
  self->value = GT_NONE;
}

GIValue *
gt_ivalue_wrap (GtValue value)
{
  GIValue *self = (GIValue *) g_object_new_with_properties (G_TYPE_IVALUE, 0, NULL, NULL);

  self->value = value;
  return self;
}

GtValue
gt_ivalue_unwrap (GIValue *self)
{
  gt_lock (&self->lock);
  GtValue value = gt_value_copy (&self->value);
  gt_unlock (&self->lock);
  return value;
}

static GtValue
steal (GIValue *self)
{
  gt_lock (&self->lock);
  GtValue value = gt_value_move (&self->value);
  gt_unlock (&self->lock);
  return value;
}

gboolean
gt_ivalue_unwrap_as (GIValue *self, GtTag tag, GtValue *value, const char *operation,
                     GError **error)
{
  *value = gt_ivalue_unwrap (self);
  return gt_checked (gt_value_check (value, tag, error), operation, error);
}

GArray *
gt_ivalue_unwrap_all (GIValue *const *wrappers, gsize length, GError **error)
{
  if (!gt_check_headroom (length, 2 * sizeof (GtValue), error))
    return NULL;

  g_autoptr (GArray) values = gt_value_array_new ();
  for (gsize i = 0; i < length; i++)
    {
      if (wrappers == NULL || !G_IS_IVALUE (wrappers[i]))
        return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("item %zu is not a value"), i);
      gt_value_array_add (values, gt_ivalue_unwrap (wrappers[i]));
    }
  return g_steal_pointer (&values);
}

GPtrArray *
gt_ivalue_wrap_all (const GtValue *values, gsize length, gsize step)
{
  GPtrArray *wrappers = g_ptr_array_new_with_free_func (g_object_unref);

  for (gsize i = 0; i < length; i += step)
    if (values[i].tag != GT_TAG_ANY)
      g_ptr_array_add (wrappers, gt_ivalue_wrap (gt_value_copy (&values[i])));
  return wrappers;
}

static gboolean
relate (gboolean (*relation) (const GtValue *, const GtValue *), GIValue *self, GIValue *other)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (other), FALSE);

  g_auto (GtValue) a = gt_ivalue_unwrap (self);
  g_auto (GtValue) b = gt_ivalue_unwrap (other);
  return relation (&a, &b);
}

/**
 * g_ivalue_copy:
 * @self: a value
 *
 * Makes another handle, which shares the payload.
 *
 * Returns: (transfer full): the copy
 */
GIValue *
g_ivalue_copy (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  return gt_ivalue_wrap (gt_ivalue_unwrap (self));
}

/**
 * g_ivalue_move:
 * @self: a value
 *
 * Hands the payload to a new handle, and leaves @self None. The use count does not change.
 *
 * Returns: (transfer full): the new handle
 */
GIValue *
g_ivalue_move (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  return gt_ivalue_wrap (steal (self));
}

/**
 * g_ivalue_release:
 * @self: a value
 *
 * Lets go of the payload now, and leaves @self None. This is for languages whose garbage collector
 * cannot see how large a payload is.
 */
void
g_ivalue_release (GIValue *self)
{
  g_return_if_fail (G_IS_IVALUE (self));

  GtValue value = steal (self);
  gt_value_clear (&value);
}

/**
 * g_ivalue_deepcopy:
 * @self: a value
 * @error: return location for an error
 *
 * Copies @self and all inside it that can change. What is reached twice is copied once, and views
 * of one storage become views of one copy of all of it. A Capsule, Foreign, Future or RRef cannot
 * be copied.
 *
 * Returns: (transfer full): the copy, which does not overlap @self
 */
GIValue *
g_ivalue_deepcopy (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  GtValue copy;
  return gt_ivalue_wrap_result (gt_value_deepcopy (&value, &copy, error), &copy, "deepcopy", error);
}

/**
 * g_ivalue_get_tag:
 * @self: a value
 *
 * Gets the type of the payload.
 *
 * Returns: the tag, which is never %G_TENSOR_TAG_ANY
 */
GTensorTag
g_ivalue_get_tag (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), G_TENSOR_TAG_NONE);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  return (GTensorTag) value.tag;
}

/**
 * g_ivalue_is_none:
 * @self: a value
 *
 * Checks the tag for None. An undefined tensor is the same as None to g_ivalue_is_same(), but it
 * keeps its tag.
 *
 * Returns: whether the tag is %G_TENSOR_TAG_NONE
 */
gboolean
g_ivalue_is_none (GIValue *self)
{
  return g_ivalue_get_tag (self) == G_TENSOR_TAG_NONE;
}

/**
 * g_ivalue_get_use_count:
 * @self: a value
 *
 * Counts the holders of the payload: values, places in containers, and an object such as a
 * #GTensor.
 *
 * Returns: the count; 1 for an inline payload, and 0 for an undefined or null one
 */
guint
g_ivalue_get_use_count (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), 0);

  gt_lock (&self->lock);
  guint count = gt_value_use_count (&self->value);
  gt_unlock (&self->lock);
  return count;
}

/**
 * g_ivalue_is_same:
 * @self: a value
 * @other: a value
 *
 * Checks identity, like Python’s `is`: inline payloads by value, and others by address. An
 * undefined tensor is the same as None.
 *
 * Returns: whether they are the same
 */
gboolean
g_ivalue_is_same (GIValue *self, GIValue *other)
{
  return relate (gt_value_is, self, other);
}

/**
 * g_ivalue_is_same_identity:
 * @self: a value
 * @other: a value
 *
 * Does what g_ivalue_is_same() does, but compares strings by content.
 *
 * Returns: whether they are the same
 */
gboolean
g_ivalue_is_same_identity (GIValue *self, GIValue *other)
{
  return relate (gt_value_is_same_identity, self, other);
}

/**
 * g_ivalue_eq:
 * @self: a value
 * @other: a value
 * @error: return location for an error
 *
 * Compares two defined tensors element by element, and anything else as g_ivalue_equals() does.
 *
 * Returns: (transfer full): a tensor of bools, or a Bool
 */
GIValue *
g_ivalue_eq (GIValue *self, GIValue *other, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (other), NULL);

  g_auto (GtValue) a = gt_ivalue_unwrap (self);
  g_auto (GtValue) b = gt_ivalue_unwrap (other);
  GtValue result;
  return gt_ivalue_wrap_result (gt_value_eq (&a, &b, &result, error), &result, "eq", error);
}

/**
 * g_ivalue_equals:
 * @self: a value
 * @other: a value
 * @error: return location for an error
 *
 * Compares contents, as #GTensorTag says for each tag. Different tags are unequal, so 1 is not 1.0.
 * The two zeros are equal, and NaN equals nothing. Comparing tensors fails unless each has one
 * element; inside a container, items that are the same are equal without being compared.
 *
 * Returns: whether they are equal; %FALSE on failure too
 */
gboolean
g_ivalue_equals (GIValue *self, GIValue *other, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self) && G_IS_IVALUE (other), FALSE);

  g_auto (GtValue) a = gt_ivalue_unwrap (self);
  g_auto (GtValue) b = gt_ivalue_unwrap (other);
  gboolean is_equal;
  return gt_checked (gt_value_equals (&a, &b, &is_equal, error), "equals", error) && is_equal;
}

/**
 * g_ivalue_hash:
 * @self: a value
 * @error: return location for an error
 *
 * Hashes a value that can be a dict’s key. Equal values hash alike, except that a tensor hashes by
 * identity. #GTensorTag says which tags have no hash; a tuple has none if an item has none.
 *
 * Returns: the hash, or 0 on failure
 */
guint
g_ivalue_hash (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), 0);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  guint hash = 0;
  gt_checked (gt_value_hash (&value, &hash, error), "hash", error);
  return hash;
}

/**
 * g_ivalue_to_string:
 * @self: a value
 *
 * Writes @self for people, much as Python would. A container inside itself shows as `...`, and so
 * does whatever lies past 16 MB of text.
 *
 * Returns: (transfer full): the text
 */
char *
g_ivalue_to_string (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  return gt_value_to_string (&value);
}

/**
 * g_ivalue_is_alias_of:
 * @self: a value
 * @other: a value
 *
 * Checks whether the two share something that can change, without looking inside containers.
 * Tensors and storages alias as for g_tensor_is_alias_of(). Any other payload aliases only itself,
 * and one that never changes, such as a number, a string or a tuple, aliases nothing.
 *
 * Returns: whether they alias
 */
gboolean
g_ivalue_is_alias_of (GIValue *self, GIValue *other)
{
  return relate (gt_value_is_alias_of, self, other);
}

/**
 * g_ivalue_hash_aliased:
 * @self: a value
 *
 * Hashes what @self shares with its aliases: for a sparse tensor, the storage of its values. A
 * tensor that shares only its indices has another hash; #GTensorAliasSet finds those too.
 *
 * Returns: the hash, or 0 if @self aliases nothing
 */
guint
g_ivalue_hash_aliased (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), 0);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  return gt_value_hash_aliased (&value);
}

/**
 * g_ivalue_get_sub_values:
 * @self: a value
 *
 * Lists @self and all inside it, depth first, with a dict’s keys and a finished future’s value. A
 * value that aliases an earlier one is left out, and each container is entered once.
 *
 * Returns: (transfer container) (element-type GIValue): the values
 */
GPtrArray *
g_ivalue_get_sub_values (GIValue *self)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = gt_ivalue_unwrap (self);
  g_autoptr (GArray) found = gt_value_get_sub_values (&value);
  return gt_ivalue_wrap_all ((GtValue *) found->data, found->len, 1);
}

/**
 * g_ivalue_overlaps:
 * @self: a value
 * @other: a value
 *
 * Checks whether anything in @self aliases anything in @other, in time linear in their sizes.
 *
 * Returns: whether a change made through one could show in the other
 */
gboolean
g_ivalue_overlaps (GIValue *self, GIValue *other)
{
  return relate (gt_value_overlaps, self, other);
}
