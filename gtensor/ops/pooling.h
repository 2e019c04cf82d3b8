/* Pooling with any padding on each side, which the public operators cannot ask for. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

/* The result is strided, in the input's memory order, and has @shape, to which the caller has
 * fitted the window. A last window may reach past the padding, and that part never counts. With no
 * @window the pooling is adaptive. Means take floats only. */
GtTensor *gt_pool (GtTensor *input, GtPoolKind kind, const GtWindow *window, const GtShape *shape,
                   GError **error);
