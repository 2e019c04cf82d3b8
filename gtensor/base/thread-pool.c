#include "gtensor/base/thread-pool.h"

#include "gtensor/base/headroom.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Waking a thread takes some tens of µs, so it stays awake through the gaps between loops. */
#define HELPER_SPIN_US 400
/* Past this a helper has probably lost its core, and the caller's sleep frees one for it. */
#define CALLER_SPIN_US 200
#define SPINS_PER_CLOCK_READ 32
#define CACHE_LINE 64

typedef struct
{
  /* Each group has a cache line, since one that another core has read can take 0.2 µs to write. */
  _Alignas(CACHE_LINE) _Atomic gboolean is_taken;

  /* A thread may read these three only while it holds a chunk, and then they do not change. */
  _Alignas(CACHE_LINE) GtChunkFunc func;
  gpointer data;
  int n_chunks;
  _Atomic int n_unclaimed;
  _Atomic int n_unfinished;
  _Atomic gboolean has_yielded;

  /* Until this time, or if that is 0 never, helpers keep off the caller's core. */
  _Alignas(CACHE_LINE) _Atomic gint64 crowded_until;
  _Atomic int caller_core;

  /* A sleeper announces itself and then looks for work; a waker publishes work and then looks for
   * sleepers. So one of the two sees the other. */
  pthread_mutex_t mutex;
  pthread_cond_t work_came, work_ended;
  _Atomic int n_asleep;
  _Atomic gboolean is_caller_asleep;
  int n_helpers;
  _Atomic int n_starting;
} Pool;

#define EMPTY_POOL                                                                                 \
  {                                                                                                \
    .mutex = PTHREAD_MUTEX_INITIALIZER, .work_came = PTHREAD_COND_INITIALIZER,                     \
    .work_ended = PTHREAD_COND_INITIALIZER                                                         \
  }

static Pool pool = EMPTY_POOL;

static _Thread_local struct
{
  gboolean is_in_loop;
  GtOtherPoolFunc run_on_other_pool;
} caller;

/* A thread that is starting up may hold a lock of the runtime's, which a forked child would inherit
 * locked. A running helper holds none while it is idle. */
static void
wait_for_starting_helpers (void)
{
  while (pool.n_starting > 0)
    sched_yield ();
}

static void
forget_helpers (void)
{
  pool = (Pool) EMPTY_POOL;
}

__attribute__ ((constructor)) static void
forget_helpers_after_forks (void)
{
  pthread_atfork (wait_for_starting_helpers, NULL, forget_helpers);
}

/* FALSE if @is_over does not come true in that time. */
static gboolean
spin_until (gboolean (*is_over) (void), gint64 limit_us)
{
  gint64 deadline = 0;

  for (guint spins = 1; !is_over (); spins++)
    {
#if defined(__x86_64__) || defined(__i386__)
      __builtin_ia32_pause ();
#endif
      if (spins % SPINS_PER_CLOCK_READ != 0)
        continue;
      if (deadline == 0)
        deadline = g_get_monotonic_time () + limit_us;
      else if (g_get_monotonic_time () > deadline)
        return FALSE;
    }
  return TRUE;
}

static void
signal_locked (pthread_cond_t *condition)
{
  pthread_mutex_lock (&pool.mutex);
  pthread_mutex_unlock (&pool.mutex);
  pthread_cond_signal (condition);
}

static void
run_unclaimed_chunks (void)
{
  for (int left = pool.n_unclaimed; left > 0;)
    if (atomic_compare_exchange_weak (&pool.n_unclaimed, &left, left - 1))
      {
        pool.func (pool.n_chunks - left, pool.data);
        if (--pool.n_unfinished == 0 && pool.is_caller_asleep)
          signal_locked (&pool.work_ended);
        left = pool.n_unclaimed;
      }
}

static gboolean
has_work_or_has_yielded (void)
{
  return pool.n_unclaimed > 0 || pool.has_yielded;
}

/* With no core idle, the kernel may wake a helper on its caller's, where the two only take turns.
 */
static void
leave_callers_core (void)
{
  int core = pool.caller_core;
  cpu_set_t allowed, others;

  if (core < 0 || sched_getcpu () != core || sched_getaffinity (0, sizeof allowed, &allowed) != 0)
    return;
  others = allowed;
  CPU_CLR (core, &others);
  if (sched_setaffinity (0, sizeof others, &others) == 0)
    sched_setaffinity (0, sizeof allowed, &allowed);
}

static gpointer
help (gpointer unused)
{
  pool.n_starting--;
  caller.is_in_loop = TRUE;
  while (TRUE)
    {
      spin_until (has_work_or_has_yielded, HELPER_SPIN_US);
      if (pool.n_unclaimed == 0)
        {
          pthread_mutex_lock (&pool.mutex);
          pool.n_asleep++;
          if (pool.n_unclaimed == 0)
            pthread_cond_wait (&pool.work_came, &pool.mutex);
          pool.n_asleep--;
          pthread_mutex_unlock (&pool.mutex);
        }
      if (pool.crowded_until != 0)
        leave_callers_core ();
      run_unclaimed_chunks ();
    }
  return NULL;
}

/* Helpers never exit, so under a limit they leave at least half of the address space to the work.
 * The earlier ones count again, since they may not have taken their share yet. */
static gboolean
start_helper (void)
{
  if (!gt_has_address_space_for_threads (2 * (pool.n_helpers + 1))
      || !gt_has_headroom_for_thread ())
    return FALSE;

  g_autoptr (GThread) thread = g_thread_try_new ("gtensor-helper", help, NULL, NULL);
  if (thread == NULL)
    return FALSE;
  pool.n_helpers++;
  pool.n_starting++;
  return TRUE;
}

/* A thread that cannot be started is not missed: the others do its chunks. */
static void
wake_helpers (int n_wanted)
{
  for (int n_awake = pool.n_helpers - pool.n_asleep; n_awake < n_wanted; n_awake++)
    if (n_awake < pool.n_helpers)
      signal_locked (&pool.work_came);
    else if (!start_helper ())
      return;
}

static gboolean
is_finished (void)
{
  return pool.n_unfinished == 0;
}

static void
run_with_helpers (int n_chunks, GtChunkFunc func, gpointer data)
{
  if (pool.crowded_until != 0 && g_get_monotonic_time () > pool.crowded_until)
    pool.crowded_until = 0;
  if (pool.crowded_until != 0)
    pool.caller_core = sched_getcpu ();
  /* The last of these stores publishes them all. */
  atomic_store_explicit (&pool.has_yielded, FALSE, memory_order_relaxed);
  pool.func = func;
  pool.data = data;
  pool.n_chunks = n_chunks;
  atomic_store_explicit (&pool.n_unfinished, n_chunks - 1, memory_order_relaxed);
  pool.n_unclaimed = n_chunks - 1;
  wake_helpers (n_chunks - 1);
  func (0, data);
  run_unclaimed_chunks ();

  if (!spin_until (is_finished, CALLER_SPIN_US))
    {
      pthread_mutex_lock (&pool.mutex);
      pool.is_caller_asleep = TRUE;
      while (!is_finished ())
        pthread_cond_wait (&pool.work_ended, &pool.mutex);
      pool.is_caller_asleep = FALSE;
      pthread_mutex_unlock (&pool.mutex);
    }
}

typedef struct
{
  GtChunkFunc func;
  gpointer data;
} Loop;

static void
run_chunk (int chunk, gpointer data)
{
  const Loop *loop = data;
  gboolean is_nested = caller.is_in_loop;

  caller.is_in_loop = TRUE;
  loop->func (chunk, loop->data);
  caller.is_in_loop = is_nested;
}

void
gt_thread_pool_run (int n_chunks, GtChunkFunc func, gpointer data)
{
  Loop loop = { func, data };

  if (!caller.is_in_loop && caller.run_on_other_pool != NULL)
    {
      if (caller.run_on_other_pool (n_chunks, run_chunk, &loop))
        return;
      caller.run_on_other_pool = NULL;
    }
  if (!caller.is_in_loop && !atomic_exchange (&pool.is_taken, TRUE))
    {
      caller.is_in_loop = TRUE;
      run_with_helpers (n_chunks, func, data);
      caller.is_in_loop = FALSE;
      pool.is_taken = FALSE;
    }
  else
    for (int chunk = 0; chunk < n_chunks; chunk++)
      run_chunk (chunk, &loop);
}

gboolean
gt_thread_pool_is_nested (void)
{
  return caller.is_in_loop;
}

void
gt_thread_pool_rest (void)
{
  pool.has_yielded = TRUE;
}

void
gt_thread_pool_expect_crowding (gint64 duration_us)
{
  pool.crowded_until = g_get_monotonic_time () + duration_us;
}

void
gt_thread_pool_yield (GtOtherPoolFunc run_on_other_pool)
{
  gt_thread_pool_rest ();
  caller.run_on_other_pool = run_on_other_pool;
}
