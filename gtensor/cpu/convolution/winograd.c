/* Transformed filters are four times as large. Small ones are kept. Large ones would take longer to
 * load than to work out, so they are transformed a chunk at a time while they are used. */
#include "gtensor/cpu/convolution/winograd.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/product/panel.h"

#include <float.h>
#include <stdatomic.h>
#include <string.h>

#define FILTER_SIDE 3
/* Below any of these, the transforms cost what the products save. */
#define MIN_CHANNELS 8
#define MIN_CHANNEL_PAIRS 128
#define MIN_TILES 4
#define MIN_SIDE 3

#define MAX_KEPT_BYTES (5 << 20)
/* Enough tiles to repay loading or transforming the filters, and few enough to stay in the cache.
 */
#define KEPT_GROUP_TILES 24
#define TRANSFORMED_GROUP_TILES 48
/* A row of points of this many bytes of each column stays in the first-level cache, beside the
 * taps that it is made from. */
#define CHUNK_BYTES (2 << 10)
/* Keeps the points of one tile, which are written together, out of each other's cache sets. */
#define POINT_GAP 16
#define TASKS_PER_THREAD 8

/* Multiples of this count as whole numbers, as in a blur of sixteenths. */
#define WHOLE_STEP (1.0F / 256)
/* The most that the transforms of input, filter and output together multiply a magnitude by. */
#define MAX_GROWTH (100.0 * 49 * 10)

G_STATIC_ASSERT (MAX (KEPT_GROUP_TILES, TRANSFORMED_GROUP_TILES) <= 64);

_Atomic gboolean gt_winograd_enabled = TRUE;

static gint64
count_tiles (gint64 batch, const gint64 *sides)
{
  return batch * gt_ceil_div (sides[0], GT_WINOGRAD_TILE)
         * gt_ceil_div (sides[1], GT_WINOGRAD_TILE);
}

gboolean
gt_winograd_suits (GtInts weight_sizes, gint64 groups, const GtWindow *window, GtInts output_sizes)
{
  gint64 n_outputs = weight_sizes.values[0], n_channels = weight_sizes.values[1];
  const gint64 *sides = output_sizes.values + 2;

  if (!gt_winograd_enabled || window->rank != 2 || groups != 1)
    return FALSE;
  for (int d = 0; d < window->rank; d++)
    if (window->kernel[d] != FILTER_SIDE || window->stride[d] != 1 || window->dilation[d] != 1
        || sides[d] < MIN_SIDE)
      return FALSE;
  return MIN (n_channels, n_outputs) >= MIN_CHANNELS && n_channels * n_outputs >= MIN_CHANNEL_PAIRS
         && count_tiles (output_sizes.values[0], sides) >= MIN_TILES;
}

/* A filter of zeros is exact either way. Trained filters end this at their first weight. */
static gboolean
is_whole_filter (const float *column, gint64 n_weights)
{
  gboolean has_weight = FALSE;

  for (gint64 i = 0, width = gt_panel_width (); i < n_weights; i++)
    {
      float steps = column[i * width] / WHOLE_STEP;

      if (steps != floorf (steps))
        return FALSE;
      has_weight |= steps != 0;
    }
  return has_weight;
}

/* What is derived from packed weights. */
typedef struct
{
  GtObject object;
  _Atomic gboolean has_whole_filter;
  /* The bits of the largest magnitude. */
  _Atomic gint32 peak_bits;
  /* NULL if the transformed panels are too large to keep. */
  float *transformed;
} Prepared;

static void
prepared_dispose (GtObject *object)
{
  gt_free (((Prepared *) object)->transformed);
}

static gint64
transformed_panel_floats (const GtPackedWeights *weights)
{
  return GT_WINOGRAD_POINTS * weights->n_channels * weights->width;
}

typedef struct
{
  const GtPackedWeights *weights;
  Prepared *prepared;
  float *scratch;
} Preparation;

static void
prepare_panel (gint64 index, int thread, gpointer data)
{
  const GtWinogradKernel *kernel = GT_ISA_SELECT (gt_kernel_winograd);
  const Preparation *job = data;
  const GtPackedWeights *weights = job->weights;
  Prepared *prepared = job->prepared;
  gint64 n_weights = weights->n_taps * weights->n_channels;
  const float *panel = gt_packed_weights_float_panel (
      weights, index, job->scratch + thread * gt_packed_weights_scratch_floats (weights));

  for (gint64 column = 0; column < weights->width; column++)
    if (is_whole_filter (panel + column, n_weights))
      prepared->has_whole_filter = TRUE;

  gint32 peak = kernel->find_peak (panel, n_weights * weights->width);
  for (gint32 known = prepared->peak_bits; known < peak;)
    if (atomic_compare_exchange_weak (&prepared->peak_bits, &known, peak))
      break;

  if (prepared->transformed != NULL)
    kernel->transform_panel (prepared->transformed + index * transformed_panel_floats (weights),
                             panel, weights->n_channels);
}

/* Threads that come here together each do the work, and one result is kept. */
static gboolean
prepare (GtPackedWeights *weights, GError **error)
{
  static const GtObjectClass klass = { .dispose = prepared_dispose };
  g_autoptr (GtObject) object = gt_object_new0 (&klass, sizeof (Prepared));
  Prepared *prepared = (Prepared *) object;
  gsize n_bytes = weights->n_panels * transformed_panel_floats (weights) * sizeof (float);
  int n_threads = gt_threads_for (gt_ints_product (gt_shape_sizes (&weights->shape)), GT_GRAIN);
  gt_autofree float *scratch =
      gt_alloc_n (n_threads, gt_packed_weights_scratch_floats (weights) * sizeof (float), error);

  if (scratch == NULL
      || (n_bytes <= MAX_KEPT_BYTES && (prepared->transformed = gt_alloc (n_bytes, error)) == NULL))
    return FALSE;
  gt_parallel_tasks (weights->n_panels, n_threads, prepare_panel,
                     &(Preparation){ weights, prepared, scratch });
  if (prepared->has_whole_filter)
    g_clear_pointer (&prepared->transformed, gt_free);

  GtObject *none = NULL;
  if (atomic_compare_exchange_strong (&weights->winograd, &none, object))
    object = NULL;
  return TRUE;
}

gboolean
gt_winograd_prepare (GtPackedWeights *weights, gboolean *is_suitable, GError **error)
{
  if (weights->winograd == NULL && !prepare (weights, error))
    return FALSE;
  *is_suitable = !((const Prepared *) weights->winograd)->has_whole_filter;
  return TRUE;
}

/* 0 where the filters alone could overflow, or are not finite. */
static float
find_max_input (const Prepared *prepared, gint64 n_channels)
{
  gint32 bits = prepared->peak_bits;
  float peak;

  memcpy (&peak, &bits, sizeof peak);
  return peak < FLT_MAX / MAX_GROWTH
             ? (float) (FLT_MAX / MAX_GROWTH / MAX (peak * (double) n_channels, 1))
             : 0;
}

/* The group whose points a thread holds. */
typedef struct
{
  gint64 index;
  guint64 direct_tiles;
} HeldGroup;

/* The tiles are cut into groups, and the panels into parts. A task is one of each. */
typedef struct
{
  const GtLayerJob *job;
  const float *transformed;
  gint64 n_tiles, n_groups, n_parts;
  gint64 chunk, point_stride, point_floats, sum_floats, pixel_floats, thread_floats;
  float max_input;
  float *scratch;
  HeldGroup *held_groups;
} Plan;

/* Runs the stages on a task's tiles, a line of neighbours at a time. */
static void
activate_tiles (const GtWinogradTask *task, gint64 first_panel, gint64 end_panel)
{
  const gint64 *sides = task->job->output.sizes + GT_HEIGHT;
  gint64 rows = gt_ceil_div (sides[0], GT_WINOGRAD_TILE),
         columns = gt_ceil_div (sides[1], GT_WINOGRAD_TILE);

  for (gint64 tile = task->first_tile, end = tile + task->n_tiles, count; tile < end; tile += count)
    {
      gint64 image = tile / columns / rows, top = tile / columns % rows * GT_WINOGRAD_TILE;
      gint64 left = tile % columns * GT_WINOGRAD_TILE;

      count = MIN (end - tile, columns - tile % columns);
      for (gint64 y = top; y < MIN (top + GT_WINOGRAD_TILE, sides[0]); y++)
        gt_layer_job_activate (task->job, (image * sides[0] + y) * sides[1] + left,
                               MIN (count * GT_WINOGRAD_TILE, sides[1] - left), first_panel,
                               end_panel);
    }
}

static void
run_task (gint64 index, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtWinogradKernel *kernel = GT_ISA_SELECT (gt_kernel_winograd);
  const GtPackedWeights *weights = plan->job->layer->weights;
  gint64 n_panels = weights->n_panels;
  gint64 group = index / plan->n_parts, part = index % plan->n_parts;
  gint64 first_tile = plan->n_tiles * group / plan->n_groups;
  float *scratch = plan->scratch + thread * plan->thread_floats;
  float *widened = scratch + plan->thread_floats - gt_packed_weights_scratch_floats (weights);
  GtWinogradTask task = {
    .job = plan->job,
    .first_tile = first_tile,
    .n_tiles = plan->n_tiles * (group + 1) / plan->n_groups - first_tile,
    .chunk = plan->chunk,
    .points = scratch,
    .point_stride = plan->point_stride,
    .sums = scratch + plan->point_floats,
    .pixels = scratch + plan->point_floats + plan->sum_floats,
    .filter_points = scratch + plan->point_floats + plan->sum_floats + plan->pixel_floats,
    .max_input = plan->max_input,
  };
  HeldGroup *held = &plan->held_groups[thread];
  gint64 first_panel = n_panels * part / plan->n_parts;
  gint64 end_panel = n_panels * (part + 1) / plan->n_parts;

  /* Threads that share a group each transform its tiles again, which is cheaper than waiting. */
  if (held->index != group)
    *held = (HeldGroup){ group, kernel->transform_tiles (&task) };
  task.direct_tiles = held->direct_tiles;
  for (gint64 panel = first_panel; panel < end_panel; panel++)
    {
      const float *taps = plan->transformed == NULL || task.direct_tiles != 0
                              ? gt_packed_weights_float_panel (weights, panel, widened)
                              : NULL;

      if (__builtin_popcountll (task.direct_tiles) < task.n_tiles)
        kernel->run_panel (&task, panel, taps, plan->transformed);
      kernel->run_direct_tiles (&task, panel, taps);
    }
  if (gt_layer_job_has_stages (plan->job))
    activate_tiles (&task, first_panel, end_panel);
}

gboolean
gt_winograd_run (const GtLayerJob *job, GError **error)
{
  const GtPackedWeights *weights = job->layer->weights;
  const Prepared *prepared = (const Prepared *) weights->winograd;
  gint64 width = weights->width;
  gboolean is_kept = prepared->transformed != NULL;
  Plan plan = { job, prepared->transformed,
                count_tiles (job->output.batch, job->output.sizes + GT_HEIGHT) };
  int n_threads =
      gt_threads_for (plan.n_tiles * weights->n_channels * weights->n_outputs, GT_GRAIN / 4);

  plan.n_groups = gt_ceil_div (plan.n_tiles, is_kept ? KEPT_GROUP_TILES : TRANSFORMED_GROUP_TILES);
  if (plan.n_groups > n_threads)
    plan.n_groups = MIN (gt_round_up (plan.n_groups, n_threads), plan.n_tiles);
  plan.n_parts = n_threads == 1
                     ? 1
                     : MIN (gt_ceil_div ((gint64) n_threads * TASKS_PER_THREAD, plan.n_groups),
                            weights->n_panels);

  gint64 group_tiles = gt_ceil_div (plan.n_tiles, plan.n_groups);
  gint64 channels = gt_round_up (weights->n_channels, width / 2);
  plan.chunk = is_kept ? channels : MIN (channels, CHUNK_BYTES / width / (gint64) sizeof (float));
  plan.point_stride = gt_round_up (group_tiles * plan.chunk, 2 * POINT_GAP) + POINT_GAP;
  plan.point_floats =
      gt_ceil_div (weights->n_channels, plan.chunk) * GT_WINOGRAD_POINTS * plan.point_stride;
  plan.sum_floats = GT_WINOGRAD_POINTS * group_tiles * width;
  plan.pixel_floats = GT_WINOGRAD_POINTS * channels;
  plan.max_input = find_max_input (prepared, weights->n_channels);
  plan.thread_floats = plan.point_floats + plan.sum_floats + plan.pixel_floats
                       + (is_kept ? 0 : GT_WINOGRAD_SIDE * plan.chunk * width)
                       + gt_packed_weights_scratch_floats (weights);

  gsize scratch_bytes = n_threads * plan.thread_floats * sizeof (float);
  gt_autofree char *memory = gt_alloc (scratch_bytes + n_threads * sizeof (HeldGroup), error);
  if (memory == NULL)
    return FALSE;
  plan.scratch = (float *) memory;
  plan.held_groups = (HeldGroup *) (memory + scratch_bytes);
  for (int thread = 0; thread < n_threads; thread++)
    plan.held_groups[thread].index = -1;
  return gt_monitored_tasks (plan.n_groups * plan.n_parts, n_threads, run_task, &plan, error);
}
