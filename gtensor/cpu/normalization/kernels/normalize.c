/* The corrected two-pass algorithm: deviations are taken from a first estimate of the mean, and
 * their own mean corrects it. The mean is then subtracted as a high and a low part. So a row whose
 * mean is far larger than its standard deviation loses no accuracy. */
#include "gtensor/cpu/normalization/normalize.h"

#include "gtensor/cpu/simd/row-vectors.h"

/* Callers pass a constant @n_pixels, over which the sums stay in registers. */
INLINE void
sum_few_pixels (double *sums, const float *in, const float *origin, int n_pixels, gint64 n_channels)
{
  GT_SIMD
  for (gint64 c = 0; c < n_channels; c++)
    {
      double sum = 0;
      double squares = 0;

      UNROLLED for (int pixel = 0; pixel < n_pixels; pixel++)
      {
        double distance = (double) in[pixel * n_channels + c] - origin[c];

        sum += distance;
        squares += distance * distance;
      }
      sums[c] += sum;
      sums[n_channels + c] += squares;
    }
}

static void
sum_pixels (double *sums, const float *in, const float *origin, gint64 n_pixels, gint64 n_channels)
{
  gint64 done = 0;

  for (; done + GT_ROW_CHAINS <= n_pixels; done += GT_ROW_CHAINS)
    sum_few_pixels (sums, in + done * n_channels, origin, GT_ROW_CHAINS, n_channels);
  for (; done < n_pixels; done++)
    sum_few_pixels (sums, in + done * n_channels, origin, 1, n_channels);
}

static void
apply_to_pixels (float *out, const float *in, const float *terms, gint64 n_pixels,
                 gint64 n_channels)
{
  for (; n_pixels > 0; n_pixels--, in += n_channels, out += n_channels)
    GT_SIMD
  for (gint64 c = 0; c < n_channels; c++)
    out[c] = (in[c] - terms[c]) * terms[n_channels + c] + terms[2 * n_channels + c];
}

/* clang-format off */
#define VALUE(Type, i) GT_ROW_AT (Type, in, i)
#define DISTANCE(Type, i) (VALUE (Type, i) - center)
#define SQUARE(Type, i) (DISTANCE (Type, i) * DISTANCE (Type, i))

#define MEASURE(dtype, T, ...) \
  static GtMoments measure_##T (gconstpointer from, gint64 count, gboolean centers) \
  { \
    const T *in = from; \
    T center = centers ? GT_ROW_REDUCE (T, GT_MERGE_SUM, VALUE, count) / (T) count : 0; \
    double excess = centers ? GT_ROW_REDUCE (T, GT_MERGE_SUM, DISTANCE, count) : 0; \
    double squares = GT_ROW_REDUCE (T, GT_MERGE_SUM, SQUARE, count); \
    double correction = excess / (double) count; \
    squares -= excess * correction; \
    return (GtMoments){ (double) count, center + correction, squares < 0 ? 0 : squares }; \
  }

#define APPLY(dtype, T, ...) \
  static void apply_##T (gpointer to, gconstpointer from, gint64 begin, gint64 end, \
                         const GtAffine *affine) \
  { \
    const T center = (T) affine->mean, scale = (T) affine->scale; \
    const T shift = (T) ((center - affine->mean) * affine->scale); \
    gint64 channel = begin == 0 ? 0 : begin / affine->run % affine->n_channels; \
    gint64 rest_of_run = affine->run - (begin == 0 ? 0 : begin % affine->run); \
    for (gint64 count; begin < end; begin += count, rest_of_run = affine->run) \
      { \
        T *out = (T *) to + begin; \
        const T *in = (const T *) from + begin; \
        const T *weight = (const T *) affine->weight + channel; \
        const T *bias = (const T *) affine->bias + channel; \
        if (affine->run == 1) \
          { \
            count = MIN (affine->n_channels - channel, end - begin); \
            GT_SIMD for (gint64 i = 0; i < count; i++) \
              out[i] = ((in[i] - center) * scale + shift) * weight[i] + bias[i]; \
            channel = 0; \
            continue; \
          } \
        T factor = scale * *weight, term = shift == 0 ? *bias : shift * *weight + *bias; \
        count = MIN (rest_of_run, end - begin); \
        GT_SIMD for (gint64 i = 0; i < count; i++) \
          out[i] = (in[i] - center) * factor + term; \
        channel = channel + 1 < affine->n_channels ? channel + 1 : 0; \
      } \
  }

#define STEPS_ENTRY(dtype, T, ...) [dtype] = { measure_##T, apply_##T },

GT_FLOATS (MEASURE, )
GT_FLOATS (APPLY, )
const GtNormKernel GT_ISA_NAME (gt_kernel_norm) = {
  { GT_FLOATS (STEPS_ENTRY, ) }, sum_pixels, apply_to_pixels
};

GT_TERNARY_KERNEL (scale_and_shift, GT_FLOATS, a * b + c);
/* clang-format on */
