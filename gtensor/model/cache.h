/* Caches of keys and values that go from one run to the next.
 *
 * The first run gives an ordinary tensor, marked with holds_cache. When that comes back, the result
 * gets spare room, and later runs write only their new part there. Such results are read-only
 * views, so none of them ever changes. */
#pragma once

#include "gtensor/core/tensor.h"

/* @past and then @fresh along @dim, in the dtype of @past. */
GtTensor *gt_cache_append (GtTensor *past, GtTensor *fresh, gint64 dim, GError **error);

/* Whether @tensor is a view of a cache with spare room. */
gboolean gt_tensor_is_growing_cache (const GtTensor *tensor);
