/* A handle on a value that does not keep its payload alive.
 *
 * It does keep the payload's struct, so no later object can have that address. That is why identity
 * and hash survive expiry. Nothing but the counts may be read through it. */
#pragma once

#include "gtensor/core/value/value.h"

typedef struct
{
  GtValue watched;
} GtWeakValue;

GtWeakValue gt_weak_value_new (const GtValue *value);
void gt_weak_value_clear (GtWeakValue *weak);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtWeakValue, gt_weak_value_clear)

/* A strong value, or None after expiry. */
GtValue gt_weak_value_lock (const GtWeakValue *weak);

static inline guint
gt_weak_value_use_count (const GtWeakValue *weak)
{
  return gt_value_use_count (&weak->watched);
}

static inline guint
gt_weak_value_weak_count (const GtWeakValue *weak)
{
  return gt_value_is_inline (&weak->watched) ? 1 : gt_weak_count (weak->watched.object);
}

gboolean gt_weak_value_is_same_identity (const GtWeakValue *a, const GtWeakValue *b);
guint gt_weak_value_hash (const GtWeakValue *weak);
