/* Copies of values that share nothing mutable with the original. */
#pragma once

#include "gtensor/core/value/value.h"

/* What is reached twice is copied once, so the copy has the original's cycles and aliases. */
gboolean gt_value_deepcopy (const GtValue *value, GtValue *result, GError **error);
