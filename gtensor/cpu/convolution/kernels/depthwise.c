/* Vectors run along the channels, and a few neighbouring pixels share each load of a weight. Where
 * the channels are not whole vectors, the last vector overlaps the one before it. */
#include "gtensor/cpu/convolution/depthwise.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/product/kernels/strip.h"

#define MAX_PIXELS 6

/* The taps along one dimension that lie inside the input. */
typedef struct
{
  gint64 first, count;
  /* Where tap 0 would be. */
  gint64 origin;
} Taps;

INLINE Taps
taps_at (const GtLayerJob *job, int dim, gint64 place)
{
  const GtWindow *window = &job->window;
  gint64 dilation = window->dilation[dim];
  Taps taps = { 0, window->kernel[dim], place * window->stride[dim] - window->padding_before[dim] };

  while (taps.count > 0 && taps.origin + (taps.count - 1) * dilation >= job->input.sizes[dim])
    taps.count--;
  for (; taps.count > 0 && taps.origin + taps.first * dilation < 0; taps.count--)
    taps.first++;
  return taps;
}

typedef struct
{
  const float *input, *weights;
  float *output;
  const float *residual;
  gint64 rows, columns;
} Patch;

/* With constant @columns and @stride at no dilation, the compiler loads each input once. */
INLINE void
run_pixels (const GtLayerJob *job, Patch patch, int n_pixels, gint64 columns, gint64 stride,
            gint64 dilation)
{
  gint64 channels = job->input.channels;
  gint64 input_row = job->window.dilation[GT_HEIGHT] * job->input.sizes[GT_WIDTH] * channels;
  gint64 weight_row = job->window.kernel[GT_WIDTH] * channels;
  const float *bias = job->layer->bias;
  Vector lowest = splat (job->layer->activation.lowest),
         highest = splat (job->layer->activation.highest);

  for (gint64 next = 0; next < channels; next += LANES)
    {
      gint64 channel = MIN (next, channels - LANES);
      const float *input = patch.input + channel, *weights = patch.weights + channel;
      Vector sums[MAX_PIXELS];

      UNROLLED
      for (int pixel = 0; pixel < n_pixels; pixel++)
        sums[pixel] = bias != NULL ? *(const Vector *) (bias + channel) : (Vector){ 0 };
      for (gint64 row = 0; row < patch.rows; row++, input += input_row, weights += weight_row)
        for (gint64 column = 0; column < columns; column++)
          {
            UNROLLED
            for (int pixel = 0; pixel < n_pixels; pixel++)
              sums[pixel] +=
                  *(const Vector *) (weights + column * channels)
                  * *(const Vector *) (input + (pixel * stride + column * dilation) * channels);
          }
      apply_column_ops (job->layer->column_ops, channel, sums, n_pixels);
      UNROLLED
      for (int pixel = 0; pixel < n_pixels; pixel++)
        {
          if (patch.residual != NULL)
            sums[pixel] += *(const Vector *) (patch.residual + pixel * channels + channel);
          *(Vector *) (patch.output + pixel * channels + channel) =
              at_most (at_least (sums[pixel], lowest), highest);
        }
    }
}

INLINE void
run_inner_pixels (const GtLayerJob *job, Patch patch, int n_pixels)
{
  gint64 stride = job->window.stride[GT_WIDTH], dilation = job->window.dilation[GT_WIDTH];

  if (patch.columns == 3 && dilation == 1 && stride == 1)
    run_pixels (job, patch, n_pixels, 3, 1, 1);
  else if (patch.columns == 3 && dilation == 1 && stride == 2)
    run_pixels (job, patch, n_pixels, 3, 2, 1);
  else
    run_pixels (job, patch, n_pixels, patch.columns, stride, dilation);
}

static void
run_line (const GtLayerJob *job, gint64 line)
{
  const GtWindow *window = &job->window;
  gint64 channels = job->input.channels, width = job->output.sizes[GT_WIDTH],
         kernel = window->kernel[GT_WIDTH];
  Taps rows = taps_at (job, GT_HEIGHT, line % job->output.sizes[GT_HEIGHT]);
  gint64 top = line / job->output.sizes[GT_HEIGHT] * job->input.sizes[GT_HEIGHT] + rows.origin
               + rows.first * window->dilation[GT_HEIGHT];

  for (gint64 x = 0; x < width;)
    {
      Taps columns = taps_at (job, GT_WIDTH, x);
      gint64 left = columns.origin + columns.first * window->dilation[GT_WIDTH];
      gint64 start = (line * width + x) * channels;
      gboolean has_taps = rows.count > 0 && columns.count > 0;
      Patch patch = {
        .input =
            job->input.data + (has_taps ? (top * job->input.sizes[GT_WIDTH] + left) * channels : 0),
        .weights = (const float *) job->layer->weights->data
                   + (has_taps ? (rows.first * kernel + columns.first) * channels : 0),
        .output = job->output.data + start,
        .residual = job->residual != NULL ? job->residual + start : NULL,
        .rows = has_taps ? rows.count : 0,
        .columns = columns.count,
      };
      int n_pixels = columns.count == kernel ? (int) MIN (MAX_PIXELS, width - x) : 1;

      while (n_pixels > 1 && taps_at (job, GT_WIDTH, x + n_pixels - 1).count < kernel)
        n_pixels--;
      if (n_pixels == MAX_PIXELS)
        run_inner_pixels (job, patch, MAX_PIXELS);
      else if (n_pixels >= MAX_PIXELS / 2)
        run_inner_pixels (job, patch, n_pixels = MAX_PIXELS / 2);
      else
        run_inner_pixels (job, patch, n_pixels = 1);
      x += n_pixels;
    }
}

const GtDepthwiseKernel GT_ISA_NAME (gt_kernel_depthwise) = { run_line };
