#include "gtensor/base/async-pool.h"

#include "gtensor/base/error.h"
#include "gtensor/base/headroom.h"

#include <pthread.h>

/* A worker waits this long for more, so that a call per frame starts no thread. */
#define PATIENCE_S 2

typedef struct
{
  GList link;
  void (*func) (gpointer data);
  gpointer data;
} Call;

typedef struct
{
  pthread_mutex_t mutex;
  pthread_cond_t call_came;
  GQueue calls;
  guint n_workers;
  guint n_idle;
} Workers;

#define NO_WORKERS                                                                                 \
  {                                                                                                \
    .mutex = PTHREAD_MUTEX_INITIALIZER, .call_came = PTHREAD_COND_INITIALIZER                      \
  }

static Workers workers = NO_WORKERS;

/* The waiting calls are the parent's to run. */
static void
forget_workers (void)
{
  workers = (Workers) NO_WORKERS;
}

__attribute__ ((constructor)) static void
forget_workers_after_forks (void)
{
  pthread_atfork (NULL, NULL, forget_workers);
}

/* NULL tells the worker to end. */
static Call *
wait_for_call (void)
{
  struct timespec deadline;

  clock_gettime (CLOCK_REALTIME, &deadline);
  deadline.tv_sec += PATIENCE_S;
  pthread_mutex_lock (&workers.mutex);
  workers.n_idle++;
  while (workers.calls.length == 0
         && pthread_cond_timedwait (&workers.call_came, &workers.mutex, &deadline) == 0)
    continue;
  workers.n_idle--;

  Call *call = (Call *) g_queue_pop_head_link (&workers.calls);
  workers.n_workers -= call == NULL;
  pthread_mutex_unlock (&workers.mutex);
  return call;
}

static gpointer
work (gpointer unused)
{
  for (Call *call; (call = wait_for_call ()) != NULL; g_free (call))
    call->func (call->data);
  return NULL;
}

gboolean
gt_async_pool_push (void (*func) (gpointer data), gpointer data, GError **error)
{
  pthread_mutex_lock (&workers.mutex);
  if (workers.calls.length >= workers.n_idle && workers.n_workers < GT_MAX_ASYNC_THREADS
      && gt_has_headroom_for_thread ())
    {
      g_autoptr (GThread) thread = g_thread_try_new ("gtensor-worker", work, NULL, NULL);

      workers.n_workers += thread != NULL;
    }

  gboolean has_worker = workers.n_workers > 0;
  if (has_worker)
    {
      Call *call = g_new (Call, 1);

      *call = (Call){ .func = func, .data = data };
      g_queue_push_tail_link (&workers.calls, &call->link);
      pthread_cond_signal (&workers.call_came);
    }
  pthread_mutex_unlock (&workers.mutex);
  return has_worker || gt_fail (error, GT_ERROR_NO_MEMORY, _ ("cannot start a thread"));
}
