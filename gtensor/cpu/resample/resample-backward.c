/* The gradient of a linear resampling is another resampling, with the taps transposed. That of a
 * maximum has to recompute each window's argmax. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/resample/resample.h"

#define CHANNELS_AT_ONCE 256

static double
get_weight (const GtTaps *taps, GtResampleKind kind, gint64 output, gint64 tap)
{
  if (kind == GT_RESAMPLE_MAX)
    return 1;
  return kind == GT_RESAMPLE_MEAN ? 1 / taps->weights[output]
                                  : taps->weights[output * taps->n_weights + tap];
}

/* Each input's taps run from the first output that read it to the last. */
static gboolean
transpose_taps (GtTaps *transposed, const GtTaps *taps, GtResampleKind kind, gint64 n_inputs,
                GError **error)
{
  g_auto (GtResampling) spans = { 0 };
  gint64 longest = 1;

  if (!gt_taps_init (spans.taps, n_inputs, 0, error))
    return FALSE;

  GtTapRange *ranges = spans.taps->ranges;
  memset (ranges, 0, n_inputs * sizeof *ranges);
  for (gint64 output = 0; output < taps->n_outputs; output++)
    for (gint64 tap = 0; tap < taps->ranges[output].count; tap++)
      {
        GtTapRange *range = &ranges[taps->ranges[output].first + tap * taps->step];

        if (range->count == 0)
          range->first = output;
        range->count = output - range->first + 1;
        longest = MAX (longest, range->count);
      }

  if (!gt_taps_init (transposed, n_inputs, longest, error))
    return FALSE;
  for (gint64 input = 0; input < n_inputs; input++)
    transposed->ranges[input] = (GtTapRange){ ranges[input].first, MAX (ranges[input].count, 1) };
  for (gint64 output = 0; output < taps->n_outputs; output++)
    for (gint64 tap = 0; tap < taps->ranges[output].count; tap++)
      {
        gint64 input = taps->ranges[output].first + tap * taps->step;

        transposed->weights[input * longest + output - ranges[input].first] =
            get_weight (taps, kind, output, tap);
      }
  return TRUE;
}

GtTensor *
gt_resample_backward (GtTensor *grad, const GtResampling *resampling, GtInts sizes, GError **error)
{
  g_auto (GtResampling) transposed = { GT_RESAMPLE_WEIGHTED };

  for (int d = 0; d < grad->rank; d++)
    if (resampling->taps[d].ranges != NULL
        && !transpose_taps (&transposed.taps[d], &resampling->taps[d], resampling->kind,
                            sizes.values[d], error))
      return NULL;
  return gt_resample (grad, &transposed, error);
}

/* One dimension of a plane. Those that the tensors lack have one output and strides of 0. */
typedef struct
{
  const GtTapRange *ranges; /* NULL if each output is its input */
  gint64 n_outputs, step, stride, grad_stride;
} Axis;

typedef struct
{
  /* The first two have the same strides. Without the second, the third gets each argmax. */
  GtTensor *input, *input_grad, *grad;
  Axis depth, height, width;
} Maxima;

/* The range with its start as an offset. */
static inline GtTapRange
locate (const Axis *axis, gint64 output)
{
  GtTapRange range = axis->ranges != NULL ? axis->ranges[output] : (GtTapRange){ output, 1 };

  return (GtTapRange){ range.first * axis->stride, range.count };
}

static inline gint64
plane_offset (const GtTensor *tensor, gint64 plane)
{
  return plane / tensor->sizes[1] * tensor->strides[0]
         + plane % tensor->sizes[1] * tensor->strides[1];
}

/* clang-format off */
#define ROUTE_PLANE(name, T) \
  static void \
  name (gint64 plane, int thread, gpointer data) \
  { \
    const Maxima *job = data; \
    Axis depth = job->depth, height = job->height, width = job->width; \
    const T *in = (T *) gt_tensor_data (job->input) + plane_offset (job->input, plane); \
    gint64 first = plane_offset (job->grad, plane); \
    gpointer grad = gt_tensor_data (job->grad); \
    T *out = job->input_grad != NULL \
                 ? (T *) gt_tensor_data (job->input_grad) + plane_offset (job->input, plane) : NULL; \
    \
    for (gint64 z = 0; z < depth.n_outputs; z++) \
      for (gint64 y = 0; y < height.n_outputs; y++) \
        for (gint64 x = 0; x < width.n_outputs; x++) \
          { \
            GtTapRange zs = locate (&depth, z), ys = locate (&height, y), xs = locate (&width, x); \
            gint64 corner = zs.first + ys.first + xs.first, winner = corner; \
            T best = in[corner]; \
            for (gint64 k = 0; k < zs.count; k++) \
              for (gint64 j = 0; j < ys.count; j++) \
                for (gint64 i = 0; i < xs.count; i++) \
                  { \
                    gint64 at = corner + k * depth.step + j * height.step + i * width.step; \
                    /* A mask, since a branch on this could not be predicted. */ \
                    gint64 wins = -(gint64) ((in[at] > best) | (in[at] != in[at])); \
                    winner += (at - winner) & wins; \
                    best = in[winner]; \
                  } \
            gint64 output = first + z * depth.grad_stride + y * height.grad_stride + x * width.grad_stride; \
            if (out != NULL) \
              out[winner] += ((T *) grad)[output]; \
            else \
              ((gint64 *) grad)[output] = winner; \
          } \
  }
/* clang-format on */

ROUTE_PLANE (route_floats, float)
ROUTE_PLANE (route_doubles, double)

/* One window of @n_channels adjacent channels. The first loop over the taps finds each channel's
 * argmax. */
static void
route_channels (const Maxima *job, float *restrict out, const float *restrict in,
                const float *restrict grad, GtTapRange ys, GtTapRange xs, gint64 n_channels)
{
  float best[CHANNELS_AT_ONCE];
  gint32 winner[CHANNELS_AT_ONCE];

  for (gint64 c = 0; c < n_channels; c++)
    {
      best[c] = in[c];
      winner[c] = 0;
    }
  for (gint32 j = 0, tap = 0; j < ys.count; j++)
    for (gint64 i = 0; i < xs.count; i++, tap++)
      for (gint64 c = 0, at = j * job->height.step + i * job->width.step; c < n_channels; c++)
        {
          float value = in[at + c];
          gint32 wins = -((value > best[c]) | (value != value));

          winner[c] += (tap - winner[c]) & wins;
          best[c] = value > best[c] || value != value ? value : best[c];
        }
  for (gint32 j = 0, tap = 0; j < ys.count; j++)
    for (gint64 i = 0; i < xs.count; i++, tap++)
      for (gint64 c = 0, at = j * job->height.step + i * job->width.step; c < n_channels; c++)
        {
          gint32 bits;
          float masked_grad;

          memcpy (&bits, &grad[c], sizeof bits);
          bits &= -(winner[c] == tap);
          memcpy (&masked_grad, &bits, sizeof masked_grad);
          out[at + c] += masked_grad;
        }
}

/* A float32 image with its channels innermost, along which the loops are vectorised. */
static void
route_pixels (gint64 image, int thread, gpointer data)
{
  const Maxima *job = data;
  gint64 n_channels = job->input->sizes[1];
  gint64 start = image * job->input->strides[0];
  const float *in = (float *) gt_tensor_data (job->input) + start;
  const float *grad = (float *) gt_tensor_data (job->grad) + image * job->grad->strides[0];
  float *out = (float *) gt_tensor_data (job->input_grad) + start;

  memset (out, 0, gt_tensor_n_bytes (job->input) / job->input->sizes[0]);
  for (gint64 y = 0; y < job->height.n_outputs; y++)
    for (gint64 x = 0; x < job->width.n_outputs; x++)
      for (gint64 c = 0; c < n_channels; c += CHANNELS_AT_ONCE)
        {
          GtTapRange ys = locate (&job->height, y), xs = locate (&job->width, x);
          gint64 corner = ys.first + xs.first + c;

          route_channels (job, out + corner, in + corner,
                          grad + y * job->height.grad_stride + x * job->width.grad_stride + c, ys,
                          xs, MIN (CHANNELS_AT_ONCE, n_channels - c));
        }
}

static gboolean
suits_pixels (const Maxima *job)
{
  const GtTensor *input = job->input;

  return input->dtype == GT_FLOAT32 && input->rank == 4 && !input->is_contiguous
         && job->grad->strides[1] == 1 && input->sizes[2] * input->sizes[3] <= G_MAXINT32;
}

static Axis
make_axis (const Maxima *job, const GtResampling *resampling, int from_end)
{
  int dim = job->input->rank - from_end;

  if (dim < 2)
    return (Axis){ .n_outputs = 1 };

  const GtTaps *taps = &resampling->taps[dim];
  gint64 stride = job->input->strides[dim];
  return (Axis){ .ranges = taps->ranges,
                 .n_outputs = job->grad->sizes[dim],
                 .step = taps->step * stride,
                 .stride = stride,
                 .grad_stride = job->grad->strides[dim] };
}

static void
find_axes (Maxima *job, const GtResampling *resampling)
{
  job->depth = make_axis (job, resampling, 3);
  job->height = make_axis (job, resampling, 2);
  job->width = make_axis (job, resampling, 1);
}

static void
route_planes (Maxima *job)
{
  const GtTensor *input = job->input;
  gint64 n_planes = input->sizes[0] * input->sizes[1];

  gt_parallel_tasks (n_planes, (int) MIN (gt_threads_for (input->numel, GT_GRAIN / 4), n_planes),
                     input->dtype == GT_FLOAT32 ? route_floats : route_doubles, job);
}

GtTensor *
gt_resample_argmax (GtTensor *input, const GtResampling *resampling, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) dense =
      gt_cpu_contiguous (input, gt_dtype_for_compute (input->dtype), error);
  Maxima job = { .input = dense,
                 .grad = dense != NULL ? gt_tensor_new (GT_INT64, sizes, error) : NULL };

  if (job.grad == NULL)
    return NULL;
  find_axes (&job, resampling);
  route_planes (&job);
  return job.grad;
}

GtTensor *
gt_resample_max_backward (GtTensor *grad, GtTensor *input, const GtResampling *resampling,
                          GError **error)
{
  GtDType dtype = gt_dtype_for_compute (input->dtype);
  g_autoptr (GtTensor) dense = input->is_channels_last && input->dtype == dtype
                                   ? gt_ref (input)
                                   : gt_cpu_contiguous (input, dtype, error);
  g_autoptr (GtTensor) given = dense == NULL          ? NULL
                               : grad->dtype == dtype ? gt_ref (grad)
                                                      : gt_cpu_clone (grad, dtype, error);
  GtTensor *input_grad =
      given != NULL ? gt_tensor_new_ordered_like (dtype, gt_tensor_sizes (dense), dense, error)
                    : NULL;
  if (input_grad == NULL)
    return NULL;

  Maxima job = { dense, input_grad, given };
  find_axes (&job, resampling);
  if (suits_pixels (&job))
    {
      gt_parallel_tasks (input->sizes[0],
                         (int) MIN (gt_threads_for (input->numel, GT_GRAIN), input->sizes[0]),
                         route_pixels, &job);
      return input_grad;
    }
  gt_cpu_fill_int (input_grad, 0);
  route_planes (&job);
  return input_grad;
}
