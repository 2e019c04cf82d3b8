/* The equality of values, with tensors compared element by element. */
#pragma once

#include "gtensor/core/value/value.h"

/* A bool tensor for two defined tensors, and a Bool for anything else. */
gboolean gt_value_eq (const GtValue *a, const GtValue *b, GtValue *result, GError **error);

/* The boolean form of that, which a tensor has only if it has one element. */
gboolean gt_value_equals (const GtValue *a, const GtValue *b, gboolean *is_equal, GError **error);
