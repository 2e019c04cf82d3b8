/* Convolutions and linear layers on packed weights, with a fused epilogue. Images have
 * their channels innermost, which makes both kinds the same product. */
#pragma once

#include "gtensor/core/window.h"
#include "gtensor/cpu/convolution/stages.h"
#include "gtensor/cpu/product/packed-weights.h"
#include "gtensor/cpu/product/quantize-rows.h"

#include <math.h>

/* A clamp, and then any stages. */
typedef struct
{
  float lowest, highest;
  const GtStage *stages;
} GtActivation;

#define GT_NO_ACTIVATION ((GtActivation){ -INFINITY, INFINITY })

/* For an input of int8 or uint8, and quantized weights. Their product is
 * ((input − its zero point) × weights + offsets) × multipliers, with exact sums. */
typedef struct
{
  gint32 input_zero_point;
  /* Each has one element, or one for each output. The offsets may be NULL. */
  const GtTensor *multipliers, *offsets;
  /* Float32, or else int8 or uint8. The product is then clamped, rounded and added to the zero
   * point, and the layer has no other epilogue. */
  GtDType output_dtype;
  gint32 output_zero_point;
} GtIntegerLayer;

/* activation (column_ops (input × weights + bias) + residual) */
typedef struct GtLayer
{
  GtPackedWeights *weights;
  const float *bias; /* may be NULL */
  /* NULL, or float32 of the result's sizes. If gt_tensor_is_private(), it may become the result. */
  GtTensor *residual;
  GtActivation activation;
  gboolean may_use_winograd;
  /* In two dimensions, a pointwise convolution may take its input through a depthwise one, which
   * then has the window. The depthwise one, be it that or this, may take its own through a
   * pointwise expansion. Those have no residual. */
  const struct GtLayer *depthwise, *expansion;
  /* May be NULL. Each has a value for each output, and GT_MAX_PANEL_WIDTH more to be read. */
  const GtColumnOp *column_ops;
  /* With quantized weights, each row of input is rounded over its own range. */
  gboolean quantizes_each_row;
  /* NULL for an input of floats. */
  const GtIntegerLayer *integer;
  /* Whether it follows the thread's precision; see precision.h. */
  gboolean may_lower;
  /* With weights of bfloat16, the direct driver rounds the input to that too. */
  gboolean rounds_input;
  /* Takes one row through the weights from their end. If they are a little too large for the cache,
   * calls that go each way in turn find most of them there. */
  gboolean runs_backwards;
  /* Adds the residual after the activation instead. */
  gboolean adds_residual_last;
  /* NULL, or the result of a convolution of floats: some channels of images from gt_images_new().
   */
  GtTensor *destination;
} GtLayer;

/* Both take a strided input whose channels match the weights. Neither it nor the result is empty.
 */

/* The result has @sizes, which fit the window, and its channels innermost. */
GtTensor *gt_layer_convolve (const GtLayer *layer, GtTensor *input, const GtWindow *window,
                             GtInts sizes, GError **error);

/* The channels are the last dimension, and the result is contiguous. With int8 weights an
 * input of floats is first quantized to 8 bits over its own range, as ONNX's DynamicQuantizeLinear
 * does. */
GtTensor *gt_layer_multiply (const GtLayer *layer, GtTensor *input, GError **error);

/* The interface between layer.c and the drivers of each algorithm. */

/* A batch with its channels innermost. Images of fewer dimensions have leading sizes of 1. */
typedef struct
{
  union
  {
    float *data;
    guint8 *bytes;
  };
  gint64 batch;
  gint64 sizes[GT_MAX_WINDOW_RANK];
  gint64 channels;
  /* From one pixel to the next. In an integer layer that is the channels. */
  gint64 pitch;
} GtImages;

enum
{
  GT_DEPTH,
  GT_HEIGHT,
  GT_WIDTH,
};

static inline gint64
gt_images_n_pixels (const GtImages *images)
{
  return images->batch * images->sizes[GT_DEPTH] * images->sizes[GT_HEIGHT]
         * images->sizes[GT_WIDTH];
}

typedef struct
{
  const GtLayer *layer;
  /* Of the full rank, like the images. */
  GtWindow window;
  GtImages input, output;
  /* At most one is set: what is added before the activation, or after it. The first may be the
   * output. */
  const float *residual, *last_residual;
  gint64 residual_pitch;
  /* NULL for the weights' own kernel. An input of a narrower dtype counts each term as a channel.
   */
  const GtPanelKernel *kernel;
  GtQuantizedRows quantized;
  /* In an integer layer: how bytes are read and written, and for each column of the panels, where
   * its sum starts and what multiplies that. */
  GtByteScale input_scale, output_scale;
  const gint32 *starts;
  const float *multipliers;
} GtLayerJob;

/* Has the output of floats, and the residual, start @n_pixels later. */
static inline void
gt_layer_job_skip (GtLayerJob *job, gint64 n_pixels)
{
  job->output.data += n_pixels * job->output.pitch;
  if (job->residual != NULL)
    job->residual += n_pixels * job->residual_pitch;
  if (job->last_residual != NULL)
    job->last_residual += n_pixels * job->residual_pitch;
}

static inline gboolean
gt_layer_gives_bytes (const GtLayer *layer)
{
  return layer->integer != NULL && layer->integer->output_dtype != GT_FLOAT32;
}

/* The taps along one dimension that lie inside the input. */
typedef struct
{
  gint64 first, count;
  /* Where tap 0 would be. */
  gint64 origin;
} GtInnerTaps;

static inline GtInnerTaps
gt_layer_job_taps (const GtLayerJob *job, int dim, gint64 place)
{
  const GtWindow *window = &job->window;
  gint64 dilation = window->dilation[dim];
  GtInnerTaps taps = { 0, window->kernel[dim],
                       place * window->stride[dim] - window->padding_before[dim] };

  while (taps.count > 0 && taps.origin + (taps.count - 1) * dilation >= job->input.sizes[dim])
    taps.count--;
  for (; taps.count > 0 && taps.origin + taps.first * dilation < 0; taps.count--)
    taps.first++;
  return taps;
}

#define GT_POINT_WINDOW(rank) ((GtWindow){ rank, { 1, 1, 1 }, { 1, 1, 1 }, { 1, 1, 1 } })

/* Panel @index, whose outputs start at @column, for the output's pixels from @pixel on.
 * The caller sets n_columns. */
static inline GtPanel
gt_layer_job_panel (const GtLayerJob *job, gint64 index, gint64 column, gint64 pixel)
{
  const GtLayer *layer = job->layer;
  const GtPackedWeights *weights = layer->weights;
  const gint64 *firsts = weights->first_outliers;

  return (GtPanel){
    .weights = gt_packed_weights_panel (weights, index),
    .upcoming =
        gt_packed_weights_panel (weights, index + 1 < weights->total_panels ? index + 1 : 0),
    .n_bytes = weights->panel_bytes,
    .bias = layer->bias != NULL ? layer->bias + column : NULL,
    .column_ops = layer->column_ops,
    .first_column = column,
    .output = job->output.data + pixel * job->output.pitch + column,
    .residual = job->residual != NULL ? job->residual + pixel * job->residual_pitch + column : NULL,
    .output_stride = job->output.pitch,
    .residual_stride = job->residual_pitch,
    .lowest = layer->activation.lowest,
    .highest = layer->activation.highest,
    .scales = weights->scales != NULL ? weights->scales + column : NULL,
    .sums = weights->sums != NULL ? weights->sums + column : NULL,
    .zero_points = weights->zero_points != NULL ? weights->zero_points + column : NULL,
    .outliers = firsts != NULL
                    ? weights->outliers + firsts[index] * GT_OUTLIER_BYTES (weights->width)
                    : NULL,
    .n_outliers = firsts != NULL ? firsts[index + 1] - firsts[index] : 0,
    .layout = &weights->layout,
  };
}

static inline gboolean
gt_layer_job_has_stages (const GtLayerJob *job)
{
  return job->layer->activation.stages != NULL || job->last_residual != NULL;
}

/* Runs what follows the clamp, on @n_pixels from @pixel on, in the panels from @first to @end. */
static inline void
gt_layer_job_activate (const GtLayerJob *job, gint64 pixel, gint64 n_pixels, gint64 first,
                       gint64 end)
{
  if (!gt_layer_job_has_stages (job))
    return;

  gint64 column = gt_packed_weights_first_output (job->layer->weights, first);
  GtStageBlock block = {
    .values = job->output.data + pixel * job->output.pitch + column,
    .n_rows = n_pixels,
    .n_columns = gt_packed_weights_first_output (job->layer->weights, end) - column,
    .stride = job->output.pitch,
    .first_column = column,
    .addends = job->last_residual != NULL
                   ? job->last_residual + pixel * job->residual_pitch + column
                   : NULL,
    .addend_stride = job->residual_pitch,
  };

  GT_ISA_SELECT (gt_kernel_stages)->run (job->layer->activation.stages, &block);
}

/* The same on all outputs, with several threads. */
void gt_layer_job_activate_all (const GtLayerJob *job);
