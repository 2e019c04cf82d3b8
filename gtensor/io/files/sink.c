#include "gtensor/io/files/sink.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/io/files/bytes.h"

gboolean
gt_sink_write (gpointer sink, gconstpointer data, gsize n_bytes, GError **error)
{
  GtSink *self = sink;

  return g_output_stream_write_all (self->stream, data, n_bytes, NULL,
                                    gt_progress_get_cancellable (self->progress), error);
}

typedef struct
{
  GtSink *sink;
  GtSnapshot *snapshot;
  GtWriteFunc write;
  gpointer target;
  gint64 n_written;
} Elements;

static gboolean
write_piece (Elements *elements, GtTensor *piece, GError **error)
{
  GtSink *sink = elements->sink;
  g_autoptr (GtTensor) packed =
      elements->snapshot != NULL
          ? gt_snapshot_read (elements->snapshot, piece, elements->n_written, error)
          : gt_cpu_contiguous (piece, piece->dtype, error);

  elements->n_written += piece->numel;
  sink->n_done += gt_tensor_n_bytes (piece);
  return packed != NULL
         && elements->write (elements->target, gt_tensor_data (packed), gt_tensor_n_bytes (packed),
                             error)
         && gt_progress_step (sink->progress, (double) sink->n_done / (double) sink->n_total,
                              error);
}

static gboolean
write_pieces (Elements *elements, GtTensor *tensor, GError **error)
{
  gsize n_bytes = gt_tensor_n_bytes (tensor);

  if (n_bytes <= GT_IO_STEP_BYTES)
    return n_bytes == 0 || write_piece (elements, tensor, error);

  /* Cut along the outermost dimension that can be cut. A slice that is too big is cut again. */
  int dim = 0;
  while (tensor->sizes[dim] == 1)
    dim++;
  gint64 size = tensor->sizes[dim];
  gint64 step = MAX ((gint64) (GT_IO_STEP_BYTES / (n_bytes / size)), 1);
  GtGeometry geometry;

  gt_tensor_get_geometry (tensor, &geometry);
  for (gint64 start = 0; start < size; start += step)
    {
      geometry.offset = tensor->offset + start * tensor->strides[dim];
      geometry.sizes[dim] = MIN (step, size - start);

      g_autoptr (GtTensor) piece = gt_tensor_new_view (tensor, &geometry, error);
      if (piece == NULL || !write_pieces (elements, piece, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
gt_sink_write_elements (GtSink *sink, GtTensor *tensor, GtSnapshot *snapshot, GtWriteFunc write,
                        gpointer target, GError **error)
{
  return write_pieces (&(Elements){ sink, snapshot, write, target }, tensor, error);
}
