/* The result is dense, in the input's order of memory, so it is a sequence of slabs: one for each
 * index of the outer dimensions, with the scanned dimension as rows and the inner ones as columns.
 * An input of another layout or dtype is first copied into the result, and scanned there. */
#include "gtensor/cpu/reduce/scan.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"

/* Threads split a row at whole cache lines, to avoid false sharing. */
#define COLUMN_STEP 16

typedef struct
{
  const GtScanLoops *loops;
  gint64 item_size;
  gint64 n_slabs;
  gint64 length;
  gint64 width;
  char *out;
  const char *in;
  gint64 out_slab_bytes;
  gint64 in_slab_bytes;
  gint64 strip_width;
  /* The total of each block, when threads split one line. */
  GtItem *totals;
} Plan;

static void
scan_strips (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  gint64 n_strips = gt_ceil_div (plan->width, plan->strip_width);

  for (gint64 task = begin; task < end; task++)
    {
      gint64 slab = task / n_strips;
      gint64 column = task % n_strips * plan->strip_width;
      char *out = plan->out + slab * plan->out_slab_bytes + column * plan->item_size;
      const char *in = plan->in + slab * plan->in_slab_bytes + column * plan->item_size;

      if (plan->width == 1)
        plan->loops->line (out, in, plan->length, NULL, 0);
      else
        plan->loops->columns (out, in, MIN (plan->strip_width, plan->width - column), plan->length,
                              plan->width);
    }
}

static void
total_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;

  for (gint64 block = begin; block < end; block++)
    plan->loops->total (&plan->totals[block], plan->in + block * GT_SCAN_BLOCK * plan->item_size);
}

typedef struct
{
  const Plan *plan;
  gint64 part_blocks;
} Parts;

static void
scan_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Parts *parts = data;
  const Plan *plan = parts->plan;
  gint64 first_block = begin * parts->part_blocks;
  gint64 first = first_block * GT_SCAN_BLOCK;
  gint64 count = MIN (end * parts->part_blocks * GT_SCAN_BLOCK, plan->length) - first;

  plan->loops->line (plan->out + first * plan->item_size, plan->in + first * plan->item_size, count,
                     plan->totals, first_block);
}

/* The threads first total the blocks before the last part, then scan a part each. */
static gboolean
split_lines (Plan plan, int n_threads, GError **error)
{
  gint64 n_blocks = gt_ceil_div (plan.length, GT_SCAN_BLOCK);
  Parts parts = { &plan, gt_ceil_div (n_blocks, n_threads) };
  gint64 n_parts = gt_ceil_div (n_blocks, parts.part_blocks);
  gt_autofree GtItem *totals = plan.totals = gt_alloc (n_blocks * sizeof *totals, error);

  if (totals == NULL)
    return FALSE;
  for (gint64 slab = 0; slab < plan.n_slabs; slab++)
    {
      if (slab > 0)
        {
          plan.out += plan.out_slab_bytes;
          plan.in += plan.in_slab_bytes;
        }
      gt_parallel_for ((n_parts - 1) * parts.part_blocks, n_threads, total_blocks, &plan);
      gt_parallel_for (n_parts, n_threads, scan_parts, &parts);
    }
  return TRUE;
}

static gboolean
run_plan (Plan *plan, GError **error)
{
  int n_threads = gt_threads_for (plan->n_slabs * plan->length * plan->width, GT_GRAIN);
  int line_threads = gt_threads_for (plan->length, GT_GRAIN);

  if (plan->width == 1 && plan->n_slabs < line_threads && plan->loops->total != NULL)
    return split_lines (*plan, line_threads, error);

  gint64 n_strips = gt_round_up (gt_ceil_div (plan->width, GT_SCAN_COLUMNS),
                                 gt_ceil_div (n_threads, plan->n_slabs));
  plan->strip_width = gt_round_up (gt_ceil_div (plan->width, n_strips), COLUMN_STEP);
  return gt_monitored_for (plan->n_slabs * gt_ceil_div (plan->width, plan->strip_width), n_threads,
                           scan_strips, plan, error);
}

/* Whether @input is laid out as @output is, but for the length of @dim. */
static gboolean
is_laid_out_like (const GtTensor *input, const GtTensor *output, int dim)
{
  gint64 slab_stride = output->strides[dim] * output->sizes[dim];

  for (int d = 0; d < input->rank; d++)
    {
      gint64 stride = output->strides[d];

      if (d != dim && stride >= slab_stride)
        stride = stride / output->sizes[dim] * input->sizes[dim];
      if (input->sizes[d] > 1 && input->strides[d] != stride)
        return FALSE;
    }
  return input->dtype == output->dtype;
}

static GtTensor *
rows_of (const GtTensor *tensor, int dim, gint64 first, gint64 count, GError **error)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (tensor, &geometry);
  geometry.offset += first * geometry.strides[dim];
  geometry.sizes[dim] = count;
  return gt_tensor_new_view (tensor, &geometry, error);
}

static gboolean
scan_into (const GtScanLoops *loops, GtTensor *output, GtTensor *input, int dim, GError **error)
{
  gint64 length = input->sizes[dim];
  g_autoptr (GtTensor) body = rows_of (output, dim, output->sizes[dim] - length, length, error);
  if (body == NULL)
    return FALSE;

  gint64 size = gt_dtype_size (output->dtype);
  gint64 width = output->strides[dim];
  Plan plan = {
    .loops = loops,
    .item_size = size,
    .n_slabs = input->numel / (length * width),
    .length = length,
    .width = width,
    .out = gt_tensor_data (body),
    .in = gt_tensor_data (input),
    .out_slab_bytes = output->sizes[dim] * width * size,
    .in_slab_bytes = length * width * size,
  };

  if (!is_laid_out_like (input, output, dim))
    {
      gt_cpu_copy (body, input);
      plan.in = plan.out;
      plan.in_slab_bytes = plan.out_slab_bytes;
    }
  return run_plan (&plan, error);
}

GtTensor *
gt_scan_run (const GtScanKernel *kernel, GtTensor *input, GtDType dtype, int dim,
             gboolean include_initial, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (input));
  shape.sizes[dim] += include_initial;
  g_autoptr (GtTensor) output =
      gt_tensor_new_ordered_like (dtype, gt_shape_sizes (&shape), input, error);
  if (output == NULL)
    return NULL;

  if (include_initial && output->numel > 0)
    {
      g_autoptr (GtTensor) initial = rows_of (output, dim, 0, 1, error);

      if (initial == NULL)
        return NULL;
      gt_cpu_fill_int (initial, kernel->identity);
    }
  if (input->numel > 0 && !scan_into (&kernel->loops[dtype], output, input, dim, error))
    return NULL;
  return g_steal_pointer (&output);
}
