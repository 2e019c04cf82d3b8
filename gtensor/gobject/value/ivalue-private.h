/* Between the public classes of the value model and their cores. */
#pragma once

#include "gtensor/core/quantizer.h"
#include "gtensor/core/value/future.h"
#include "gtensor/gobject/tensor/g-tensor-quantizer.h"
#include "gtensor/gobject/value/g-ivalue.h"
#include "gtensor/gobject/value/g-tensor-future.h"
#include "gtensor/gobject/wrapper-private.h"

/* Takes @value. */
GIValue *gt_ivalue_wrap (GtValue value);

/* Moves @value into a wrapper if @is_ok, and otherwise names @operation in the error. */
static inline GIValue *
gt_ivalue_wrap_result (gboolean is_ok, GtValue *value, const char *operation, GError **error)
{
  return gt_checked (is_ok, operation, error) ? gt_ivalue_wrap (gt_value_move (value)) : NULL;
}

/* A new reference, which stays valid if another thread releases the wrapper. */
GtValue gt_ivalue_unwrap (GIValue *self);

/* The same into @value, failing as gt_value_check() does and naming @operation. */
gboolean gt_ivalue_unwrap_as (GIValue *self, GtTag tag, GtValue *value, const char *operation,
                              GError **error);

/* An array from gt_value_array_new(). Fails on a NULL among @wrappers. */
GArray *gt_ivalue_unwrap_all (GIValue *const *wrappers, gsize length, GError **error);

/* Wraps a new reference to every @step-th of @values, and skips the holes that removed items
 * left. */
GPtrArray *gt_ivalue_wrap_all (const GtValue *values, gsize length, gsize step);

/* Each wrap takes its core, and each peek borrows it from the wrapper. */
GTensorQuantizer *gt_quantizer_wrap (GtQuantizer *core);
GtQuantizer *gt_quantizer_peek (GTensorQuantizer *self);
GTensorFuture *gt_future_wrap (GtFuture *core);
GtFuture *gt_future_peek (GTensorFuture *self);
