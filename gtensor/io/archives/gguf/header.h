/* Reading and writing the numbers and strings of a GGUF header, through a small buffer.
 *
 * The first error is kept, and later calls do nothing but give zeros. */
#pragma once

#include "gtensor/io/archives/archive.h"

#define GT_GGUF_MAX_HEADER_BYTES ((gsize) 256 << 20)
#define GT_GGUF_BUFFER_BYTES (16 << 10)

/* Starts zeroed, but for the source. */
typedef struct
{
  GtSource *source;
  gboolean is_big_endian;
  /* The caller may move it back. */
  gsize position;
  /* Of the metadata: keys, and arrays within arrays. */
  guint n_values;
  GError *error;
  GtExtent buffered;
  char buffer[GT_GGUF_BUFFER_BYTES];
} GtGgufReader;

/* Starts zeroed, but for the sink. Without one it only checks and counts. */
typedef struct
{
  GtSink *sink;
  gsize position;
  guint n_values;
  GError *error;
  gsize n_buffered;
  char buffer[GT_GGUF_BUFFER_BYTES];
} GtGgufWriter;

/* For a reader or a writer: where a failing call should put its error. */
#define gt_gguf_error(self) ((self)->error == NULL ? &(self)->error : NULL)
#define gt_gguf_fail(self, code, ...)                                                              \
  g_set_error (gt_gguf_error (self), gt_error_quark (), code, __VA_ARGS__)

/* Fails unless @count items of @size bytes can follow. */
gboolean gt_gguf_expect (GtGgufReader *reader, guint64 count, gsize size);

void gt_gguf_read_bytes (GtGgufReader *reader, gpointer bytes, gsize n_bytes);

/* These undo the file's byte order. */
void gt_gguf_read_numbers (GtGgufReader *reader, gpointer numbers, gsize count, gsize size);
guint32 gt_gguf_read_uint32 (GtGgufReader *reader);
guint64 gt_gguf_read_uint64 (GtGgufReader *reader);

/* A NUL, and what is not UTF-8, become U+FFFD. Never NULL. */
char *gt_gguf_read_text (GtGgufReader *reader);

void gt_gguf_write_bytes (GtGgufWriter *writer, gconstpointer bytes, gsize n_bytes);
void gt_gguf_write_uint32 (GtGgufWriter *writer, guint32 number);
void gt_gguf_write_uint64 (GtGgufWriter *writer, guint64 number);
void gt_gguf_write_string (GtGgufWriter *writer, const char *bytes, gsize length);

/* Empties the buffer, and hands over any error. */
gboolean gt_gguf_writer_finish (GtGgufWriter *writer, GError **error);
