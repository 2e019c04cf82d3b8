#include "gtensor/dnnl/openmp.h"

#include "gtensor/base/headroom.h"
#include "gtensor/base/thread-pool.h"
#include "gtensor/base/threads.h"

#include <omp.h>

/* After a refusal, the team stays small for this long. */
#define RETRY_US (G_USEC_PER_SEC / 2)
/* Ending a team and starting it again takes up to 0.5 ms, which is little beside this. */
#define LENDING_US 10000

static _Thread_local struct
{
  int n_helpers;
  gint64 retry_time, last_use;
} team;

static void
stop_team (void)
{
  omp_pause_resource_all (omp_pause_soft);
  team.n_helpers = 0;
  team.retry_time = 0;
}

/* A forked child would wait for threads that it does not have. Nothing mends that in the child, so
 * the parent gives up its team first. */
__attribute__ ((constructor)) static void
stop_team_before_forks (void)
{
  pthread_atfork (stop_team, NULL, NULL);
}

static gpointer
pass_gate (gpointer gate)
{
  pthread_mutex_lock (gate);
  pthread_mutex_unlock (gate);
  return NULL;
}

/* Only trying shows whether the limits on memory and on processes allow more threads. */
static int
count_startable_threads (int n_wanted)
{
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  pthread_t threads[GT_MAX_THREADS];
  int n_started = 0;

  pthread_mutex_lock (&gate);
  while (n_started < n_wanted && gt_has_headroom_for_thread ()
         && pthread_create (&threads[n_started], NULL, pass_gate, &gate) == 0)
    n_started++;
  pthread_mutex_unlock (&gate);
  for (int i = 0; i < n_started; i++)
    pthread_join (threads[i], NULL);
  pthread_mutex_destroy (&gate);
  return n_started;
}

static void
grow_team (int n_missing)
{
  int n_startable = count_startable_threads (n_missing);

  /* Near a limit, half is left to the host, and to the trial's threads that are still exiting. */
  if (n_startable < n_missing)
    {
      n_startable /= 2;
      team.retry_time = g_get_monotonic_time () + RETRY_US;
    }
  team.n_helpers += n_startable;

  /* They start now, before something else takes their memory. */
#pragma omp parallel num_threads(team.n_helpers + 1)
  {
#pragma omp barrier
  }
}

static gboolean
lend_or_stop_team (int n_chunks, GtChunkFunc func, gpointer data)
{
  if (team.n_helpers == 0 || g_get_monotonic_time () > team.last_use + LENDING_US)
    {
      stop_team ();
      return FALSE;
    }

    /* The whole team joins even if fewer have work, or OpenMP would end the others. */
#pragma omp parallel num_threads(team.n_helpers + 1)
  for (int chunk = omp_get_thread_num (); chunk < n_chunks; chunk += omp_get_num_threads ())
    func (chunk, data);
  return TRUE;
}

int
gt_openmp_start_team (int n_threads)
{
  int n_wanted = n_threads - 1;

  if (n_wanted > 0)
    gt_thread_pool_yield (lend_or_stop_team);
  team.last_use = g_get_monotonic_time ();
  /* OpenMP ends the threads that a smaller team leaves out. */
  if (n_wanted <= team.n_helpers)
    team.n_helpers = n_wanted;
  else if (g_get_monotonic_time () >= team.retry_time)
    grow_team (n_wanted - team.n_helpers);
  return team.n_helpers + 1;
}

GtOpenmpScope
gt_openmp_scope_enter (int n_threads)
{
  GtOpenmpScope scope = { .n_threads = n_threads, .host_threads = omp_get_max_threads () };

  omp_set_num_threads (n_threads);
  return scope;
}

void
gt_openmp_scope_leave (GtOpenmpScope *scope)
{
  omp_set_num_threads (scope->host_threads);
  if (scope->n_threads > 1)
    team.last_use = g_get_monotonic_time ();
}
