/* What an input is in a run that does not give it.
 *
 * Some exporters make every weight such an input. Packing a weight loses nothing, so a default then
 * keeps only the packed form, and is unpacked if a run ever replaces one of the others. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"

typedef struct GtDefault GtDefault;

GtDefault *gt_default_new (GtTensor *value);

/* While the model loads: @filters were packed from @weight, a view of the default's storage. */
void gt_default_note_packing (GtDefault *self, const GtTensor *weight, GtPackedWeights *filters);

/* On any thread. */
GtTensor *gt_default_get (GtDefault *self, GError **error);
