/* Vectors run along the channels, and a few neighbouring pixels share each load of a weight. Where
 * the channels are not whole vectors, the last vector overlaps the one before it.
 *
 * Bytes are multiplied as floats, which is exact and takes the fewest instructions. */
#include "gtensor/cpu/convolution/depthwise.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/integer/kernels/levels.h"
#include "gtensor/cpu/product/kernels/strip.h"

#define MAX_PIXELS 6

typedef enum
{
  FLOATS,
  BYTES,
  /* uint8 with a zero point of 0, as after a ReLU. */
  PLAIN_BYTES,
} Input;

INLINE Vector
load_input (Input kind, GtImages images, GtByteScale scale, gint64 at)
{
  if (kind == FLOATS)
    return *(const Vector *) (images.data + at);
  return kind == BYTES ? load_centred (images.bytes + at, scale)
                       : __builtin_convertvector(load_bytes (images.bytes + at), Vector);
}

/* The offsets count elements. */
typedef struct
{
  gint64 input, output;
  const float *weights;
  gint64 rows, columns;
} Patch;

INLINE void
finish_floats (const GtLayerJob *job, Vector *sums, int n_pixels, gint64 start, gint64 channel)
{
  gint64 channels = job->input.channels;
  const float *residual = job->residual;
  float *output = job->output.data;
  Vector lowest = splat (job->layer->activation.lowest),
         highest = splat (job->layer->activation.highest);

  apply_column_ops (job->layer->column_ops, channel, sums, n_pixels);
  UNROLLED
  for (int pixel = 0; pixel < n_pixels; pixel++, start += channels)
    {
      if (residual != NULL)
        sums[pixel] += *(const Vector *) (residual + start);
      *(Vector *) (output + start) = at_most (at_least (sums[pixel], lowest), highest);
    }
}

INLINE void
finish_bytes (const GtLayerJob *job, Vector *sums, int n_pixels, gint64 start)
{
  gint64 channels = job->input.channels;
  guint8 *output = job->output.bytes + start;
  GtActivation clamp = job->layer->activation;
  GtByteScale scale = job->output_scale;

  UNROLLED
  for (int pixel = 0; pixel < n_pixels; pixel++)
    {
      Ints levels = round_to_levels (sums[pixel], clamp.lowest, clamp.highest, scale.zero_point);

      store_bytes (output + pixel * channels, levels, scale.flip);
    }
}

/* With constant @columns and @stride at no dilation, the compiler loads each input once. */
INLINE void
run_pixels (const GtLayerJob *job, Patch patch, int n_pixels, gint64 columns, gint64 stride,
            gint64 dilation, Input kind)
{
  gint64 channels = job->input.channels;
  gint64 input_row = job->window.dilation[GT_HEIGHT] * job->input.sizes[GT_WIDTH] * channels;
  gint64 weight_row = job->window.kernel[GT_WIDTH] * channels;
  const float *bias = job->layer->bias;
  gboolean has_bytes = kind != FLOATS;
  GtImages images = job->input;
  GtByteScale scale = job->input_scale;

  for (gint64 next = 0; next < channels; next += LANES)
    {
      gint64 channel = MIN (next, channels - LANES), input = patch.input + channel;
      const float *weights = patch.weights + channel;
      Vector sums[MAX_PIXELS];
      Vector shift = bias != NULL ? *(const Vector *) (bias + channel) : (Vector){ 0 };

      UNROLLED
      for (int pixel = 0; pixel < n_pixels; pixel++)
        sums[pixel] = has_bytes
                          ? __builtin_convertvector(*(const Ints *) (job->starts + channel), Vector)
                          : shift;
      for (gint64 row = 0; row < patch.rows; row++, input += input_row, weights += weight_row)
        for (gint64 column = 0; column < columns; column++)
          {
            UNROLLED
            for (int pixel = 0; pixel < n_pixels; pixel++)
              {
                gint64 at = input + (pixel * stride + column * dilation) * channels;

                sums[pixel] += *(const Vector *) (weights + column * channels)
                               * load_input (kind, images, scale, at);
              }
          }
      UNROLLED
      for (int pixel = 0; pixel < n_pixels && has_bytes; pixel++)
        sums[pixel] = sums[pixel] * *(const Vector *) (job->multipliers + channel) + shift;
      if (has_bytes && gt_layer_gives_bytes (job->layer))
        finish_bytes (job, sums, n_pixels, patch.output + channel);
      else
        finish_floats (job, sums, n_pixels, patch.output + channel, channel);
    }
}

INLINE void
run_inner_pixels (const GtLayerJob *job, Patch patch, int n_pixels, Input kind)
{
  gint64 stride = job->window.stride[GT_WIDTH], dilation = job->window.dilation[GT_WIDTH];

  if (patch.columns == 3 && dilation == 1 && stride == 1)
    run_pixels (job, patch, n_pixels, 3, 1, 1, kind);
  else if (patch.columns == 3 && dilation == 1 && stride == 2)
    run_pixels (job, patch, n_pixels, 3, 2, 1, kind);
  else
    run_pixels (job, patch, n_pixels, patch.columns, stride, dilation, kind);
}

INLINE void
run_line_of (const GtLayerJob *job, gint64 line, Input kind)
{
  const GtWindow *window = &job->window;
  gint64 channels = job->input.channels, width = job->output.sizes[GT_WIDTH],
         kernel = window->kernel[GT_WIDTH];
  GtInnerTaps rows = gt_layer_job_taps (job, GT_HEIGHT, line % job->output.sizes[GT_HEIGHT]);
  gint64 top = line / job->output.sizes[GT_HEIGHT] * job->input.sizes[GT_HEIGHT] + rows.origin
               + rows.first * window->dilation[GT_HEIGHT];

  for (gint64 x = 0; x < width;)
    {
      GtInnerTaps columns = gt_layer_job_taps (job, GT_WIDTH, x);
      gint64 left = columns.origin + columns.first * window->dilation[GT_WIDTH];
      gboolean has_taps = rows.count > 0 && columns.count > 0;
      Patch patch = {
        .input = has_taps ? (top * job->input.sizes[GT_WIDTH] + left) * channels : 0,
        .output = (line * width + x) * channels,
        .weights = (const float *) job->layer->weights->data
                   + (has_taps ? (rows.first * kernel + columns.first) * channels : 0),
        .rows = has_taps ? rows.count : 0,
        .columns = columns.count,
      };
      int n_pixels = columns.count == kernel ? (int) MIN (MAX_PIXELS, width - x) : 1;

      while (n_pixels > 1 && gt_layer_job_taps (job, GT_WIDTH, x + n_pixels - 1).count < kernel)
        n_pixels--;
      if (n_pixels == MAX_PIXELS)
        run_inner_pixels (job, patch, MAX_PIXELS, kind);
      else if (n_pixels >= MAX_PIXELS / 2)
        run_inner_pixels (job, patch, n_pixels = MAX_PIXELS / 2, kind);
      else
        run_inner_pixels (job, patch, n_pixels = 1, kind);
      x += n_pixels;
    }
}

static void
run_line (const GtLayerJob *job, gint64 line)
{
  if (job->layer->integer == NULL)
    run_line_of (job, line, FLOATS);
  else if (job->input_scale.zero_point == 0 && job->input_scale.flip == 0)
    run_line_of (job, line, PLAIN_BYTES);
  else
    run_line_of (job, line, BYTES);
}

const GtDepthwiseKernel GT_ISA_NAME (gt_kernel_depthwise) = { run_line };
