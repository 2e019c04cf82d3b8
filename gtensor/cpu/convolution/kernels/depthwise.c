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
/* Where the registers hold it, a longer span has half the set-up. */
#define LONG_SPAN (N_VECTOR_REGISTERS > 16 ? 2 * SPAN : SPAN)
#define MAX_SLIDING_TAPS 7

#define EACH_PIXEL WHOLLY_UNROLLED for (int pixel = 0; pixel < span; pixel++)

typedef enum
{
  FLOATS,
  /* Less than a vector of channels. */
  FEW_FLOATS,
  /* Several groups in a vector, or one. Each channel of a group in turn fills its lanes. */
  SMALL_GROUPS,
  WHOLE_GROUPS,
  /* Each channel has several filters, so it fills as many lanes. */
  REPEATED,
  BYTES,
  /* uint8 with a zero point of 0, as after a ReLU. */
  PLAIN_BYTES,
} Input;

#define INPUT_SIZE(kind) ((kind) >= BYTES ? 1 : (gint64) sizeof (float))

/* The pixels of a line of output that are @gap apart. The offsets count elements. */
typedef struct
{
  gint64 pixel, n_pixels, gap;
  /* The first tap of the first pixel, which may lie in the padding, and its column. */
  gint64 input, left;
  /* The rows of the window that lie inside the input. */
  const float *weights;
  gint64 n_rows;
} Line;

/* What the loops read of a job. It stays in memory, or it would take the registers of the taps. The
 * steps count bytes, but that of the residual. */
typedef struct
{
  gint64 channels, n_rows;
  /* From one tap's weights to the next. */
  gint64 tap_weights;
  gint64 input_step, row_step, output_step, residual_step;
  const float *bias;
  const GtColumnOp *column_ops;
  float lowest, highest;
  gboolean has_lowest, has_highest;
  GtByteScale scale;
} Setting;

INLINE Vector
load_floats (Input kind, const float *values, gint64 channels)
{
  return kind == FEW_FLOATS ? load_first (values, (int) channels) : *(const Vector *) values;
}

/* An address in the padding is never read, and as a number it is no invalid pointer either. */
INLINE Vector
load_input (Input kind, const Setting *setting, guintptr address, Ints members)
{
  const void *data = (const void *) address; /* NOLINT(performance-no-int-to-ptr) */

  if (kind == WHOLE_GROUPS)
    return splat (*(const float *) data);
  if (kind == SMALL_GROUPS || kind == REPEATED)
    return permute_lanes (*(const Vector *) data, members);
  if (kind <= FEW_FLOATS)
    return load_floats (kind, data, setting->channels);
  return kind == BYTES ? load_centred (data, setting->scale)
                       : __builtin_convertvector(load_bytes (data), Vector);
}

INLINE void
finish_floats (const Setting *setting, Vector *sums, int n_pixels, char *output,
               const float *residual, gint64 channel, Input kind, int span)
{
  if (G_UNLIKELY (setting->column_ops != NULL))
    apply_column_ops (setting->column_ops, channel, sums, span);
  if (G_UNLIKELY (residual != NULL))
    {
      EACH_PIXEL if (pixel < n_pixels) sums[pixel] += load_floats (
          kind, residual + channel + pixel * setting->residual_step, setting->channels);
    }
  if (setting->has_lowest)
    {
      EACH_PIXEL sums[pixel] = at_least (sums[pixel], splat (setting->lowest));
    }
  if (setting->has_highest)
    {
      EACH_PIXEL sums[pixel] = at_most (sums[pixel], splat (setting->highest));
    }
  EACH_PIXEL if (G_LIKELY (pixel < n_pixels))
  {
    output += pixel > 0 ? setting->output_step : 0;
    PIN (output);
    store_lanes ((float *) output, sums[pixel],
                 kind == FEW_FLOATS ? (int) setting->channels : LANES);
  }
}

INLINE void
finish_bytes (const Setting *setting, Vector *sums, int n_pixels, char *output, GtByteScale scale,
              int span)
{
  EACH_PIXEL if (G_LIKELY (pixel < n_pixels)) store_bytes (
      output + pixel * setting->output_step,
      round_to_levels (sums[pixel], setting->lowest, setting->highest, scale.zero_point),
      scale.flip);
}

/* Adds a row of the window. @inside has a bit for each input that is not padding. */
INLINE void
slide_row (const Setting *setting, Vector *sums, guintptr input, const float *weights,
           guint32 inside, int n_taps, int stride, Input kind, Ints members, int span)
{
  Vector taps[MAX_SLIDING_TAPS];

  UNROLLED
  for (int tap = 0; tap < n_taps; tap++)
    taps[tap] = load_floats (kind, weights + tap * setting->tap_weights, setting->channels);
  WHOLLY_UNROLLED
  for (int i = 0; i < (span - 1) * stride + n_taps; i++, input += setting->input_step)
    {
      PIN (input);
      if (G_LIKELY (inside & 1U << i))
        {
          Vector value = load_input (kind, setting, input, members);

          EACH_PIXEL if (i >= pixel * stride && i < pixel * stride + n_taps) sums[pixel] =
              add_product (sums[pixel], value, taps[i - pixel * stride]);
        }
    }
}

/* The same for any window, a tap at a time. @left is the column of @input. */
INLINE void
add_row (const GtLayerJob *job, const Setting *setting, Vector *sums, guintptr input,
         const float *weights, gint64 left, Input kind, Ints members)
{
  const GtWindow *window = &job->window;
  gint64 tap_step = window->dilation[GT_WIDTH] * job->input.pitch * INPUT_SIZE (kind);
  gint64 stride = window->stride[GT_WIDTH];
  guint64 width = job->input.sizes[GT_WIDTH];

  for (gint64 tap = 0; tap < window->kernel[GT_WIDTH];
       tap++, input += tap_step, left += window->dilation[GT_WIDTH])
    {
      Vector weight = load_floats (kind, weights + tap * setting->tap_weights, setting->channels);
      guintptr at = input;
      guint64 column = left;

      UNROLLED
      for (int pixel = 0; pixel < SPAN; pixel++, column += stride, at += setting->input_step)
        {
          PIN (at);
          if (G_LIKELY (column < width))
            sums[pixel] =
                add_product (sums[pixel], load_input (kind, setting, at, members), weight);
        }
    }
}

/* A bit for each of @count inputs from @first on that lies in the range from @begin to @end. */
INLINE guint32
find_inside (gint64 first, int count, gint64 begin, gint64 end)
{
  return (1U << CLAMP (end - first, 0, count)) - (1U << CLAMP (begin - first, 0, count));
}

INLINE Setting
get_setting (const GtLayerJob *job, const Line *line, gboolean slides, Input kind,
             gint64 output_size)
{
  const GtWindow *window = &job->window;
  const GtLayer *layer = job->layer;
  gint64 pitch = job->input.pitch * INPUT_SIZE (kind);

  return (Setting){
    .channels = job->output.channels,
    .n_rows = line->n_rows,
    .tap_weights = job->output.channels * layer->weights->n_channels,
    .input_step = (slides ? line->gap : window->stride[GT_WIDTH]) * pitch,
    .row_step = window->dilation[GT_HEIGHT] * job->input.sizes[GT_WIDTH] * pitch,
    .output_step = line->gap * job->output.pitch * output_size,
    .residual_step = line->gap * job->residual_pitch,
    .bias = layer->bias,
    .column_ops = layer->column_ops,
    .lowest = layer->activation.lowest,
    .highest = layer->activation.highest,
    .has_lowest = layer->activation.lowest > -INFINITY,
    .has_highest = layer->activation.highest < INFINITY,
    .scale = job->input_scale,
  };
}

/* With constant @n_taps and @stride, the window slides over inputs that are the line's gap apart.
 * With 0 for both it may be any window. */
INLINE void
run_spans (const GtLayerJob *job, const Line *line, int n_taps, int stride, Input kind, int span)
{
  const GtWindow *window = &job->window;
  const GtLayer *layer = job->layer;
  gboolean gives_bytes = kind >= BYTES && gt_layer_gives_bytes (layer);
  gint64 output_size = gives_bytes ? 1 : sizeof (float);
  const Setting *setting = (Setting[]){ get_setting (job, line, n_taps > 0, kind, output_size) };
  PIN (setting);

  const int n_inputs = (span - 1) * stride + n_taps;
  gint64 channels = setting->channels,
         row_weights = window->kernel[GT_WIDTH] * setting->tap_weights;
  gint32 group_size =
      kind == SMALL_GROUPS || kind == WHOLE_GROUPS ? (gint32) layer->weights->n_channels : 1;
  int n_doublings = kind == REPEATED ? __builtin_ctzll (layer->weights->n_outputs) : 0;
  Ints firsts;
  gint64 begin = gt_ceil_div (MAX (-line->left, 0), line->gap);
  gint64 end = gt_ceil_div (MAX (job->input.sizes[GT_WIDTH] - line->left, 0), line->gap);

  for (int lane = 0; lane < LANES; lane++)
    firsts[lane] = lane & -group_size;
  for (gint64 x = 0; x < line->n_pixels; x += span)
    {
      int n_pixels = (int) MIN (line->n_pixels - x, span);
      guint32 inside = find_inside (x * stride, n_inputs, begin, end);
      gint64 first = line->pixel + x * line->gap;
      guintptr inputs = (guintptr) job->input.data + line->input * INPUT_SIZE (kind)
                        + x * MAX (stride, 1) * setting->input_step;
      char *outputs = (char *) job->output.data + first * job->output.pitch * output_size;
      const float *residual =
          job->residual != NULL ? job->residual + first * job->residual_pitch : NULL;
      const float *filters = line->weights;

      for (gint64 next = 0; next < channels; next += LANES)
        {
          gint64 channel = kind == FEW_FLOATS ? 0 : MIN (next, channels - LANES);
          gint64 source = kind == REPEATED
                              ? MIN (channel >> n_doublings, job->input.channels - LANES)
                              : channel;
          Ints lanes = (firsts + (gint32) (channel - (source << n_doublings))) >> n_doublings;
          guintptr input = inputs + source * INPUT_SIZE (kind);
          const float *weights = filters + channel;
          Vector shift = setting->bias != NULL
                             ? load_floats (kind, setting->bias + channel, channels)
                             : (Vector){ 0 };
          Vector sums[LONG_SPAN];

          EACH_PIXEL sums[pixel] =
              kind >= BYTES
                  ? __builtin_convertvector(*(const Ints *) (job->starts + channel), Vector)
                  : shift;
          for (gint64 row = setting->n_rows; row > 0;
               row--, input += setting->row_step, weights += row_weights)
            for (gint32 member = 0; member < group_size; member++)
              {
                guintptr at = input + (kind == WHOLE_GROUPS ? member * sizeof (float) : 0);
                const float *own = weights + member * channels;

                PIN (inside);
                if (n_taps > 0)
                  slide_row (setting, sums, at, own, inside, n_taps, stride, kind, lanes + member,
                             span);
                else
                  add_row (job, setting, sums, at, own, line->left + x * window->stride[GT_WIDTH],
                           kind, lanes + member);
              }
          if (kind >= BYTES)
            {
              EACH_PIXEL sums[pixel] =
                  sums[pixel] * *(const Vector *) (job->multipliers + channel) + shift;
            }
          PIN (n_pixels);
          if (gives_bytes)
            finish_bytes (setting, sums, n_pixels, outputs + channel, job->output_scale, span);
          else
            finish_floats (setting, sums, n_pixels, outputs + channel * sizeof (float), residual,
                           channel, kind, span);
        }
    }
}

/* Whether few of their sums would be wasted. */
INLINE gboolean
suits_long_spans (const Line *line)
{
  return (line->n_pixels - 1) % LONG_SPAN >= SPAN || line->n_pixels > 2 * LONG_SPAN;
}

typedef struct
{
  Input kind;
  int n_taps, stride;
  void (*run) (const GtLayerJob *job, const Line *line);
} Variant;

/* The first that fits is used. */
/* clang-format off */
#define VARIANTS(X) \
  X (FLOATS, 1, 1) X (FLOATS, 3, 1) X (FLOATS, 3, 2) X (FLOATS, 5, 1) X (FLOATS, 5, 2) \
  X (FLOATS, 7, 1) X (FLOATS, 7, 2) X (FLOATS, 0, 0) \
  X (FEW_FLOATS, 3, 1) X (FEW_FLOATS, 0, 0) \
  X (SMALL_GROUPS, 3, 1) X (SMALL_GROUPS, 3, 2) X (SMALL_GROUPS, 0, 0) \
  X (WHOLE_GROUPS, 3, 1) X (WHOLE_GROUPS, 3, 2) X (WHOLE_GROUPS, 0, 0) \
  X (REPEATED, 3, 1) X (REPEATED, 3, 2) X (REPEATED, 0, 0) \
  X (BYTES, 3, 1) X (BYTES, 3, 2) X (BYTES, 0, 0) \
  X (PLAIN_BYTES, 3, 1) X (PLAIN_BYTES, 3, 2) X (PLAIN_BYTES, 0, 0)
/* clang-format on */

#define DEFINE_VARIANT(kind, n_taps, stride)                                                       \
  static void run_##kind##_##n_taps##_##stride (const GtLayerJob *job, const Line *line)           \
  {                                                                                                \
    if (LONG_SPAN > SPAN && (kind) == FLOATS && (stride) == 1 && suits_long_spans (line))          \
      run_spans (job, line, n_taps, stride, kind, LONG_SPAN);                                      \
    else                                                                                           \
      run_spans (job, line, n_taps, stride, kind, SPAN);                                           \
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

  if (job->layer->weights->n_channels > 1)
    kind = job->layer->weights->n_channels == LANES ? WHOLE_GROUPS : SMALL_GROUPS;
  else if (job->layer->weights->n_outputs > 1)
    kind = REPEATED;
  else if (job->layer->integer != NULL)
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
  Line pixels = {
    .gap = variant->n_taps > 0 ? window->dilation[GT_WIDTH] : 1,
    .weights = (const float *) job->layer->weights->data
               + rows.first * window->kernel[GT_WIDTH] * job->output.channels
                     * job->layer->weights->n_channels,
    .n_rows = rows.count,
  };

  for (gint64 x = 0; x < MIN (pixels.gap, width); x++)
    {
      pixels.pixel = line * width + x;
      pixels.n_pixels = gt_ceil_div (width - x, pixels.gap);
      pixels.left = x * window->stride[GT_WIDTH] - window->padding_before[GT_WIDTH];
      pixels.input = (top * job->input.sizes[GT_WIDTH] + pixels.left) * job->input.pitch;
      variant->run (job, &pixels);
    }
}

const GtDepthwiseKernel GT_ISA_NAME (gt_kernel_depthwise) = { run_line };
