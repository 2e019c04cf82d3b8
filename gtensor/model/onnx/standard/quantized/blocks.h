/* Levels of a few bits, and parameters that a block of elements shares. */
#pragma once

#include "gtensor/core/tensor.h"

/* Gives each of @count levels of 2, 4 or 8 @bits a byte. They lie in @from from the lowest bits up.
 */
void gt_unpack_levels (guint8 *to, const guint8 *from, gint64 count, int bits, gboolean is_signed);

/* The same along the last dimension of uint8 @bytes, which gets the size @length. Its bytes hold at
 * least so many levels. */
GtTensor *gt_unpack_rows (GtTensor *bytes, gint64 length, int bits, GError **error);

/* Repeats each index of @axis @block_size times, up to @length. */
GtTensor *gt_spread_blocks (GtTensor *parameter, gint64 axis, gint64 block_size, gint64 length,
                            GError **error);
