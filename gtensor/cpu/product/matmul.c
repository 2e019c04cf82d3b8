/* Threads take whole products if there are enough, or else a rectangle of c each. A small c with
 * long sums is cut along the terms instead. No thread waits for another. */
#include "gtensor/cpu/product/matmul.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"

/* With this many products for each thread, an uneven split hardly matters. */
#define AMPLE_PRODUCTS 8
/* Cuts between columns fall on whole panels and cache lines. */
#define COLUMN_STEP 16

#define MAX_SLICES 64
#define MIN_SLICE_TERMS 16384
#define MAX_SLICED_ELEMENTS 1024
/* A cancel waits for the end of a piece, which at this cost takes some 20 ms. */
#define MAX_PIECE_COST 1e8
#define MAX_THREAD_PIECES 16384

GT_ISA_DECLARE (GtKernel, gt_kernel_add);

typedef struct
{
  const GtMatmul *matmul;
  /* Each product is cut into a grid of pieces of these sizes. */
  gint64 rows, columns;
  gint64 grid_rows, grid_columns;
  /* Or into slices of this many terms, each with a c of its own. */
  gint64 terms;
  char *slices;
  char *scratch;
} Plan;

GtTile
gt_matmul_tile (const GtTensor *tensor)
{
  const gint64 *sizes = tensor->sizes + tensor->rank - 2;
  const gint64 *strides = tensor->strides + tensor->rank - 2;
  gint64 size = gt_dtype_size (tensor->dtype);

  /* A dimension of size 1 gets the stride that it would have in a contiguous matrix. */
  return (GtTile){ gt_tensor_data (tensor), tensor->dtype, (sizes[1] > 1 ? strides[1] : 1) * size,
                   (sizes[0] > 1 ? strides[0] : sizes[1]) * size };
}

static void
fold_batch_into_rows (GtMatmul *matmul)
{
  GtGemm *gemm = &matmul->first;
  GtIter *batch = &matmul->batch;
  gint64 c_stride = batch->operands[0].strides[0];
  gint64 a_stride = batch->operands[1].strides[0];

  if (batch->sizes[0] == 1 || batch->operands[2].strides[0] != 0)
    return;
  if (gemm->m == 1)
    {
      gemm->c.row_stride = c_stride;
      gemm->a.row_stride = a_stride;
    }
  if (c_stride != gemm->m * gemm->c.row_stride || a_stride != gemm->m * gemm->a.row_stride)
    return;
  gemm->m *= batch->sizes[0];
  gt_iter_coarsen (batch, 0, batch->sizes[0]);
}

void
gt_matmul_init (GtMatmul *matmul, GtTensor *c, GtTensor *a, GtTensor *b)
{
  matmul->first = (GtGemm){
    .c = gt_matmul_tile (c),
    .a = gt_matmul_tile (a),
    .b = gt_matmul_tile (b),
    .m = c->sizes[c->rank - 2],
    .n = c->sizes[c->rank - 1],
    .k = a->sizes[a->rank - 1],
  };
  gt_iter_init (&matmul->batch, gt_tensor_sizes (c), (1U << (c->rank - 2)) - 1,
                (GtTensor *[]){ c, a, b }, 3);
  matmul->try_gemm = NULL;
  fold_batch_into_rows (matmul);
}

/* The squarest pieces read the least of a and b. */
static void
plan_grid (Plan *plan, int n_pieces)
{
  const GtGemm *gemm = &plan->matmul->first;
  double lowest = G_MAXDOUBLE;

  for (int across = n_pieces; across > 0; across--)
    {
      gint64 rows = gt_ceil_div (gemm->m, n_pieces / across);
      gint64 columns = MIN (gt_round_up (gt_ceil_div (gemm->n, across), COLUMN_STEP), gemm->n);
      double cost = gt_gemm_cost (rows, columns, gemm->k);

      if (cost < lowest)
        {
          lowest = cost;
          plan->rows = rows;
          plan->columns = columns;
          plan->grid_rows = gt_ceil_div (gemm->m, rows);
          plan->grid_columns = gt_ceil_div (gemm->n, columns);
        }
    }
}

static void
run_pieces (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtMatmul *matmul = plan->matmul;
  gint64 n_pieces = plan->grid_rows * plan->grid_columns;
  gint64 piece = begin % n_pieces;
  GtCursor cursor;

  gt_iter_seek (&matmul->batch, begin / n_pieces, &cursor);
  for (gint64 i = begin; i < end; i++)
    {
      GtGemm gemm = matmul->first;

      gemm.c.data += cursor.offsets[0];
      gemm.a.data += cursor.offsets[1];
      gemm.b.data += cursor.offsets[2];
      if (n_pieces > 1)
        {
          gemm = gt_gemm_rows (&gemm, piece / plan->grid_columns * plan->rows, plan->rows);
          gemm = gt_gemm_columns (&gemm, piece % plan->grid_columns * plan->columns, plan->columns);
        }
      if (matmul->try_gemm == NULL || !matmul->try_gemm (&gemm))
        gt_gemm_run (&gemm, plan->scratch + (gsize) thread * GT_GEMM_SCRATCH_BYTES);
      if (++piece == n_pieces)
        {
          piece = 0;
          gt_iter_next (&matmul->batch, &cursor);
        }
    }
}

static GtTile
slice_at (const Plan *plan, gint64 slice)
{
  const GtGemm *gemm = &plan->matmul->first;
  GtTile slices = gt_tile_packed (plan->slices, gemm->c.dtype, gemm->n);

  return gt_tile_at (&slices, 0, slice * gemm->m);
}

static void
run_slices (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;

  for (gint64 slice = begin; slice < end; slice++)
    {
      GtGemm gemm = gt_gemm_terms (&plan->matmul->first, slice * plan->terms, plan->terms);

      if (slice > 0)
        {
          gemm.c = slice_at (plan, slice);
          gemm.accumulates = FALSE;
        }
      gt_gemm_run (&gemm, plan->scratch + (gsize) thread * GT_GEMM_SCRATCH_BYTES);
    }
}

static gboolean
run_sliced (Plan *plan, int n_threads, GError **error)
{
  const GtGemm *gemm = &plan->matmul->first;
  GtLoop add = GT_ISA_SELECT (gt_kernel_add)->loops[gemm->c.dtype];
  gint64 size = gt_dtype_size (gemm->c.dtype);

  plan->terms = gt_round_up (gt_ceil_div (gemm->k, MAX_SLICES), MIN_SLICE_TERMS);
  gint64 n_slices = gt_ceil_div (gemm->k, plan->terms);
  gt_autofree char *slices = gt_alloc (n_slices * gemm->m * gemm->n * size, error);
  if (slices == NULL)
    return FALSE;

  plan->slices = slices;
  if (!gt_monitored_for (n_slices, n_threads, run_slices, plan, error))
    return FALSE;
  for (gint64 slice = 1; slice < n_slices; slice++)
    for (gint64 row = 0; row < gemm->m; row++)
      {
        GtTile partial = slice_at (plan, slice);
        char *total = gt_tile_at (&gemm->c, 0, row).data;

        add ((char *[]){ total, total, gt_tile_at (&partial, 0, row).data },
             (gint64[]){ size, size, size }, gemm->n);
      }
  return TRUE;
}

gboolean
gt_matmul_run (const GtMatmul *matmul, GError **error)
{
  const GtGemm *gemm = &matmul->first;
  gint64 count = matmul->batch.count;
  double cost = gt_gemm_cost (gemm->m, gemm->n, gemm->k);
  int n_threads = gt_gemm_threads_for (count, cost);
  gt_autofree char *scratch = gt_alloc ((gsize) n_threads * GT_GEMM_SCRATCH_BYTES, error);
  Plan plan = { .matmul = matmul, .grid_rows = 1, .grid_columns = 1, .scratch = scratch };

  if (scratch == NULL)
    return FALSE;
  if (count == 1 && gemm->k > MIN_SLICE_TERMS && gemm->m * gemm->n <= MAX_SLICED_ELEMENTS)
    return run_sliced (&plan, n_threads, error);

  if (cost > MAX_PIECE_COST && gt_monitor_get () != NULL)
    plan_grid (&plan,
               n_threads * (int) MIN (cost / MAX_PIECE_COST / n_threads + 1, MAX_THREAD_PIECES));
  else if (count % n_threads != 0 && count < AMPLE_PRODUCTS * n_threads)
    plan_grid (&plan, n_threads);
  return gt_monitored_for (count * plan.grid_rows * plan.grid_columns, n_threads, run_pieces, &plan,
                           error);
}
