#include "gtensor/cpu/product/quantize-rows.h"

#include "gtensor/cpu/simd/vector.h"

#define CHAINS 4
/* Adding this and taking it away rounds a small float to the nearest integer, ties to even. */
#define ROUNDER 0x1.8p23F

static void
widen_range (float *range, const float *values, gint64 count)
{
  Vector lows[CHAINS], highs[CHAINS];
  gint64 done = 0;

  for (int chain = 0; chain < CHAINS; chain++)
    {
      lows[chain] = splat (range[0]);
      highs[chain] = splat (range[1]);
    }
  for (; done + CHAINS * LANES <= count; done += CHAINS * LANES)
    {
      UNROLLED
      for (int chain = 0; chain < CHAINS; chain++)
        {
          lows[chain] = at_most (lows[chain], ((const Vector *) (values + done))[chain]);
          highs[chain] = at_least (highs[chain], ((const Vector *) (values + done))[chain]);
        }
    }
  for (int chain = 1; chain < CHAINS; chain++)
    {
      lows[0] = at_most (lows[0], lows[chain]);
      highs[0] = at_least (highs[0], highs[chain]);
    }
  for (int i = 0; i < LANES; i++)
    {
      range[0] = MIN (lows[0][i], range[0]);
      range[1] = MAX (highs[0][i], range[1]);
    }
  for (; done < count; done++)
    {
      range[0] = MIN (values[done], range[0]);
      range[1] = MAX (values[done], range[1]);
    }
}

INLINE gint32
quantize_to (gpointer to, int size, const float *values, gint64 count, float scale,
             gint32 zero_point, gint32 offset)
{
  float lowest = (float) -zero_point, highest = (float) (G_MAXUINT8 - zero_point);
  gint32 sum = 0;

#pragma omp simd reduction(+ : sum)
  for (gint64 i = 0; i < count; i++)
    {
      float ratio = values[i] / scale;
      float raised = MAX (ratio, lowest);
      gint32 step = (gint32) (MIN (raised, highest) + ROUNDER - ROUNDER);

      if (size == 2)
        ((gint16 *) to)[i] = (gint16) (step + offset);
      else
        ((guint8 *) to)[i] = (guint8) (step + offset);
      sum += step;
    }
  return sum;
}

static gint32
quantize (gpointer to, int size, const float *values, gint64 count, float scale, gint32 zero_point,
          gint32 offset)
{
  return size == 2 ? quantize_to (to, 2, values, count, scale, zero_point, offset)
                   : quantize_to (to, 1, values, count, scale, zero_point, offset);
}

const GtQuantizeKernel GT_ISA_NAME (gt_kernel_quantize_rows) = { widen_range, quantize };
