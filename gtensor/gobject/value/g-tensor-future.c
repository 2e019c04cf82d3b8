#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-tensor-future
 * @title: GTensorFuture
 * @short_description: A result to come
 *
 * A future goes from pending to a value or an error, once. Any thread may use it.
 *
 * Callbacks run once each, in the order in which they were added, with no lock held. They run on
 * the thread that finishes the future, or at once if it is done and no earlier one is running. So a
 * callback must not block on the work of a later one. Those of a future that is dropped while
 * pending never run.
 *
 * To get the result on a main loop, whichever thread makes it, use g_tensor_future_wait_async().
 * GJS needs that for a future that another thread finishes. There a future can be awaited only once
 * GTensor’s module is imported, which makes `then` a promise’s.
 */

/**
 * GTensorFuture:
 *
 * A future. One that was constructed bare is pending.
 */
struct _GTensorFuture
{
  GObject parent_instance;
  GtFuture *core;
};

G_DEFINE_FINAL_TYPE (GTensorFuture, g_tensor_future, G_TYPE_OBJECT)

static void
g_tensor_future_finalize (GObject *object)
{
  gt_unref (G_TENSOR_FUTURE (object)->core);
  G_OBJECT_CLASS (g_tensor_future_parent_class)->finalize (object);
}

static void
g_tensor_future_class_init (GTensorFutureClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_future_finalize;
}

static void
g_tensor_future_init (GTensorFuture *self)
{
  self->core = gt_future_new ();
}

static GObject *
new_wrapper (gpointer core)
{
  GTensorFuture *self = g_tensor_future_new ();

  gt_unref (self->core);
  self->core = gt_ref (core);
  return G_OBJECT (self);
}

GTensorFuture *
gt_future_wrap (GtFuture *core)
{
  g_autoptr (GtFuture) taken = core;

  return gt_wrapper_obtain (taken, new_wrapper);
}

GtFuture *
gt_future_peek (GTensorFuture *self)
{
  return self->core;
}

/**
 * g_tensor_future_new:
 *
 * Makes a pending future.
 *
 * Returns: (transfer full): the future
 */
GTensorFuture *
g_tensor_future_new (void)
{
  return g_object_new (G_TYPE_TENSOR_FUTURE, NULL);
}

/**
 * g_tensor_future_complete:
 * @self: a pending future
 * @value: the result
 * @error: return location for an error
 *
 * Finishes the future with a value, and runs its callbacks.
 *
 * Returns: whether it was still pending
 */
gboolean
g_tensor_future_complete (GTensorFuture *self, GIValue *value, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_FUTURE (self) && G_IS_IVALUE (value), FALSE);

  g_auto (GtValue) result = gt_ivalue_unwrap (value);
  return gt_checked (gt_future_complete (self->core, &result, error), "complete", error);
}

/**
 * g_tensor_future_fail:
 * @self: a pending future
 * @failure: the error that waiting will give, of any domain
 * @error: return location for an error
 *
 * Finishes the future with an error, and runs its callbacks.
 *
 * Returns: whether it was still pending
 */
gboolean
g_tensor_future_fail (GTensorFuture *self, const GError *failure, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_FUTURE (self) && failure != NULL, FALSE);

  return gt_checked (gt_future_fail (self->core, failure, error), "fail", error);
}

/**
 * g_tensor_future_is_done:
 * @self: a future
 *
 * Checks whether the future has its value or its error.
 *
 * Returns: whether waiting would return at once
 */
gboolean
g_tensor_future_is_done (GTensorFuture *self)
{
  g_return_val_if_fail (G_IS_TENSOR_FUTURE (self), FALSE);

  return gt_future_is_done (self->core);
}

/* A caller's callback. */
typedef struct
{
  union
  {
    GTensorFutureFunc notify;
    GTensorThenFunc transform;
  };
  gpointer user_data;
  GDestroyNotify destroy;
} Closure;

static void
closure_free (gpointer data)
{
  Closure *closure = data;

  if (closure->destroy != NULL)
    closure->destroy (closure->user_data);
  g_free (closure);
}

static void
call_notify (GtFuture *core, gpointer data)
{
  const Closure *closure = data;
  g_autoptr (GTensorFuture) self = gt_future_wrap (gt_ref (core));

  closure->notify (self, closure->user_data);
}

/**
 * g_tensor_future_add_callback:
 * @self: a future
 * @func: (scope notified) (closure user_data) (destroy destroy): what to call when it is done
 * @user_data: data for @func
 * @destroy: (nullable): what frees @user_data
 *
 * Has @func called once the future has its value or its error.
 */
void
g_tensor_future_add_callback (GTensorFuture *self, GTensorFutureFunc func, gpointer user_data,
                              GDestroyNotify destroy)
{
  g_return_if_fail (G_IS_TENSOR_FUTURE (self) && func != NULL);

  Closure closure = { .notify = func, .user_data = user_data, .destroy = destroy };
  gt_wrapper_record (self->core, self);
  gt_future_add_callback (self->core, call_notify, g_memdup2 (&closure, sizeof closure),
                          closure_free);
}

static gboolean
call_transform (const GtValue *value, gpointer data, GtValue *result, GError **error)
{
  const Closure *closure = data;
  g_autoptr (GIValue) input = gt_ivalue_wrap (gt_value_copy (value));
  g_autoptr (GIValue) output = closure->transform (input, closure->user_data, error);

  if (*error != NULL)
    return FALSE;
  /* A callback in another language that raises a plain exception returns NULL and sets no error. */
  if (output == NULL)
    return gt_fail (error, GT_ERROR_STATE, _ ("%s: the callback gave no value"), "then");
  *result = gt_ivalue_unwrap (output);
  return TRUE;
}

/**
 * g_tensor_future_then:
 * @self: a future
 * @func: (scope notified) (closure user_data) (destroy destroy): what to make of its value
 * @user_data: data for @func
 * @destroy: (nullable): what frees @user_data
 *
 * Chains a step. If @self fails, @func is not called and the result fails with the same error.
 *
 * Returns: (transfer full): the future of what @func returns
 */
GTensorFuture *
g_tensor_future_then (GTensorFuture *self, GTensorThenFunc func, gpointer user_data,
                      GDestroyNotify destroy)
{
  g_return_val_if_fail (G_IS_TENSOR_FUTURE (self) && func != NULL, NULL);

  Closure closure = { .transform = func, .user_data = user_data, .destroy = destroy };
  return gt_future_wrap (gt_future_then (self->core, call_transform,
                                         g_memdup2 (&closure, sizeof closure), closure_free));
}

typedef GtFuture *CollectFunc (GtFuture *const *futures, gsize n_futures, GError **error);

static GTensorFuture *
collect (CollectFunc *func, const char *operation, GTensorFuture **futures, gsize n_futures,
         GError **error)
{
  g_autoptr (GPtrArray) cores = g_ptr_array_new ();

  for (gsize i = 0; i < n_futures; i++)
    {
      if (futures == NULL || !G_IS_TENSOR_FUTURE (futures[i]))
        return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%s: item %zu is not a future"),
                             operation, i);
      g_ptr_array_add (cores, futures[i]->core);
    }

  GtFuture *core = func ((GtFuture **) cores->pdata, n_futures, error);
  return gt_checked (core != NULL, operation, error) ? gt_future_wrap (core) : NULL;
}

/**
 * g_tensor_future_collect_all:
 * @futures: (array length=n_futures) (nullable): any futures
 * @n_futures: how many there are
 * @error: return location for an error
 *
 * Joins futures. The result fails as soon as one of them does, with that error.
 *
 * Returns: (transfer full): the future of a List of their values, in the order of @futures
 */
GTensorFuture *
g_tensor_future_collect_all (GTensorFuture **futures, gsize n_futures, GError **error)
{
  return collect (gt_future_collect_all, "collect_all", futures, n_futures, error);
}

/**
 * g_tensor_future_collect_any:
 * @futures: (array length=n_futures): at least one future
 * @n_futures: how many there are
 * @error: return location for an error
 *
 * Races futures.
 *
 * Returns: (transfer full): the future of the value or the error of the first that is done
 */
GTensorFuture *
g_tensor_future_collect_any (GTensorFuture **futures, gsize n_futures, GError **error)
{
  return collect (gt_future_collect_any, "collect_any", futures, n_futures, error);
}

typedef struct
{
  GtFuture *core;
  gboolean stop;
} Sleeper;

static void
wake (GCancellable *cancellable, Sleeper *sleeper)
{
  gt_future_interrupt (sleeper->core, &sleeper->stop);
}

/**
 * g_tensor_future_wait:
 * @self: a future
 * @cancellable: (nullable): a way to stop waiting, which leaves the future as it is
 * @error: return location for an error
 *
 * Blocks until the future is done. A future that failed gives its error.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_tensor_future_wait (GTensorFuture *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_FUTURE (self), NULL);

  Sleeper sleeper = { self->core, FALSE };
  gulong handler = cancellable != NULL
                       ? g_cancellable_connect (cancellable, G_CALLBACK (wake), &sleeper, NULL)
                       : 0;
  gt_future_wait (self->core, &sleeper.stop);
  g_cancellable_disconnect (cancellable, handler);

  GtValue value;
  if (sleeper.stop)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, _ ("the wait was cancelled"));
      return NULL;
    }
  return gt_future_get (self->core, &value, error) ? gt_ivalue_wrap (value) : NULL;
}

/* The data of a task, which the future's end and a cancellation race to answer. */
typedef struct
{
  atomic_flag is_answered;
  GSource *cancellation;
} Waiter;

static void
waiter_free (gpointer data)
{
  Waiter *waiter = data;

  g_clear_pointer (&waiter->cancellation, g_source_unref);
  g_free (waiter);
}

static void
answer_done (GtFuture *core, gpointer task)
{
  Waiter *waiter = g_task_get_task_data (task);

  if (waiter->cancellation != NULL)
    g_source_destroy (waiter->cancellation);
  if (!atomic_flag_test_and_set (&waiter->is_answered))
    g_task_return_boolean (task, TRUE);
}

static gboolean
answer_cancelled (GCancellable *cancellable, gpointer task)
{
  Waiter *waiter = g_task_get_task_data (task);

  /* Or else a future that never ends would hold the task, and the task the future. */
  gt_future_remove_callback (gt_future_peek (g_task_get_source_object (task)), task);
  if (!atomic_flag_test_and_set (&waiter->is_answered))
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_CANCELLED, _ ("the wait was cancelled"));
  return G_SOURCE_REMOVE;
}

/**
 * g_tensor_future_wait_async:
 * @self: a future
 * @cancellable: (nullable): a way to stop waiting, which leaves the future as it is
 * @callback: (scope async) (closure user_data): what to call when the future is done
 * @user_data: data for @callback
 *
 * Waits without blocking. @callback runs in the caller’s thread-default main context.
 */
void
g_tensor_future_wait_async (GTensorFuture *self, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_FUTURE (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  Waiter *waiter = g_new0 (Waiter, 1);

  g_task_set_source_tag (task, g_tensor_future_wait_async);
  g_task_set_task_data (task, waiter, waiter_free);
  if (cancellable != NULL)
    {
      waiter->cancellation = g_cancellable_source_new (cancellable);
      g_task_attach_source (task, waiter->cancellation, G_SOURCE_FUNC (answer_cancelled));
    }
  gt_future_add_callback (self->core, answer_done, g_object_ref (task), g_object_unref);
  /* Another thread may be running the context, and have answered before there was a callback. */
  if (g_cancellable_is_cancelled (cancellable))
    gt_future_remove_callback (self->core, task);
}

/**
 * g_tensor_future_wait_finish:
 * @self: a future
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Gets the outcome of g_tensor_future_wait_async().
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_tensor_future_wait_finish (GTensorFuture *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_FUTURE (self), NULL);

  if (!gt_task_claim (result, self, g_tensor_future_wait_async, error))
    return NULL;
  return g_task_propagate_boolean (G_TASK (result), error)
             ? g_tensor_future_wait (self, NULL, error)
             : NULL;
}
