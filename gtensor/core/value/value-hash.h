/* The hashes of values. Each takes constant time, but for the names of an Enum. */
#pragma once

#include "gtensor/core/value/value.h"

/* Every input bit reaches the low bits of the result, which are those that a table uses. */
static inline guint
gt_hash_combine (guint seed, guint64 bits)
{
  const guint64 golden_ratio = 0x9e3779b97f4a7c15;

  bits = (bits + seed * golden_ratio) * golden_ratio;
  return (guint) (((bits ^ bits >> 32) * golden_ratio) >> 32);
}

static inline guint
gt_hash_address (gconstpointer address)
{
  return gt_hash_combine (0, (guintptr) address);
}

gboolean gt_tag_check_hashable (GtTag tag, GError **error);

/* Returns GT_TAG_ANY if it sets @hash, or else the tag of what has none. */
GtTag gt_value_try_hash (const GtValue *value, guint *hash);

static inline gboolean
gt_value_hash (const GtValue *value, guint *hash, GError **error)
{
  return gt_tag_check_hashable (gt_value_try_hash (value, hash), error);
}
