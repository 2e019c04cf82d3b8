/* Attention on (batch, heads, positions, features), where each head of keys and values may serve a
 * group of query heads. */
#pragma once

#include "gtensor/model/step.h"

/* A view of a @tensor of rank 3 whose last size @n_heads divides. */
GtTensor *gt_heads_split (GtTensor *tensor, gint64 n_heads, GError **error);

/* The reverse. */
GtTensor *gt_heads_join (GtTensor *heads, GError **error);

gboolean gt_heads_check (const GtTensor *query, const GtTensor *key, const GtTensor *value,
                         GError **error);

/* Splits the heads into (@n_groups, the heads of each), so that keys broadcast to their queries. */
GtTensor *gt_heads_group (GtTensor *heads, gint64 n_groups, GError **error);

/* The next two take operands that passed gt_heads_check(). */

/* @mask is NULL, or is added to the scores. */
GtTensor *gt_heads_attend (GtTensor *query, GtTensor *key, GtTensor *value, GtTensor *mask,
                           double scale, GError **error);

/* The queries are at the keys from @offset on, and each sees so many keys up to its own as @window
 * says. None is empty, and the result is float32. */
GtTensor *gt_heads_attend_causally (GtTensor *query, GtTensor *key, GtTensor *value, gint64 offset,
                                    gint64 window, double scale, GError **error);
