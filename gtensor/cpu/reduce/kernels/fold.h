/* Reduces an array by an expression of a and b, in a way that vectorises. */
#pragma once

#include "gtensor/cpu/simd/loops.h"

/* Bytes of independent accumulators, enough to hide the latency of the vector units. The number is
 * the same for every instruction set, and so is the rounding. */
#define GT_FOLD_BYTES 256

/* The remainder after the last whole round uses this many bytes of accumulators. */
#define GT_FOLD_TAIL_BYTES 32

/* clang-format off */
/* The dtypes that sums and products of the others are kept in. */
#define GT_ACCUMULATORS(X, ...) \
  X (GT_INT64, gint64, __VA_ARGS__) X (GT_UINT64, guint64, __VA_ARGS__) GT_INEXACT (X, __VA_ARGS__)

#define GT_FOLD_INTO(target, value, dtype, expression) \
  { \
    T a = (target), b = (value); \
    (target) = GT_NORMALIZE (dtype, expression); \
  }

/* Takes whole rounds of values into @lanes, from @done on. */
#define GT_FOLD_ROUNDS(lanes, n_lanes, dtype, expression) \
  for (; done + (n_lanes) <= count; done += (n_lanes)) \
    GT_SIMD for (int lane = 0; lane < (n_lanes); lane++) \
      GT_FOLD_INTO (lanes[lane], values[done + lane], dtype, expression)

/* Folds @n_lanes into the first @n_kept. */
#define GT_FOLD_HALVES(lanes, n_lanes, n_kept, dtype, expression) \
  _Pragma ("GCC unroll 8") for (int half = (n_lanes) / 2; half >= (n_kept); half /= 2) \
    GT_SIMD for (int lane = 0; lane < half; lane++) \
      GT_FOLD_INTO (lanes[lane], lanes[half + lane], dtype, expression)

/* Initialises @lanes from twice as many values. A plain copy would use narrower stores than the
 * loads that follow, and stall store forwarding. */
#define GT_FOLD_START(lanes, n_lanes, from, dtype, expression) \
  GT_SIMD for (int lane = 0; lane < (n_lanes); lane++) \
    { \
      T a = (from)[lane], b = (from)[(n_lanes) + lane]; \
      (lanes)[lane] = GT_NORMALIZE (dtype, expression); \
    }

/* Defines a GtFold. */
#define GT_FOLD(dtype, Type, name, expression) \
  static inline void name##_##dtype (gpointer result, gconstpointer data, gint64 count) \
  { \
    typedef Type T; \
    enum { N_LANES = GT_FOLD_BYTES / sizeof (T), N_TAIL = GT_FOLD_TAIL_BYTES / sizeof (T) }; \
    const T *values = data; \
    T total = values[0]; \
    gint64 done = 1; \
    if (count >= 2 * N_TAIL) \
      { \
        T tail[N_TAIL]; \
        if (count >= 2 * N_LANES) \
          { \
            T lanes[N_LANES]; \
            GT_FOLD_START (lanes, N_LANES, values, dtype, expression) \
            done = 2 * N_LANES; \
            GT_FOLD_ROUNDS (lanes, N_LANES, dtype, expression) \
            GT_FOLD_HALVES (lanes, N_LANES, 2 * N_TAIL, dtype, expression) \
            GT_FOLD_START (tail, N_TAIL, lanes, dtype, expression) \
          } \
        else \
          { \
            GT_FOLD_START (tail, N_TAIL, values, dtype, expression) \
            done = 2 * N_TAIL; \
          } \
        GT_FOLD_ROUNDS (tail, N_TAIL, dtype, expression) \
        GT_FOLD_HALVES (tail, N_TAIL, 1, dtype, expression) \
        total = tail[0]; \
      } \
    /* The second bound keeps the compiler from vectorising these last few again. */ \
    for (int lane = 0; lane < 2 * N_TAIL && done < count; lane++, done++) \
      GT_FOLD_INTO (total, values[done], dtype, expression) \
    *(T *) result = total; \
  }

/* @pairwise is the elementwise kernel with the same expression. */
#define GT_REDUCTION_KERNEL(name, DTYPES, expression, pairwise, identity_value) \
  DTYPES (GT_FOLD, name, expression) \
  extern const GtKernel GT_ISA_NAME (gt_kernel_##pairwise); \
  const GtReductionKernel GT_ISA_NAME (gt_kernel_##name) = { \
    .folds = { DTYPES (GT_TABLE_ENTRY, name) }, \
    .combine = &GT_ISA_NAME (gt_kernel_##pairwise), \
    .identity = (identity_value), \
  }
/* clang-format on */
