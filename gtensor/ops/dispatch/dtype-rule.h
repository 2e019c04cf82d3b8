/* How the dtypes of a call follow from its arguments. */
#pragma once

#include "gtensor/ops/dispatch/op.h"

/* Sets the call's two dtypes, or refuses those that the operator does not take. */
gboolean gt_call_settle_dtypes (GtCall *call, const GtArg *args, GError **error);
