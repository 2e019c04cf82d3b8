#include "gtensor/base/monitor.h"

#include "gtensor/base/error.h"

#include <stdatomic.h>

#define REPORT_INTERVAL_US 10000

/* The cost of an item is unknown, so a range starts with a small chunk, and later chunks grow to
 * take about this long. */
#define CHUNK_US 4000
#define FIRST_CHUNK_DIVISOR 1024
#define MAX_CHUNK_GROWTH 32

/* The number of loops in a step is unknown too, so each long loop reports over this fraction of the
 * step's remaining progress. */
#define PART_OF_MAIN_LOOP 0.8
#define PART_OF_PASS 0.1

static _Thread_local GtMonitor *current;

void
gt_monitor_enter (GtMonitor *monitor, const GtProgress *progress)
{
  gboolean is_needed =
      progress != NULL && (progress->cancellable != NULL || progress->report != NULL);

  *monitor = (GtMonitor){ .progress = progress, .outer = current };
  current = is_needed ? monitor : NULL;
}

void
gt_monitor_leave (GtMonitor *monitor)
{
  current = monitor->outer;
}

GtMonitor *
gt_monitor_get (void)
{
  return current;
}

gboolean
gt_monitor_is_cancelled (GtMonitor *monitor)
{
  if (monitor == NULL)
    return FALSE;
  if (g_cancellable_is_cancelled (monitor->progress->cancellable))
    monitor->is_cancelled = TRUE;
  return monitor->is_cancelled;
}

gboolean
gt_monitor_check (GtMonitor *monitor, GError **error)
{
  if (!gt_monitor_is_cancelled (monitor))
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, _ ("the operation was cancelled"));
  return FALSE;
}

static void
report (GtMonitor *monitor, double fraction)
{
  monitor->fraction = MAX (monitor->fraction, fraction);
  if (monitor->progress->report != NULL)
    monitor->progress->report (monitor->fraction, monitor->progress->data);
}

gboolean
gt_monitor_step (GtMonitor *monitor, double start, double end, GError **error)
{
  if (monitor == NULL)
    return TRUE;
  if (!gt_monitor_check (monitor, error))
    return FALSE;
  monitor->end = end;
  report (monitor, start);
  return TRUE;
}

/* Thread 0 owns the monitor, and reports its own progress as that of all threads. */
typedef struct
{
  GtMonitor *monitor;
  GtRangeFunc range_func;
  GtTaskFunc task_func;
  gpointer data;
  double start, span;
  double n_done, n_expected;
  gint64 next_report;
} Loop;

/* Nested loops are not monitored, just as on the other threads. */
static Loop
begin_loop (gint64 count, int n_threads, double part, gpointer data)
{
  GtMonitor *monitor = g_steal_pointer (&current);

  return (Loop){ .monitor = monitor,
                 .data = data,
                 .start = monitor->fraction,
                 .span = part * (monitor->end - monitor->fraction),
                 .n_expected = (double) count / (double) MAX (MIN (count, n_threads), 1),
                 .next_report = g_get_monotonic_time () + REPORT_INTERVAL_US };
}

static gboolean
end_loop (const Loop *loop, GError **error)
{
  current = loop->monitor;
  return gt_monitor_check (loop->monitor, error);
}

static void
advance (Loop *loop, gint64 n_items, gint64 now)
{
  loop->n_done += (double) n_items;
  if (now < loop->next_report)
    return;
  loop->next_report = now + REPORT_INTERVAL_US;
  report (loop->monitor, loop->start + loop->span * MIN (loop->n_done / loop->n_expected, 1));
}

static void
run_chunks (gint64 begin, gint64 end, int thread, gpointer data)
{
  Loop *loop = data;
  gint64 chunk = (end - begin) / FIRST_CHUNK_DIVISOR + 1;

  for (gint64 then = g_get_monotonic_time ();
       begin < end && !gt_monitor_is_cancelled (loop->monitor);)
    {
      loop->range_func (begin, begin + chunk, thread, loop->data);
      begin += chunk;

      gint64 now = g_get_monotonic_time ();
      double growth = MIN ((double) CHUNK_US / (double) (now - then + 1), MAX_CHUNK_GROWTH);
      if (thread == 0)
        advance (loop, chunk, now);
      chunk = MIN ((gint64) ((double) chunk * growth) + 1, end - begin);
      then = now;
    }
}

static gboolean
run_ranges (gint64 count, int n_threads, GtRangeFunc func, gpointer data, double part,
            GError **error)
{
  if (current == NULL)
    {
      gt_parallel_for (count, n_threads, func, data);
      return TRUE;
    }

  Loop loop = begin_loop (count, n_threads, part, data);
  loop.range_func = func;
  gt_parallel_for (count, n_threads, run_chunks, &loop);
  return end_loop (&loop, error);
}

gboolean
gt_monitored_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data, GError **error)
{
  return run_ranges (count, n_threads, func, data, PART_OF_MAIN_LOOP, error);
}

void
gt_skippable_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data)
{
  run_ranges (count, n_threads, func, data, PART_OF_PASS, NULL);
}

static void
run_task (gint64 task, int thread, gpointer data)
{
  Loop *loop = data;

  if (gt_monitor_is_cancelled (loop->monitor))
    return;
  loop->task_func (task, thread, loop->data);
  if (thread == 0)
    advance (loop, 1, g_get_monotonic_time ());
}

gboolean
gt_monitored_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data, GError **error)
{
  if (current == NULL)
    {
      gt_parallel_tasks (count, n_threads, func, data);
      return TRUE;
    }

  Loop loop = begin_loop (count, n_threads, PART_OF_MAIN_LOOP, data);
  loop.task_func = func;
  gt_parallel_tasks (count, n_threads, run_task, &loop);
  return end_loop (&loop, error);
}
