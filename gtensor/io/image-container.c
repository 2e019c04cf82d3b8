#include "gtensor/io/image-container.h"

#include <string.h>

/* A chunk's length, type and checksum. */
#define PNG_CHUNK_OVERHEAD 12

#define JPEG_START "\xff\xd8"
#define JPEG_END "\xff\xd9"
#define JPEG_MARKER_PREFIX 0xff
#define JPEG_START_OF_SCAN 0xda

/* Where a BMP file has its fields. The oldest kind of header has sizes of 16 bits. */
#define BMP_DATA_START 10
#define BMP_HEADER_SIZE 14
#define BMP_WIDTH 18
#define BMP_COMPRESSION 30
#define BMP_DATA_SIZE 34
#define BMP_OLD_HEADER_BYTES 12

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
  for (gsize offset = strlen (GT_PNG_SIGNATURE); offset < file.length;)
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

static gboolean
bmp_is_whole (Span file)
{
  file.is_little_endian = TRUE;

  gboolean is_old = read_number (file, BMP_HEADER_SIZE, 4) == BMP_OLD_HEADER_BYTES;
  gsize field = is_old ? 2 : 4;
  guint64 width = read_number (file, BMP_WIDTH, field);
  /* It is negative if the top row comes first. */
  gint64 height = (gint32) read_number (file, BMP_WIDTH + field, field);
  guint64 row_bits = width * read_number (file, BMP_WIDTH + 2 * field + 2, 2);
  gsize compression = is_old ? 0 : read_number (file, BMP_COMPRESSION, 4);
  gsize start = read_number (file, BMP_DATA_START, 4);

  if (start >= file.length || row_bits == 0)
    return FALSE;
  /* These two are run-length codes. */
  if (compression == 1 || compression == 2)
    return read_number (file, BMP_DATA_SIZE, 4) <= file.length - start;
  return (guint64) ABS (height) <= (file.length - start) / ((row_bits + 31) / 32 * 4);
}

/* Passes white space, comments and a number of up to @max_digits. -1 if there is none. */
static gint64
pnm_next_number (Span file, gsize *offset, gsize max_digits)
{
  gint64 value = -1;

  for (gboolean is_comment = FALSE; *offset < file.length; (*offset)++)
    {
      guint8 byte = file.data[*offset];

      is_comment = byte == '#' || (is_comment && byte != '\n');
      if (!is_comment && g_ascii_isdigit (byte))
        break;
    }
  for (; max_digits > 0 && g_ascii_isdigit (read_number (file, *offset, 1));
       max_digits--, (*offset)++)
    value = MIN (MAX (value, 0) * 10 + file.data[*offset] - '0', G_MAXINT32);
  return value;
}

/* The kinds P1 to P3 are bits, grey and colour as text, and P4 to P6 the same as bytes. */
static gboolean
pnm_is_whole (Span file, int kind)
{
  gsize offset = strlen ("P1");
  gboolean has_bits = kind % 3 == 1;
  gint64 width = pnm_next_number (file, &offset, G_MAXSIZE);
  gint64 height = pnm_next_number (file, &offset, G_MAXSIZE);
  gint64 max_value = has_bits ? 1 : pnm_next_number (file, &offset, G_MAXSIZE);
  guint64 row_samples = width * (kind % 3 == 0 ? 3 : 1);

  if (height < 0 || max_value < 0 || offset == file.length)
    return FALSE;
  if (kind > 3)
    {
      guint64 row_bytes =
          has_bits ? (row_samples + 7) / 8 : row_samples * (max_value > 255 ? 2 : 1);

      return row_bytes == 0 || (guint64) height <= (file.length - offset - 1) / row_bytes;
    }
  for (guint64 i = 0; i < row_samples * height; i++)
    if (pnm_next_number (file, &offset, has_bits ? 1 : G_MAXSIZE) < 0)
      return FALSE;
  /* Unless white space follows, the last number may be cut, and GdkPixbuf drops it. */
  return offset < file.length;
}

gboolean
gt_image_is_truncated (GBytes *contents)
{
  Span file = span_of (contents);

  if (has_text (file, 0, GT_PNG_SIGNATURE))
    return find_png_chunk (file, "IEND").data == NULL;
  if (has_text (file, 0, "BM"))
    return !bmp_is_whole (file);

  int kind = g_ascii_digit_value ((char) read_number (file, 1, 1));
  if (has_text (file, 0, "P") && kind >= 1 && kind <= 6)
    return !pnm_is_whole (file, kind);
  return has_text (file, 0, JPEG_START) && !jpeg_has_end (file);
}

guint
gt_png_get_orientation (GBytes *contents)
{
  Span file = span_of (contents);
  if (!has_text (file, 0, GT_PNG_SIGNATURE))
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
