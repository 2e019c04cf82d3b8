/* How slow work hears of a cancel, and tells how far it is. */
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
