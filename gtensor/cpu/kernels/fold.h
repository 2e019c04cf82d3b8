/* Reduces an array by an expression of a and b, in a way that vectorises. */
#pragma once

#include "gtensor/cpu/kernels/loops.h"

/* Independent running results, enough to hide the latency of the vector units. The number is the
 * same for every instruction set, and so is the rounding. */
#define GT_FOLD_BYTES 256

/* clang-format off */
#define GT_FOLD_INTO(target, value, dtype, expression) \
  { \
    T a = (target), b = (value); \
    (target) = GT_NORMALIZE (dtype, expression); \
  }

/* Defines a GtFold. */
#define GT_FOLD(dtype, Type, name, expression) \
  static inline void name##_##dtype (gpointer result, gconstpointer data, gint64 count) \
  { \
    typedef Type T; \
    enum { N_LANES = GT_FOLD_BYTES / sizeof (T) }; \
    const T *values = data; \
    T total = values[0]; \
    gint64 done = 1; \
    if (count >= N_LANES) \
      { \
        T lanes[N_LANES]; \
        for (int lane = 0; lane < N_LANES; lane++) \
          lanes[lane] = values[lane]; \
        for (done = N_LANES; done + N_LANES <= count; done += N_LANES) \
          for (int lane = 0; lane < N_LANES; lane++) \
            GT_FOLD_INTO (lanes[lane], values[done + lane], dtype, expression) \
        _Pragma ("GCC unroll 8") for (int half = N_LANES / 2; half > 0; half /= 2) \
          for (int lane = 0; lane < half; lane++) \
            GT_FOLD_INTO (lanes[lane], lanes[half + lane], dtype, expression) \
        total = lanes[0]; \
      } \
    for (; done < count; done++) \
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
