/* A block of b is packed into panels and streams from the outer caches, while strips of a few rows
 * of a pass over it from the first. Products with a tiny or thin side skip the packing.
 *
 * Complex numbers use the real kernel. As reals, a and c are twice as wide, and each row of b
 * becomes two: itself, for the real parts of a, and i times itself, for the imaginary ones. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/product/gemm-kernel.h"

#include <string.h>

#define B_BLOCK_BYTES (1024 << 10)
/* Real terms that are summed in registers. */
#define BLOCK_TERMS 256
/* Rows of a that are packed at once: whole strips on every instruction set. */
#define BLOCK_ROWS 24

/* Rows that lie a multiple of this apart compete for the same few sets of the first-level cache. */
#define CONFLICT_BYTES 2048
/* A b that is at most this large is as quick to read where it is. */
#define SMALL_B_BYTES (16 << 10)
/* A b that is read once is read along this many rows at a time, which the prefetcher follows. */
#define STREAMED_ROWS 8
#define STREAMED_ROW_BYTES 512

/* Up to these, setting up blocks costs more than it saves. */
#define MAX_SCALAR_PRODUCTS 128
#define MAX_NARROW_PRODUCTS 2048

/* A vector times 16-bit floats goes in blocks, whose float32 side stays in the cache. */
#define GEMV_BLOCK_COLUMNS 16384
#define MIN_GEMV_COLUMNS 64

#define MAX_DOT_COLUMNS 4
#define MIN_DOT_TERMS 16
#define DOT_BLOCK_BYTES (8 << 10)

G_STATIC_ASSERT (B_BLOCK_BYTES + BLOCK_ROWS * (BLOCK_TERMS * sizeof (double) + GT_ALIGNMENT)
                 <= GT_GEMM_SCRATCH_BYTES);
G_STATIC_ASSERT ((MAX_DOT_COLUMNS + BLOCK_ROWS) * DOT_BLOCK_BYTES <= GT_GEMM_SCRATCH_BYTES);

typedef struct
{
  const GtGemmKernel *kernel;
  GtDType dtype;
  gint64 size;
  /* Reals per element. */
  gint64 n_parts;
  gint64 panel_columns;
  char *scratch;
} Context;

GtDType
gt_gemm_dtype (GtDType dtype)
{
  /* A float sum of zeros and ones never returns to 0, as a wrapping one could. */
  if (dtype == GT_BOOL)
    return GT_FLOAT32;
  if (gt_dtype_category (dtype) == GT_CATEGORY_INTEGER && gt_dtype_size (dtype) < 4)
    return GT_INT32;
  return gt_dtype_for_compute (dtype);
}

double
gt_gemm_cost (gint64 m, gint64 n, gint64 k)
{
  const double products_per_element = 8;
  const double per_call = 64;
  double rows = (double) m;
  double columns = (double) n;

  return (rows * columns / products_per_element + rows + columns) * (double) k + rows * columns
         + per_call;
}

int
gt_gemm_threads_for (gint64 count, double cost)
{
  return gt_threads_for ((gint64) MIN ((double) count * cost, G_MAXINT32), GT_GRAIN);
}

/* The length of the fewest equal parts of @count that are at most @limit. */
static gint64
even_step (gint64 count, gint64 limit)
{
  return count <= limit ? count : gt_ceil_div (count, gt_ceil_div (count, limit));
}

static void
pack_b (const Context *context, const GtGemm *block)
{
  const GtGemmKernel *kernel = context->kernel;
  gint64 width = context->panel_columns;
  gint64 row_bytes = kernel->panel_bytes * context->n_parts;
  gint64 n_panels = gt_ceil_div (block->n, width);
  gint64 panel = 0;

  if (context->n_parts == 1 && gt_tile_has_plain_rows (&block->b, context->dtype))
    {
      panel = block->n / width;
      kernel->pack_panels (context->scratch, &block->b, panel, block->k);
    }
  for (; panel < n_panels; panel++)
    {
      GtTile from = gt_tile_at (&block->b, panel * width, 0);
      GtTile to = { context->scratch + panel * block->k * row_bytes, context->dtype, context->size,
                    row_bytes };
      gint64 columns = MIN (width, block->n - panel * width);

      if (columns < width)
        memset (to.data, 0, block->k * row_bytes);
      gt_tile_copy (&to, &from, columns, block->k);
    }
  if (context->n_parts == 2)
    kernel->loops[context->dtype].rotate (context->scratch, n_panels * block->k);
}

static gboolean
should_pack_a (const Context *context, const GtGemm *block)
{
  gboolean is_reused = block->n > 4 * context->panel_columns;

  if (gt_tile_has_plain_rows (&block->a, context->dtype))
    return is_reused && block->m > 1 && block->a.row_stride % CONFLICT_BYTES == 0;
  return block->a.dtype != context->dtype || context->n_parts == 2
         || (block->k > STREAMED_ROWS && block->k * ABS (block->a.column_stride) > SMALL_B_BYTES);
}

/* Points @block at a copy of its a, and returns the bytes from one strip to the next. */
static gint64
pack_a (const Context *context, GtGemm *block)
{
  gint64 strip_rows = context->kernel->strip_rows;
  char *memory = context->scratch + B_BLOCK_BYTES;
  GtTile from = block->a;
  GtTile columns = gt_tile_transpose (&from);

  if (context->n_parts == 1 && gt_tile_has_plain_rows (&columns, context->dtype)
      && block->m % strip_rows == 0)
    {
      context->kernel->loops[context->dtype].pack_strips (memory, &columns, block->m / strip_rows,
                                                          block->k);
      block->a = (GtTile){ memory, context->dtype, strip_rows * context->size, context->size };
      return block->k * block->a.column_stride;
    }

  block->a =
      (GtTile){ memory, context->dtype, context->size, block->k * context->size + GT_ALIGNMENT };
  gt_tile_copy (&block->a, &from, block->k, block->m);
  return strip_rows * block->a.row_stride;
}

/* For at most BLOCK_ROWS rows, and a b that is in panels. */
static void
multiply_strips (const Context *context, GtGemm *block, gint64 panel_stride)
{
  const GtGemmKernel *kernel = context->kernel;
  gint64 strip_stride = should_pack_a (context, block) ? pack_a (context, block)
                                                       : kernel->strip_rows * block->a.row_stride;

  if (context->n_parts == 2)
    {
      block->n *= 2;
      block->k *= 2;
      block->a.column_stride = block->c.column_stride = context->size / 2;
    }
  for (gint64 left = block->m; left > 0; left -= kernel->strip_rows)
    {
      block->m = MIN (left, kernel->strip_rows);
      kernel->loops[gt_dtype_real_part (context->dtype)].strip (block, panel_stride);
      block->a.data += strip_stride;
      block->c.data += kernel->strip_rows * block->c.row_stride;
    }
}

/* Unless it @packs_b, b is real and has contiguous rows of whole panels. */
static void
multiply_blocks (const Context *context, const GtGemm *gemm, gint64 max_terms, gboolean packs_b)
{
  gint64 panel_bytes = context->kernel->panel_bytes;
  gint64 terms = even_step (gemm->k, max_terms / context->n_parts);
  gint64 max_panels = B_BLOCK_BYTES / (terms * context->n_parts * panel_bytes);
  gint64 columns = even_step (gt_ceil_div (gemm->n, context->panel_columns), max_panels)
                   * context->panel_columns;

  for (gint64 column = 0; column < gemm->n; column += columns)
    for (gint64 term = 0; term < gemm->k; term += terms)
      {
        GtGemm band = gt_gemm_columns (gemm, column, columns);
        GtGemm block = gt_gemm_terms (&band, term, terms);
        gint64 panel_stride = packs_b ? block.k * context->n_parts * panel_bytes : panel_bytes;

        if (packs_b)
          {
            pack_b (context, &block);
            block.b = (GtTile){ context->scratch, context->dtype, context->size, panel_bytes };
          }
        for (gint64 row = 0; row < block.m; row += BLOCK_ROWS)
          {
            GtGemm rows = gt_gemm_rows (&block, row, BLOCK_ROWS);

            multiply_strips (context, &rows, panel_stride);
          }
      }
}

static void
multiply_panels (const Context *context, const GtGemm *gemm)
{
  gboolean is_small = ABS (gemm->b.row_stride) <= SMALL_B_BYTES / gemm->k;
  gint64 in_place = 0;

  if (context->n_parts == 1 && gt_tile_has_plain_rows (&gemm->b, context->dtype)
      && (is_small || gemm->m <= context->kernel->strip_rows))
    in_place = gemm->n - gemm->n % context->panel_columns;

  if (in_place > 0)
    {
      GtGemm part = gt_gemm_columns (gemm, 0, in_place);
      gboolean streams = !is_small && in_place * context->size >= STREAMED_ROW_BYTES;

      multiply_blocks (context, &part, streams ? STREAMED_ROWS : BLOCK_TERMS, FALSE);
    }
  if (in_place < gemm->n)
    {
      GtGemm part = gt_gemm_columns (gemm, in_place, gemm->n);

      multiply_blocks (context, &part, BLOCK_TERMS, TRUE);
    }
}

/* @tile itself if its rows are contiguous and of the right dtype, or else a copy in @memory. */
static GtTile
with_plain_rows (const Context *context, GtTile tile, gint64 columns, gint64 rows, char *memory)
{
  if (gt_tile_has_plain_rows (&tile, context->dtype))
    return tile;

  GtTile copy = gt_tile_packed (memory, context->dtype, columns);
  gt_tile_copy (&copy, &tile, columns, rows);
  return copy;
}

static gboolean
suits_dots (const GtGemm *gemm)
{
  return gemm->n <= MAX_DOT_COLUMNS && gemm->k >= MIN_DOT_TERMS
         && (gemm->m == 1 || ABS (gemm->a.column_stride) <= ABS (gemm->a.row_stride));
}

static void
multiply_dots (const Context *context, const GtGemm *gemm)
{
  gint64 terms = DOT_BLOCK_BYTES / context->size;
  char *a_memory = context->scratch + MAX_DOT_COLUMNS * DOT_BLOCK_BYTES;

  for (gint64 term = 0; term < gemm->k; term += terms)
    {
      GtGemm block = gt_gemm_terms (gemm, term, terms);
      GtTile columns = with_plain_rows (context, gt_tile_transpose (&block.b), block.k, block.n,
                                        context->scratch);

      block.b = gt_tile_transpose (&columns);
      for (gint64 row = 0; row < block.m; row += BLOCK_ROWS)
        {
          GtGemm rows = gt_gemm_rows (&block, row, BLOCK_ROWS);

          rows.a = with_plain_rows (context, rows.a, rows.k, rows.m, a_memory);
          context->kernel->loops[context->dtype].dots (&rows);
        }
    }
}

/* FALSE if the product is not a tiny one. */
static gboolean
multiply_tiny (const GtGemmKernel *kernel, const GtGemm *gemm)
{
  GtDType dtype = gemm->c.dtype;
  const GtGemmLoops *loops = &kernel->loops[dtype];
  gint64 row_bytes = gemm->n * gt_dtype_size (dtype);

  if (gemm->a.dtype != dtype || gemm->b.dtype != dtype || gemm->k > MIN_DOT_TERMS)
    return FALSE;

  gint64 n_products = gemm->m * gemm->n * gemm->k;
  if (n_products <= MAX_NARROW_PRODUCTS && row_bytes < kernel->panel_bytes
      && row_bytes % GT_GEMM_NARROW_BYTES == 0 && gt_tile_has_plain_rows (&gemm->b, dtype)
      && loops->narrow != NULL)
    loops->narrow (gemm);
  else if (n_products <= MAX_SCALAR_PRODUCTS)
    loops->scalar (gemm);
  else
    return FALSE;
  return TRUE;
}

static GtGemm
transpose (const GtGemm *gemm)
{
  return (GtGemm){
    .c = gt_tile_transpose (&gemm->c),
    .a = gt_tile_transpose (&gemm->b),
    .b = gt_tile_transpose (&gemm->a),
    .m = gemm->n,
    .n = gemm->m,
    .k = gemm->k,
    .accumulates = gemm->accumulates,
  };
}

static void
multiply_any (const GtGemm *gemm, gpointer scratch)
{
  const GtGemmKernel *kernel = GT_ISA_SELECT (gt_kernel_gemm);
  GtDType dtype = gemm->c.dtype;

  if (multiply_tiny (kernel, gemm))
    return;

  Context context = {
    .kernel = kernel,
    .dtype = dtype,
    .size = gt_dtype_size (dtype),
    .n_parts = gt_dtype_category (dtype) == GT_CATEGORY_COMPLEX ? 2 : 1,
    .panel_columns = kernel->panel_bytes / gt_dtype_size (dtype),
    .scratch = scratch,
  };
  GtGemm transposed = transpose (gemm);

  if (suits_dots (gemm))
    multiply_dots (&context, gemm);
  else if (suits_dots (&transposed))
    multiply_dots (&context, &transposed);
  else if (gemm->n == 1 && gt_tile_has_plain_rows (&transposed.c, dtype))
    multiply_panels (&context, &transposed);
  else
    multiply_panels (&context, gemm);
}

/* Multiplies a, one row, by a matrix of 16-bit floats without converting that first, which would
 * cost as much as the product. Returns FALSE for any other product. */
static gboolean
multiply_row_by_halves (const GtGemm *gemm, float *scratch)
{
  const GtGemvKernel *kernel = GT_ISA_SELECT (gt_kernel_gemv);
  GtDType dtype = gemm->b.dtype;
  gboolean has_plain_rows = gt_tile_has_plain_rows (&gemm->b, dtype);
  GtTile matrix = has_plain_rows ? gemm->b : gt_tile_transpose (&gemm->b);
  gint64 length = has_plain_rows ? gemm->n : gemm->k, whole = length - length % kernel->column_step;

  if (dtype == GT_FLOAT32 || gt_dtype_for_compute (dtype) != GT_FLOAT32
      || !gt_tile_has_plain_rows (&gemm->c, GT_FLOAT32) || !gt_tile_has_plain_rows (&matrix, dtype)
      || length < MIN_GEMV_COLUMNS)
    return FALSE;

  float *result = (float *) gemm->c.data, *vector = scratch + GEMV_BLOCK_COLUMNS;
  GtGemm bulk = (has_plain_rows ? gt_gemm_columns : gt_gemm_terms) (gemm, 0, whole);
  gint64 terms = has_plain_rows ? BLOCK_TERMS : GEMV_BLOCK_COLUMNS;
  gint64 columns = has_plain_rows ? GEMV_BLOCK_COLUMNS : bulk.n;

  if (!gemm->accumulates)
    memset (result, 0, bulk.n * sizeof (float));
  for (gint64 term = 0; term < bulk.k; term += terms)
    {
      GtGemm band = gt_gemm_terms (&bulk, term, terms);
      GtTile row = gt_tile_packed (vector, GT_FLOAT32, band.k);

      gt_tile_copy (&row, &band.a, band.k, 1);
      for (gint64 column = 0; column < band.n; column += columns)
        {
          GtGemm block = gt_gemm_columns (&band, column, columns);

          matrix.data = block.b.data;
          if (has_plain_rows)
            kernel->combine_rows (result + column, vector, &matrix, block.n, block.k, scratch);
          else
            kernel->dot_rows (result + column, vector, &matrix, block.k, block.n, scratch);
        }
    }

  if (whole < length)
    {
      GtGemm rest = (has_plain_rows ? gt_gemm_columns : gt_gemm_terms) (gemm, whole, length);

      multiply_any (&rest, scratch);
    }
  return TRUE;
}

void
gt_gemm_run (const GtGemm *gemm, gpointer scratch)
{
  if (gemm->m == 1 || gemm->n == 1)
    {
      GtGemm by_row = gemm->m == 1 ? *gemm : transpose (gemm);

      if (multiply_row_by_halves (&by_row, scratch))
        return;
    }
  multiply_any (gemm, scratch);
}
