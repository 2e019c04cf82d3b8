/* Cancellation and progress reports for slow work. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  GCancellable *cancellable;
  /* Called on the working thread, with a fraction from 0 to 1. May be NULL. */
  void (*report) (double fraction, gpointer data);
  gpointer data;
} GtProgress;

/* Reports @fraction, or fails with G_IO_ERROR_CANCELLED. @progress may be NULL. */
static inline gboolean
gt_progress_step (const GtProgress *progress, double fraction, GError **error)
{
  if (progress == NULL)
    return TRUE;
  if (g_cancellable_set_error_if_cancelled (progress->cancellable, error))
    return FALSE;
  if (progress->report != NULL)
    progress->report (fraction, progress->data);
  return TRUE;
}

static inline GCancellable *
gt_progress_get_cancellable (const GtProgress *progress)
{
  return progress != NULL ? progress->cancellable : NULL;
}

/* The fractions of a job at which one of its stages starts and ends. */
typedef struct
{
  double start, end;
} GtProgressRange;

#define GT_WHOLE_RANGE ((GtProgressRange){ 0, 1 })

/* The job's fraction when the stage is at @fraction. */
static inline double
gt_progress_range_at (GtProgressRange range, double fraction)
{
  /* Rounding must not make progress go back. */
  return fraction >= 1 ? range.end
                       : MIN (range.start + fraction * (range.end - range.start), range.end);
}

/* The range of a stage within a stage. */
static inline GtProgressRange
gt_progress_range_part (GtProgressRange range, double start, double end)
{
  return (GtProgressRange){ gt_progress_range_at (range, start),
                            gt_progress_range_at (range, end) };
}

/* A stage's own progress, from 0 to 1, which it passes on as a range of the job's. */
typedef struct
{
  GtProgress progress;
  const GtProgress *whole;
  GtProgressRange range;
} GtProgressPart;

static inline void
gt_progress_part_report (double fraction, gpointer data)
{
  const GtProgressPart *part = data;

  if (part->whole != NULL && part->whole->report != NULL)
    part->whole->report (gt_progress_range_at (part->range, fraction), part->whole->data);
}

static inline void
gt_progress_part_init (GtProgressPart *part, const GtProgress *whole, double start, double end)
{
  *part = (GtProgressPart){
    .progress = { gt_progress_get_cancellable (whole), gt_progress_part_report, part },
    .whole = whole,
    .range = { start, end },
  };
}
