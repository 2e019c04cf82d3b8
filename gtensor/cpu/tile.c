#include "gtensor/cpu/tile.h"

#include "gtensor/base/allocator.h"

#define STAGE_ITEMS 512
/* A whole cache line of float32 per column, when the source is transposed. */
#define STAGE_ROWS 16
/* Shorter rows are cheaper to gather than to convert one by one. */
#define MIN_CAST_COLUMNS 16

void
gt_convert (gpointer to, GtDType to_dtype, gconstpointer from, GtDType from_dtype, gint64 count)
{
  GT_ISA_SELECT (gt_kernel_cast)->to_from[to_dtype][from_dtype](to, from, count);
}

static void
move (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows)
{
  GT_ISA_SELECT (gt_kernel_move)->moves[gt_dtype_size (to->dtype)](to, from, columns, rows);
}

/* Casts need contiguous runs, so other layouts pass through two small buffers. */
static void
convert_in_stages (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows)
{
  _Alignas(GT_ALIGNMENT) char stages[2][STAGE_ITEMS * GT_MAX_ITEM_SIZE];
  gint64 max_width = MIN (columns, STAGE_ITEMS / MIN (rows, STAGE_ROWS));
  gint64 max_height = STAGE_ITEMS / max_width;

  for (gint64 row = 0; row < rows; row += max_height)
    for (gint64 column = 0; column < columns; column += max_width)
      {
        gint64 width = MIN (max_width, columns - column);
        gint64 height = MIN (max_height, rows - row);
        GtTile source = gt_tile_at (from, column, row);
        GtTile gathered = gt_tile_packed (stages[0], from->dtype, width);
        GtTile converted = gt_tile_packed (stages[1], to->dtype, width);
        GtTile target = gt_tile_at (to, column, row);

        move (&gathered, &source, width, height);
        gt_convert (converted.data, to->dtype, gathered.data, from->dtype, width * height);
        move (&target, &converted, width, height);
      }
}

void
gt_tile_copy (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows)
{
  if (columns == 0 || rows == 0)
    return;

  if (to->dtype == from->dtype)
    move (to, from, columns, rows);
  else if (columns * rows == 1)
    gt_convert (to->data, to->dtype, from->data, from->dtype, 1);
  else if (gt_tile_has_plain_rows (to, to->dtype) && gt_tile_has_plain_rows (from, from->dtype)
           && (rows == 1 || columns >= MIN_CAST_COLUMNS))
    for (gint64 row = 0; row < rows; row++)
      gt_convert (to->data + row * to->row_stride, to->dtype, from->data + row * from->row_stride,
                  from->dtype, columns);
  else
    convert_in_stages (to, from, columns, rows);
}
