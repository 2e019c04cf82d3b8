/* Convolution by im2col. For one box of the grid and a few channels at a time, the pixels under
 * each tap are gathered into the rows of a matrix that fits the cache, which the weights then
 * multiply. The transpose runs backwards: it multiplies first, and adds the rows to the image. With
 * one channel per group there is nothing to gain from a matrix, and each tap is added directly.
 *
 * Either way the weights have sizes (grid channels, image channels / groups, taps). */
#include "gtensor/cpu/convolution/convolution.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/patch.h"
#include "gtensor/cpu/product/gemm.h"

#include <string.h>

#define MATRIX_ROWS 256
#define MATRIX_ROW_BYTES 1024
#define MIN_BOX_PLACES 16
/* The output that a depthwise task revisits for each tap stays in the first-level cache. */
#define DEPTHWISE_BYTES (8 << 10)
/* With this many tasks for each thread, an uneven split hardly matters. */
#define AMPLE_TASKS 8

typedef struct Plan Plan;

/* One box of one group of one image, for a range of the group's output channels. */
typedef struct
{
  GtBox box;
  gint64 first_channel, n_channels;
  /* Where the group starts in each tensor, and in the grid the box too. */
  char *image, *grid, *weight;
  char *gemm_scratch, *matrix;
} Task;

struct Plan
{
  GtSlide slide;
  const GtPatchLoops *loops;
  void (*run) (const Plan *plan, const Task *task);
  gboolean is_transposed;
  GtTensor *image, *grid, *weight;
  GtDType dtype;
  gint64 size;
  gint64 groups;
  /* Per group. */
  gint64 image_channels, grid_channels, output_channels;
  /* Image channels per matrix. */
  gint64 matrix_channels;
  /* The output channels of a group are cut into parts. */
  gint64 part_channels, n_parts;
  /* The boxes of a transpose overlap in its output, so one thread takes them all. */
  gint64 boxes_per_task;
  char *memory;
  gint64 thread_bytes;
};

static GtTile
tile_of (const Plan *plan, char *data, gint64 row_length, gint64 column, gint64 row)
{
  GtTile tile = gt_tile_packed (data, plan->dtype, row_length);

  return gt_tile_at (&tile, column, row);
}

/* Between @count image channels and the task's matrix, which has a row per channel and tap. */
static void
move_taps (const Plan *plan, const Task *task, gint64 first, gint64 count)
{
  const GtSlide *slide = &plan->slide;
  gint64 n_places = task->box.n_places;
  GtPatch patch = {
    .places.channel_stride = slide->n_taps * n_places,
    .pixels.data = tile_of (plan, task->image, slide->n_pixels, 0, first).data,
    .pixels.channel_stride = slide->n_pixels,
    .channels = count,
  };

  for (gint64 tap = 0; tap < slide->n_taps; tap++)
    {
      gboolean meets = gt_slide_patch (slide, &task->box, tap, &patch);
      GtTile rows = tile_of (plan, task->matrix, n_places, 0, tap);

      patch.places.data = rows.data;
      if (!plan->is_transposed && (!meets || patch.lines * patch.columns < n_places))
        for (gint64 channel = 0; channel < count; channel++)
          memset (gt_tile_at (&rows, 0, channel * slide->n_taps).data, 0, rows.row_stride);
      if (meets && plan->is_transposed)
        plan->loops->add (&patch, TRUE, NULL, 0);
      else if (meets)
        plan->loops->gather (&patch);
    }
}

static gboolean
is_pointwise (const GtSlide *slide)
{
  for (int d = 0; d < GT_MAX_WINDOW_RANK; d++)
    if (slide->window.stride[d] > 1 || slide->window.padding_before[d] > 0)
      return FALSE;
  return slide->n_taps == 1 && slide->n_pixels == slide->n_places;
}

static void
run_forward (const Plan *plan, const Task *task)
{
  const GtSlide *slide = &plan->slide;

  for (gint64 first = 0; first < plan->image_channels; first += plan->matrix_channels)
    {
      gint64 count = MIN (plan->matrix_channels, plan->image_channels - first);
      GtGemm gemm = {
        .c = tile_of (plan, task->grid, slide->n_places, 0, task->first_channel),
        .a = tile_of (plan, task->weight, plan->image_channels * slide->n_taps,
                      first * slide->n_taps, task->first_channel),
        .b = gt_tile_packed (task->matrix, plan->dtype, task->box.n_places),
        .m = task->n_channels,
        .n = task->box.n_places,
        .k = count * slide->n_taps,
        .accumulates = TRUE,
      };

      if (is_pointwise (slide))
        gemm.b = tile_of (plan, task->image, slide->n_pixels, task->box.offset, first);
      else
        move_taps (plan, task, first, count);
      gt_gemm_run (&gemm, task->gemm_scratch);
    }
}

static void
run_transposed (const Plan *plan, const Task *task)
{
  const GtSlide *slide = &plan->slide;
  GtTile weight = tile_of (plan, task->weight, plan->image_channels * slide->n_taps,
                           task->first_channel * slide->n_taps, 0);
  GtGemm gemm = {
    .c = gt_tile_packed (task->matrix, plan->dtype, task->box.n_places),
    .a = gt_tile_transpose (&weight),
    .b = gt_tile_packed (task->grid, plan->dtype, slide->n_places),
    .m = task->n_channels * slide->n_taps,
    .n = task->box.n_places,
    .k = plan->grid_channels,
  };

  gt_gemm_run (&gemm, task->gemm_scratch);
  move_taps (plan, task, task->first_channel, task->n_channels);
}

/* The plan has one group, which holds all the channels. */
static void
run_depthwise (const Plan *plan, const Task *task)
{
  const GtSlide *slide = &plan->slide;
  GtPatch patch = {
    .places.data = tile_of (plan, task->grid, slide->n_places, 0, task->first_channel).data,
    .places.channel_stride = slide->n_places,
    .pixels.data = tile_of (plan, task->image, slide->n_pixels, 0, task->first_channel).data,
    .pixels.channel_stride = slide->n_pixels,
    .channels = task->n_channels,
  };

  for (gint64 tap = 0; tap < slide->n_taps; tap++)
    if (gt_slide_patch (slide, &task->box, tap, &patch))
      plan->loops->add (&patch, plan->is_transposed,
                        tile_of (plan, task->weight, slide->n_taps, tap, task->first_channel).data,
                        slide->n_taps);
}

/* The start of one of @count equal parts of a tensor. */
static char *
part_of (const GtTensor *tensor, gint64 index, gint64 count)
{
  return (char *) gt_tensor_data (tensor) + gt_tensor_n_bytes (tensor) / count * index;
}

static void
run_tasks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  gint64 n_boxes = plan->slide.n_boxes;
  gint64 all_groups = plan->image->sizes[0] * plan->groups;
  Task task = { .gemm_scratch = plan->memory + thread * plan->thread_bytes };

  task.matrix = task.gemm_scratch + GT_GEMM_SCRATCH_BYTES;
  for (gint64 i = begin * plan->boxes_per_task; i < end * plan->boxes_per_task; i++)
    {
      gint64 group = i / n_boxes / plan->n_parts;

      task.box = gt_slide_box (&plan->slide, i % n_boxes);
      task.first_channel = i / n_boxes % plan->n_parts * plan->part_channels;
      task.n_channels = MIN (plan->part_channels, plan->output_channels - task.first_channel);
      task.image = part_of (plan->image, group, all_groups);
      task.grid = part_of (plan->grid, group, all_groups) + task.box.offset * plan->size;
      task.weight = part_of (plan->weight, group % plan->groups, plan->groups);
      plan->run (plan, &task);
    }
}

static void
plan_depthwise (Plan *plan, const GtWindow *window)
{
  gint64 max_places = DEPTHWISE_BYTES / plan->size;

  gt_slide_init (&plan->slide, window, plan->image, plan->grid, max_places);
  plan->run = run_depthwise;
  plan->output_channels = plan->groups;
  plan->groups = 1;
  plan->part_channels = max_places / (plan->slide.box_lines * plan->slide.box_columns);
}

static void
plan_matrices (Plan *plan, const GtWindow *window)
{
  gint64 n_taps = gt_ints_product ((GtInts){ window->kernel, window->rank });
  gint64 max_places = MATRIX_ROW_BYTES / plan->size * MATRIX_ROWS / MAX (n_taps, MATRIX_ROWS);

  gt_slide_init (&plan->slide, window, plan->image, plan->grid, MAX (max_places, MIN_BOX_PLACES));
  plan->run = plan->is_transposed ? run_transposed : run_forward;
  plan->matrix_channels = CLAMP (MATRIX_ROWS / n_taps, 1, plan->image_channels);
  plan->output_channels = plan->is_transposed ? plan->image_channels : plan->grid_channels;
  plan->part_channels = plan->is_transposed ? plan->matrix_channels : plan->output_channels;
  plan->thread_bytes += gt_round_up (plan->matrix_channels * n_taps * plan->slide.box_lines
                                         * plan->slide.box_columns * plan->size,
                                     GT_ALIGNMENT);
}

/* Cuts the output channels finer if the threads would otherwise get uneven loads. */
static gint64
plan_tasks (Plan *plan, int n_threads)
{
  plan->boxes_per_task = plan->is_transposed ? plan->slide.n_boxes : 1;

  gint64 per_part =
      plan->image->sizes[0] * plan->groups * plan->slide.n_boxes / plan->boxes_per_task;
  gint64 n_parts = gt_ceil_div (plan->output_channels, plan->part_channels);
  if (per_part * n_parts < AMPLE_TASKS * n_threads)
    n_parts = gt_round_up (n_parts, n_threads);

  plan->part_channels = gt_ceil_div (plan->output_channels, n_parts);
  plan->n_parts = gt_ceil_div (plan->output_channels, plan->part_channels);
  return per_part * plan->n_parts;
}

gboolean
gt_cpu_convolve (GtTensor *output, GtTensor *input, GtTensor *weight,
                 const GtConvolution *convolution, GError **error)
{
  Plan plan = {
    .loops = &GT_ISA_SELECT (gt_kernel_patch)->loops[output->dtype],
    .is_transposed = convolution->is_transposed,
    .image = convolution->is_transposed ? output : input,
    .grid = convolution->is_transposed ? input : output,
    .weight = weight,
    .dtype = output->dtype,
    .size = gt_dtype_size (output->dtype),
    .groups = convolution->groups,
    .image_channels = weight->sizes[1],
    .grid_channels = weight->sizes[0] / convolution->groups,
    .thread_bytes = GT_GEMM_SCRATCH_BYTES,
  };

  if (plan.image_channels == 1 && plan.grid_channels == 1)
    plan_depthwise (&plan, &convolution->window);
  else
    plan_matrices (&plan, &convolution->window);

  int n_threads = gt_gemm_threads_for (input->sizes[0] * convolution->groups,
                                       gt_gemm_cost (plan.grid_channels, plan.slide.n_places,
                                                     plan.image_channels * plan.slide.n_taps));
  gint64 n_tasks = plan_tasks (&plan, n_threads);
  gt_autofree char *memory = gt_alloc (n_threads * plan.thread_bytes, error);
  if (memory == NULL)
    return FALSE;

  plan.memory = memory;
  return gt_monitored_for (n_tasks, n_threads, run_tasks, &plan, error);
}
