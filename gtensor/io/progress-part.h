/* The progress of one stage of a job, as a range of the job's own. */
#pragma once

#include "gtensor/base/progress.h"

typedef struct
{
  GtProgress progress;
  const GtProgress *whole;
  double start;
  double end;
} GtProgressPart;

static inline GCancellable *
gt_progress_get_cancellable (const GtProgress *progress)
{
  return progress != NULL ? progress->cancellable : NULL;
}

static inline void
gt_progress_part_report (double fraction, gpointer data)
{
  const GtProgressPart *part = data;

  if (part->whole != NULL && part->whole->report != NULL)
    part->whole->report (part->start + fraction * (part->end - part->start), part->whole->data);
}

static inline void
gt_progress_part_init (GtProgressPart *part, const GtProgress *whole, double start, double end)
{
  *part = (GtProgressPart){
    { gt_progress_get_cancellable (whole), gt_progress_part_report, part }, whole, start, end
  };
}
