/* Cancelling and progress inside long operations, between the chunks of their parallel loops.
 *
 * A thread enters a monitor around some work, and the loops below then poll it. Without one they
 * are the plain loops of threads.h. Other loops always run to their end. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/base/threads.h"

typedef struct GtMonitor
{
  const GtProgress *progress;
  /* The progress so far, and the progress at the end of the current step. */
  double fraction, end;
  /* Sticky, even if the cancellable is reset, because work has already been skipped. */
  _Atomic gboolean is_cancelled;
  struct GtMonitor *outer;
} GtMonitor;

/* @progress may be NULL. */
void gt_monitor_enter (GtMonitor *monitor, const GtProgress *progress);
void gt_monitor_leave (GtMonitor *monitor);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtMonitor, gt_monitor_leave)

/* The calling thread's monitor, or NULL if its work has no cancellable and no progress callback. */
GtMonitor *gt_monitor_get (void);

/* These three accept NULL. The first may be called from any thread. */
gboolean gt_monitor_is_cancelled (GtMonitor *monitor);

/* Fails with G_IO_ERROR_CANCELLED. */
gboolean gt_monitor_check (GtMonitor *monitor, GError **error);

/* The same, and reports that the work from @start to @end comes next. */
gboolean gt_monitor_step (GtMonitor *monitor, double start, double end, GError **error);

/* gt_parallel_for() and gt_parallel_tasks(), for the main loop of an operation. A thread may get
 * several ranges. After a cancel they skip the remaining items, and fail. */
gboolean gt_monitored_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data,
                           GError **error);
gboolean gt_monitored_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data,
                             GError **error);

/* The same for a loop whose caller cannot fail. Skipped items stay unwritten, so it must not write
 * anything that later code trusts, such as indices. Check for a cancel before keeping a result
 * beyond the monitor's scope. */
void gt_skippable_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data);
