/* How public objects and cores find each other.
 *
 * A core that comes back to the caller comes back in the same wrapper while that wrapper lives. The
 * weak reference that this needs is costly, so it is set only once the core could come back. */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/core/tensor.h"
#include "gtensor/gobject/tensor/g-storage.h"
#include "gtensor/gobject/tensor/g-tensor.h"

/* Makes a wrapper of @core, which it borrows. */
typedef GObject *(*GtWrapFunc) (gpointer core);

/* The wrapper recorded for @core if it lives, or else a new one that is then recorded. */
gpointer gt_wrapper_obtain (gpointer core, GtWrapFunc wrap);

/* Makes @wrapper the one that @core comes back in, unless a recorded one lives. */
void gt_wrapper_record (gpointer core, gpointer wrapper);

/* Stops @wrapper, which no longer holds @core, from being found through it. */
void gt_wrapper_forget (gpointer core, gpointer wrapper);

/* Takes @core. NULL gives NULL, so that a failure passes through. */
GTensor *gt_tensor_wrap (GtTensor *core);

/* A reference of its own, which stays valid if another thread releases the wrapper. */
GtTensor *gt_tensor_unwrap (GTensor *self);

/* The same, for a tensor that will be kept: @self is recorded as its wrapper. */
GtTensor *gt_tensor_unwrap_to_keep (GTensor *self);

GStorage *gt_storage_wrap (GtStorage *core);

/* Borrowed from the wrapper. */
GtStorage *gt_storage_peek (GStorage *self);

/* Names @operation in the error, if @is_ok says that there is one. */
static inline gboolean
gt_checked (gboolean is_ok, const char *operation, GError **error)
{
  if (!is_ok)
    gt_error_name_operation (error, operation);
  return is_ok;
}

/* Wraps the result of @operation, or names the operation in the error if there is none. */
static inline GTensor *
gt_tensor_wrap_result (GtTensor *core, const char *operation, GError **error)
{
  return gt_checked (core != NULL, operation, error) ? gt_tensor_wrap (core) : NULL;
}
