/* Whether writing one strided tensor could disturb the reading of another, or of itself. */
#pragma once

#include "gtensor/core/tensor.h"

typedef enum
{
  GT_OVERLAP_NONE,
  /* Each element of one is the same memory as that element of the other. */
  GT_OVERLAP_EXACT,
  /* Anything else that cannot be ruled out cheaply. */
  GT_OVERLAP_POSSIBLE,
} GtOverlap;

/* Compares addresses, since two storages may borrow the same memory. */
GtOverlap gt_tensor_get_overlap (const GtTensor *a, const GtTensor *b);

/* Fails if two elements are the same memory. */
gboolean gt_tensor_check_no_self_overlap (const GtTensor *tensor, GError **error);
