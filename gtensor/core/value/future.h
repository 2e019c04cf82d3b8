/* A result to come: it goes from pending to a value or an error, once. Any thread may call any of
 * this. The locks are pthread's, which ThreadSanitizer can see. */
#pragma once

#include "gtensor/core/value/value.h"

#include <pthread.h>

typedef struct GtFutureCallback GtFutureCallback;

typedef struct GtFuture
{
  GtObject object;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  /* Once this is set, the value and the error never change and are read with no lock. */
  atomic_bool is_done;
  GtValue value;
  GError *error;
  /* The callbacks still to run, oldest first. */
  GtFutureCallback *first;
  GtFutureCallback **tail;
  /* Only one thread at a time, the runner, runs callbacks, which keeps them in order. */
  gboolean has_runner;
  /* For the runner alone: the future whose callbacks it goes back to after these. */
  struct GtFuture *below;
} GtFuture;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtFuture, gt_unref)

GtFuture *gt_future_new (void);

static inline gboolean
gt_future_is_done (const GtFuture *future)
{
  return atomic_load (&future->is_done);
}

/* Each borrows the outcome and runs the callbacks. It fails if the future is already done. */
gboolean gt_future_complete (GtFuture *future, const GtValue *value, GError **error);
gboolean gt_future_fail (GtFuture *future, const GError *failure, GError **error);

/* Blocks until the future is done, or until gt_future_interrupt() sets @stop, which may be NULL. */
void gt_future_wait (GtFuture *future, const gboolean *stop);
void gt_future_interrupt (GtFuture *future, gboolean *stop);

/* The value or the error of a future that is done. */
gboolean gt_future_get (const GtFuture *future, GtValue *result, GError **error);

typedef void GtFutureFunc (GtFuture *future, gpointer data);

/* Callbacks run once, in the order added, with no lock held. @destroy may be NULL. */
void gt_future_add_callback (GtFuture *future, GtFutureFunc *func, gpointer data,
                             GDestroyNotify destroy);

/* Drops the callback that has @data, unless it has begun to run. */
void gt_future_remove_callback (GtFuture *future, gpointer data);

typedef gboolean GtThenFunc (const GtValue *value, gpointer data, GtValue *result, GError **error);

/* The future of what @func makes of the value. An error passes through without it. */
GtFuture *gt_future_then (GtFuture *future, GtThenFunc *func, gpointer data,
                          GDestroyNotify destroy);

/* The future of a list of all the values, or of the first error. */
GtFuture *gt_future_collect_all (GtFuture *const *futures, gsize n_futures, GError **error);

/* The future of the first value or error. */
GtFuture *gt_future_collect_any (GtFuture *const *futures, gsize n_futures, GError **error);
