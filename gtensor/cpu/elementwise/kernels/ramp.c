/* Evenly spaced numbers. Floats are computed from their index, so no error builds up. */
#include "gtensor/cpu/elementwise/ramp.h"
#include "gtensor/cpu/simd/loops.h"

#define INTEGER_RAMP(name, T)                                                                      \
  static void name (gpointer to, GtRampNumber start, GtRampNumber step, gint64 first, int count)   \
  {                                                                                                \
    T *out = to;                                                                                   \
    T value = (T) (start.integer + first * step.integer);                                          \
                                                                                                   \
    for (int i = 0; i < count; i++, value += (T) step.integer)                                     \
      out[i] = value;                                                                              \
  }

INTEGER_RAMP (ramp_int32, gint32)
INTEGER_RAMP (ramp_int64, gint64)

/* Two loops, or some processors would use an FMA, with which -1 + 5 * 0.2 is not 0. */
static void
ramp_float64 (gpointer to, GtRampNumber start, GtRampNumber step, gint64 first, int count)
{
  double *out = to;

  GT_SIMD
  for (int i = 0; i < count; i++)
    out[i] = ((double) first + i) * step.real;
  GT_SIMD
  for (int i = 0; i < count; i++)
    out[i] += start.real;
}

const GtRampKernel GT_ISA_NAME (gt_kernel_ramp) = {
  { [GT_INT32] = ramp_int32, [GT_INT64] = ramp_int64, [GT_FLOAT64] = ramp_float64 },
};
