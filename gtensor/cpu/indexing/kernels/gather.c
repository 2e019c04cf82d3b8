/* Reads through indices and masks. Only the size of an element matters here.
 *
 * Single elements are loaded by scalar code, which on most processors is as fast as the gather
 * instructions, and so short that many cache misses are in flight at once. */
#include "gtensor/cpu/indexing/indexed.h"
#include "gtensor/cpu/simd/vector.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

#define INDEX_SIZE ((gint64) sizeof (gint64))
/* A tile with shorter rows is walked by columns. */
#define MIN_COLUMNS 8
#define MIN_MEMCPY_BYTES 32
#define PREFETCHED_ROWS 4
/* A multiple of every vector width, and small enough for a byte to hold the count. */
#define BYTE_SUM_BLOCK 192

/* Makes a negative index count from the end. FALSE if it is out of range. */
INLINE gboolean
resolve (gint64 *index, gint64 size, gint64 wrap)
{
  if (G_LIKELY ((guint64) *index < (guint64) size))
    return TRUE;
  *index += wrap;
  return (guint64) *index < (guint64) size;
}

INLINE gint64
load (const char *address)
{
  return *(const gint64 *) address;
}

/* Its sign bit is set if the index is out of range. */
INLINE gint64
excess (gint64 index, gint64 size, gint64 wrap)
{
  return (index + wrap) | (size - 1 - index);
}

INLINE gint64
line_excess (const char *indices, gint64 step, gint64 count, gint64 size, gint64 wrap)
{
  gint64 all = 0;

  for (gint64 i = 0; i < count; i++)
    all |= excess (load (indices + i * step), size, wrap);
  return all;
}

static gboolean
check (const GtIndexedTile *tile)
{
  gint64 step = tile->indices.column_stride;
  gint64 all = 0;

  for (gint64 row = 0; row < tile->rows; row++)
    {
      const char *indices = gt_tile_at (&tile->indices, 0, row).data;

      all |= step == INDEX_SIZE
                 ? line_excess (indices, INDEX_SIZE, tile->columns, tile->size, tile->wrap)
                 : line_excess (indices, step, tile->columns, tile->size, tile->wrap);
    }
  return all >= 0;
}

static gboolean
locate (const GtIndexedTile *shared)
{
  const GtIndexedTile tile = *shared;

  for (gint64 row = 0; row < tile.rows; row++)
    for (gint64 column = 0; column < tile.columns; column++)
      {
        gint64 index = load (gt_tile_at (&tile.indices, column, row).data);

        if (!resolve (&index, tile.size, tile.wrap))
          return FALSE;
        *(gint64 *) gt_tile_at (&tile.plain, column, row).data =
            load (gt_tile_at (&tile.base, column, row).data) + index * tile.stride;
      }
  return TRUE;
}

/* Each index selects a contiguous row. */
static gboolean
gather_rows (const GtIndexedTile *tile, gint64 row_bytes)
{
  for (gint64 row = 0; row < tile->rows; row++)
    {
      gint64 ahead = MIN (row + PREFETCHED_ROWS, tile->rows - 1);
      gint64 next = load (gt_tile_at (&tile->indices, 0, ahead).data);
      gint64 index = load (gt_tile_at (&tile->indices, 0, row).data);

      if (!resolve (&index, tile->size, tile->wrap) || !resolve (&next, tile->size, tile->wrap))
        return FALSE;
      __builtin_prefetch (gt_tile_at (&tile->base, 0, ahead).data + next * tile->stride);
      memcpy (gt_tile_at (&tile->plain, 0, row).data,
              gt_tile_at (&tile->base, 0, row).data + index * tile->stride, row_bytes);
    }
  return TRUE;
}

/* Callers pass constants for @item_size, and where they can for the steps. */
INLINE gboolean
gather_line (const GtIndexedTile *tile, gint64 row, gint64 plain_step, gint64 base_step,
             gint64 index_step, gint64 stride, gint64 item_size)
{
  char *to = gt_tile_at (&tile->plain, 0, row).data;
  const char *base = gt_tile_at (&tile->base, 0, row).data;
  const char *indices = gt_tile_at (&tile->indices, 0, row).data;

#pragma GCC unroll 4
  for (gint64 i = 0; i < tile->columns; i++)
    {
      gint64 index = load (indices + i * index_step);

      if (!resolve (&index, tile->size, tile->wrap))
        return FALSE;
      memcpy (to + i * plain_step, base + i * base_step + index * stride, item_size);
    }
  return TRUE;
}

INLINE gboolean
gather (const GtIndexedTile *shared, gint64 item_size)
{
  /* Stores cannot alias a copy, so its fields stay in registers. */
  GtIndexedTile tile = *shared;

  if (tile.indices.column_stride == 0 && tile.plain.column_stride == item_size
      && tile.base.column_stride == item_size && tile.columns * item_size >= MIN_MEMCPY_BYTES)
    return gather_rows (shared, tile.columns * item_size);

  if (tile.columns < MIN_COLUMNS && tile.rows > tile.columns)
    {
      tile.indices = gt_tile_transpose (&tile.indices);
      tile.plain = gt_tile_transpose (&tile.plain);
      tile.base = gt_tile_transpose (&tile.base);
      tile.columns = shared->rows;
      tile.rows = shared->columns;
    }

  gboolean is_plain = tile.plain.column_stride == item_size && tile.base.column_stride == 0
                      && tile.indices.column_stride == INDEX_SIZE && tile.stride == item_size;
  for (gint64 row = 0; row < tile.rows; row++)
    if (!(is_plain ? gather_line (&tile, row, item_size, 0, INDEX_SIZE, item_size, item_size)
                   : gather_line (&tile, row, tile.plain.column_stride, tile.base.column_stride,
                                  tile.indices.column_stride, tile.stride, item_size)))
      return FALSE;
  return TRUE;
}

static gint64
count_true (const guint8 *mask, gint64 length)
{
  gint64 total = 0;
  gint64 i = 0;

  for (; i + BYTE_SUM_BLOCK <= length; i += BYTE_SUM_BLOCK)
    {
      guint8 sum = 0;

      for (int k = 0; k < BYTE_SUM_BLOCK; k++)
        sum += mask[i + k] != 0;
      total += sum;
    }
  for (; i < length; i++)
    total += mask[i] != 0;
  return total;
}

/* Every element is stored, and the next overwrites it unless it is selected: no branch depends on
 * the mask. Stopping at the last selected one keeps the stores within this block's part. */
INLINE void
compress (char *to, const char *from, const guint8 *mask, gint64 n_selected, gint64 item_size)
{
#pragma GCC unroll 4
  for (gint64 i = 0, n = 0; n < n_selected; i++)
    {
      memcpy (to + n * item_size, from + i * item_size, item_size);
      n += mask[i] != 0;
    }
}

#define FOR_SIZE(size)                                                                             \
  static gboolean gather_##size (const GtIndexedTile *tile) { return gather (tile, size); }        \
  static void compress_##size (char *to, const char *from, const guint8 *mask, gint64 n_selected)  \
  {                                                                                                \
    compress (to, from, mask, n_selected, size);                                                   \
  }

FOR_SIZE (1)
FOR_SIZE (2)
FOR_SIZE (4)
FOR_SIZE (8)
FOR_SIZE (16)

const GtGatherKernel GT_ISA_NAME (gt_kernel_gather) = {
  .check = check,
  .locate = locate,
  .count_true = count_true,
  .gathers = { [1] = gather_1, [2] = gather_2, [4] = gather_4, [8] = gather_8, [16] = gather_16 },
  .compresses = { [1] = compress_1,
                  [2] = compress_2,
                  [4] = compress_4,
                  [8] = compress_8,
                  [16] = compress_16 },
};
