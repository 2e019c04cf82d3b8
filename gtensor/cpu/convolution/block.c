#include "gtensor/cpu/convolution/block.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/depthwise.h"
#include "gtensor/cpu/convolution/direct.h"

#include <string.h>

#define MIN_IMAGE_BYTES (256 << 10)
#define MAX_WEIGHT_BYTES (128 << 10)
#define BAND_BYTES (128 << 10)
/* Neighbouring tasks on different threads both expand the lines between them. */
#define TASKS_PER_THREAD 4

/* One thread's memory. It holds the expanded lines from first to end, counted through the batch. */
typedef struct
{
  gint64 first, end;
  _Alignas(GT_ALIGNMENT) float values[];
} Scratch;

typedef struct
{
  const GtLayerJob *job;
  gint64 channels;
  gint64 band_lines, bands_per_image;
  gint64 band_floats;
  /* Where the values have room for the pointwise layers' scratch. */
  gint64 panel_start;
  char *memory;
  gsize thread_bytes;
} Plan;

/* Of those that the block has. */
static gint64
count_outer_channels (const GtLayer *layer)
{
  return (layer->depthwise != NULL ? layer->weights->n_outputs : 0)
         + (layer->expansion != NULL ? layer->expansion->weights->n_channels : 0);
}

gboolean
gt_block_suits (const GtLayer *layer, GtInts input_sizes)
{
  gint64 channels = gt_block_get_depthwise (layer)->weights->shape.sizes[0];
  gint64 area = input_sizes.values[2] * input_sizes.values[3];

  return area > MIN_IMAGE_BYTES / channels / (gint64) sizeof (float)
         && count_outer_channels (layer) * channels * (gint64) sizeof (float) <= MAX_WEIGHT_BYTES;
}

/* Some pixels as one line. */
static GtImages
line_of (float *data, gint64 n_pixels, gint64 channels, gint64 pitch)
{
  return (GtImages){ { data }, 1, { 1, 1, n_pixels }, channels, pitch };
}

/* Brings the input's lines from @first to @end, expanded, to the start of @lines. */
static void
expand_lines (const Plan *plan, Scratch *scratch, float *lines, gint64 first, gint64 end)
{
  const GtImages *input = &plan->job->input;
  gint64 width = input->sizes[GT_WIDTH], length = width * plan->channels;
  gint64 n_held =
      first >= scratch->first && first < scratch->end ? MIN (scratch->end, end) - first : 0;

  if (n_held > 0)
    memmove (lines, lines + (first - scratch->first) * length, n_held * length * sizeof (float));

  gint64 n_pixels = (end - first - n_held) * width;
  GtLayerJob expansion = {
    plan->job->layer->expansion,
    GT_POINT_WINDOW (GT_MAX_WINDOW_RANK),
    line_of (input->data + (first + n_held) * width * input->pitch, n_pixels, input->channels,
             input->pitch),
    line_of (lines + n_held * length, n_pixels, plan->channels, plan->channels),
  };
  gt_direct_run_pointwise (&expansion, scratch->values + plan->panel_start);
  scratch->first = first;
  scratch->end = end;
}

static void
run_band (gint64 band, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtLayerJob *job = plan->job;
  Scratch *scratch = (Scratch *) (plan->memory + thread * plan->thread_bytes);
  gint64 height = job->input.sizes[GT_HEIGHT], width = job->output.sizes[GT_WIDTH];
  gint64 image = band / plan->bands_per_image,
         line = band % plan->bands_per_image * plan->band_lines;
  gint64 n_lines = MIN (plan->band_lines, job->output.sizes[GT_HEIGHT] - line);
  gint64 top = line * job->window.stride[GT_HEIGHT] - job->window.padding_before[GT_HEIGHT];
  gint64 bottom = top + (n_lines - 1) * job->window.stride[GT_HEIGHT]
                  + gt_window_extent (&job->window, GT_HEIGHT);
  gint64 first = CLAMP (top, 0, height), end = CLAMP (bottom, 0, height);
  gboolean has_projection = job->layer->depthwise != NULL;
  GtLayerJob last = *job;

  gt_layer_job_skip (&last, (image * job->output.sizes[GT_HEIGHT] + line) * width);
  last.output.batch = 1;
  last.output.sizes[GT_HEIGHT] = n_lines;

  GtImages band_images = {
    { scratch->values }, 1, { 1, n_lines, width }, plan->channels, plan->channels
  };
  GtLayerJob depthwise =
      has_projection ? (GtLayerJob){ job->layer->depthwise, job->window, job->input, band_images }
                     : last;

  depthwise.window.padding_before[GT_HEIGHT] = first - top;
  depthwise.input.batch = 1;
  depthwise.input.sizes[GT_HEIGHT] = end - first;
  if (job->layer->expansion != NULL)
    {
      depthwise.input.data = scratch->values + plan->band_floats;
      depthwise.input.channels = depthwise.input.pitch = plan->channels;
      expand_lines (plan, scratch, depthwise.input.data, image * height + first,
                    image * height + end);
    }
  else
    depthwise.input.data +=
        (image * height + first) * job->input.sizes[GT_WIDTH] * job->input.pitch;
  gt_depthwise_run_lines (&depthwise, 0, n_lines);
  if (!has_projection)
    return;

  last.window = GT_POINT_WINDOW (GT_MAX_WINDOW_RANK);
  last.input = band_images;
  gt_direct_run_pointwise (&last, scratch->values + plan->panel_start);
}

gboolean
gt_block_run (const GtLayerJob *job, GError **error)
{
  gint64 height = job->output.sizes[GT_HEIGHT], stride = job->window.stride[GT_HEIGHT];
  Plan plan = { job, gt_block_get_depthwise (job->layer)->weights->shape.sizes[0] };
  gint64 line_floats = job->input.sizes[GT_WIDTH] * plan.channels;
  int n_threads = gt_get_num_threads ();

  plan.band_lines = CLAMP (BAND_BYTES / (line_floats * stride * (gint64) sizeof (float)), 1,
                           gt_ceil_div (height, (gint64) n_threads * TASKS_PER_THREAD));
  plan.bands_per_image = gt_ceil_div (height, plan.band_lines);
  plan.band_floats = gt_round_up (plan.band_lines * job->output.sizes[GT_WIDTH] * plan.channels,
                                  GT_ALIGNMENT / sizeof (float));

  gint64 n_expanded =
      MIN ((plan.band_lines - 1) * stride + gt_window_extent (&job->window, GT_HEIGHT),
           job->input.sizes[GT_HEIGHT]);
  const GtLayer *first = job->layer->expansion ?: job->layer;
  gint64 panel_floats =
      MAX (gt_direct_scratch_floats (first), gt_direct_scratch_floats (job->layer));

  plan.panel_start =
      gt_round_up (plan.band_floats + n_expanded * line_floats, GT_ALIGNMENT / sizeof (float));
  plan.thread_bytes =
      gt_round_up ((gint64) (sizeof (Scratch) + (plan.panel_start + panel_floats) * sizeof (float)),
                   GT_ALIGNMENT);

  gt_autofree char *memory = gt_alloc_n (n_threads, plan.thread_bytes, error);
  if (memory == NULL)
    return FALSE;
  plan.memory = memory;
  for (int thread = 0; thread < n_threads; thread++)
    *(Scratch *) (memory + thread * plan.thread_bytes) = (Scratch){ 0, 0 };
  return gt_monitored_tasks (job->output.batch * plan.bands_per_image, n_threads, run_band, &plan,
                             error);
}
