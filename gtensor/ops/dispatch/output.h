/* The rules for writing into a tensor that the caller gave. */
#pragma once

#include "gtensor/core/tensor.h"

/* Whether a result of @dtype may be written to @out. It counts as the start of that write. */
gboolean gt_output_check (GtTensor *out, GtDType dtype, GError **error);

/* Copies @result, which may overlap @out, into it. @out is resized if it must be. */
gboolean gt_output_store (GtTensor *out, GtTensor *result, GError **error);

/* Gives the sparse @out new parts, in its layout and of @dtype, with the sizes and entries of
 * @result. Tensors that share the old parts do not change. */
gboolean gt_output_store_sparse (GtTensor *out, GtTensor *result, GtDType dtype, GError **error);
