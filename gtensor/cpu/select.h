/* Picks elements out of arrays: the best of each lane, or those at given indices. */
#pragma once

#include "gtensor/core/tensor.h"

/* Fills each lane of @values with the start of the same lane of @input as gt_sort_run() orders it,
 * and @indices with where those came from. */
gboolean gt_select_run (GtTensor *values, GtTensor *indices, GtTensor *input, int dim,
                        gboolean descending, GError **error);

/* Copies @count items of @size bytes. The indices must be in range. */
void gt_select_items (gpointer to, gconstpointer from, gint64 size, const gint64 *indices,
                      gint64 count);
