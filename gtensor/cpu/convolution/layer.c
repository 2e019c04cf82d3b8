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
#include "gtensor/cpu/integer/layer.h"
#include "gtensor/cpu/product/nbit.h"
#include "gtensor/cpu/product/precision.h"

#include <string.h>

/* Copying fewer costs less than two more passes over the weights. */
#define MIN_SIGNAL_ELEMENTS (256 << 10)
/* With more, Winograd's algorithm saves more than bfloat16 does in vectors. */
#define MAX_BFLOAT16_PIXELS 200

static GtImages
describe_images (GtInts sizes, float *data)
{
  GtImages images = { { data }, sizes.values[0], { 1, 1, 1 }, sizes.values[1], sizes.values[1] };

  memcpy (images.sizes + GT_MAX_WINDOW_RANK + 2 - sizes.length, sizes.values + 2,
          (sizes.length - 2) * sizeof (gint64));
  return images;
}

static GtImages
describe_tensor (const GtTensor *tensor)
{
  GtImages images = describe_images (gt_tensor_sizes (tensor), gt_tensor_data (tensor));

  images.pitch = gt_images_get_pitch (tensor);
  return images;
}

static void
set_residual (GtLayerJob *job, const float *values, gint64 pitch)
{
  *(job->layer->adds_residual_last ? &job->last_residual : &job->residual) = values;
  job->residual_pitch = pitch;
}

static gboolean
may_overwrite_residual (const GtLayer *layer)
{
  return layer->residual != NULL && gt_tensor_is_private (layer->residual)
         && !layer->adds_residual_last;
}

static GtDType
get_output_dtype (const GtLayer *layer)
{
  return layer->integer != NULL ? layer->integer->output_dtype : GT_FLOAT32;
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

  gt_layer_job_activate (job, begin, end - begin, 0, job->layer->weights->total_panels);
}

void
gt_layer_job_activate_all (const GtLayerJob *job)
{
  gint64 n_pixels = gt_images_n_pixels (&job->output);

  if (gt_layer_job_has_stages (job))
    gt_skippable_for (n_pixels, gt_threads_for (n_pixels * job->output.channels, GT_GRAIN),
                      activate_range, (gpointer) job);
}

static gboolean
run_convolution (GtLayerJob *job, gboolean uses_winograd, GError **error)
{
  const GtPackedWeights *weights = job->layer->weights;

  if (gt_layer_is_block (job->layer))
    return gt_block_run (job, error);
  if (weights->is_depthwise)
    return gt_depthwise_run (job, error);
  return (uses_winograd ? gt_winograd_run : gt_direct_run) (job, error);
}

static GtPrecision
get_precision (const GtLayer *layer)
{
  return layer != NULL && layer->may_lower ? gt_precision_for (layer->weights) : GT_PRECISION_EXACT;
}

/* Makes *@layer one at the thread's precision, which @lowered may hold. */
static gboolean
lower (const GtLayer **layer, GtLayer *lowered, gint64 n_rows, GError **error)
{
  GtPrecision precision = get_precision (*layer);

  if (*layer == NULL || precision == GT_PRECISION_EXACT)
    return TRUE;
  *lowered = **layer;
  lowered->weights = gt_packed_weights_lower (lowered->weights, precision, error);
  lowered->quantizes_each_row = TRUE;
  /* One row is bound by the memory's bandwidth, which the weights' own kernel saves too. */
  lowered->rounds_input = precision == GT_PRECISION_BFLOAT16 && n_rows > 1;
  *layer = lowered;
  return lowered->weights != NULL;
}

static GtTensor *
convolve_in_turn (const GtLayer *layer, GtTensor *input, const GtWindow *window, GtInts sizes,
                  GError **error)
{
  gint64 channels = gt_block_get_depthwise (layer)->weights->shape.sizes[0];
  g_autoptr (GtTensor) wide =
      layer->expansion == NULL
          ? gt_ref (input)
          : gt_layer_convolve (
              layer->expansion, input, &GT_POINT_WINDOW (2),
              GT_INTS (input->sizes[0], channels, input->sizes[2], input->sizes[3]), error);
  GtLayer last = *layer;

  last.depthwise = last.expansion = NULL;
  if (wide == NULL)
    return NULL;
  if (layer->depthwise == NULL)
    return gt_layer_convolve (&last, wide, window, sizes, error);

  GtInts wide_sizes = GT_INTS (sizes.values[0], channels, sizes.values[2], sizes.values[3]);
  return gt_replace (&wide, gt_layer_convolve (layer->depthwise, wide, window, wide_sizes, error))
             ? gt_layer_convolve (&last, wide, &GT_POINT_WINDOW (2), sizes, error)
             : NULL;
}

/* Computes the places of a signal's @output from @start to @end, and pads only what they read. */
static gboolean
convolve_stretch (GtLayerJob job, GtTensor *signal, GtWindow window, gint64 start, gint64 end,
                  GError **error)
{
  gint64 first = start - window.padding_before[0];
  gint64 last = end - window.padding_before[0] + (window.kernel[0] - 1) * window.dilation[0];
  GtGeometry read;

  if (start == end)
    return TRUE;
  gt_tensor_get_geometry (signal, &read);
  window.padding_before[0] = MAX (-first, 0);
  window.padding_after[0] = MAX (last - read.sizes[2], 0);
  read.offset += MAX (first, 0) * read.strides[2];
  read.sizes[2] = CLAMP (last, 0, read.sizes[2]) - CLAMP (first, 0, read.sizes[2]);

  g_autoptr (GtTensor) images = gt_tensor_new_view (signal, &read, error);
  GtInts sizes = GT_INTS (1, job.output.channels, end - start);
  if (images == NULL || !gt_replace (&images, gt_images_pad (images, &window, sizes, error)))
    return FALSE;

  job.window = widen_window (&window);
  job.input = describe_tensor (images);
  job.output.sizes[GT_WIDTH] = end - start;
  gt_layer_job_skip (&job, start);
  return gt_direct_run (&job, error);
}

/* A long signal is read where it lies, and only its two ends are copied with their padding. */
static gboolean
is_long_signal (const GtLayer *layer, const GtTensor *input, const GtWindow *window)
{
  gint64 reach = (window->kernel[0] - 1) * window->dilation[0];

  return window->rank == 1 && input->sizes[0] == 1 && window->stride[0] == 1
         && !layer->weights->is_depthwise && input->numel >= MIN_SIGNAL_ELEMENTS
         && reach < input->sizes[2] / 4
         && MAX (window->padding_before[0], window->padding_after[0]) <= reach;
}

static gboolean
convolve_signal (const GtLayerJob *job, GtTensor *signal, const GtWindow *window, GError **error)
{
  gint64 length = job->output.sizes[GT_WIDTH];
  const gint64 cuts[] = { 0, window->padding_before[0], length - window->padding_after[0], length };

  for (int i = 0; i < 3; i++)
    if (!convolve_stretch (*job, signal, *window, cuts[i], cuts[i + 1], error))
      return FALSE;
  return TRUE;
}

static gboolean
suits_winograd (const GtLayer *layer, const GtWindow *window, GtInts sizes)
{
  return layer->integer == NULL && layer->may_use_winograd && layer->depthwise == NULL
         && gt_winograd_suits (gt_shape_sizes (&layer->weights->shape), layer->weights->groups,
                               window, sizes)
         && (get_precision (layer) == GT_PRECISION_EXACT
             || (!gt_get_bfloat16_kernel ()->has_tiles
                 && gt_ints_product (sizes) / sizes.values[1] > MAX_BFLOAT16_PIXELS));
}

GtTensor *
gt_layer_convolve (const GtLayer *layer, GtTensor *input, const GtWindow *window, GtInts sizes,
                   GError **error)
{
  if (gt_layer_is_block (layer) && !gt_block_suits (layer, gt_tensor_sizes (input)))
    return convolve_in_turn (layer, input, window, sizes, error);

  gboolean is_depthwise = layer->weights->is_depthwise;
  /* The depthwise kernel may compute an element twice. */
  gboolean is_in_place = may_overwrite_residual (layer) && !is_depthwise;
  gboolean is_integer = layer->integer != NULL;
  gboolean uses_winograd = suits_winograd (layer, window, sizes);
  gboolean is_signal = !is_integer && is_long_signal (layer, input, window);
  __auto_type as_images = is_integer ? gt_images_from : gt_images_borrow;
  g_autoptr (GtTensor) residual = NULL;
  GtWindow padded = *window;
  GtLayer whole = *layer, lowered[2];
  GtLayerJob job = { &whole };

  if (uses_winograd && !gt_winograd_prepare (layer->weights, &uses_winograd, error))
    return NULL;
  if (layer->residual != NULL
      && (residual = as_images (layer->residual, GT_FLOAT32, error)) == NULL)
    return NULL;
  g_autoptr (GtTensor) images =
      is_depthwise || layer->depthwise != NULL || uses_winograd || is_signal || is_integer
          ? as_images (input, is_integer ? input->dtype : GT_FLOAT32, error)
          : gt_images_pad (input, &padded, sizes, error);
  if (images == NULL)
    return NULL;
  g_autoptr (GtTensor) output = layer->destination != NULL ? gt_ref (layer->destination)
                                : is_in_place && gt_images_get_pitch (residual) == sizes.values[1]
                                    ? gt_ref (residual)
                                    : gt_images_new (get_output_dtype (layer), sizes, error);
  if (output == NULL)
    return NULL;

  job.window = widen_window (&padded);
  job.input = describe_tensor (images);
  job.output = describe_tensor (output);
  if (residual != NULL)
    set_residual (&job, gt_tensor_data (residual), gt_images_get_pitch (residual));
  gint64 n_pixels = gt_images_n_pixels (&job.output);
  if (!uses_winograd
      && !(lower (&whole.expansion, lowered, n_pixels, error)
           && lower (&job.layer, lowered + 1, n_pixels, error)))
    return NULL;
  return (is_integer  ? gt_integer_layer_run (&job, input->dtype, error)
          : is_signal ? convolve_signal (&job, images, window, error)
                      : run_convolution (&job, uses_winograd, error))
             ? g_steal_pointer (&output)
             : NULL;
}

/* The kernel that takes @input in its own dtype, if that is faster and just as exact, or NULL. */
static const GtPanelKernel *
find_same_dtype_kernel (const GtPackedWeights *weights, const GtTensor *input)
{
  const GtPanelKernel *kernel = gt_isa_find_build (weights->format->same_dtype_kernels);

  /* One row is bound by the memory's bandwidth. */
  if (kernel == NULL || kernel->activations != input->dtype || !input->is_contiguous
      || input->numel == weights->n_channels || weights->n_channels != weights->panel_rows)
    return NULL;
  return weights->has_subnormals
                 || gt_bfloat16_has_subnormals (gt_tensor_data (input), input->numel)
             ? NULL
             : kernel;
}

static gboolean
multiply_bytes (GtLayerJob *job, GtTensor *input, GError **error)
{
  g_autoptr (GtTensor) rows = gt_cpu_contiguous (input, input->dtype, error);
  if (rows == NULL)
    return FALSE;

  job->input.bytes = gt_tensor_data (rows);
  job->input.channels = job->input.pitch = job->layer->weights->n_channels;
  return gt_integer_layer_run (job, input->dtype, error);
}

static gboolean
multiply_blocks (GtLayerJob *job, GtTensor *input, GError **error)
{
  g_autoptr (GtTensor) rows = gt_nbit_round_rows (job->layer->weights, input, error);
  if (rows == NULL)
    return FALSE;

  job->input.data = gt_tensor_data (rows);
  job->input.channels = job->input.pitch = rows->sizes[1];
  return gt_direct_run (job, error);
}

/* Gives @job its input, in the dtype that the kernel wants, and runs it. */
static gboolean
multiply_rows (GtLayerJob *job, GtTensor *input, GError **error)
{
  const GtPackedWeights *weights = job->layer->weights;

  job->kernel = job->layer->rounds_input ? weights->kernel : find_same_dtype_kernel (weights, input) ?: weights->kernel;

  GtDType dtype = job->kernel->activations;
  gboolean is_quantized = gt_panel_kernel_is_quantized (job->kernel);
  gint64 length = is_quantized ? weights->panel_rows : weights->n_channels;
  g_autoptr (GtTensor) rows = gt_cpu_contiguous (input, is_quantized ? GT_FLOAT32 : dtype, error);
  if (rows == NULL
      || (is_quantized
          && !gt_quantize_rows (&job->quantized, rows, job->layer->quantizes_each_row, dtype,
                                length, error)))
    return FALSE;

  job->input.data = is_quantized ? (float *) job->quantized.data : gt_tensor_data (rows);
  job->input.channels = job->input.pitch = length * gt_dtype_size (dtype) / (gint64) sizeof (float);
  gboolean is_done = gt_direct_run (job, error);
  gt_free (job->quantized.data);
  return is_done;
}

GtTensor *
gt_layer_multiply (const GtLayer *layer, GtTensor *input, GError **error)
{
  const GtPackedWeights *weights = layer->weights;
  gboolean is_in_place = may_overwrite_residual (layer);
  gint64 n_rows = input->numel / weights->n_channels;
  g_autoptr (GtTensor) residual = NULL;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (input));
  shape.sizes[shape.rank - 1] = weights->n_outputs;
  if (layer->residual != NULL
      && (residual = gt_cpu_contiguous (layer->residual, GT_FLOAT32, error)) == NULL)
    return NULL;
  g_autoptr (GtTensor) output =
      is_in_place ? gt_ref (residual)
                  : gt_tensor_new (get_output_dtype (layer), gt_shape_sizes (&shape), error);
  if (output == NULL)
    return NULL;

  GtLayerJob job = {
    .layer = layer,
    .window = GT_POINT_WINDOW (GT_MAX_WINDOW_RANK),
    .input = { .batch = 1, .sizes = { 1, 1, n_rows } },
    .output = { { gt_tensor_data (output) },
                1,
                { 1, 1, n_rows },
                weights->n_outputs,
                weights->n_outputs },
  };
  if (residual != NULL)
    set_residual (&job, gt_tensor_data (residual), weights->n_outputs);

  GtLayer lowered;
  if (!lower (&job.layer, &lowered, n_rows, error))
    return NULL;

  gboolean is_done = layer->integer != NULL               ? multiply_bytes (&job, input, error)
                     : weights->kernel->round_row != NULL ? multiply_blocks (&job, input, error)
                                                          : multiply_rows (&job, input, error);
  return is_done ? g_steal_pointer (&output) : NULL;
}
