/* Whether values share something that can be changed. Each value has a set of keys, and two values
 * alias when their sets meet. */
#pragma once

#include "gtensor/core/value/value.h"

typedef struct
{
  int length;
  gconstpointer keys[GT_N_SPARSE_PARTS];
  /* For each key, the borrowed object that keeps that address from being used again. */
  GtObject *owners[GT_N_SPARSE_PARTS];
} GtAliasKeys;

/* A sparse tensor's first key is that of its values. */
GtAliasKeys gt_value_alias_keys (const GtValue *value);

gboolean gt_value_is_alias_of (const GtValue *a, const GtValue *b);
gboolean gt_tensor_is_alias_of (GtTensor *a, GtTensor *b);

/* The hash of the first key, or 0 if there is none. */
guint gt_value_hash_aliased (const GtValue *value);

/* @value and all inside it, in depth-first order, without any that aliases an earlier one. */
GArray *gt_value_get_sub_values (const GtValue *value);

/* Whether anything in @a aliases anything in @b, in time linear in their sizes. */
gboolean gt_value_overlaps (const GtValue *a, const GtValue *b);
