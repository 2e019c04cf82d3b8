/* Vectors run along the channels, and the sums of a span of pixels stay in registers. For the usual
 * windows each input is loaded once for all the sums that it is part of. Where the channels are not
 * whole vectors, the last vector overlaps the one before it.
 *
 * Bytes are multiplied as floats, which is exact and takes the fewest instructions. */
#include "gtensor/cpu/convolution/depthwise.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/integer/kernels/levels.h"
#include "gtensor/cpu/product/kernels/strip.h"

#define SPAN 8
#define MAX_SLIDING_TAPS 7

#define EACH_PIXEL UNROLLED for (int pixel = 0; pixel < SPAN; pixel++)

typedef enum
{
  FLOATS,
  /* Less than a vector of channels. */
  FEW_FLOATS,
  BYTES,
  /* uint8 with a zero point of 0, as after a ReLU. */
  PLAIN_BYTES,
} Input;

/* Up to SPAN pixels of a line of output, which are @gap apart. The offsets count elements. */
typedef struct
{
  int n_pixels;
  gint64 pixel, gap;
  /* The first tap of the first pixel, which may lie in the padding, and its column. */
  gint64 input, left;
  /* The rows of the window that lie inside the input. */
  const float *weights;
  gint64 n_rows;
} Span;

INLINE Vector
load_floats (Input kind, const float *values, gint64 channels)
{
  return kind == FEW_FLOATS ? load_first (values, (int) channels) : *(const Vector *) values;
}

INLINE Vector
load_input (Input kind, GtImages images, GtByteScale scale, gint64 at)
{
  if (kind <= FEW_FLOATS)
    return load_floats (kind, images.data + at, images.channels);
  return kind == BYTES ? load_centred (images.bytes + at, scale)
                       : __builtin_convertvector(load_bytes (images.bytes + at), Vector);
}

INLINE void
finish_floats (const GtLayerJob *job, const Span *span, Vector *sums, gint64 channel, Input kind)
{
  gint64 channels = job->input.channels, step = span->gap * job->output.pitch;
  float *output = job->output.data + span->pixel * job->output.pitch + channel;
  float lowest = job->layer->activation.lowest, highest = job->layer->activation.highest;
  int n_pixels = span->n_pixels;

  apply_column_ops (job->layer->column_ops, channel, sums, SPAN);
  if (job->residual != NULL)
    {
      EACH_PIXEL if (pixel < n_pixels) sums[pixel] += load_floats (
          kind, job->residual + (span->pixel + pixel * span->gap) * job->residual_pitch + channel,
          channels);
    }
  if (lowest > -INFINITY)
    {
      EACH_PIXEL sums[pixel] = at_least (sums[pixel], splat (lowest));
    }
  if (highest < INFINITY)
    {
      EACH_PIXEL sums[pixel] = at_most (sums[pixel], splat (highest));
    }
  UNROLLED
  for (int pixel = 0; pixel < SPAN; pixel++, output += step)
    if (pixel == n_pixels)
      break;
    else if (kind == FEW_FLOATS)
      store_first (output, sums[pixel], (int) channels);
    else
      *(Vector *) output = sums[pixel];
}

INLINE void
finish_bytes (const GtLayerJob *job, const Span *span, Vector *sums, gint64 channel)
{
  gint64 step = span->gap * job->output.pitch;
  guint8 *output = job->output.bytes + span->pixel * job->output.pitch + channel;
  GtActivation clamp = job->layer->activation;
  GtByteScale scale = job->output_scale;
  int n_pixels = span->n_pixels;

  EACH_PIXEL if (pixel < n_pixels) store_bytes (
      output + pixel * step,
      round_to_levels (sums[pixel], clamp.lowest, clamp.highest, scale.zero_point), scale.flip);
}

/* A bit for each of @count columns from @first on, @gap apart, that lies inside the input. */
INLINE guint32
find_inside (const GtLayerJob *job, gint64 first, gint64 gap, int count)
{
  gint64 width = job->input.sizes[GT_WIDTH];
  gint64 begin = MAX (-first, 0), end = MAX (width - first, 0);

  if (gap > 1)
    {
      begin = gt_ceil_div (begin, gap);
      end = gt_ceil_div (end, gap);
    }
  return ((1U << MIN (end, count)) - 1) & ~((1U << MIN (begin, count)) - 1);
}

/* With constant @n_taps and @stride, the window slides over inputs that are @gap apart. With 0 for
 * both, any window goes a tap at a time. */
INLINE void
run_span (const GtLayerJob *job, const Span *span, int n_taps, int stride, Input kind)
{
  const GtWindow *window = &job->window;
  GtImages images = job->input;
  GtByteScale scale = job->input_scale;
  gint64 channels = images.channels, kernel = n_taps > 0 ? n_taps : window->kernel[GT_WIDTH];
  gint64 input_row = window->dilation[GT_HEIGHT] * images.sizes[GT_WIDTH] * images.pitch;
  gint64 gap = n_taps > 0 ? span->gap : window->stride[GT_WIDTH], step = gap * images.pitch;
  const float *bias = job->layer->bias;
  const int n_inputs = (SPAN - 1) * stride + n_taps;
  guint32 inside = find_inside (job, span->left, gap, n_inputs);

  for (gint64 next = 0; next < channels; next += LANES)
    {
      gint64 channel = kind == FEW_FLOATS ? 0 : MIN (next, channels - LANES);
      gint64 input = span->input + channel;
      const float *weights = span->weights + channel;
      Vector shift = bias != NULL ? load_floats (kind, bias + channel, channels) : (Vector){ 0 };
      Vector sums[SPAN];

      EACH_PIXEL sums[pixel] =
          kind >= BYTES ? __builtin_convertvector(*(const Ints *) (job->starts + channel), Vector)
                        : shift;
      for (gint64 row = span->n_rows; row > 0; row--, input += input_row)
        if (n_taps > 0)
          {
            Vector taps[MAX_SLIDING_TAPS];
            gint64 at = input;

            UNROLLED
            for (int tap = 0; tap < n_taps; tap++, weights += channels)
              taps[tap] = load_floats (kind, weights, channels);
            WHOLLY_UNROLLED
            for (int i = 0; i < n_inputs; i++, at += step)
              if (G_LIKELY (inside >> i & 1))
                {
                  Vector value = load_input (kind, images, scale, at);

                  EACH_PIXEL if (i >= pixel * stride && i < pixel * stride + n_taps) sums[pixel] =
                      add_product (sums[pixel], value, taps[i - pixel * stride]);
                }
          }
        else
          for (gint64 tap = 0; tap < kernel; tap++, weights += channels)
            {
              gint64 column = tap * window->dilation[GT_WIDTH], at = input + column * images.pitch;
              Vector weight = load_floats (kind, weights, channels);

              UNROLLED
              for (int pixel = 0; pixel < SPAN; pixel++, column += gap, at += step)
                if (G_LIKELY ((guint64) (span->left + column) < (guint64) images.sizes[GT_WIDTH]))
                  sums[pixel] =
                      add_product (sums[pixel], load_input (kind, images, scale, at), weight);
            }
      if (kind >= BYTES)
        {
          EACH_PIXEL sums[pixel] =
              sums[pixel] * *(const Vector *) (job->multipliers + channel) + shift;
        }
      if (kind >= BYTES && gt_layer_gives_bytes (job->layer))
        finish_bytes (job, span, sums, channel);
      else
        finish_floats (job, span, sums, channel, kind);
    }
}

typedef struct
{
  Input kind;
  int n_taps, stride;
  void (*run) (const GtLayerJob *job, const Span *span);
} Variant;

/* The first that fits is used. */
#define VARIANTS(X)                                                                                \
  X (FLOATS, 3, 1)                                                                                 \
  X (FLOATS, 3, 2)                                                                                 \
  X (FLOATS, 5, 1)                                                                                 \
  X (FLOATS, 5, 2)                                                                                 \
  X (FLOATS, 7, 1) X (FLOATS, 0, 0) X (FEW_FLOATS, 3, 1) X (FEW_FLOATS, 0, 0) X (BYTES, 3, 1)      \
      X (BYTES, 3, 2) X (BYTES, 0, 0) X (PLAIN_BYTES, 3, 1) X (PLAIN_BYTES, 3, 2)                  \
          X (PLAIN_BYTES, 0, 0)

#define DEFINE_VARIANT(kind, n_taps, stride)                                                       \
  static void run_##kind##_##n_taps##_##stride (const GtLayerJob *job, const Span *span)           \
  {                                                                                                \
    run_span (job, span, n_taps, stride, kind);                                                    \
  }
#define LIST_VARIANT(kind, n_taps, stride)                                                         \
  { kind, n_taps, stride, run_##kind##_##n_taps##_##stride },

VARIANTS (DEFINE_VARIANT)

static const Variant *
find_variant (const GtLayerJob *job)
{
  static const Variant variants[] = { VARIANTS (LIST_VARIANT) };
  const GtWindow *window = &job->window;
  const Variant *variant = variants;
  Input kind = job->input.channels < LANES ? FEW_FLOATS : FLOATS;
  gboolean slides = window->stride[GT_WIDTH] == 1 || window->dilation[GT_WIDTH] == 1;

  if (job->layer->integer != NULL)
    kind = job->input_scale.zero_point == 0 && job->input_scale.flip == 0 ? PLAIN_BYTES : BYTES;
  while (variant->kind != kind
         || (variant->n_taps > 0
             && !(slides && variant->n_taps == window->kernel[GT_WIDTH]
                  && variant->stride == window->stride[GT_WIDTH])))
    variant++;
  return variant;
}

static void
run_line (const GtLayerJob *job, gint64 line)
{
  const GtWindow *window = &job->window;
  const Variant *variant = find_variant (job);
  gint64 width = job->output.sizes[GT_WIDTH], height = job->output.sizes[GT_HEIGHT];
  GtInnerTaps rows = gt_layer_job_taps (job, GT_HEIGHT, line % height);
  gint64 top = line / height * job->input.sizes[GT_HEIGHT] + rows.origin
               + rows.first * window->dilation[GT_HEIGHT];
  /* A dilated window slides over the pixels that are as far apart as its taps. */
  Span span = {
    .gap = variant->n_taps > 0 ? window->dilation[GT_WIDTH] : 1,
    .weights = (const float *) job->layer->weights->data
               + rows.first * window->kernel[GT_WIDTH] * job->input.channels,
    .n_rows = rows.count,
  };

  for (gint64 phase = 0; phase < MIN (span.gap, width); phase++)
    for (gint64 x = phase, left = gt_ceil_div (width - phase, span.gap); left > 0;
         x += SPAN * span.gap, left -= SPAN)
      {
        span.n_pixels = (int) MIN (left, SPAN);
        span.pixel = line * width + x;
        span.left = x * window->stride[GT_WIDTH] - window->padding_before[GT_WIDTH];
        span.input = (top * job->input.sizes[GT_WIDTH] + span.left) * job->input.pitch;
        variant->run (job, &span);
      }
}

const GtDepthwiseKernel GT_ISA_NAME (gt_kernel_depthwise) = { run_line };
