/* The default value of a model's input, from an initializer of the same name.
 *
 * Some exporters list every weight as such an input. Packing is lossless, so to save memory only
 * the packed weights are kept. They are unpacked if a run ever overrides one of the defaults. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"

typedef struct GtDefault GtDefault;

GtDefault *gt_default_new (GtTensor *value);

/* Drops the value in favour of @packed, which was made from @weight, a view of it. Call it only
 * while the model loads. */
void gt_default_note_packing (GtDefault *self, const GtTensor *weight, GtPackedWeights *packed);

/* Thread-safe. Unpacks the value if need be. */
GtTensor *gt_default_get (GtDefault *self, GError **error);
