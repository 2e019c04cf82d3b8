/* Stable sorting, in which NaN is the largest value and the two zeros are equal. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/sort/keys.h"

/* Writes the sorted elements of each lane of @input to @output, or with @gives_indices, where they
 * came from. */
gboolean gt_sort_run (GtTensor *output, GtTensor *input, int dim, gboolean descending,
                      gboolean gives_indices, GError **error);

/* Sorts one array into another. With to.indices it leaves keys in to.keys, and otherwise values.
 * @scratch has gt_sort_scratch_bytes() bytes. */
gboolean gt_sort_array (const GtKeyKernel *kernel, GtKeyed to, const GtKeySource *source,
                        gpointer scratch, GError **error);

gint64 gt_sort_scratch_bytes (gint64 count);
