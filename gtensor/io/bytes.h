/* Files as bytes, and bytes as tensors. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/tensor.h"

/* How much is read or written between two looks at the progress. */
#define GT_IO_STEP_BYTES ((gsize) 4 << 20)

/* A private mapping: its pages load when touched, and writes to them never reach the file. */
GBytes *gt_map_file (const char *path, GError **error);

/* Maps a local file as above, and reads any other into memory. Either way the bytes are the
 * caller's to write. Errors do not name the file. */
GBytes *gt_read_file (GFile *file, const GtProgress *progress, GError **error);

/* A contiguous tensor on @bytes, or on a copy if they are not aligned for @dtype. */
GtTensor *gt_tensor_new_from_bytes (GBytes *bytes, GtStorageFlags flags, GtDType dtype,
                                    GtInts sizes, GError **error);
