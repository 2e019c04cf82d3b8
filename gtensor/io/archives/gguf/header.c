#include "gtensor/io/archives/gguf/header.h"

#include "gtensor/base/allocator.h"

#define TOO_LONG _ ("the header is longer than %zu bytes"), GT_GGUF_MAX_HEADER_BYTES

gboolean
gt_gguf_expect (GtGgufReader *reader, guint64 count, gsize size)
{
  gsize n_bytes;

  if (__builtin_mul_overflow (count, size, &n_bytes)
      || n_bytes > reader->source->n_bytes - reader->position)
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE,
                  _ ("the file is truncated: it ends inside its header"));
  else if (n_bytes > GT_GGUF_MAX_HEADER_BYTES - reader->position)
    gt_gguf_fail (reader, GT_ERROR_INVALID_FILE, TOO_LONG);
  return reader->error == NULL;
}

static gboolean
fill_buffer (GtGgufReader *reader, gsize n_wanted)
{
  GtExtent *buffered = &reader->buffered;

  if (reader->position >= buffered->offset
      && reader->position + n_wanted <= buffered->offset + buffered->n_bytes)
    return TRUE;
  *buffered = (GtExtent){ reader->position,
                          MIN (sizeof reader->buffer, reader->source->n_bytes - reader->position) };
  return gt_source_read (reader->source, *buffered, reader->buffer, NULL, &reader->error);
}

void
gt_gguf_read_bytes (GtGgufReader *reader, gpointer bytes, gsize n_bytes)
{
  if (gt_gguf_expect (reader, n_bytes, 1))
    {
      if (n_bytes > sizeof reader->buffer)
        gt_source_read (reader->source, (GtExtent){ reader->position, n_bytes }, bytes, NULL,
                        &reader->error);
      else if (fill_buffer (reader, n_bytes))
        memcpy (bytes, reader->buffer + (reader->position - reader->buffered.offset), n_bytes);
      reader->position += n_bytes;
    }
  if (reader->error != NULL)
    memset (bytes, 0, n_bytes);
}

void
gt_gguf_read_numbers (GtGgufReader *reader, gpointer numbers, gsize count, gsize size)
{
  gt_gguf_read_bytes (reader, numbers, count * size);
  for (gsize i = 0; reader->is_big_endian && i < count; i++)
    gt_reverse_bytes ((guint8 *) numbers + i * size, size);
}

guint32
gt_gguf_read_uint32 (GtGgufReader *reader)
{
  guint32 number = 0;

  gt_gguf_read_numbers (reader, &number, 1, sizeof number);
  return number;
}

guint64
gt_gguf_read_uint64 (GtGgufReader *reader)
{
  guint64 number = 0;

  gt_gguf_read_numbers (reader, &number, 1, sizeof number);
  return number;
}

char *
gt_gguf_read_text (GtGgufReader *reader)
{
  guint64 length = gt_gguf_read_uint64 (reader);

  /* A byte may become three, in a string that grows by doubling, and that is copied. */
  if (!gt_gguf_expect (reader, length, 1) || !gt_check_headroom (length, 10, &reader->error))
    return g_strdup ("");

  g_autofree char *bytes = g_malloc (length + 1);
  gt_gguf_read_bytes (reader, bytes, length);
  return g_utf8_make_valid (bytes, reader->error == NULL ? (gssize) length : 0);
}

static void
flush (GtGgufWriter *writer)
{
  if (writer->sink != NULL && writer->error == NULL)
    gt_sink_write (writer->sink, writer->buffer, writer->n_buffered, &writer->error);
  writer->n_buffered = 0;
}

void
gt_gguf_write_bytes (GtGgufWriter *writer, gconstpointer bytes, gsize n_bytes)
{
  writer->position += n_bytes;
  if (writer->position > GT_GGUF_MAX_HEADER_BYTES)
    gt_gguf_fail (writer, GT_ERROR_INVALID_FILE, TOO_LONG);

  for (gsize n_done = 0, step; n_done < n_bytes && writer->error == NULL; n_done += step)
    {
      step = MIN (n_bytes - n_done, sizeof writer->buffer - writer->n_buffered);
      memcpy (writer->buffer + writer->n_buffered, (const char *) bytes + n_done, step);
      writer->n_buffered += step;
      if (writer->n_buffered == sizeof writer->buffer)
        flush (writer);
    }
}

void
gt_gguf_write_uint32 (GtGgufWriter *writer, guint32 number)
{
  gt_gguf_write_bytes (writer, &number, sizeof number);
}

void
gt_gguf_write_uint64 (GtGgufWriter *writer, guint64 number)
{
  gt_gguf_write_bytes (writer, &number, sizeof number);
}

void
gt_gguf_write_string (GtGgufWriter *writer, const char *bytes, gsize length)
{
  gt_gguf_write_uint64 (writer, length);
  gt_gguf_write_bytes (writer, bytes, length);
}

gboolean
gt_gguf_writer_finish (GtGgufWriter *writer, GError **error)
{
  flush (writer);
  if (writer->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&writer->error));
  return FALSE;
}
