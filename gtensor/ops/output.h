/* The rules for writing into a tensor that the caller gave. */
#pragma once

#include "gtensor/core/tensor.h"

/* Whether a result of @dtype may be written to @out. It counts as the start of that write. */
gboolean gt_output_check (GtTensor *out, GtDType dtype, GError **error);

/* Copies @result, which may overlap @out, into it. @out is resized if it must be. */
gboolean gt_output_store (GtTensor *out, GtTensor *result, GError **error);
