/* Where a format's writer sends its bytes. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/ops/dispatch/snapshot.h"

typedef gboolean (*GtWriteFunc) (gpointer target, gconstpointer data, gsize n_bytes,
                                 GError **error);

typedef struct
{
  GOutputStream *stream;
  const GtProgress *progress;
  /* For progress: bytes of tensor data, over all the files of the save. */
  guint64 n_done;
  guint64 n_total;
} GtSink;

/* A GtWriteFunc for a GtSink. */
gboolean gt_sink_write (gpointer sink, gconstpointer data, gsize n_bytes, GError **error);

/* Passes the elements of a strided tensor to @write in row-major order, and reports the progress.
 * It copies at most GT_IO_STEP_BYTES of them at a time. @snapshot is the one that was opened as
 * @tensor, or NULL. */
gboolean gt_sink_write_elements (GtSink *sink, GtTensor *tensor, GtSnapshot *snapshot,
                                 GtWriteFunc write, gpointer target, GError **error);
