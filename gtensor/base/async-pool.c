#include "gtensor/base/async-pool.h"

#include "gtensor/base/error.h"
#include "gtensor/base/headroom.h"

#include <pthread.h>

/* An idle thread exits after this long, so one call per video frame finds it still running. */
#define IDLE_TIMEOUT_S 2

typedef struct
{
  GList link;
  void (*func) (gpointer data);
  gpointer data;
} Call;

typedef struct
{
  pthread_mutex_t mutex;
  pthread_cond_t call_queued;
  GQueue calls;
  guint n_threads;
  guint n_idle;
} AsyncPool;

#define EMPTY_POOL                                                                                 \
  {                                                                                                \
    .mutex = PTHREAD_MUTEX_INITIALIZER, .call_queued = PTHREAD_COND_INITIALIZER                    \
  }

static AsyncPool pool = EMPTY_POOL;

/* A forked child has none of the threads, and the queued calls belong to the parent. */
static void
reset_pool (void)
{
  pool = (AsyncPool) EMPTY_POOL;
}

__attribute__ ((constructor)) static void
reset_pool_after_forks (void)
{
  pthread_atfork (NULL, NULL, reset_pool);
}

/* NULL tells the thread to exit. */
static Call *
wait_for_call (void)
{
  struct timespec deadline;

  clock_gettime (CLOCK_REALTIME, &deadline);
  deadline.tv_sec += IDLE_TIMEOUT_S;
  pthread_mutex_lock (&pool.mutex);
  pool.n_idle++;
  while (pool.calls.length == 0
         && pthread_cond_timedwait (&pool.call_queued, &pool.mutex, &deadline) == 0)
    continue;
  pool.n_idle--;

  Call *call = (Call *) g_queue_pop_head_link (&pool.calls);
  pool.n_threads -= call == NULL;
  pthread_mutex_unlock (&pool.mutex);
  return call;
}

static gpointer
run_thread (gpointer unused)
{
  for (Call *call; (call = wait_for_call ()) != NULL; g_free (call))
    call->func (call->data);
  return NULL;
}

gboolean
gt_async_pool_push (void (*func) (gpointer data), gpointer data, GError **error)
{
  pthread_mutex_lock (&pool.mutex);
  if (pool.calls.length >= pool.n_idle && pool.n_threads < GT_MAX_ASYNC_THREADS
      && gt_has_headroom_for_thread ())
    {
      g_autoptr (GThread) thread = g_thread_try_new ("gtensor-worker", run_thread, NULL, NULL);

      pool.n_threads += thread != NULL;
    }

  gboolean has_thread = pool.n_threads > 0;
  if (has_thread)
    {
      Call *call = g_new (Call, 1);

      *call = (Call){ .func = func, .data = data };
      g_queue_push_tail_link (&pool.calls, &call->link);
      pthread_cond_signal (&pool.call_queued);
    }
  pthread_mutex_unlock (&pool.mutex);
  return has_thread || gt_fail (error, GT_ERROR_NO_MEMORY, _ ("cannot start a thread"));
}
