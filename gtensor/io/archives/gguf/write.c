#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/archives/gguf/tensor-types.h"
#include "gtensor/io/archives/gguf/values.h"
#include "gtensor/io/files/bytes.h"

#define VERSION 3

gboolean
gt_gguf_check (GtArchive *snapshot, guint64 *n_bytes, GError **error)
{
  if (snapshot->entries->len > GT_GGUF_MAX_TENSORS)
    return gt_fail_invalid (error, _ ("there are more than %d tensors"), GT_GGUF_MAX_TENSORS);

  *n_bytes = 0;
  for (guint i = 0; i < snapshot->entries->len; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[i];

      if (gt_gguf_type_find (&entry->layout) < 0)
        return gt_fail (error, GT_ERROR_DTYPE, _ ("tensor “%s” is %s, which GGUF lacks"),
                        entry->name, gt_dtype_name (entry->layout.dtype));
      *n_bytes += gt_layout_n_stored_bytes (&entry->layout);
    }
  return gt_gguf_get_alignment (snapshot, error) > 0;
}

/* What must follow @n_bytes, to reach a multiple of @alignment. */
static gboolean
write_padding (GtSink *sink, gsize n_bytes, gsize alignment, GError **error)
{
  static const char zeros[256];

  for (gsize n_left = -n_bytes % alignment, step; n_left > 0; n_left -= step)
    if (!gt_sink_write (sink, zeros, step = MIN (n_left, sizeof zeros), error))
      return FALSE;
  return TRUE;
}

static void
describe_entry (GtGgufWriter *writer, const GtArchiveEntry *entry, guint64 offset)
{
  const GtShape *shape = &entry->layout.shape;

  gt_gguf_write_string (writer, entry->name, strlen (entry->name));
  gt_gguf_write_uint32 (writer, shape->rank);
  for (int d = shape->rank; d-- > 0;)
    gt_gguf_write_uint64 (writer, shape->sizes[d]);
  gt_gguf_write_uint32 (writer, gt_gguf_type_find (&entry->layout));
  gt_gguf_write_uint64 (writer, offset);
}

gboolean
gt_gguf_write_header (const GtArchive *described, const GtArchive *snapshot, guint first, guint end,
                      GtSink *sink, GError **error)
{
  GtGgufWriter writer = { sink };
  g_auto (GStrv) keys = gt_archive_list_keys (described);
  gsize alignment = gt_gguf_get_alignment (snapshot, NULL);
  guint64 offset = 0;

  gt_gguf_write_bytes (&writer, GT_GGUF_SIGNATURE, strlen (GT_GGUF_SIGNATURE));
  gt_gguf_write_uint32 (&writer, VERSION);
  gt_gguf_write_uint64 (&writer, end - first);
  gt_gguf_write_uint64 (&writer, g_strv_length (keys));
  for (char **key = keys; *key != NULL; key++)
    {
      g_autoptr (GVariant) value = gt_archive_get_value (described, *key);

      gt_gguf_write_string (&writer, *key, strlen (*key));
      gt_gguf_write_value (&writer, *key, value);
    }
  for (guint i = first; i < end; i++)
    {
      const GtArchiveEntry *entry = snapshot->entries->pdata[i];

      describe_entry (&writer, entry, offset);
      offset +=
          gt_round_up ((gint64) gt_layout_n_stored_bytes (&entry->layout), (gint64) alignment);
    }
  return gt_gguf_writer_finish (&writer, error)
         && write_padding (sink, writer.position, alignment, error);
}

static gboolean
write_blocks (const GtTensor *tensor, gsize n_bytes, GtSink *sink, GError **error)
{
  if (n_bytes == 0)
    return TRUE;

  gint64 n_rows = tensor->numel / tensor->sizes[tensor->rank - 1];
  gsize row_bytes = n_bytes / n_rows;
  gint64 step = CLAMP ((gint64) (GT_IO_STEP_BYTES / row_bytes), 1, n_rows);
  gt_autofree char *blocks = gt_alloc_n (step, row_bytes, error);

  for (gint64 row = 0; blocks != NULL && row < n_rows; row += step)
    {
      gint64 count = MIN (step, n_rows - row);

      gt_quantized_export (tensor, row, count, blocks);
      sink->n_done += count * row_bytes;
      if (!gt_sink_write (sink, blocks, count * row_bytes, error)
          || !gt_progress_step (sink->progress, (double) sink->n_done / (double) sink->n_total,
                                error))
        return FALSE;
    }
  return blocks != NULL;
}

gboolean
gt_gguf_write_entry (GtArchive *snapshot, GtArchiveEntry *entry, GtSink *sink, GError **error)
{
  gsize n_bytes = gt_layout_n_stored_bytes (&entry->layout);

  if (entry->layout.is_quantized)
    {
      g_autoptr (GtTensor) tensor = gt_archive_take_entry (snapshot, entry, NULL, error);

      if (tensor == NULL || !write_blocks (tensor, n_bytes, sink, error))
        return FALSE;
    }
  else if (!gt_archive_write_entry (snapshot, entry, sink, gt_sink_write, sink, error))
    return FALSE;
  return write_padding (sink, n_bytes, gt_gguf_get_alignment (snapshot, NULL), error);
}

gboolean
gt_gguf_write (const GtArchive *described, GtArchive *snapshot, guint first, guint end,
               GtSink *sink, GError **error)
{
  if (!gt_gguf_write_header (described, snapshot, first, end, sink, error))
    return FALSE;
  for (guint i = first; i < end; i++)
    if (!gt_gguf_write_entry (snapshot, snapshot->entries->pdata[i], sink, error))
      return FALSE;
  return TRUE;
}
