/* Lets the fast int8 product of x86 processors without VNNI stay exact.
 *
 * It adds two products in 16 bits, which saturates if two neighbouring weights add up to more than
 * 128 in magnitude. Few do. So a panel holds its weights clipped, and what was cut off makes extra
 * terms that the kernel adds afterwards. The zero points are taken off the weights on the way. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"

/* For int8 weights interleaved by four. If the extra terms would cost more than that product saves,
 * it changes nothing and clears @is_split. */
gboolean gt_packed_weights_split_outliers (GtPackedWeights *packed, gboolean *is_split,
                                           GError **error);
