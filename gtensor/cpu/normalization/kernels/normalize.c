/* The corrected two-pass algorithm: deviations are taken from a first estimate of the mean, and
 * their own mean corrects it. The mean is then subtracted as a high and a low part. So a row whose
 * mean is far larger than its standard deviation loses no accuracy. */
#include "gtensor/cpu/normalization/normalize.h"

#include "gtensor/cpu/simd/row-vectors.h"
#include "gtensor/cpu/tile.h"

#include <math.h>
#include <string.h>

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

#define BATCH_ROWS 4
#define EACH_ROW UNROLLED for (int row = 0; row < BATCH_ROWS; row++)

/* Adds the deviations of @n_lanes values of each row, and their squares. */
INLINE void
add_deviations (const float *const *rows, gint64 at, int n_lanes, const float *centers,
                Vector *sums, Vector *squares)
{
  Ints is_inside;

  for (int lane = 0; lane < LANES; lane++)
    is_inside[lane] = -(lane < n_lanes);
  EACH_ROW
  {
    Vector distance =
        (Vector) ((Ints) (load_lanes (rows[row] + at, n_lanes) - centers[row]) & is_inside);

    sums[row] += distance;
    squares[row] += distance * distance;
  }
}

/* The same as sum_lanes() of each, in half the steps. */
INLINE void
sum_lanes_of_rows (float *totals, const Vector *vectors)
{
  typedef VECTOR_OF (float, BATCH_ROWS * sizeof (float)) Quad;
  Vector folded =
      fold_lanes (fold_lanes (vectors[0], vectors[1]), fold_lanes (vectors[2], vectors[3]));
  Quad quads[LANES / BATCH_ROWS];

  memcpy (quads, &folded, sizeof quads);
  UNROLLED
  for (int half = LANES / BATCH_ROWS / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++)
      quads[i] += quads[half + i];
  memcpy (totals, quads, sizeof *quads);
}

INLINE void
measure_rows (const float *const *rows, gint64 length, const float *centers, float *sums,
              float *squares)
{
  Vector lane_sums[BATCH_ROWS] = { 0 }, lane_squares[BATCH_ROWS] = { 0 };
  gint64 at = 0;

  for (; at + LANES <= length; at += LANES)
    add_deviations (rows, at, LANES, centers, lane_sums, lane_squares);
  if (at < length)
    add_deviations (rows, at, (int) (length - at), centers, lane_sums, lane_squares);
  sum_lanes_of_rows (sums, lane_sums);
  sum_lanes_of_rows (squares, lane_squares);
}

INLINE void
apply_to_lanes (float *const *operands, gint64 at, int n_lanes, float center, float scale,
                float shift)
{
  Vector standard = (load_lanes (operands[1] + at, n_lanes) - center) * scale + shift;

  store_lanes (operands[0] + at,
               standard * load_lanes (operands[2] + at, n_lanes)
                   + load_lanes (operands[3] + at, n_lanes),
               n_lanes);
}

/* A few rows go side by side, so that they wait together. The last one may be repeated. */
static void
normalize_short_rows (const GtTile *tiles, const gint64 *lengths, gint64 count, gpointer scratch,
                      gconstpointer data)
{
  const GtNorm *norm = data;
  gint64 length = lengths[1];
  double share = 1 / (double) length;

  for (gint64 first = 0; first < count; first += BATCH_ROWS)
    {
      const float *rows[BATCH_ROWS];
      float centers[BATCH_ROWS] = { 0 }, sums[BATCH_ROWS], squares[BATCH_ROWS];
      float scales[BATCH_ROWS], shifts[BATCH_ROWS];

      EACH_ROW rows[row] =
          (const float *) gt_tile_at (&tiles[1], 0, MIN (first + row, count - 1)).data;
      if (norm->centers)
        {
          measure_rows (rows, length, centers, sums, squares);
          EACH_ROW centers[row] = sums[row] / (float) length;
        }
      measure_rows (rows, length, centers, sums, squares);
      GT_SIMD
      for (int row = 0; row < BATCH_ROWS; row++)
        {
          double correction = norm->centers ? sums[row] * share : 0;
          double variance = squares[row] * share - correction * correction;
          double scale = 1 / sqrt ((variance < 0 ? 0 : variance) + norm->epsilon);

          scales[row] = (float) scale;
          shifts[row] = (float) (-correction * scale);
        }
      for (int row = 0; row < MIN (BATCH_ROWS, count - first); row++)
        {
          float *operands[4];
          gint64 at = 0;

          for (int i = 0; i < 4; i++)
            operands[i] = (float *) gt_tile_at (&tiles[i], 0, first + row).data;
          for (; at + LANES <= length; at += LANES)
            apply_to_lanes (operands, at, LANES, centers[row], scales[row], shifts[row]);
          if (at < length)
            apply_to_lanes (operands, at, (int) (length - at), centers[row], scales[row],
                            shifts[row]);
        }
    }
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
  { GT_FLOATS (STEPS_ENTRY, ) }, sum_pixels, apply_to_pixels, normalize_short_rows
};

GT_TERNARY_KERNEL (scale_and_shift, GT_FLOATS, a * b + c);
/* clang-format on */
