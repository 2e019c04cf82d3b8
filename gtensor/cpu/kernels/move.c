/* Copies tiles between any two layouts. Only the size of an element matters here. */
#include "gtensor/cpu/simd/vector.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

#define BLOCK 8
/* A call to memcpy() costs more than a shorter row does. */
#define MIN_MEMCPY_BYTES 64
/* Up to this, whole vectors are faster still. */
#define MAX_INLINE_BYTES 1024

typedef guint32 Row __attribute__ ((vector_size (BLOCK * sizeof (guint32))));

/* Callers pass constants for @size and where they can for the strides, which vectorises this. */
INLINE void
move_line (char *restrict to, gint64 to_stride, const char *restrict from, gint64 from_stride,
           gint64 count, gint64 size)
{
  for (gint64 i = 0; i < count; i++)
    memcpy (to + i * to_stride, from + i * from_stride, size);
}

INLINE void
move_row (char *to, gint64 to_stride, const char *from, gint64 from_stride, gint64 count,
          gint64 size)
{
  if (to_stride != size)
    move_line (to, to_stride, from, from_stride, count, size);
  else if (from_stride == size && count * size >= MIN_MEMCPY_BYTES)
    memcpy (to, from, count * size);
  else if (from_stride == 0)
    move_line (to, size, from, 0, count, size);
  else if (from_stride == -size)
    move_line (to, size, from, -size, count, size);
  else if (from_stride == 2 * size)
    move_line (to, size, from, 2 * size, count, size);
  else
    move_line (to, size, from, from_stride, count, size);
}

/* The last vector of a row overlaps the one before it. */
static void
move_short_rows (GtTile to, GtTile from, gint64 n_bytes, gint64 rows)
{
  for (; rows > 0; rows--, to.data += to.row_stride, from.data += from.row_stride)
    for (gint64 next = 0; next < n_bytes; next += VECTOR_BYTES)
      {
        gint64 at = MIN (next, n_bytes - VECTOR_BYTES);

        memcpy (to.data + at, from.data + at, VECTOR_BYTES);
      }
}

INLINE void
move_tile (GtTile to, GtTile from, gint64 columns, gint64 rows, gint64 size)
{
  gint64 row_bytes = columns * size;

  if (to.column_stride == size && from.column_stride == size && row_bytes >= VECTOR_BYTES
      && row_bytes < MAX_INLINE_BYTES)
    move_short_rows (to, from, row_bytes, rows);
  /* A few long lines are faster than many short ones. */
  else if (columns < BLOCK && rows > columns)
    for (gint64 column = 0; column < columns; column++)
      move_row (to.data + column * to.column_stride, to.row_stride,
                from.data + column * from.column_stride, from.row_stride, rows, size);
  else
    for (gint64 row = 0; row < rows; row++)
      move_row (to.data + row * to.row_stride, to.column_stride, from.data + row * from.row_stride,
                from.column_stride, columns, size);
}

/* Transposes 8x8 elements in registers, by interleaving singles, then pairs, then halves. */
INLINE void
transpose_block (char *to, gint64 to_stride, const char *from, gint64 from_stride)
{
  Row in[BLOCK];
  Row singles[BLOCK];
  Row pairs[BLOCK];

  for (int i = 0; i < BLOCK; i++)
    memcpy (&in[i], from + i * from_stride, sizeof (Row));
  for (int i = 0; i < BLOCK; i += 2)
    {
      singles[i] = __builtin_shufflevector (in[i], in[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
      singles[i + 1] = __builtin_shufflevector (in[i], in[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
  for (int i = 0; i < BLOCK; i += 2)
    {
      int first = i / 4 * 4 + i % 4 / 2;

      pairs[i] =
          __builtin_shufflevector (singles[first], singles[first + 2], 0, 1, 8, 9, 4, 5, 12, 13);
      pairs[i + 1] =
          __builtin_shufflevector (singles[first], singles[first + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
  for (int i = 0; i < BLOCK / 2; i++)
    {
      Row low = __builtin_shufflevector (pairs[i], pairs[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
      Row high = __builtin_shufflevector (pairs[i], pairs[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);

      memcpy (to + i * to_stride, &low, sizeof low);
      memcpy (to + (i + 4) * to_stride, &high, sizeof high);
    }
}

/* For contiguous rows in @to and contiguous columns in @from. */
static void
transpose_4 (GtTile to, GtTile from, gint64 columns, gint64 rows)
{
  gint64 whole_columns = columns / BLOCK * BLOCK;
  gint64 whole_rows = rows / BLOCK * BLOCK;

  for (gint64 column = 0; column < whole_columns; column += BLOCK)
    for (gint64 row = 0; row < whole_rows; row += BLOCK)
      transpose_block (gt_tile_at (&to, column, row).data, to.row_stride,
                       gt_tile_at (&from, column, row).data, from.column_stride);

  if (whole_columns < columns)
    move_tile (gt_tile_at (&to, whole_columns, 0), gt_tile_at (&from, whole_columns, 0),
               columns - whole_columns, whole_rows, 4);
  if (whole_rows < rows)
    move_tile (gt_tile_at (&to, 0, whole_rows), gt_tile_at (&from, 0, whole_rows), columns,
               rows - whole_rows, 4);
}

/* A few planes become pixels, as where a network begins, or shuffles its channels. */
INLINE void
interleave (guint32 *restrict to, GtTile from, int columns, gint64 rows)
{
  for (gint64 row = 0; row < rows; row++)
    {
      UNROLLED
      for (int column = 0; column < columns; column++)
        to[columns * row + column] =
            ((const guint32 *) (from.data + column * from.column_stride))[row];
    }
}

static void
move_4 (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows)
{
  gboolean interleaves =
      to->column_stride == 4 && to->row_stride == 4 * columns && from->row_stride == 4;

  if (interleaves && columns == 2)
    interleave ((guint32 *) to->data, *from, 2, rows);
  else if (interleaves && columns == 3)
    interleave ((guint32 *) to->data, *from, 3, rows);
  else if (to->column_stride == 4 && from->row_stride == 4 && ABS (from->column_stride) > 4)
    transpose_4 (*to, *from, columns, rows);
  else if (to->row_stride == 4 && from->column_stride == 4 && ABS (to->column_stride) > 4)
    transpose_4 (gt_tile_transpose (to), gt_tile_transpose (from), rows, columns);
  else
    move_tile (*to, *from, columns, rows, 4);
}

#define MOVE(size)                                                                                 \
  static void move_##size (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows)      \
  {                                                                                                \
    move_tile (*to, *from, columns, rows, size);                                                   \
  }

MOVE (1)
MOVE (2)
MOVE (8)
MOVE (16)

static void
stream (char *to, const char *from, gint64 n_bytes)
{
  gint64 done = MIN (n_bytes, (gint64) (-(guintptr) to % VECTOR_BYTES));

  if (done > 0)
    memcpy (to, from, done);
  for (; done + VECTOR_BYTES <= n_bytes; done += VECTOR_BYTES)
    {
      Vector bits;

      memcpy (&bits, from + done, sizeof bits);
      store_streamed (to + done, bits);
    }
  if (done < n_bytes)
    memcpy (to + done, from + done, n_bytes - done);
}

static void
finish_streaming (void)
{
  fence_streamed_stores ();
}

const GtMoveKernel GT_ISA_NAME (gt_kernel_move) = {
  .moves = { [1] = move_1, [2] = move_2, [4] = move_4, [8] = move_8, [16] = move_16 },
  .stream = stream,
  .finish_streaming = finish_streaming,
};
