#include "gtensor/io/images/image-container.h"

#include <string.h>

/* A chunk's length, type and checksum. */
#define PNG_CHUNK_OVERHEAD 12

#define JPEG_START "\xff\xd8"
#define JPEG_END "\xff\xd9"
#define JPEG_MARKER_PREFIX 0xff
#define JPEG_START_OF_SCAN 0xda
/* RST0, the first of eight restart markers. */
#define JPEG_RESTART 0xd0

/* Where a BMP file has its fields. The oldest kind of header has sizes of 16 bits. */
#define BMP_DATA_START 10
#define BMP_HEADER_SIZE 14
#define BMP_WIDTH 18
#define BMP_COMPRESSION 30
#define BMP_DATA_SIZE 34
#define BMP_OLD_HEADER_BYTES 12
#define BMP_COLOR_SPACE 70
#define BMP_PROFILE_START 126

#define TIFF_MAGIC 42
#define BIG_TIFF_MAGIC 43

/* An ICC profile has its connection space, a date, and then its signature. */
#define ICC_SPACE_TO_SIGNATURE 16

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

static gboolean
starts_scan (gsize marker)
{
  return marker == JPEG_START_OF_SCAN;
}

/* Whether it is an SOF marker. Three others lie in their range. */
static gboolean
starts_frame (gsize marker)
{
  return marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

/* Skips other segments whole, since a thumbnail in one has markers of its own. Padding, stray bytes
 * and the markers that have no length are skipped as libjpeg skips them. */
static gsize
jpeg_find_segment (Span file, gboolean (*is_wanted) (gsize marker))
{
  gsize offset = strlen (JPEG_START);

  while (offset < file.length)
    {
      gsize marker = read_number (file, offset + 1, 1);

      if (file.data[offset] != JPEG_MARKER_PREFIX || marker == JPEG_MARKER_PREFIX || marker <= 1
          || marker >> 3 == JPEG_RESTART >> 3)
        offset++;
      else if (is_wanted (marker))
        break;
      else
        offset += 2 + read_number (file, offset + 2, 2);
    }
  return offset;
}

static gboolean
jpeg_has_end (Span file)
{
  gsize scan = jpeg_find_segment (file, starts_scan);

  return scan < file.length
         && memmem (file.data + scan, file.length - scan, JPEG_END, strlen (JPEG_END)) != NULL;
}

static Span
little_endian (Span span)
{
  return (Span){ span.data, span.length, TRUE };
}

typedef struct
{
  gboolean is_old;
  guint64 width;
  guint64 height;
  guint64 pixel_bits;
} Bmp;

static Bmp
bmp_read_header (Span file)
{
  gboolean is_old = read_number (file, BMP_HEADER_SIZE, 4) == BMP_OLD_HEADER_BYTES;
  gsize field = is_old ? 2 : 4;
  /* It is negative if the top row comes first. */
  gint64 height = (gint32) read_number (file, BMP_WIDTH + field, field);

  return (Bmp){ is_old, read_number (file, BMP_WIDTH, field), ABS (height),
                read_number (file, BMP_WIDTH + 2 * field + 2, 2) };
}

static gboolean
bmp_is_whole (Span file)
{
  Bmp bmp = bmp_read_header (file);
  guint64 row_bits = bmp.width * bmp.pixel_bits;
  gsize compression = bmp.is_old ? 0 : read_number (file, BMP_COMPRESSION, 4);
  gsize start = read_number (file, BMP_DATA_START, 4);

  if (start >= file.length || row_bits == 0)
    return FALSE;
  /* These two are run-length codes. */
  if (compression == 1 || compression == 2)
    return read_number (file, BMP_DATA_SIZE, 4) <= file.length - start;
  return bmp.height <= (file.length - start) / ((row_bits + 31) / 32 * 4);
}

/* Skips white space, comments and a number of up to @max_digits. -1 if there is none. */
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

GtPnm
gt_pnm_read_header (GBytes *contents)
{
  Span file = span_of (contents);
  int kind = g_ascii_digit_value ((char) read_number (file, 1, 1));
  if (!has_text (file, 0, "P") || kind < 1 || kind > 6)
    return (GtPnm){ contents };

  GtPnm pnm = { contents, kind, kind % 3 == 0 ? 3 : 1, .offset = strlen ("P1") };
  pnm.width = pnm_next_number (file, &pnm.offset, G_MAXSIZE);
  pnm.height = pnm_next_number (file, &pnm.offset, G_MAXSIZE);
  pnm.max_value = kind % 3 == 1 ? 1 : pnm_next_number (file, &pnm.offset, G_MAXSIZE);
  return pnm;
}

gint64
gt_pnm_next_deep_sample (GtPnm *pnm)
{
  Span file = span_of (pnm->contents);

  if (pnm->kind <= 3)
    return pnm_next_number (file, &pnm->offset, G_MAXSIZE);
  pnm->offset += 2;
  return (gint64) read_number (file, pnm->offset - 1, 2);
}

static gboolean
pnm_is_whole (GtPnm pnm)
{
  Span file = span_of (pnm.contents);
  gboolean has_bits = pnm.kind % 3 == 1;
  guint64 row_samples = pnm.width * pnm.channels;

  if (pnm.height < 0 || pnm.max_value < 0 || pnm.offset == file.length)
    return FALSE;
  if (pnm.kind > 3)
    {
      guint64 row_bytes =
          has_bits ? (row_samples + 7) / 8 : row_samples * (pnm.max_value > G_MAXUINT8 ? 2 : 1);

      return row_bytes == 0 || (guint64) pnm.height <= (file.length - pnm.offset - 1) / row_bytes;
    }
  for (guint64 i = 0; i < row_samples * pnm.height; i++)
    if (pnm_next_number (file, &pnm.offset, has_bits ? 1 : G_MAXSIZE) < 0)
      return FALSE;
  /* Unless white space follows, the last number may be cut, and GdkPixbuf drops it. */
  return pnm.offset < file.length;
}

gboolean
gt_image_is_deep_pnm (GBytes *contents)
{
  gint64 max_value = gt_pnm_read_header (contents).max_value;

  return max_value > G_MAXUINT8 && max_value <= G_MAXUINT16;
}

gboolean
gt_image_is_tiff (GBytes *contents)
{
  Span file = span_of (contents);

  file.is_little_endian = has_text (file, 0, "II");
  gsize magic = read_number (file, 2, 2);
  return (file.is_little_endian || has_text (file, 0, "MM"))
         && (magic == TIFF_MAGIC || magic == BIG_TIFF_MAGIC);
}

gboolean
gt_image_is_truncated (GBytes *contents)
{
  Span file = span_of (contents);
  GtPnm pnm = gt_pnm_read_header (contents);

  if (has_text (file, 0, GT_PNG_SIGNATURE))
    return find_png_chunk (file, "IEND").data == NULL;
  if (has_text (file, 0, "BM"))
    return !bmp_is_whole (little_endian (file));
  if (pnm.kind != 0)
    return !pnm_is_whole (pnm);
  return file.length == 0 || (has_text (file, 0, JPEG_START) && !jpeg_has_end (file));
}

/* The file's length if it is not there. */
static gsize
find_bytes (Span file, gsize start, const char *bytes, gsize n_bytes)
{
  const guint8 *found =
      start < file.length ? memmem (file.data + start, file.length - start, bytes, n_bytes) : NULL;

  return found != NULL ? (gsize) (found - file.data) : file.length;
}

static guint64
read_area (Span file, gsize offset, gsize side_bytes)
{
  return (guint64) read_number (file, offset, side_bytes)
         * read_number (file, offset + side_bytes, side_bytes);
}

/* Each image and tile in the file has a box with its sides. */
static guint64
heif_count_pixels (Span file)
{
  static const char box[12] = "\0\0\0\x14ispe";
  guint64 largest = 0;

  for (gsize at = 0; (at = find_bytes (file, at, box, sizeof box)) < file.length; at++)
    largest = MAX (largest, read_area (file, at + sizeof box, 4));
  return largest;
}

guint64
gt_image_count_pixels (GBytes *contents)
{
  Span file = span_of (contents);
  Span little = little_endian (file);
  GtPnm pnm = gt_pnm_read_header (contents);

  if (has_text (file, 0, JPEG_START))
    return read_area (file, jpeg_find_segment (file, starts_frame) + 5, 2);
  if (has_text (file, 0, "GIF8"))
    return read_area (little, 6, 2);
  if (has_text (file, 0, "BM"))
    return bmp_read_header (little).width * bmp_read_header (little).height;
  /* The simpler kinds of WebP cannot pass the limit. */
  if (has_text (file, 8, "WEBPVP8X"))
    return (guint64) (read_number (little, 24, 3) + 1) * (read_number (little, 27, 3) + 1);
  if (has_text (file, 4, "ftyp"))
    return heif_count_pixels (file);
  if (has_text (file, 0, "qoif"))
    return read_area (file, 4, 4);
  return pnm.width * pnm.height;
}

/* Compressed pixels do not match the eight bytes of the signature by chance. Raw ones could, so a
 * BMP's pixels are skipped. */
gsize
gt_image_find_profile (GBytes *contents, gsize start)
{
  Span file = span_of (contents);
  Span little = little_endian (file);

  if (has_text (file, 0, "BM") && has_text (file, BMP_COLOR_SPACE, "DEBM"))
    start = MAX (start, BMP_HEADER_SIZE + read_number (little, BMP_PROFILE_START, 4));
  else if (!has_text (file, 0, JPEG_START) && !has_text (file, 0, "GIF8")
           && !has_text (file, 8, "WEBP") && !has_text (file, 4, "ftyp"))
    return file.length;

  gsize at = MAX (start, ICC_SPACE_TO_SIGNATURE);
  while ((at = find_bytes (file, at, "acsp", 4)) < file.length
         && !has_text (file, at - ICC_SPACE_TO_SIGNATURE, "XYZ ")
         && !has_text (file, at - ICC_SPACE_TO_SIGNATURE, "Lab "))
    at++;
  return at;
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
