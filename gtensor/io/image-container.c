#include "gtensor/io/image-container.h"

#include <string.h>

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
/* A chunk's length, type and checksum. */
#define PNG_CHUNK_OVERHEAD 12

#define JPEG_START "\xff\xd8"
#define JPEG_END "\xff\xd9"
#define JPEG_MARKER_PREFIX 0xff
#define JPEG_START_OF_SCAN 0xda

#define EXIF_ORIENTATION_TAG 0x0112
#define EXIF_ENTRY_BYTES 12

typedef struct
{
  const guint8 *data;
  gsize length;
  gboolean is_little_endian;
} Span;

static Span
span_of (GBytes *bytes)
{
  return (Span){ g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
}

static gboolean
has_text (Span span, gsize offset, const char *text)
{
  return offset + strlen (text) <= span.length
         && memcmp (span.data + offset, text, strlen (text)) == 0;
}

/* 0 past the end. */
static gsize
read_number (Span span, gsize offset, gsize n_bytes)
{
  gsize value = 0;

  for (gsize i = 0; i < n_bytes && offset + n_bytes <= span.length; i++)
    value = value << 8 | span.data[offset + (span.is_little_endian ? n_bytes - 1 - i : i)];
  return value;
}

/* Its data is NULL if there is no such chunk, or only part of one. */
static Span
find_png_chunk (Span file, const char *type)
{
  for (gsize offset = strlen (PNG_SIGNATURE); offset < file.length;)
    {
      gsize length = read_number (file, offset, 4);
      gsize next = offset + length + PNG_CHUNK_OVERHEAD;

      if (next <= file.length && has_text (file, offset + 4, type))
        return (Span){ file.data + offset + 8, length };
      offset = next;
    }
  return (Span){ NULL };
}

/* The segments before the first scan are skipped, since a thumbnail in one has its own end. */
static gboolean
jpeg_has_end (Span file)
{
  gsize offset = strlen (JPEG_START);

  while (read_number (file, offset, 1) == JPEG_MARKER_PREFIX
         && read_number (file, offset + 1, 1) != JPEG_START_OF_SCAN)
    offset += read_number (file, offset + 1, 1) == JPEG_MARKER_PREFIX
                  ? 1
                  : 2 + read_number (file, offset + 2, 2);
  return offset < file.length
         && memmem (file.data + offset, file.length - offset, JPEG_END, strlen (JPEG_END)) != NULL;
}

gboolean
gt_image_is_truncated (GBytes *contents)
{
  Span file = span_of (contents);

  if (has_text (file, 0, PNG_SIGNATURE))
    return find_png_chunk (file, "IEND").data == NULL;
  return has_text (file, 0, JPEG_START) && !jpeg_has_end (file);
}

guint
gt_png_get_orientation (GBytes *contents)
{
  Span file = span_of (contents);
  if (!has_text (file, 0, PNG_SIGNATURE))
    return 0;

  /* EXIF is laid out as a TIFF file: byte order, a magic number, where the first directory is. */
  Span exif = find_png_chunk (file, "eXIf");
  exif.is_little_endian = has_text (exif, 0, "II");
  gsize directory = read_number (exif, 4, 4);

  for (gsize i = 0; i < read_number (exif, directory, 2); i++)
    {
      gsize entry = directory + 2 + i * EXIF_ENTRY_BYTES;

      if (read_number (exif, entry, 2) == EXIF_ORIENTATION_TAG)
        return read_number (exif, entry + 8, 2);
    }
  return 0;
}
