#include "gtensor/base/threads.h"

#include <omp.h>

static _Atomic int chosen_threads;

/* A forked child would wait for pool threads that it does not have. Nothing mends that in the
 * child, so the parent gives up its pool first; OpenMP makes a new one when next needed. */
static void
stop_pool (void)
{
  omp_pause_resource_all (omp_pause_soft);
}

__attribute__ ((constructor)) static void
stop_pool_before_forks (void)
{
  pthread_atfork (stop_pool, NULL, NULL);
}

int
gt_get_num_threads (void)
{
  int chosen = chosen_threads;

  return chosen > 0 ? chosen : MIN (omp_get_max_threads (), GT_MAX_THREADS);
}

void
gt_set_num_threads (int n_threads)
{
  chosen_threads = n_threads;
}

int
gt_threads_for (gint64 count, gint64 grain)
{
  if (count / 2 < grain || omp_in_parallel ())
    return 1;

  int available = gt_get_num_threads ();
  return (int) MIN (count / MAX (grain, 1), available);
}

void
gt_parallel_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data)
{
  if (count == 0)
    return;
  if (n_threads <= 1 || count == 1)
    {
      func (0, count, 0, data);
      return;
    }

    /* The whole pool joins even if fewer have work: libgomp ends the threads that a team leaves
     * out, and would have to start them again for the next loop. */
#pragma omp parallel num_threads(gt_get_num_threads())
  {
    int team = MIN (omp_get_num_threads (), n_threads);
    int thread = omp_get_thread_num ();
    gint64 begin = count / team * thread + MIN (thread, count % team);
    gint64 end = begin + count / team + (thread < count % team);

    if (thread < team && begin < end)
      func (begin, end, thread, data);
  }
}

GtThreadScope
gt_thread_scope_enter (int n_threads)
{
  GtThreadScope scope = { omp_get_max_threads () };

  omp_set_num_threads (n_threads);
  return scope;
}

void
gt_thread_scope_leave (GtThreadScope *scope)
{
  omp_set_num_threads (scope->host_threads);
}
