/* Turns one expression into a vectorised loop for each dtype of a list.
 *
 * A kernel's expression names its inputs a, b and c, and their type T. It should be free of calls
 * that are not inlined, or the compiler will not vectorise it. Signed integers wrap (-fwrapv). */
#pragma once

#include "gtensor/cpu/kernel.h"

#include <complex.h>
#include <math.h>

/* The name of this build of a kernel. The build system defines GT_ISA_SUFFIX. */
#define GT_ISA_NAME(name) G_PASTE (name##_, GT_ISA_SUFFIX)

#define GT_SIMD _Pragma ("omp simd")

/* The dtype lists. The 16-bit floats are in none: the drivers widen them to float32. */
/* clang-format off */
#define GT_BOOLS(X, ...) X (GT_BOOL, guint8, __VA_ARGS__)
#define GT_SIGNED_INTEGERS(X, ...) \
  X (GT_INT8, gint8, __VA_ARGS__) X (GT_INT16, gint16, __VA_ARGS__) \
  X (GT_INT32, gint32, __VA_ARGS__) X (GT_INT64, gint64, __VA_ARGS__)
#define GT_UNSIGNED_INTEGERS(X, ...) \
  X (GT_UINT8, guint8, __VA_ARGS__) X (GT_UINT16, guint16, __VA_ARGS__) \
  X (GT_UINT32, guint32, __VA_ARGS__) X (GT_UINT64, guint64, __VA_ARGS__)
#define GT_FLOATS(X, ...) X (GT_FLOAT32, float, __VA_ARGS__) X (GT_FLOAT64, double, __VA_ARGS__)
#define GT_COMPLEXES(X, ...) \
  X (GT_COMPLEX64, float complex, __VA_ARGS__) X (GT_COMPLEX128, double complex, __VA_ARGS__)

#define GT_INTEGERS(X, ...) GT_SIGNED_INTEGERS (X, __VA_ARGS__) GT_UNSIGNED_INTEGERS (X, __VA_ARGS__)
#define GT_REALS(X, ...) GT_INTEGERS (X, __VA_ARGS__) GT_FLOATS (X, __VA_ARGS__)
#define GT_ORDERED(X, ...) GT_BOOLS (X, __VA_ARGS__) GT_REALS (X, __VA_ARGS__)
#define GT_INEXACT(X, ...) GT_FLOATS (X, __VA_ARGS__) GT_COMPLEXES (X, __VA_ARGS__)
#define GT_NUMBERS(X, ...) GT_INTEGERS (X, __VA_ARGS__) GT_INEXACT (X, __VA_ARGS__)
#define GT_EVERY_DTYPE(X, ...) GT_BOOLS (X, __VA_ARGS__) GT_NUMBERS (X, __VA_ARGS__)

/* Arithmetic on bools gives 0 or 1 again. */
#define GT_NORMALIZE(dtype, value) ((dtype) == GT_BOOL ? (value) != 0 : (value))

/* The larger of two values, or the NaN among them. */
#define GT_MAXIMUM(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))

#define GT_EACH_ELEMENT(dtype, load, expression) \
  GT_SIMD for (gint64 i = 0; i < count; i++) \
    { \
      load; \
      out[i] = GT_NORMALIZE (dtype, expression); \
    }

#define GT_UNARY_LOOP(dtype, Type, name, expression) \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    T *out = (T *) data[0], *as = (T *) data[1]; \
    GT_EACH_ELEMENT (dtype, T a = as[i], expression) \
  }

#define GT_BINARY_LOOP(dtype, Type, name, expression) \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    T *out = (T *) data[0], *as = (T *) data[1], *bs = (T *) data[2]; \
    T a = as[0], b = bs[0]; \
    if (strides[1] == 0) \
      { GT_EACH_ELEMENT (dtype, T b = bs[i], expression) } \
    else if (strides[2] == 0) \
      { GT_EACH_ELEMENT (dtype, T a = as[i], expression) } \
    else \
      { GT_EACH_ELEMENT (dtype, T a = as[i]; T b = bs[i], expression) } \
  }

#define GT_TERNARY_LOOP(dtype, Type, name, expression) \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    T *out = (T *) data[0], *as = (T *) data[1], *bs = (T *) data[2], *cs = (T *) data[3]; \
    GT_EACH_ELEMENT (dtype, T a = as[i]; T b = bs[i]; T c = cs[i], expression) \
  }

#define GT_TABLE_ENTRY(dtype, Type, name) [dtype] = name##_##dtype,

/* Gathers the functions name_GT_FLOAT32 and so on into gt_kernel_name. */
#define GT_KERNEL_TABLE(Kernel, name, DTYPES) \
  const Kernel GT_ISA_NAME (gt_kernel_##name) = { { DTYPES (GT_TABLE_ENTRY, name) } }

#define GT_UNARY_KERNEL(name, DTYPES, expression) \
  DTYPES (GT_UNARY_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, DTYPES)
#define GT_BINARY_KERNEL(name, DTYPES, expression) \
  DTYPES (GT_BINARY_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, DTYPES)
#define GT_TERNARY_KERNEL(name, DTYPES, expression) \
  DTYPES (GT_TERNARY_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, DTYPES)
/* clang-format on */
