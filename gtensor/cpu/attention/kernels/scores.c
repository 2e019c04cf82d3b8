/* The exponentials of attention's softmax. No argument is positive, and weights far below the
 * largest, which is 1, may be flushed to 0. That halves the work of a general exp(). */
#include "gtensor/cpu/attention/attention.h"
#include "gtensor/cpu/product/kernels/strip.h"
#include "gtensor/cpu/simd/scalar-math.h"

/* Weights below exp() of this are 0, which also keeps slow subnormal numbers out of the
 * products. */
#define LOWEST_EXPONENT (-50.0F)
/* Adding this leaves the nearest integer, with a float's exponent bias, in the low bits. */
#define SHIFTER (0x1.8p23F + 127)

INLINE Vector
decay (Vector x)
{
  Vector shifted = x * (float) M_LOG2E + SHIFTER;
  Vector rest = x - (shifted - SHIFTER) * (float) M_LN2;
  Vector series = (VECTOR_POLYNOMIAL (rest, gt_exp_tailf) * rest + 1) * rest + 1;

  series *= (Vector) ((Ints) shifted << 23);
  return (Vector) (~(x < LOWEST_EXPONENT) & (Ints) series);
}

/* Merges the lanes by halves. */
#define MERGE_LANES(vector, merge)                                                                 \
  ({                                                                                               \
    float lanes_[LANES];                                                                           \
    *(Vector *) lanes_ = (vector);                                                                 \
    UNROLLED for (int half_ = LANES / 2; half_ > 0; half_ /= 2)                                    \
        UNROLLED for (int i_ = 0; i_ < half_; i_++) lanes_[i_] =                                   \
            merge (lanes_[i_], lanes_[half_ + i_]);                                                \
    lanes_[0];                                                                                     \
  })
#define SUM(a, b) ((a) + (b))

static float
exponentiate (float *scores, gint64 count, float scale)
{
  Vector *vectors = (Vector *) scores;
  Vector highs[2] = { splat (-FLT_MAX), splat (-FLT_MAX) }, sums[2] = { 0 };

  for (; count % PANEL != 0; count++)
    scores[count] = -INFINITY;
  for (gint64 i = 0; i < count / LANES; i += 2)
    for (int v = 0; v < 2; v++)
      highs[v] = at_least (highs[v], vectors[i + v]);

  float highest = MERGE_LANES (at_least (highs[0], highs[1]), MAX);
  for (gint64 i = 0; i < count / LANES; i += 2)
    for (int v = 0; v < 2; v++)
      sums[v] += vectors[i + v] = decay ((vectors[i + v] - highest) * scale);
  return MERGE_LANES (sums[0] + sums[1], SUM);
}

const GtScoresKernel GT_ISA_NAME (gt_kernel_scores) = { exponentiate };
