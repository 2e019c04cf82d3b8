/* What batch_norm_training and its gradient share. */
#pragma once

#include "gtensor/cpu/normalization/batch-norm.h"

/* @tensor as the kernels take it: in @dtype, and dense with the channels innermost. */
GtTensor *gt_batch_norm_arrange (GtTensor *tensor, GtDType dtype, GError **error);

/* Sets @copy to a contiguous @vector in @dtype, unless that is NULL. */
gboolean gt_batch_norm_arrange_vector (GtTensor *vector, GtDType dtype, GtTensor **copy,
                                       GError **error);
