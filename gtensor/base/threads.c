#include "gtensor/base/threads.h"

#include "gtensor/base/cpus.h"
#include "gtensor/base/team.h"
#include "gtensor/base/thread-pool.h"

#include <omp.h>
#include <stdatomic.h>

#define CACHE_LINE 64
/* Threads past this many share the ranges of tasks. */
#define MAX_TASK_RANGES 64

static _Atomic int chosen_threads;

/* OpenMP counts the cores, but knows nothing of a quota. */
static int
get_default_limit (void)
{
  static _Atomic int limit;

  if (limit == 0)
    limit = g_getenv ("OMP_NUM_THREADS") != NULL ? GT_MAX_THREADS
                                                 : MIN (gt_cpu_quota (), GT_MAX_THREADS);
  return limit;
}

int
gt_get_num_threads (void)
{
  int chosen = chosen_threads;

  return chosen > 0 ? chosen : MIN (omp_get_max_threads (), get_default_limit ());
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

static gint64
range_start (gint64 count, int n_ranges, int range)
{
  return count / n_ranges * range + MIN (range, count % n_ranges);
}

static void
run_shares (int n_shares, GtShareFunc func, gpointer data)
{
  if (gt_crew_is_in_scope ())
    {
      gt_crew_run (n_shares, func, data);
      return;
    }

    /* The whole pool joins even if fewer have work: libgomp ends the threads that a team leaves
     * out, and would have to start them again for the next loop. */
#pragma omp parallel num_threads(gt_team_start())
  for (int share = omp_get_thread_num (); share < n_shares; share += omp_get_num_threads ())
    func (share, data);
}

typedef struct
{
  gint64 count;
  int n_ranges;
  GtRangeFunc func;
  gpointer data;
} Loop;

static void
run_range (int share, gpointer data)
{
  const Loop *loop = data;

  loop->func (range_start (loop->count, loop->n_ranges, share),
              range_start (loop->count, loop->n_ranges, share + 1), share, loop->data);
}

void
gt_parallel_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data)
{
  Loop loop = { count, (int) MIN (count, n_threads), func, data };

  if (loop.n_ranges > 1)
    run_shares (loop.n_ranges, run_range, &loop);
  else if (count > 0)
    func (0, count, 0, data);
}

typedef struct
{
  struct
  {
    _Alignas(CACHE_LINE) _Atomic gint64 next;
    gint64 end;
  } ranges[MAX_TASK_RANGES];
  int n_ranges;
  GtTaskFunc func;
  gpointer data;
} Tasks;

static void
run_tasks (int share, gpointer data)
{
  Tasks *tasks = data;

  for (int i = 0; i < tasks->n_ranges; i++)
    {
      int range = (share + i) % tasks->n_ranges;

      for (gint64 task; (task = tasks->ranges[range].next++) < tasks->ranges[range].end;)
        tasks->func (task, share, tasks->data);
    }
}

void
gt_parallel_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data)
{
  int n_shares = (int) MIN (count, n_threads);
  Tasks tasks;

  if (n_shares <= 1)
    {
      for (gint64 task = 0; task < count; task++)
        func (task, 0, data);
      return;
    }

  tasks.n_ranges = MIN (n_shares, MAX_TASK_RANGES);
  tasks.func = func;
  tasks.data = data;
  for (int range = 0; range < tasks.n_ranges; range++)
    {
      atomic_init (&tasks.ranges[range].next, range_start (count, tasks.n_ranges, range));
      tasks.ranges[range].end = range_start (count, tasks.n_ranges, range + 1);
    }
  run_shares (n_shares, run_tasks, &tasks);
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
