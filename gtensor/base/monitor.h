/* Cancelling and progress inside long operations, between the chunks of their parallel loops.
 *
 * A thread enters a monitor around some work, and the loops below then heed it. Without one they
 * are the plain loops of threads.h. Other loops always run to their end. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/base/threads.h"

typedef struct GtMonitor
{
  const GtProgress *progress;
  /* How far the work is, and how far the running step may take it. */
  double fraction, end;
  /* It stays set, even if the cancellable is reset: work has been left out. */
  _Atomic gboolean is_cancelled;
  struct GtMonitor *outer;
} GtMonitor;

/* @progress may be NULL. */
void gt_monitor_enter (GtMonitor *monitor, const GtProgress *progress);
void gt_monitor_leave (GtMonitor *monitor);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtMonitor, gt_monitor_leave)

/* The calling thread's, or NULL if nobody could cancel its work or hear of it. */
GtMonitor *gt_monitor_get (void);

/* These three take NULL too. The first is for any thread. */
gboolean gt_monitor_is_cancelled (GtMonitor *monitor);

/* Fails with G_IO_ERROR_CANCELLED. */
gboolean gt_monitor_check (GtMonitor *monitor, GError **error);

/* The same, and reports that the work from @start to @end comes next. */
gboolean gt_monitor_step (GtMonitor *monitor, double start, double end, GError **error);

/* gt_parallel_for() and gt_parallel_tasks(), for a loop that is the bulk of an operation. A thread
 * may get several ranges. After a cancel some items are left out, and they fail. */
gboolean gt_monitored_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data,
                           GError **error);
gboolean gt_monitored_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data,
                             GError **error);

/* The same for a pass over memory that has no way to fail. What it leaves out stays as it was, so
 * it must write nothing that later code trusts, such as indices. Whoever keeps a result past the
 * monitor checks that first. */
void gt_skippable_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data);
