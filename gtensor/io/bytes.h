/* Files as bytes, and bytes as tensors. */
#pragma once

#include "gtensor/core/tensor.h"

/* A private mapping: its pages load when touched, and writes to them never reach the file. */
GBytes *gt_map_file (const char *path, GError **error);

/* A contiguous tensor on @bytes, or on a copy if they are not aligned for @dtype. */
GtTensor *gt_tensor_new_from_bytes (GBytes *bytes, GtStorageFlags flags, GtDType dtype,
                                    GtInts sizes, GError **error);
