/* A tensor saved for the backward pass, with a check against in-place changes, like PyTorch's
 * SavedVariable. */
#pragma once

#include "gtensor/core/tensor.h"

typedef struct GtSaved GtSaved;

/* It shares the tensor's data where a later write would show in the version. Otherwise it is a
 * copy: for borrowed or exported memory, and for that of @overwritten, which may be NULL. */
GtSaved *gt_saved_new (GtTensor *tensor, GtTensor *overwritten, GError **error);

/* A tensor with no history. Fails if the data has been written since it was saved. */
GtTensor *gt_saved_get (GtSaved *saved, GError **error);
