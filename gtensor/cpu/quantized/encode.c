/* Rounding floats to blocks. The formats of 32 elements round as GGUF's other writers do, so that
 * files agree bit for bit. The K formats leave the choice of scales to the writer. */
#include "gtensor/cpu/product/quantize-rows.h"
#include "gtensor/cpu/quantized/formats.h"
#include "gtensor/cpu/tile.h"

#include <math.h>
#include <string.h>

/* A fused multiply-add would round some levels differently. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

#define RUN 32
#define SHORT_RUN 16
#define K_LENGTH 256
#define MAX_K_SCALE 63
/* The scales that a fit tries, on each side of the plain one, and their spacing in levels. */
#define N_TRIALS 4
#define TRIAL_STEP 0.25F

/* 0 for a scale that float16 holds as 0 anyway. */
static float
invert (float scale)
{
  return fabsf (scale) > 1e-30F ? 1 / scale : 0;
}

/* The first value of the largest magnitude. */
static float
find_extreme (const float *values, int count)
{
  float extreme = 0;

  for (int i = 0; i < count; i++)
    if (fabsf (values[i]) > fabsf (extreme))
      extreme = values[i];
  return extreme;
}

static void
find_range (const float *values, float *lowest, float *highest)
{
  *lowest = *highest = values[0];
  for (int i = 1; i < RUN; i++)
    {
      *lowest = MIN (*lowest, values[i]);
      *highest = MAX (*highest, values[i]);
    }
}

/* Rounds down, to a level from 0 to @top. */
static int
floor_level (float value, int top)
{
  return (int) CLAMP (value, 0, (float) top);
}

void
gt_encode_q8_0 (const float *values, int bits, float *factors, guint8 *words)
{
  factors[0] = gt_largest_magnitude (values, RUN) / G_MAXINT8;

  /* Adding the float just below a half, and truncating, is roundf(). */
  float inverse = invert (factors[0]);
  for (int i = 0; i < RUN; i++)
    words[i] = (guint8) (int) (values[i] * inverse + copysignf (0x1.fffffep-2F, values[i]));
}

/* Stores level @i of a block of 32. */
static void
put_level (guint8 *words, int bits, int i, int level)
{
  if (bits == 5)
    words[i / 8] |= (level >> 4) << i % 8;
  words[(bits == 5 ? 4 : 0) + i % 16] |= (level & 15) << i / 16 * 4;
}

void
gt_encode_symmetric (const float *values, int bits, float *factors, guint8 *words)
{
  float middle = (float) (1 << (bits - 1));

  /* The extreme gets level 0, since the negative side has one level more. */
  factors[0] = find_extreme (values, RUN) / -middle;

  float inverse = invert (factors[0]);
  for (int i = 0; i < RUN; i++)
    put_level (words, bits, i,
               floor_level (values[i] * inverse + (middle + 0.5F), (1 << bits) - 1));
}

void
gt_encode_affine (const float *values, int bits, float *factors, guint8 *words)
{
  int top = (1 << bits) - 1;
  float highest;

  find_range (values, &factors[1], &highest);
  factors[0] = (highest - factors[1]) / (float) top;

  float inverse = invert (factors[0]);
  for (int i = 0; i < RUN; i++)
    put_level (words, bits, i, floor_level ((values[i] - factors[1]) * inverse + 0.5F, top));
}

/* The value of a level is level × scale − depth. */
typedef struct
{
  float scale, depth;
} Line;

static int
nearest_level (float value, Line line, int top)
{
  return floor_level ((value + line.depth) * invert (line.scale) + 0.5F, top);
}

/* Rounds by @line, and replaces it with the least-squares line through those levels. Its depth is
 * then at least 0, or if @is_symmetric, that of the middle level. Returns the squared error. */
static double
refit (Line *line, const float *values, int count, int top, gboolean is_symmetric)
{
  int middle = is_symmetric ? (top + 1) / 2 : 0;
  double l = 0, ll = 0, lv = 0, v = 0, vv = 0;

  for (int i = 0; i < count; i++)
    {
      double level = nearest_level (values[i], *line, top) - middle;

      l += level;
      ll += level * level;
      lv += level * values[i];
      v += values[i];
      vv += (double) values[i] * values[i];
    }

  double spread = count * ll - l * l;
  double depth = is_symmetric ? 0 : MAX (spread > 0 ? (l * lv - ll * v) / spread : -v / count, 0);
  double scale = ll > 0 ? (lv + depth * l) / ll : 0;
  *line = (Line){ (float) scale, (float) (depth + middle * scale) };
  return vv - 2 * (scale * lv - depth * v) + scale * scale * ll - 2 * scale * depth * l
         + count * depth * depth;
}

/* Spreads the values over slightly fewer and slightly more levels than there are. */
static Line
fit (const float *values, int count, int top, gboolean is_symmetric)
{
  float lowest = 0, highest = 0, middle = (float) (top + 1) / 2;
  double least_error = INFINITY;
  Line best = { 0 };

  if (!is_symmetric)
    find_range (values, &lowest, &highest);
  lowest = is_symmetric ? find_extreme (values, count) : MIN (lowest, 0);
  for (int trial = -N_TRIALS; trial <= N_TRIALS; trial++)
    {
      float extra = (float) trial * TRIAL_STEP;
      float scale =
          is_symmetric ? -lowest / (middle + extra) : (highest - lowest) / ((float) top + extra);
      Line line = { scale, is_symmetric ? middle * scale : -lowest };
      double error = refit (&line, values, count, top, is_symmetric);

      if (error < least_error)
        {
          least_error = error;
          best = line;
        }
    }
  return best;
}

/* As the block will store it. */
static float
round_to_float16 (float value)
{
  guint16 half;

  gt_convert (&half, GT_FLOAT16, &value, GT_FLOAT32, 1);
  gt_convert (&value, GT_FLOAT32, &half, GT_FLOAT16, 1);
  return value;
}

/* Twelve bytes hold eight scales and eight depths of six bits. */
static void
put_scale_and_depth (guint8 *bytes, int run, int scale, int depth)
{
  if (run < 4)
    {
      bytes[run] = scale;
      bytes[run + 4] = depth;
      return;
    }
  bytes[run + 4] = (scale & 15) | (depth & 15) << 4;
  bytes[run - 4] |= (scale >> 4) << 6;
  bytes[run] |= (depth >> 4) << 6;
}

void
gt_encode_affine_k (const float *values, int bits, float *factors, guint8 *words)
{
  guint8 *high_bits = words + 12, *nibbles = high_bits + (bits == 5 ? RUN : 0);
  int top = (1 << bits) - 1;
  Line lines[K_LENGTH / RUN], largest = { 0 };

  for (gsize run = 0; run < G_N_ELEMENTS (lines); run++)
    {
      lines[run] = fit (values + run * RUN, RUN, top, FALSE);
      largest.scale = MAX (largest.scale, lines[run].scale);
      largest.depth = MAX (largest.depth, lines[run].depth);
    }
  factors[0] = round_to_float16 (largest.scale / MAX_K_SCALE);
  factors[1] = round_to_float16 (largest.depth / MAX_K_SCALE);
  if (isinf (factors[0]) || isinf (factors[1]))
    return;

  for (int run = 0; run < K_LENGTH / RUN; run++)
    {
      int scale = nearest_level (lines[run].scale, (Line){ factors[0] }, MAX_K_SCALE);
      int depth = nearest_level (lines[run].depth, (Line){ factors[1] }, MAX_K_SCALE);
      Line line = { (float) scale * factors[0], (float) depth * factors[1] };

      put_scale_and_depth (words, run, scale, depth);
      for (int i = 0; i < RUN; i++)
        {
          int level = nearest_level (values[run * RUN + i], line, top);

          nibbles[run / 2 * RUN + i] |= (level & 15) << run % 2 * 4;
          if (bits == 5)
            high_bits[i] |= (level >> 4) << run;
        }
    }
}

void
gt_encode_q6_k (const float *values, int bits, float *factors, guint8 *words)
{
  const int top = 63;
  guint8 *high_bits = words + K_LENGTH / 2, *stored_scales = high_bits + K_LENGTH / 4;
  float scales[K_LENGTH / SHORT_RUN];

  for (gsize run = 0; run < G_N_ELEMENTS (scales); run++)
    scales[run] = fit (values + run * SHORT_RUN, SHORT_RUN, top, TRUE).scale;
  factors[0] = round_to_float16 (find_extreme (scales, G_N_ELEMENTS (scales)) / G_MININT8);
  if (isinf (factors[0]))
    return;

  for (int run = 0; run < K_LENGTH / SHORT_RUN; run++)
    {
      int scale = G_MININT8
                  + nearest_level (scales[run], (Line){ factors[0], 128 * factors[0] }, G_MAXUINT8);
      Line line = { (float) scale * factors[0], 32 * (float) scale * factors[0] };

      stored_scales[run] = (guint8) scale;
      for (int i = run * SHORT_RUN; i < (run + 1) * SHORT_RUN; i++)
        {
          int level = nearest_level (values[i], line, top), half = i / 128, quarter = i / 32 % 4;

          words[half * 64 + i % 64] |= (level & 15) << quarter / 2 * 4;
          high_bits[half * 32 + i % 32] |= (level >> 4) << 2 * quarter;
        }
    }
}
