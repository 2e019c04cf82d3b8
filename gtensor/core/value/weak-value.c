#include "gtensor/core/value/weak-value.h"

#include "gtensor/core/value/value-hash.h"

GtWeakValue
gt_weak_value_new (const GtValue *value)
{
  if (!gt_value_is_inline (value))
    gt_weak_ref (value->object);
  return (GtWeakValue){ *value };
}

void
gt_weak_value_clear (GtWeakValue *weak)
{
  GtValue watched = gt_value_move (&weak->watched);

  if (!gt_value_is_inline (&watched))
    gt_weak_unref (watched.object);
}

GtValue
gt_weak_value_lock (const GtWeakValue *weak)
{
  /* A null payload has no strong count, so it reads as expired. */
  if (gt_value_is_inline (&weak->watched) || gt_weak_lock (weak->watched.object))
    return weak->watched;
  return GT_NONE;
}

static gboolean
can_expire (const GtValue *value)
{
  return !gt_value_is_inline (value) && !gt_value_is_null (value);
}

gboolean
gt_weak_value_is_same_identity (const GtWeakValue *a, const GtWeakValue *b)
{
  if (!can_expire (&a->watched) && !can_expire (&b->watched))
    return gt_value_is (&a->watched, &b->watched);
  return a->watched.tag == b->watched.tag && a->watched.object == b->watched.object;
}

guint
gt_weak_value_hash (const GtWeakValue *weak)
{
  guint hash = 0;

  if (can_expire (&weak->watched))
    return gt_hash_address (weak->watched.object);
  gt_value_try_hash (&weak->watched, &hash);
  return hash;
}
