#include "gtensor/core/value/future.h"

#include "gtensor/base/error.h"
#include "gtensor/core/value/container.h"

/* Returns whether it settled the callback's derived future, whose own callbacks must then run. */
typedef gboolean StepFunc (GtFutureCallback *callback, GtFuture *future);

struct GtFutureCallback
{
  GtFutureCallback *next;
  StepFunc *step;
  /* A Future or None. As a value, so that freeing a long chain does not recurse. */
  GtValue derived;
  union
  {
    GtFutureFunc *notify;
    GtThenFunc *transform;
    gsize index;
  };
  gpointer data;
  GDestroyNotify destroy;
};

static void
callback_free (GtFutureCallback *callback)
{
  if (callback->destroy != NULL)
    callback->destroy (callback->data);
  gt_value_clear (&callback->derived);
  g_free (callback);
}

/* Takes the callback that @link points to out of the queue. */
static GtFutureCallback *
unlink_callback (GtFuture *future, GtFutureCallback **link)
{
  GtFutureCallback *callback = *link;

  if (callback != NULL && (*link = callback->next) == NULL)
    future->tail = link;
  return callback;
}

static void
future_dispose (GtObject *object)
{
  GtFuture *future = (GtFuture *) object;

  while (future->first != NULL)
    callback_free (unlink_callback (future, &future->first));
  gt_value_clear (&future->value);
  g_clear_error (&future->error);
  pthread_cond_destroy (&future->changed);
  pthread_mutex_destroy (&future->mutex);
}

GtFuture *
gt_future_new (void)
{
  static const GtObjectClass klass = { .dispose = future_dispose };
  GtFuture *future = gt_object_new (&klass, sizeof *future);

  pthread_mutex_init (&future->mutex, NULL);
  pthread_cond_init (&future->changed, NULL);
  atomic_init (&future->is_done, FALSE);
  future->value = GT_NONE;
  future->error = NULL;
  future->first = NULL;
  future->tail = &future->first;
  future->has_runner = FALSE;
  return future;
}

/* Stores @failure or, if that is NULL, @value. On success the caller has become the runner. */
static gboolean
settle (GtFuture *future, const GtValue *value, const GError *failure)
{
  pthread_mutex_lock (&future->mutex);
  gboolean was_pending = !gt_future_is_done (future);
  if (was_pending)
    {
      if (failure != NULL)
        future->error = g_error_copy (failure);
      else
        future->value = gt_value_copy (value);
      future->has_runner = TRUE;
      atomic_store (&future->is_done, TRUE);
      pthread_cond_broadcast (&future->changed);
    }
  pthread_mutex_unlock (&future->mutex);
  return was_pending;
}

/* Only the runner calls this. When it returns NULL, the thread is no longer the runner. */
static GtFutureCallback *
take_callback (GtFuture *future)
{
  pthread_mutex_lock (&future->mutex);
  GtFutureCallback *callback = unlink_callback (future, &future->first);
  future->has_runner = callback != NULL;
  pthread_mutex_unlock (&future->mutex);
  return callback;
}

static GtFuture *
push (GtFuture *top, GtFuture *future)
{
  future->below = top;
  return gt_ref (future);
}

/* Derived futures go on a stack of our own, so a chain of any length runs in one frame. */
static void
run_callbacks (GtFuture *first)
{
  for (GtFuture *top = push (NULL, first); top != NULL;)
    {
      /* Read first: once we stop being the runner, the next one overwrites it. */
      GtFuture *below = top->below;
      GtFutureCallback *callback = take_callback (top);

      if (callback == NULL)
        {
          gt_unref (top);
          top = below;
          continue;
        }
      if (callback->step (callback, top))
        top = push (top, callback->derived.future);
      callback_free (callback);
    }
}

static gboolean
finish (GtFuture *future, const GtValue *value, const GError *failure, GError **error)
{
  if (!settle (future, value, failure))
    return gt_fail (error, GT_ERROR_STATE, _ ("the future is already done"));
  run_callbacks (future);
  return TRUE;
}

gboolean
gt_future_complete (GtFuture *future, const GtValue *value, GError **error)
{
  return finish (future, value, NULL, error);
}

gboolean
gt_future_fail (GtFuture *future, const GError *failure, GError **error)
{
  return finish (future, &GT_NONE, failure, error);
}

void
gt_future_wait (GtFuture *future, const gboolean *stop)
{
  pthread_mutex_lock (&future->mutex);
  while (!gt_future_is_done (future) && (stop == NULL || !*stop))
    pthread_cond_wait (&future->changed, &future->mutex);
  pthread_mutex_unlock (&future->mutex);
}

void
gt_future_interrupt (GtFuture *future, gboolean *stop)
{
  pthread_mutex_lock (&future->mutex);
  *stop = TRUE;
  pthread_cond_broadcast (&future->changed);
  pthread_mutex_unlock (&future->mutex);
}

gboolean
gt_future_get (const GtFuture *future, GtValue *result, GError **error)
{
  if (future->error != NULL)
    g_propagate_error (error, g_error_copy (future->error));
  else
    *result = gt_value_copy (&future->value);
  return future->error == NULL;
}

/* Queues a copy of @fields. @derived may be NULL. */
static void
enqueue (GtFuture *future, GtFuture *derived, GtFutureCallback fields)
{
  GtFutureCallback *callback = g_new (GtFutureCallback, 1);

  *callback = fields;
  callback->derived = derived != NULL ? gt_value_take (GT_TAG_FUTURE, gt_ref (derived)) : GT_NONE;

  pthread_mutex_lock (&future->mutex);
  *future->tail = callback;
  future->tail = &callback->next;
  gboolean must_run = gt_future_is_done (future) && !future->has_runner;
  future->has_runner |= must_run;
  pthread_mutex_unlock (&future->mutex);

  if (must_run)
    run_callbacks (future);
}

static gboolean
notify_step (GtFutureCallback *callback, GtFuture *future)
{
  callback->notify (future, callback->data);
  return FALSE;
}

void
gt_future_add_callback (GtFuture *future, GtFutureFunc *func, gpointer data, GDestroyNotify destroy)
{
  enqueue (
      future, NULL,
      (GtFutureCallback){ .step = notify_step, .notify = func, .data = data, .destroy = destroy });
}

void
gt_future_remove_callback (GtFuture *future, gpointer data)
{
  GtFutureCallback **link = &future->first;

  pthread_mutex_lock (&future->mutex);
  while (*link != NULL && (*link)->data != data)
    link = &(*link)->next;
  GtFutureCallback *callback = unlink_callback (future, link);
  pthread_mutex_unlock (&future->mutex);

  if (callback != NULL)
    callback_free (callback);
}

static gboolean
forward_step (GtFutureCallback *callback, GtFuture *future)
{
  return settle (callback->derived.future, &future->value, future->error);
}

static gboolean
then_step (GtFutureCallback *callback, GtFuture *future)
{
  g_auto (GtValue) result = GT_NONE;
  g_autoptr (GError) failure = NULL;

  if (future->error != NULL)
    return forward_step (callback, future);
  callback->transform (&future->value, callback->data, &result, &failure);
  return settle (callback->derived.future, &result, failure);
}

GtFuture *
gt_future_then (GtFuture *future, GtThenFunc *func, gpointer data, GDestroyNotify destroy)
{
  GtFuture *derived = gt_future_new ();

  enqueue (
      future, derived,
      (GtFutureCallback){ .step = then_step, .transform = func, .data = data, .destroy = destroy });
  return derived;
}

/* What the callbacks of one collect_all share. It holds no future, so it makes no cycle. */
typedef struct
{
  GtObject object;
  /* Each callback writes its own item before it counts down, and the last one sees them all. */
  GtValue list;
  _Atomic gsize n_missing;
} Collection;

static void
collection_dispose (GtObject *object)
{
  gt_value_clear (&((Collection *) object)->list);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Collection, gt_unref)

static gboolean
collect_step (GtFutureCallback *callback, GtFuture *future)
{
  Collection *collection = callback->data;

  if (future->error != NULL)
    return forward_step (callback, future);
  collection->list.container->items[callback->index] = gt_value_copy (&future->value);
  return atomic_fetch_sub (&collection->n_missing, 1) == 1
         && settle (callback->derived.future, &collection->list, NULL);
}

GtFuture *
gt_future_collect_all (GtFuture *const *futures, gsize n_futures, GError **error)
{
  static const GtObjectClass klass = { .dispose = collection_dispose };
  g_autoptr (Collection) collection = gt_object_new (&klass, sizeof *collection);

  atomic_init (&collection->n_missing, n_futures);
  gt_value_new_list (GT_TAG_ANY, NULL, 0, &collection->list, NULL);
  for (gsize i = 0; i < n_futures; i++)
    if (!gt_list_append (collection->list.list, &GT_NONE, error))
      return NULL;

  GtFuture *derived = gt_future_new ();
  if (n_futures == 0)
    gt_future_complete (derived, &collection->list, NULL);
  for (gsize i = 0; i < n_futures; i++)
    enqueue (
        futures[i], derived,
        (GtFutureCallback){
            .step = collect_step, .index = i, .data = gt_ref (collection), .destroy = gt_unref });
  return derived;
}

GtFuture *
gt_future_collect_any (GtFuture *const *futures, gsize n_futures, GError **error)
{
  if (n_futures == 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("there are no futures, so none can be first"));

  GtFuture *derived = gt_future_new ();
  for (gsize i = 0; i < n_futures && !gt_future_is_done (derived); i++)
    enqueue (futures[i], derived, (GtFutureCallback){ .step = forward_step });
  return derived;
}
