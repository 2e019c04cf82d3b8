/* The activations of neural networks. None overflows in an intermediate value, and each gives its
 * limit at ±∞, except the gated_ variants, which follow ONNX's formulas. */
#include "gtensor/cpu/elementwise/activation.h"
#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

#include <tgmath.h>

/* x times a gate that is 0 long before −1000. The clamp avoids −∞ × 0. */
#define GATED(x, gate) (GT_MATH (at_least, x, -1000) * (gate))

#define HARD_SIGMOID(x) (((x) < -3 ? 0 : (x) > 3 ? 6 : (x) + 3) / 6)

GT_SIGNED_INTEGERS (GT_UNARY_LOOP, relu, MAX (a, 0))
GT_FLOATS (GT_UNARY_LOOP, relu, a <= 0 ? 0 : a)
GT_KERNEL (relu, GT_USE (relu, GT_SIGNED_INTEGERS) GT_USE (relu, GT_FLOATS)
                     GT_USE_COPY (GT_UNSIGNED_INTEGERS));

GT_BINARY_KERNEL (leaky_relu, GT_FLOATS, a >= 0 ? a : a * b);
GT_BINARY_KERNEL (elu, GT_FLOATS, a >= 0 ? a : b * GT_MATH (expm1, a));
GT_UNARY_KERNEL (selu, GT_FLOATS,
                 a >= 0 ? (T) GT_SELU_SCALE * a
                        : (T) (GT_SELU_SCALE * GT_SELU_ALPHA) * GT_MATH (expm1, a));
GT_UNARY_KERNEL (sigmoid, GT_FLOATS, GT_MATH (sigmoid, a));
GT_UNARY_KERNEL (silu, GT_FLOATS, GATED (a, GT_MATH (sigmoid, a)));
GT_BINARY_KERNEL (softplus, GT_FLOATS, (a * b > 0 ? a : 0) + GT_MATH (log1p_decay, a *b) / b);
GT_UNARY_KERNEL (hardsigmoid, GT_FLOATS, HARD_SIGMOID (a));
GT_UNARY_KERNEL (hardswish, GT_FLOATS, GATED (a, HARD_SIGMOID (a)));

/* tanh (ln (1 + e)) = n / (n + 2) for n = e (e + 2). It is 1 long before x is 30. */
#define TANH_OF_LOG1P(e) ((e) * ((e) + 2) / ((e) * ((e) + 2) + 2))
#define MISH_GATE(x) TANH_OF_LOG1P (gt_exp (GT_MATH (at_most, x, 30)))
GT_UNARY_KERNEL (mish, GT_FLOATS, GATED (a, MISH_GATE (a)));

/* (1 + tanh u) / 2 is the sigmoid of 2u, which does not cancel for negative u. */
#define GELU_SLOPE (2 * M_2_SQRTPI * M_SQRT1_2)
#define TANH_GATE(x)                                                                               \
  GT_MATH (sigmoid, (x) * ((T) GELU_SLOPE + (T) (GELU_SLOPE * 0.044715) * (x) * (x)))
GT_UNARY_KERNEL (gelu_tanh, GT_FLOATS, GATED (a, TANH_GATE (a)));

/* The normal distribution's tail beyond x is e^(−x²/2) t P (t) for t = 3 / (3 + x). This P is a
 * minimax fit, accurate to 5.2e-8 up to LONGEST_TAIL, where the tail underflows in float32. */
#define LONGEST_TAIL 14.42F
static const float normal_tail[] = { 0.13295645F,  0.13354635F, 0.112636626F,
                                     0.1190128F,   -0.0511456F, 0.21559362F,
                                     -0.26822996F, 0.12807156F, -0.02244184F };

GT_INLINE float
float_gelu (float x)
{
  float size = gt_at_mostf (fabs (x), LONGEST_TAIL);
  float t = 3 / (3 + size);
  float square = size * size;
  /* exp() would magnify the rounding error of the square, so that error is compensated. */
#ifdef FP_FAST_FMAF
  float lost = fma (size, size, -square);
#else
  float lost = (float) ((double) size * size - square);
#endif
  float factor = size * t * GT_POLYNOMIAL (t, normal_tail);
  float tail = (factor - factor * (lost / 2)) * gt_bounded_expf (square / -2);

  return (x > 0 ? x : copysign (0.0F, x)) - tail;
}

GT_UNARY_LOOP (GT_FLOAT32, float, gelu, float_gelu (a))
GT_UNARY_LOOP (GT_FLOAT64, double, gelu, GATED (a, erfc (a * -M_SQRT1_2) / 2))
GT_KERNEL_TABLE (GtKernel, gelu, GT_FLOATS);

/* x × gate exactly as ONNX defines it, so −∞ × 0 is NaN. The second input, b, is a scalar: Swish's
 * alpha, or the highest x for which a GELU does not overflow. */
#define NUMBER_LOOP(dtype, Type, name, expression)                                                 \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    typedef Type T;                                                                                \
    T *out = (T *) data[0], *as = (T *) data[1];                                                   \
    G_GNUC_UNUSED T b = *(T *) data[2];                                                            \
    GT_EACH_ELEMENT (dtype, T a = as[i], expression)                                               \
  }
#define NUMBER_KERNEL(name, expression)                                                            \
  GT_FLOATS (NUMBER_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, GT_FLOATS)
#define OVERFLOWING(result) (a > b ? (T) INFINITY : (result))

NUMBER_KERNEL (gated_swish, a *GT_MATH (sigmoid, a *b));
NUMBER_KERNEL (gated_hardswish, a *HARD_SIGMOID (a));
NUMBER_KERNEL (gated_mish, a *MISH_GATE (a));
NUMBER_KERNEL (gated_gelu_tanh, OVERFLOWING (a *TANH_GATE (a)));
NUMBER_LOOP (GT_FLOAT32, float, gated_gelu, OVERFLOWING (float_gelu (a) + gt_at_mostf (a, 0) * 0))
NUMBER_LOOP (GT_FLOAT64, double, gated_gelu, OVERFLOWING (a *(erfc (a * -M_SQRT1_2) / 2)))
GT_KERNEL_TABLE (GtKernel, gated_gelu, GT_FLOATS);

/* Training in float64 need not be fast, so it gets one compact scalar loop. */
#define FLOAT_KERNEL(name, expression)                                                             \
  GT_BINARY_LOOP (GT_FLOAT32, float, name, expression)                                             \
  GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, name, expression)                                     \
  GT_KERNEL_TABLE (GtKernel, name, GT_FLOATS)

FLOAT_KERNEL (swiglu, GATED (a, GT_MATH (sigmoid, a)) * b);
FLOAT_KERNEL (geglu_tanh, GATED (a, TANH_GATE (a)) * b);
GT_BINARY_LOOP (GT_FLOAT32, float, geglu, float_gelu (a) * b)
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, geglu, GATED (a, erfc (a * -M_SQRT1_2) / 2) * b)
GT_KERNEL_TABLE (GtKernel, geglu, GT_FLOATS);

/* Gradients: a is the result's gradient. b is the result for the first three, and otherwise the
 * input. */
FLOAT_KERNEL (relu_backward, b <= 0 ? 0 : a);
FLOAT_KERNEL (sigmoid_backward, (1 - b) * b * a);
FLOAT_KERNEL (tanh_backward, (1 - b * b) * a);
GT_TERNARY_KERNEL (leaky_relu_backward, GT_FLOATS, b > 0 ? a : c * a);

/* Every gate is saturated beyond these bounds. The clamp avoids ∞ × 0. */
#define BOUNDED(x) GT_MATH (at_most, GT_MATH (at_least, x, -1000), 1000)

/* The derivative of x × sigmoid (@u), where @growth is x × du/dx. */
#define GATED_SLOPE(dtype, Type, name, u, growth)                                                  \
  GT_INLINE Type name##_slope_##dtype (Type input)                                                 \
  {                                                                                                \
    typedef Type T;                                                                                \
    T x = BOUNDED (input);                                                                         \
    T gate = GT_MATH (sigmoid, u);                                                                 \
    return gate + gate * (1 - gate) * (growth);                                                    \
  }

#define GELU_CUBIC(factor) (x * ((T) GELU_SLOPE + (T) (GELU_SLOPE * 0.044715 * (factor)) * x * x))

GT_INLINE float
float_gelu_slope (float x)
{
  float size = gt_at_mostf (fabs (x), LONGEST_TAIL);
  float t = 3 / (3 + size);
  float below = (t * GT_POLYNOMIAL (t, normal_tail) - size * (float) (GELU_SLOPE / 4))
                * gt_bounded_expf (size * size / -2);

  return x > 0 ? 1 - below : x <= 0 ? below : x;
}

GT_FLOATS (GATED_SLOPE, silu, x, x)
GT_FLOATS (GATED_SLOPE, gelu_tanh, GELU_CUBIC (1), GELU_CUBIC (3))

GT_BINARY_LOOP (GT_FLOAT32, float, silu_backward, silu_slope_GT_FLOAT32 (b) * a)
GT_BINARY_LOOP (GT_FLOAT32, float, gelu_tanh_backward, gelu_tanh_slope_GT_FLOAT32 (b) * a)
GT_BINARY_LOOP (GT_FLOAT32, float, gelu_backward, float_gelu_slope (b) * a)
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, silu_backward, silu_slope_GT_FLOAT64 (b) * a)
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, gelu_tanh_backward, gelu_tanh_slope_GT_FLOAT64 (b) * a)
GT_SERIAL_BINARY_LOOP (
    GT_FLOAT64, double, gelu_backward,
    (erfc (b * -M_SQRT1_2) / 2 + BOUNDED (b) * (GELU_SLOPE / 4) * exp (b * b / -2)) * a)
GT_KERNEL_TABLE (GtKernel, silu_backward, GT_FLOATS);
GT_KERNEL_TABLE (GtKernel, gelu_tanh_backward, GT_FLOATS);
GT_KERNEL_TABLE (GtKernel, gelu_backward, GT_FLOATS);
