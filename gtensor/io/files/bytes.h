/* Files as bytes, and bytes as tensors. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/tensor.h"

/* How much is read or written between two reports of progress and checks for a cancel. */
#define GT_IO_STEP_BYTES ((gsize) 4 << 20)

static inline gboolean
gt_file_is_local (GFile *file)
{
  return g_file_is_native (file) && g_file_peek_path (file) != NULL;
}

/* Fails for an empty path, which GIO would take as the current folder or as no file at all. */
GFile *gt_file_new_for_path (const char *path, GError **error);

char *gt_file_get_display_name (GFile *file);

/* Puts the name of @file in front of the message. */
void gt_error_name_file (GError **error, GFile *file);

/* Whether its folder has an entry for @file, even one that is a link to nothing. */
gboolean gt_file_is_listed (GFile *file);

/* Whether the name of @file ends in @suffix, in either case. */
gboolean gt_file_has_suffix (GFile *file, const char *suffix);

gboolean gt_bytes_has_prefix (GBytes *bytes, const char *prefix);

/* Both set a G_IO_ERROR and return FALSE. */
gboolean gt_fail_with_errno (int code, GError **error);
gboolean gt_fail_not_regular (GError **error);

/* Whether so many are open that keeping @descriptor could leave the host short of them. */
gboolean gt_descriptor_is_scarce (int descriptor);

/* A contiguous tensor on @bytes, or on a copy if they are not aligned for @dtype. */
GtTensor *gt_tensor_new_from_bytes (GBytes *bytes, GtStorageFlags flags, GtDType dtype,
                                    GtInts sizes, GError **error);

/* Changes the byte order of a contiguous tensor, whose elements have two bytes or more. */
void gt_tensor_swap_bytes (GtTensor *tensor);
