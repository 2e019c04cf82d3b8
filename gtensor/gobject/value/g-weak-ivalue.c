#include "gtensor/gobject/value/g-weak-ivalue.h"

#include "gtensor/core/value/weak-value.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-weak-ivalue
 * @title: GWeakIValue
 * @short_description: A value that does not keep its payload alive
 *
 * A weak value watches a payload, not the #GIValue or #GTensor through which it was reached: it
 * expires when the last holder of any kind lets go. Inline payloads never expire. Any thread may
 * lock a weak value while another drops the last holder.
 */

/**
 * GWeakIValue:
 *
 * A weak handle on a value. One that was constructed bare watches None.
 */
struct _GWeakIValue
{
  GObject parent_instance;
  GtWeakValue weak;
};

G_DEFINE_FINAL_TYPE (GWeakIValue, g_weak_ivalue, G_TYPE_OBJECT)

static void
g_weak_ivalue_finalize (GObject *object)
{
  gt_weak_value_clear (&G_WEAK_IVALUE (object)->weak);
  G_OBJECT_CLASS (g_weak_ivalue_parent_class)->finalize (object);
}

static void
g_weak_ivalue_class_init (GWeakIValueClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_weak_ivalue_finalize;
}

static void
g_weak_ivalue_init (GWeakIValue *self)
{
  self->weak = gt_weak_value_new (&GT_NONE);
}

/**
 * g_weak_ivalue_new:
 * @value: a value
 *
 * Makes a weak handle on the payload of @value.
 *
 * Returns: (transfer full): the weak value
 */
GWeakIValue *
g_weak_ivalue_new (GIValue *value)
{
  g_return_val_if_fail (G_IS_IVALUE (value), NULL);

  g_auto (GtValue) strong = gt_ivalue_unwrap (value);
  GWeakIValue *self = g_object_new (G_TYPE_WEAK_IVALUE, NULL);
  self->weak = gt_weak_value_new (&strong);
  return self;
}

/**
 * g_weak_ivalue_lock:
 * @self: a weak value
 *
 * Takes a strong hold on the payload, if it still lives.
 *
 * Returns: (transfer full): the value; None if it has expired, or is undefined or null
 */
GIValue *
g_weak_ivalue_lock (GWeakIValue *self)
{
  g_return_val_if_fail (G_IS_WEAK_IVALUE (self), NULL);

  return gt_ivalue_wrap (gt_weak_value_lock (&self->weak));
}

/**
 * g_weak_ivalue_get_use_count:
 * @self: a weak value
 *
 * Counts the strong holders, as g_ivalue_get_use_count() does.
 *
 * Returns: the count, which is 0 after expiry
 */
guint
g_weak_ivalue_get_use_count (GWeakIValue *self)
{
  g_return_val_if_fail (G_IS_WEAK_IVALUE (self), 0);

  return gt_weak_value_use_count (&self->weak);
}

/**
 * g_weak_ivalue_get_weak_use_count:
 * @self: a weak value
 *
 * Counts the weak handles, plus 1 while the payload lives.
 *
 * Returns: the count; 1 for an inline payload, and 0 for an undefined or null one
 */
guint
g_weak_ivalue_get_weak_use_count (GWeakIValue *self)
{
  g_return_val_if_fail (G_IS_WEAK_IVALUE (self), 0);

  return gt_weak_value_weak_count (&self->weak);
}

/**
 * g_weak_ivalue_is_same_identity:
 * @self: a weak value
 * @other: a weak value
 *
 * Checks whether the two watch one payload, or equal inline ones. Expiry does not change the
 * answer, and a new payload never matches one that has expired.
 *
 * Returns: whether they watch the same
 */
gboolean
g_weak_ivalue_is_same_identity (GWeakIValue *self, GWeakIValue *other)
{
  g_return_val_if_fail (G_IS_WEAK_IVALUE (self) && G_IS_WEAK_IVALUE (other), FALSE);

  return gt_weak_value_is_same_identity (&self->weak, &other->weak);
}

/**
 * g_weak_ivalue_hash:
 * @self: a weak value
 *
 * Hashes the identity, for any tag. Expiry does not change it.
 *
 * Returns: the hash
 */
guint
g_weak_ivalue_hash (GWeakIValue *self)
{
  g_return_val_if_fail (G_IS_WEAK_IVALUE (self), 0);

  return gt_weak_value_hash (&self->weak);
}
