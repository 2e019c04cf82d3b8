/* What the factories share. */
#pragma once

#include "gtensor/ops/operators.h"

/* For a factory of strided tensors: fails for any other layout, and says how to get that one. */
gboolean gt_layout_check_strided (GtLayout layout, GError **error);
