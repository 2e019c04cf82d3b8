/* The integer dot product of a run of weights and a run of int8 activations, in the cheapest of
 * three ways that the instruction set has for a format. */
#pragma once

#include "gtensor/cpu/quantized/kernels/blocks.h"

typedef enum
{
  /* Four bytes a lane, added into 32 bits by one instruction. */
  QUADS,
  /* Four bytes a lane, added into two sums of 16 bits. Those wrap, but with the levels centred on 0
   * they end within range: a run of 32 has at most 5 bits, and one of 16 has 6. */
  SHORTS,
  /* Both sides widened to 16 bits: elements 0 and 2 of each four, then 1 and 3. */
  PAIRS,
} Method;

INLINE Method
method_of (GtBlockType type)
{
#if defined(add_int8_pair_dots)
  return type == GT_Q8_0 ? PAIRS : SHORTS;
#elif defined(add_int8_dots)
  return QUADS;
#else
  return PAIRS;
#endif
}

/* What the kernels take off each level that load_step() gives. */
INLINE int
centre_of (GtBlockType type)
{
#ifdef add_int8_dots
  GtDType weights_dtype = INT8_DOT_DTYPE;

  if (type == GT_Q8_0 && method_of (type) == QUADS && weights_dtype == GT_UINT8)
    return 128;
#endif
  return type == GT_Q8_0 ? 0 : 1 << (FORMAT->bits - 1);
}

/* A step multiplies one vector of weights by four bytes of activations. */
INLINE int
steps_of (GtBlockType type)
{
  return FORMAT->run_length / (method_of (type) == PAIRS ? 2 : 4);
}

INLINE Ints
load_step (GtBlockType type, const char *block, int step, int v)
{
  typedef VECTOR_OF (gint16, VECTOR_BYTES) Shorts;
  Ints levels = load_levels (type, block, method_of (type) == PAIRS ? step / 2 : step, v);

  if (method_of (type) == PAIRS)
    return (Ints) ((Shorts) (step % 2 == 0 ? levels << 8 : levels) >> 8);
  return levels ^ EACH_BYTE (centre_of (type) & 128);
}

/* The value of the centre level, in a format with a minimum. */
INLINE Vector
load_centre (GtBlockType type, const char *block, int run, int v)
{
  if (!FORMAT->has_minimum)
    return splat (0);
  return add_product (load_minimum (type, block, run, v), load_scale (type, block, run, v),
                      splat ((float) centre_of (type)));
}

/* A run of activations. */
typedef struct
{
  /* Where the dot product starts: the sum of the levels, times minus the weights' centre. */
  gint32 start;
  float scale;
  /* Of the rounded values. */
  float sum;
  gint32 steps[];
} Run;

#define RUN_BYTES(type) (sizeof (Run) + steps_of (type) * sizeof (gint32))

INLINE Ints
begin_dot (GtBlockType type, const Run *run)
{
  return (centre_of (type) != 0 ? run->start : 0) + (Ints){ 0 };
}

INLINE Ints
add_step (GtBlockType type, Ints dot, Ints weights, const Run *run, int step)
{
  Ints activations = run->steps[step] + (Ints){ 0 };

  if (method_of (type) == PAIRS)
    return add_int16_dots (dot, weights, activations);
#if defined(add_int8_pair_dots)
  return add_int8_pair_dots (dot, weights, activations);
#elif defined(add_int8_dots)
  return add_int8_dots (dot, weights, activations);
#else
  __builtin_unreachable ();
#endif
}

/* Adds the run's share to the @sum of a row's outputs. */
INLINE Vector
finish_dot (GtBlockType type, Vector sum, Ints dot, Vector scale, Vector centre, const Run *run)
{
  if (method_of (type) == SHORTS)
    dot = add_int16_dots ((Ints){ 0 }, dot, 0x10001 + (Ints){ 0 });
  if (FORMAT->has_minimum)
    sum = add_product (sum, centre, splat (run->sum));
  return add_product (sum, __builtin_convertvector(dot, Vector), scale * run->scale);
}

typedef union
{
  float value;
  gint32 bits;
} FloatBits;

/* A value that is not finite makes the scale so, and with it every output of the row. */
INLINE void
quantize_run (GtBlockType type, Run *run, const float *values)
{
  /* Adding this leaves the nearest integer in the low bits. */
  const FloatBits shifter = { 0x1.8p23F };
  gint32 levels[32], largest = 0, sums = 0;

  _Pragma ("omp simd reduction(max : largest)") for (int i = 0; i < FORMAT->run_length; i++)
      largest = MAX (largest, (FloatBits){ values[i] }.bits & G_MAXINT32);
  run->scale = (FloatBits){ .bits = largest }.value / G_MAXINT8;

  float inverse = run->scale >= FLT_MIN ? 1 / run->scale : 0;
  _Pragma ("omp simd reduction(+ : sums)") for (int i = 0; i < FORMAT->run_length; i++)
  {
    levels[i] = (FloatBits){ values[i] * inverse + shifter.value }.bits - shifter.bits;
    sums += method_of (type) == SHORTS && (i & 2) != 0 ? levels[i] << 16 : levels[i];
  }

  /* With SHORTS, these are two sums side by side, and a negative low one has borrowed. */
  gint32 start = -centre_of (type) * sums;
  if (method_of (type) == SHORTS)
    {
      sums = (gint16) sums + ((sums + 0x8000) >> 16);
      start += (start & 0x8000) << 1;
    }
  run->start = start;
  run->sum = run->scale * (float) sums;
  if (method_of (type) == PAIRS)
    for (int i = 0; i < FORMAT->run_length; i += 4)
      for (int k = 0; k < 2; k++)
        run->steps[i / 2 + k] = (levels[i + k] & G_MAXUINT16) | levels[i + k + 2] << 16;
  else
    for (int i = 0; i < FORMAT->run_length; i++)
      ((gint8 *) run->steps)[i] = (gint8) levels[i];
}
