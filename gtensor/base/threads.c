#include "gtensor/base/threads.h"

#include "gtensor/base/cpus.h"
#include "gtensor/base/thread-pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#define CACHE_LINE 64
/* Threads past this many have no range of their own. */
#define MAX_TASK_RANGES 64

static _Atomic int chosen_threads;
static _Thread_local gboolean is_in_burst;

/* Numerical libraries all take their thread count from OpenMP's variable. */
static int
get_default_threads (void)
{
  static _Atomic int n_threads;

  if (n_threads == 0)
    {
      const char *text = g_getenv ("OMP_NUM_THREADS");
      long asked = text != NULL ? strtol (text, NULL, 10) : 0;

      n_threads = (int) MIN (asked > 0 ? asked : gt_count_cpus (), GT_MAX_THREADS);
    }
  return n_threads;
}

int
gt_get_num_threads (void)
{
  int chosen = chosen_threads;

  return chosen > 0 ? chosen : get_default_threads ();
}

void
gt_set_num_threads (int n_threads)
{
  chosen_threads = n_threads;
}

int
gt_threads_for (gint64 count, gint64 grain)
{
  if (count / 2 < grain || gt_thread_pool_is_nested ())
    return 1;

  int available = gt_get_num_threads ();
  return (int) MIN (count / MAX (grain, 1), available);
}

gint64
gt_get_grain (void)
{
  return is_in_burst ? GT_GRAIN / 4 : GT_GRAIN;
}

GtBurst
gt_burst_enter (void)
{
  GtBurst burst = { is_in_burst };

  is_in_burst = TRUE;
  return burst;
}

void
gt_burst_leave (GtBurst *burst)
{
  is_in_burst = burst->was_in_burst;
}

static gint64
range_start (gint64 count, int n_ranges, int range)
{
  return count / n_ranges * range + MIN (range, count % n_ranges);
}

typedef struct
{
  gint64 count;
  int n_ranges;
  GtRangeFunc func;
  gpointer data;
} Loop;

static void
run_range (int chunk, gpointer data)
{
  const Loop *loop = data;

  loop->func (range_start (loop->count, loop->n_ranges, chunk),
              range_start (loop->count, loop->n_ranges, chunk + 1), chunk, loop->data);
}

void
gt_parallel_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data)
{
  Loop loop = { count, (int) MIN (count, n_threads), func, data };

  if (loop.n_ranges > 1)
    gt_thread_pool_run (loop.n_ranges, run_range, &loop);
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
run_tasks (int chunk, gpointer data)
{
  Tasks *tasks = data;

  for (int i = 0; i < tasks->n_ranges; i++)
    {
      int range = (chunk + i) % tasks->n_ranges;

      for (gint64 task; (task = tasks->ranges[range].next++) < tasks->ranges[range].end;)
        tasks->func (task, chunk, tasks->data);
    }
}

void
gt_parallel_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data)
{
  int n_chunks = (int) MIN (count, n_threads);
  Tasks tasks;

  if (n_chunks <= 1)
    {
      for (gint64 task = 0; task < count; task++)
        func (task, 0, data);
      return;
    }

  tasks.n_ranges = MIN (n_chunks, MAX_TASK_RANGES);
  tasks.func = func;
  tasks.data = data;
  for (int range = 0; range < tasks.n_ranges; range++)
    {
      atomic_init (&tasks.ranges[range].next, range_start (count, tasks.n_ranges, range));
      tasks.ranges[range].end = range_start (count, tasks.n_ranges, range + 1);
    }
  gt_thread_pool_run (n_chunks, run_tasks, &tasks);
}
