/* Gathers, scatters and converts rectangles of elements: how any layout reaches a kernel. */
#pragma once

#include "gtensor/cpu/kernel.h"

static inline GtTile
gt_tile_packed (gpointer data, GtDType dtype, gint64 columns)
{
  return (GtTile){ data, dtype, gt_dtype_size (dtype), columns * gt_dtype_size (dtype) };
}

static inline GtTile
gt_tile_at (const GtTile *tile, gint64 column, gint64 row)
{
  GtTile moved = *tile;

  moved.data += column * tile->column_stride + row * tile->row_stride;
  return moved;
}

static inline GtTile
gt_tile_transpose (const GtTile *tile)
{
  return (GtTile){ tile->data, tile->dtype, tile->row_stride, tile->column_stride };
}

/* Whether a kernel that works in @dtype can use the rows where they are. */
static inline gboolean
gt_tile_has_plain_rows (const GtTile *tile, GtDType dtype)
{
  return tile->dtype == dtype && tile->column_stride == gt_dtype_size (dtype);
}

/* The two must not overlap. */
void gt_tile_copy (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows);

/* Converts @count contiguous elements. */
void gt_convert (gpointer to, GtDType to_dtype, gconstpointer from, GtDType from_dtype,
                 gint64 count);
