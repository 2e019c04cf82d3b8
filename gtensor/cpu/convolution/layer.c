/* Prepares a layer's operands, and chooses the algorithm by their shapes. */
#include "gtensor/cpu/convolution/layer.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/block.h"
#include "gtensor/cpu/convolution/depthwise.h"
#include "gtensor/cpu/convolution/direct.h"
#include "gtensor/cpu/convolution/images.h"
#include "gtensor/cpu/convolution/winograd.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/quantize-rows.h"

#include <string.h>

static GtImages
describe_images (GtInts sizes, float *data)
{
  GtImages images = { data, sizes.values[0], { 1, 1, 1 }, sizes.values[1] };

  memcpy (images.sizes + GT_MAX_WINDOW_RANK + 2 - sizes.length, sizes.values + 2,
          (sizes.length - 2) * sizeof (gint64));
  return images;
}

static GtWindow
widen_window (const GtWindow *window)
{
  GtWindow wide = GT_POINT_WINDOW (GT_MAX_WINDOW_RANK);

  for (gint64 d = 0, to = GT_MAX_WINDOW_RANK - window->rank; d < window->rank; d++, to++)
    {
      wide.kernel[to] = window->kernel[d];
      wide.stride[to] = window->stride[d];
      wide.dilation[to] = window->dilation[d];
      wide.padding_before[to] = window->padding_before[d];
      wide.padding_after[to] = window->padding_after[d];
    }
  return wide;
}

static void
activate_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const GtLayerJob *job = data;

  gt_activation_finish (&job->layer->activation, job->output.data + begin, end - begin);
}

static void
run_depthwise_lines (gint64 begin, gint64 end, int thread, gpointer data)
{
  gt_depthwise_run_lines (data, begin, end);
}

static gboolean
run_convolution (GtLayerJob *job, gboolean uses_winograd, GError **error)
{
  const GtPackedWeights *filters = job->layer->filters;
  gint64 numel = gt_images_n_pixels (&job->output) * job->output.channels;

  if (job->layer->depthwise != NULL)
    return gt_block_run (job, error);
  if (filters->kind == GT_FILTERS_DEPTHWISE)
    return gt_monitored_for (job->output.batch * job->output.sizes[GT_HEIGHT],
                             gt_threads_for (numel, GT_GRAIN / 4), run_depthwise_lines, job, error);
  if (!uses_winograd)
    return gt_direct_run (job, error);
  if (!gt_winograd_run (job, error))
    return FALSE;
  if (job->layer->activation.loop != NULL)
    gt_skippable_for (numel, gt_threads_for (numel, GT_GRAIN), activate_range, job);
  return TRUE;
}

static GtTensor *
convolve_in_turn (const GtLayer *layer, GtTensor *input, const GtWindow *window, GtInts sizes,
                  GError **error)
{
  gint64 channels = layer->depthwise->filters->groups;
  g_autoptr (GtTensor) wide =
      layer->expansion == NULL
          ? gt_ref (input)
          : gt_layer_convolve (
              layer->expansion, input, &GT_POINT_WINDOW (2),
              GT_INTS (input->sizes[0], channels, input->sizes[2], input->sizes[3]), error);
  GtLayer last = *layer;

  if (wide == NULL
      || !gt_replace (&wide, gt_layer_convolve (layer->depthwise, wide, window,
                                                GT_INTS (sizes.values[0], channels, sizes.values[2],
                                                         sizes.values[3]),
                                                error)))
    return NULL;
  last.depthwise = last.expansion = NULL;
  return gt_layer_convolve (&last, wide, &GT_POINT_WINDOW (2), sizes, error);
}

GtTensor *
gt_layer_convolve (const GtLayer *layer, GtTensor *input, const GtWindow *window, GtInts sizes,
                   GError **error)
{
  if (layer->depthwise != NULL && !gt_block_suits (layer, gt_tensor_sizes (input)))
    return convolve_in_turn (layer, input, window, sizes, error);

  /* The depthwise kernel may compute an element twice. */
  gboolean is_depthwise = layer->filters->kind == GT_FILTERS_DEPTHWISE;
  gboolean is_in_place =
      layer->residual != NULL && gt_tensor_is_private (layer->residual) && !is_depthwise;
  GtLayerJob job = { layer, .output = describe_images (sizes, NULL) };
  gboolean uses_winograd = layer->may_use_winograd && layer->depthwise == NULL
                           && gt_winograd_suits_filters (layer->filters)
                           && gt_winograd_suits (gt_shape_sizes (&layer->filters->shape),
                                                 layer->filters->groups, window, sizes);
  g_autoptr (GtTensor) residual = NULL;
  GtWindow padded = *window;

  if (layer->residual != NULL && (residual = gt_images_from (layer->residual, error)) == NULL)
    return NULL;
  g_autoptr (GtTensor) images = is_depthwise || layer->depthwise != NULL || uses_winograd
                                    ? gt_images_from (input, error)
                                    : gt_images_pad (input, &padded, sizes, error);
  if (images == NULL)
    return NULL;
  g_autoptr (GtTensor) output = is_in_place ? gt_ref (residual) : gt_images_new (sizes, error);
  if (output == NULL)
    return NULL;

  job.window = widen_window (&padded);
  job.input = describe_images (gt_tensor_sizes (images), gt_tensor_data (images));
  job.output.data = gt_tensor_data (output);
  job.residual = residual != NULL ? gt_tensor_data (residual) : NULL;
  return run_convolution (&job, uses_winograd, error) ? g_steal_pointer (&output) : NULL;
}

typedef struct
{
  GtImages input;
  float range[GT_MAX_THREADS][2];
  const GtPackedWeights *filters;
  float scale;
  gint32 zero_point;
  gint32 *terms;
  gint32 *sums;
} Quantization;

static void
find_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  Quantization *job = data;

  GT_ISA_SELECT (gt_kernel_quantize_rows)
      ->widen_range (job->range[thread], job->input.data + begin * job->input.channels,
                     (end - begin) * job->input.channels);
}

static void
quantize_rows (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Quantization *job = data;

  for (gint64 row = begin; row < end; row++)
    {
      gint32 *terms = job->terms + row * job->filters->n_terms;

      memset (terms + job->filters->n_terms - 2, 0, 2 * sizeof *terms);
      job->sums[row] =
          GT_ISA_SELECT (gt_kernel_quantize_rows)
              ->quantize (terms, job->filters->depth, job->input.data + row * job->input.channels,
                          job->input.channels, job->scale, job->zero_point);
    }
}

static gboolean
multiply_quantized (GtLayerJob *layer_job, GError **error)
{
  gint64 n_rows = gt_images_n_pixels (&layer_job->input);
  int n_threads = gt_threads_for (n_rows * layer_job->input.channels, GT_GRAIN / 2);
  Quantization job;

  job.input = layer_job->input;
  job.filters = layer_job->layer->filters;
  gt_autofree gint32 *terms = gt_alloc (n_rows * (job.filters->n_terms + 1) * sizeof *terms, error);
  if (terms == NULL)
    return FALSE;
  job.terms = terms;
  job.sums = terms + n_rows * job.filters->n_terms;

  float *range = memset (job.range, 0, n_threads * sizeof job.range[0]);
  gt_parallel_for (n_rows, n_threads, find_range, &job);
  GT_ISA_SELECT (gt_kernel_quantize_rows)
      ->widen_range (range, job.range[1], 2 * ((gint64) n_threads - 1));
  gt_quantize_fit_range (range, &job.scale, &job.zero_point);
  gt_parallel_for (n_rows, n_threads, quantize_rows, &job);

  layer_job->input.data = (float *) terms;
  layer_job->input.channels = job.filters->n_terms;
  layer_job->input_zero_point = job.zero_point;
  layer_job->input_scale = job.scale;
  layer_job->input_sums = job.sums;
  return gt_direct_run (layer_job, error);
}

GtTensor *
gt_layer_multiply (const GtLayer *layer, GtTensor *input, GError **error)
{
  const GtPackedWeights *filters = layer->filters;
  gboolean is_in_place = layer->residual != NULL && gt_tensor_is_private (layer->residual);
  gint64 n_rows = input->numel / filters->n_channels;
  g_autoptr (GtTensor) residual = NULL;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (input));
  shape.sizes[shape.rank - 1] = filters->n_outputs;
  if (layer->residual != NULL
      && (residual = gt_cpu_contiguous (layer->residual, GT_FLOAT32, error)) == NULL)
    return NULL;
  g_autoptr (GtTensor) rows = gt_cpu_contiguous (input, GT_FLOAT32, error);
  if (rows == NULL)
    return NULL;
  g_autoptr (GtTensor) output =
      is_in_place ? gt_ref (residual) : gt_tensor_new (GT_FLOAT32, gt_shape_sizes (&shape), error);
  if (output == NULL)
    return NULL;

  GtLayerJob job = {
    .layer = layer,
    .window = GT_POINT_WINDOW (GT_MAX_WINDOW_RANK),
    .input = { gt_tensor_data (rows), 1, { 1, 1, n_rows }, filters->n_channels },
    .output = { gt_tensor_data (output), 1, { 1, 1, n_rows }, filters->n_outputs },
    .residual = residual != NULL ? gt_tensor_data (residual) : NULL,
  };
  gboolean is_done = filters->kind == GT_FILTERS_QUANTIZED ? multiply_quantized (&job, error)
                                                           : gt_direct_run (&job, error);
  return is_done ? g_steal_pointer (&output) : NULL;
}
