/* What ONNX Runtime's attention operators share. Heads are as in ../heads.h. */
#pragma once

#include "gtensor/model/onnx/heads.h"

/* @tensor, which is or stands for input @index, in @n_heads. */
GtTensor *gt_step_split_heads (const GtStep *step, int index, GtTensor *tensor, gint64 n_heads,
                               GError **error);

/* The attribute "scale", or the usual one for @query. */
double gt_node_get_scale (const GtNode *node, const GtTensor *query);

/* Scores of float32, with a head for each of @query's. */
GtTensor *gt_heads_score (GtTensor *query, GtTensor *key, double scale, GError **error);

/* In float32. @left has a head for each query, and @right one for each group. */
GtTensor *gt_heads_multiply (GtTensor *left, GtTensor *right, GError **error);

/* For scores: −∞ where a key comes after its query, or @window or more before it, and else 0. The
 * first query is at key @offset. */
GtTensor *gt_causal_mask_new (gint64 n_queries, gint64 n_keys, gint64 offset, gint64 window,
                              GError **error);

/* Rotates by the rows at @positions, (batch or 1, positions), of inputs @cosines and @cosines + 1.
 */
GtTensor *gt_step_rotate (const GtStep *step, GtTensor *heads, GtTensor *positions, int cosines,
                          gboolean is_interleaved, GError **error);

/* Of int64 and sizes (@n_rows, @length). Each row counts up from its entry of @firsts. */
GtTensor *gt_positions_new (const gint64 *firsts, gint64 n_rows, gint64 length, GError **error);
