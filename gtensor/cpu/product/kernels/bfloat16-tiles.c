/* Bfloat16 rows times bfloat16 weights, in tiles. Two tiles of rows and the two halves of a panel
 * give four of float32 sums, which pass through memory to the epilogue. */
#include "gtensor/cpu/product/kernels/bfloat16-rounding.h"
#include "gtensor/cpu/product/kernels/panel.h"
#include "gtensor/cpu/simd/tiles.h"

#define UPPER_LEFT 0
#define UPPER_RIGHT 1
#define LOWER_LEFT 2
#define LOWER_RIGHT 3
#define UPPER 4
#define LOWER 5
#define LEFT 6
#define RIGHT 7

#define BLOCK_ROWS (2 * TILE_ROWS)
#define TERM_BYTES ((gint64) sizeof (float))
#define PANEL_ROW_BYTES (PANEL * TERM_BYTES)

typedef struct
{
  /* The last terms, if they do not fill a tile, with zeros after them. */
  _Alignas(VECTOR_BYTES) Vector last_weights[LANES][2], last_terms[BLOCK_ROWS], sums[BLOCK_ROWS][2];
  const char *weights;
  gint64 stride, n_steps;
  int height, n_last;
  Lookahead ahead;
} Product;

INLINE void
add_step (const char *upper, const char *lower, gint64 stride, const char *weights, int n_tiles,
          int n_vectors)
{
  load_tile (UPPER, upper, stride);
  load_tile (LEFT, weights, PANEL_ROW_BYTES);
  add_tile_product (UPPER_LEFT, UPPER, LEFT);
  if (n_vectors > 1)
    {
      load_tile (RIGHT, weights + VECTOR_BYTES, PANEL_ROW_BYTES);
      add_tile_product (UPPER_RIGHT, UPPER, RIGHT);
    }
  if (n_tiles == 1)
    return;
  load_tile (LOWER, lower, stride);
  add_tile_product (LOWER_LEFT, LOWER, LEFT);
  if (n_vectors > 1)
    add_tile_product (LOWER_RIGHT, LOWER, RIGHT);
}

/* The sums of @n_rows, which are at least a tile's height. The two tiles may overlap. */
INLINE void
multiply_block (Product *product, const char *upper, int n_rows, int n_tiles, int n_vectors)
{
  gint64 stride = product->stride, n_steps = product->n_steps;
  int second = n_rows - product->height;
  const char *weights = product->weights;
  Lookahead ahead = product->ahead;

  for (int row = 0; row < n_rows && product->n_last > 0; row++)
    product->last_terms[row] =
        load_first ((const float *) (upper + row * stride) + n_steps * LANES, product->n_last);
  clear_tile (UPPER_LEFT);
  clear_tile (UPPER_RIGHT);
  clear_tile (LOWER_LEFT);
  clear_tile (LOWER_RIGHT);
  for (; n_steps > 0; n_steps--, upper += VECTOR_BYTES, weights += LANES * PANEL_ROW_BYTES)
    {
      add_step (upper, upper + second * stride, stride, weights, n_tiles, n_vectors);
      for (gint64 done = 0; done < ahead.step; done += CACHE_LINE, ahead.address += CACHE_LINE)
        __builtin_prefetch (ahead.address, 0, 2);
    }
  if (product->n_last > 0)
    add_step ((const char *) product->last_terms, (const char *) (product->last_terms + second),
              VECTOR_BYTES, (const char *) product->last_weights, n_tiles, n_vectors);
  store_tile (UPPER_LEFT, product->sums[0], PANEL_ROW_BYTES);
  if (n_vectors > 1)
    store_tile (UPPER_RIGHT, product->sums[0] + 1, PANEL_ROW_BYTES);
  if (n_tiles > 1)
    store_tile (LOWER_LEFT, product->sums[second], PANEL_ROW_BYTES);
  if (n_tiles > 1 && n_vectors > 1)
    store_tile (LOWER_RIGHT, product->sums[second] + 1, PANEL_ROW_BYTES);
  product->ahead = ahead;
}

/* Here @rows are the sums. */
INLINE void
finish_sums (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
             int n_rows, int n_vectors)
{
  for (; n_strips > 0; n_strips--)
    {
      const Vector *products = (const Vector *) rows->data + 2 * strip->first_row;
      Vector sums[STRIP_ROWS][2];

      EACH_SUM sums[row][v] = products[2 * row + v] + ((const Vector *) strip->bias)[v];
      finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
    }
}

static void
finish_wide_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                    int count)
{
  WITH_CONSTANT_ROWS (count, finish_sums (rows, panel, strip, n_strips, n_rows, 2))
}

static void
finish_narrow_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count){ WITH_CONSTANT_ROWS (count, finish_sums (rows, panel, strip,
                                                                          n_strips, n_rows, 1)) }

INLINE
    void multiply_blocks (Product *product, const GtPanelRows *rows, GtPanel panel, int n_vectors)
{
  const char *start = rows->data + rows->row_offsets[0] + rows->run_offsets[0];

  for (gint64 first = 0; first < rows->n_rows; first += BLOCK_ROWS)
    {
      int count = (int) MIN (rows->n_rows - first, BLOCK_ROWS);
      /* Too few rows for a tile take some of those before them again. */
      int n_again = MAX (product->height - count, 0);
      const char *upper = start + (first - n_again) * product->stride;

      if (count > product->height)
        multiply_block (product, upper, count, 2, n_vectors);
      else
        multiply_block (product, upper, product->height, 1, n_vectors);
      multiply_strips (&(GtPanelRows){ (const char *) product->sums[n_again], count, 1, 1 }, &panel,
                       n_vectors > 1 ? finish_wide_strips : finish_narrow_strips, n_vectors * LANES,
                       STRIP_ROWS);
      panel.output += count * panel.output_stride;
      if (panel.residual != NULL)
        panel.residual += count * panel.residual_stride;
    }
}

static void
set_shapes (int height, int depth)
{
  TileShapes shapes = { .palette = 1 };

  for (int tile = 0; tile <= RIGHT; tile++)
    {
      shapes.n_rows[tile] = tile >= LEFT ? depth : height;
      shapes.row_bytes[tile] = (tile == UPPER || tile == LOWER ? depth : LANES) * TERM_BYTES;
    }
  shape_tiles (&shapes);
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  int depth = (int) MIN (rows->run_length, LANES);
  Product product;

  product.weights = panel->weights;
  product.stride = rows->n_rows > 1 ? rows->row_offsets[1] - rows->row_offsets[0] : 0;
  product.height = (int) MIN (rows->n_rows, TILE_ROWS);
  product.n_steps = rows->run_length / depth;
  product.n_last = (int) (rows->run_length % depth);
  product.ahead = (Lookahead){
    panel->upcoming,
    panel->n_bytes / (product.n_steps * ((rows->n_rows + BLOCK_ROWS - 1) / BLOCK_ROWS)),
  };
  if (product.n_last > 0)
    {
      memset (product.last_weights, 0, sizeof product.last_weights);
      memcpy (product.last_weights, panel->weights + product.n_steps * LANES * PANEL_ROW_BYTES,
              product.n_last * PANEL_ROW_BYTES);
    }
  set_shapes (product.height, depth);
  if (panel->n_columns > LANES)
    multiply_blocks (&product, rows, *panel, 2);
  else
    multiply_blocks (&product, rows, *panel, 1);
}

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_bfloat16_tiles) = {
  .activations = GT_BFLOAT16,
  .multiply = multiply,
  .round_rows = round_rows,
  .round_panel = round_panel,
  .has_tiles = TRUE,
};
