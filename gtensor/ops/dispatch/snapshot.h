/* A tensor's elements as they are now, for another thread to read later.
 *
 * It is copy-on-write: it shares their memory until that is about to be written, moved or exported.
 * Memory whose writes we cannot detect, such as a NumPy array's, is copied at once. */
#pragma once

#include "gtensor/core/tensor.h"

typedef struct GtSnapshot GtSnapshot;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtSnapshot, gt_unref)

/* Of a defined tensor of any kind. An application's opaque one is made dense here, since that calls
 * into the application's language. */
GtSnapshot *gt_snapshot_new (GtTensor *tensor, GError **error);

/* The elements as a strided tensor that nobody writes. */
GtTensor *gt_snapshot_get (GtSnapshot *snapshot, GError **error);

/* For reading piece by piece, without a copy of the whole: a strided tensor of the snapshot's sizes
 * and dtype. Its elements may be read only through gt_snapshot_read(). */
GtTensor *gt_snapshot_open (GtSnapshot *snapshot, GError **error);

/* The elements of @piece, as a contiguous tensor that nobody writes. It is a view of the tensor
 * above that holds its elements from @first on, in row-major order. */
GtTensor *gt_snapshot_read (GtSnapshot *snapshot, GtTensor *piece, gint64 first, GError **error);
