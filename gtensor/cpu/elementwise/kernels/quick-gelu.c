/* GELU for fused layers, where the absolute error matters and not the relative one. The normal CDF
 * is ½ + x P (x²) / Q (x²), a minimax fit that is accurate to 3e-7 in float32. */
#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/simd/vector.h"

/* Beyond this the CDF is within the fit's error of 0 or 1. */
#define REACH 5.3F

static const float numerator[] = { 0.398941826F, 0.0520709201F, 0.00569943457F, 0.000341628325F,
                                   6.26490891e-06F };
static const float denominator[] = {
  1, 0.297181782F, 0.0388300581F, 0.00286351178F, 0.000122535799F, 5.29833983e-07F
};

/* As in gated_gelu, −∞ gives NaN, and what is above @highest overflows. */
INLINE Vector
gelu (Vector value, float highest)
{
  Vector raised = at_least (value, splat (-REACH));
  Vector x = at_most (raised, splat (REACH));
  Vector edge =
      (Vector) ((value > highest) & (Ints) splat (INFINITY)) + at_most (value, splat (0)) * 0;

  return edge
         + raised
               * (0.5F
                  + x * VECTOR_POLYNOMIAL (x * x, numerator)
                        / VECTOR_POLYNOMIAL (x * x, denominator));
}

static void
loop (char *const *data, const gint64 *strides, gint64 count)
{
  Vector *out = (Vector *) data[0];
  const Vector *in = (const Vector *) data[1];
  float highest = *(const float *) data[2];
  Vector rest = { 0 };

  for (; count >= LANES; count -= LANES)
    *out++ = gelu (*in++, highest);
  if (count == 0)
    return;
  memcpy (&rest, in, count * sizeof (float));
  rest = gelu (rest, highest);
  memcpy (out, &rest, count * sizeof (float));
}

GT_KERNEL (quick_gelu, [GT_FLOAT32] = loop);
