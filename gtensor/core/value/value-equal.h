/* Structural equality of values. Comparing elements takes kernels, so the caller says how. */
#pragma once

#include "gtensor/core/value/value.h"

/* Gets two defined tensors. FALSE is a failure. */
typedef gboolean GtTensorsEqualFunc (GtTensor *a, GtTensor *b, gboolean *is_equal, GError **error);

/* Values that are identical are equal without a look inside. NULL compares tensors by identity. */
gboolean gt_value_equal_with (const GtValue *a, const GtValue *b, GtTensorsEqualFunc *tensors_equal,
                              gboolean *is_equal, GError **error);

/* Equality as a dict sees it. */
gboolean gt_value_is_same_key (const GtValue *a, const GtValue *b);
