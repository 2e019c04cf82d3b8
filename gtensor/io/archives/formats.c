#include "gtensor/io/archives/formats.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/foreign.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/archives/npy.h"
#include "gtensor/io/archives/npz.h"
#include "gtensor/io/archives/safetensors.h"
#include "gtensor/io/archives/shards.h"
#include "gtensor/io/files/atomic-file.h"
#include "gtensor/io/files/bytes.h"

/* Space for the headers, so that the bytes seldom have to move. */
#define SPARE_BYTES (64 << 10)

static gboolean
read_headers (GtArchive *archive, GFile *file, GtSource *source, const GtProgress *progress,
              GError **error)
{
  if (gt_bytes_has_prefix (source->head, GT_NPY_SIGNATURE))
    return gt_npy_read (archive, source, error);
  if (gt_bytes_has_prefix (source->head, GT_GGUF_SIGNATURE))
    return gt_gguf_read (archive, file, source, progress, error);
  if (gt_npz_recognize (source->head))
    return gt_npz_read (archive, source, error);
  if (gt_safetensors_recognize (source->head))
    return gt_safetensors_read (archive, source, error);
  if (gt_shards_recognize (source->head))
    return gt_shards_read (archive, file, source, progress, error);
  if (file != NULL && gt_file_has_suffix (file, ".gguf"))
    return gt_refuse_as_gguf (source->head, error);
  return gt_refuse_foreign (source->head, error);
}

GtArchive *
gt_archive_open (GFile *file, GtOpenMode mode, const GtProgress *progress, GError **error)
{
  g_autofree char *display_name = gt_file_get_display_name (file);
  g_autoptr (GtArchive) archive = gt_archive_new (display_name);
  /* Only a remote file spends time being fetched. For an index of shards that time goes to opening
   * the shards, so its name decides the progress ranges. */
  double fetched = gt_file_is_local (file) ? 0 : 0.9;
  double split = gt_file_has_suffix (file, ".json") ? 0 : fetched;
  GtProgressPart reading, opening, making;

  gt_progress_part_init (&reading, progress, 0, split);
  gt_progress_part_init (&opening, progress, split, fetched);
  gt_progress_part_init (&making, progress, fetched, 1);

  g_autoptr (GtSource) source = mode == GT_OPEN_MAPPED
                                    ? gt_source_map (file, error)
                                    : gt_source_open (file, &reading.progress, error);
  if (source != NULL && read_headers (archive, file, source, &opening.progress, error)
      && (mode != GT_OPEN_EAGER || gt_archive_make_tensors (archive, &making.progress, error)))
    return g_steal_pointer (&archive);
  gt_error_name_operation (error, display_name);
  return NULL;
}

GtArchive *
gt_archive_open_bytes (GBytes *contents, GError **error)
{
  g_autoptr (GtArchive) archive = gt_archive_new (_ ("the archive"));
  g_autoptr (GtSource) source = gt_source_new_from_bytes (contents);

  return read_headers (archive, NULL, source, NULL, error) ? g_steal_pointer (&archive) : NULL;
}

static GtFormat
format_for_name (GFile *file)
{
  if (gt_file_has_suffix (file, ".npy"))
    return GT_FORMAT_NPY;
  if (gt_file_has_suffix (file, ".npz"))
    return GT_FORMAT_NPZ;
  if (gt_file_has_suffix (file, ".gguf"))
    return GT_FORMAT_GGUF;
  return gt_file_has_suffix (file, ".json") ? GT_FORMAT_SHARDED : GT_FORMAT_SAFETENSORS;
}

/* Checks that @format can hold the snapshot, and counts the bytes of its elements. */
static gboolean
prepare (GtArchive *snapshot, GtFormat format, GtSink *sink, GError **error)
{
  if ((guint) format >= GT_N_FORMATS)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), (int) format, "format");
  if (format == GT_FORMAT_NPY && snapshot->entries->len != 1)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("an .npy file holds one tensor, not %u; use .npz"),
                    snapshot->entries->len);

  for (guint i = 0; i < snapshot->entries->len; i++)
    {
      sink->n_total +=
          gt_layout_n_bytes (&((GtArchiveEntry *) snapshot->entries->pdata[i])->layout);
      if (sink->n_total > G_MAXINT64 / 2)
        return gt_fail (error, GT_ERROR_SHAPE, _ ("the tensors are too large for any file"));
    }
  if (format == GT_FORMAT_GGUF || format == GT_FORMAT_GGUF_SPLIT)
    return gt_gguf_check (snapshot, &sink->n_total, error);

  g_autoptr (GList) typed =
      g_list_sort (g_hash_table_get_keys (snapshot->values), (GCompareFunc) strcmp);
  if (typed != NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the metadata “%s” is not a string, which only GGUF allows"),
                    (char *) typed->data);
  return format >= GT_FORMAT_NPY ? gt_npy_check (snapshot, error)
                                 : gt_safetensors_check (snapshot, error);
}

/* A lower bound of the size. A smaller .npz would be refused as a compression bomb. */
static guint64
count_min_bytes (GtFormat format, const GtSink *sink)
{
  return format == GT_FORMAT_NPZ_DEFLATED ? sink->n_total / GT_NPZ_MAX_RATIO : sink->n_total;
}

static gboolean
write_stream (GtArchive *snapshot, GtFormat format, GtSink *sink, GError **error)
{
  switch (format)
    {
    case GT_FORMAT_SHARDED:
    case GT_FORMAT_GGUF_SPLIT:
      return gt_fail (error, GT_ERROR_ARGUMENT, _ ("shards can only be saved as files"));
    case GT_FORMAT_NPY:
      return gt_npy_write (snapshot, sink, error);
    case GT_FORMAT_NPZ:
    case GT_FORMAT_NPZ_DEFLATED:
      return gt_npz_write (snapshot, format == GT_FORMAT_NPZ_DEFLATED, sink, error);
    case GT_FORMAT_GGUF:
      return gt_gguf_write (snapshot, snapshot, 0, snapshot->entries->len, sink, error);
    default:
      return gt_safetensors_write (snapshot, 0, snapshot->entries->len, sink, error);
    }
}

static gboolean
write_file (GtArchive *snapshot, GFile *file, GtFormat format, GtSink *sink, GError **error)
{
  if (format == GT_FORMAT_SHARDED)
    return gt_shards_write (snapshot, file, sink, error);
  if (format == GT_FORMAT_GGUF_SPLIT)
    return gt_gguf_write_parts (snapshot, file, sink, error);

  g_autoptr (GtAtomicFile) output =
      gt_atomic_file_new (file, count_min_bytes (format, sink), sink->progress, error);
  if (output == NULL)
    return FALSE;
  sink->stream = output->stream;
  return write_stream (snapshot, format, sink, error) && gt_atomic_file_commit (output, error);
}

gboolean
gt_archive_save (GtArchive *snapshot, GFile *file, GtFormat format, const GtProgress *progress,
                 GError **error)
{
  GtSink sink = { .progress = progress };

  if (format == GT_FORMAT_AUTO)
    format = format_for_name (file);
  if (prepare (snapshot, format, &sink, error) && write_file (snapshot, file, format, &sink, error))
    return TRUE;
  gt_error_name_file (error, file);
  return FALSE;
}

GBytes *
gt_archive_to_bytes (GtArchive *snapshot, GtFormat format, GError **error)
{
  GtSink sink = { 0 };

  if (!prepare (snapshot, format, &sink, error))
    return NULL;

  gsize size = count_min_bytes (format, &sink) + SPARE_BYTES;
  gpointer buffer = gt_check_headroom (size, 1, NULL) ? g_try_malloc (size) : NULL;
  if (buffer == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, _ ("not enough memory for %zu bytes"), size);

  g_autoptr (GOutputStream) stream =
      g_memory_output_stream_new (buffer, size, g_try_realloc, g_free);
  sink.stream = stream;
  if (!write_stream (snapshot, format, &sink, error)
      || !g_output_stream_close (stream, NULL, error))
    return NULL;
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}
