/* Turns one expression into a vectorised loop for each dtype of a list.
 *
 * A kernel's expression names its inputs a, b and c, and their type T. It should be free of calls
 * that are not inlined, or the compiler will not vectorise it. Signed integers wrap (-fwrapv).
 *
 * With one expression for all its dtypes, a kernel is one line:
 *
 *   GT_BINARY_KERNEL (div, GT_INEXACT, a / b);
 *
 * Otherwise each list of dtypes gets its loops, and GT_KERNEL gathers them:
 *
 *   GT_FLOATS (GT_UNARY_LOOP, floor, floor (a))
 *   GT_KERNEL (floor, GT_USE (floor, GT_FLOATS) GT_USE_COPY (GT_EXACT)); */
#pragma once

#include "gtensor/cpu/kernel.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* The name of this build of a kernel. The build system defines GT_ISA_SUFFIX. */
#define GT_ISA_NAME(name) G_PASTE (name##_, GT_ISA_SUFFIX)

#define GT_SIMD _Pragma ("omp simd")

/* glibc hides this from Clang. */
#ifndef CMPLX
#define CMPLX(real, imaginary) __builtin_complex ((double) (real), (double) (imaginary))
#endif

/* The sign bit of both 16-bit floats. */
#define GT_HALF_SIGN 0x8000

/* The loop of an operator that leaves some dtype as it is. */
static inline void
gt_copy_loop (char *const *data, const gint64 *strides, gint64 count)
{
  memmove (data[0], data[1], count * strides[0]);
}

/* The dtype lists. The 16-bit floats are only in GT_HALVES, as bits: the drivers widen them to
 * float32 for a kernel that has no loops for them. */
/* clang-format off */
#define GT_HALVES(X, ...) X (GT_FLOAT16, guint16, __VA_ARGS__) X (GT_BFLOAT16, guint16, __VA_ARGS__)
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
#define GT_EXACT(X, ...) GT_BOOLS (X, __VA_ARGS__) GT_INTEGERS (X, __VA_ARGS__)
#define GT_REALS(X, ...) GT_INTEGERS (X, __VA_ARGS__) GT_FLOATS (X, __VA_ARGS__)
#define GT_ORDERED(X, ...) GT_BOOLS (X, __VA_ARGS__) GT_REALS (X, __VA_ARGS__)
#define GT_INEXACT(X, ...) GT_FLOATS (X, __VA_ARGS__) GT_COMPLEXES (X, __VA_ARGS__)
#define GT_NUMBERS(X, ...) GT_INTEGERS (X, __VA_ARGS__) GT_INEXACT (X, __VA_ARGS__)
#define GT_EVERY_DTYPE(X, ...) GT_BOOLS (X, __VA_ARGS__) GT_NUMBERS (X, __VA_ARGS__)

/* Arithmetic on bools gives 0 or 1 again. */
#define GT_NORMALIZE(dtype, value) ((dtype) == GT_BOOL ? (value) != 0 : (value))

/* The larger or smaller of two values, or the NaN among them. */
#define GT_MAXIMUM(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define GT_MINIMUM(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

/* The type of the parts of T if that is complex, or else T, and a T made of two such parts. */
#define GT_PART __typeof__ (__real__ (T) 0)
#define GT_COMPLEX(real, imaginary) __builtin_complex ((GT_PART) (real), (GT_PART) (imaginary))

#define GT_EACH_ELEMENT(dtype, load, expression) \
  GT_SIMD for (gint64 i = 0; i < count; i++) \
    { \
      load; \
      out[i] = GT_NORMALIZE (dtype, expression); \
    }

/* In the forms with _TO, @Result is the output's type: guint8 for bools, say, or GT_PART.
 * A loop that calls one of these shares its code. */
#define GT_UNARY_LOOP_TO(dtype, Type, Result, name, expression) \
  G_NO_INLINE static void \
  name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    Result *out = (Result *) data[0]; \
    T *as = (T *) data[1]; \
    GT_EACH_ELEMENT (dtype, T a = as[i], expression) \
  }

#define GT_BINARY_LOOP_TO(dtype, Type, Result, name, expression) \
  G_NO_INLINE static void \
  name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    Result *out = (Result *) data[0]; \
    T *as = (T *) data[1], *bs = (T *) data[2]; \
    T a = as[0], b = bs[0]; \
    if (strides[1] == 0) \
      { GT_EACH_ELEMENT (dtype, T b = bs[i], expression) } \
    else if (strides[2] == 0) \
      { GT_EACH_ELEMENT (dtype, T a = as[i], expression) } \
    else \
      { GT_EACH_ELEMENT (dtype, T a = as[i]; T b = bs[i], expression) } \
  }

/* A third less code, for an expression in which a and b can change places. */
#define GT_SYMMETRIC_LOOP_TO(dtype, Type, Result, name, expression) \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    Result *out = (Result *) data[0]; \
    T *as = (T *) data[strides[1] == 0 ? 2 : 1], *bs = (T *) data[strides[1] == 0 ? 1 : 2]; \
    T b = bs[0]; \
    if (strides[1] == 0 || strides[2] == 0) \
      { GT_EACH_ELEMENT (dtype, T a = as[i], expression) } \
    else \
      { GT_EACH_ELEMENT (dtype, T a = as[i]; T b = bs[i], expression) } \
  }

#define GT_UNARY_LOOP(dtype, Type, name, expression) \
  GT_UNARY_LOOP_TO (dtype, Type, T, name, expression)
#define GT_BINARY_LOOP(dtype, Type, name, expression) \
  GT_BINARY_LOOP_TO (dtype, Type, T, name, expression)
#define GT_SYMMETRIC_LOOP(dtype, Type, name, expression) \
  GT_SYMMETRIC_LOOP_TO (dtype, Type, T, name, expression)

#define GT_TERNARY_LOOP(dtype, Type, name, expression) \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    T *out = (T *) data[0], *as = (T *) data[1], *bs = (T *) data[2], *cs = (T *) data[3]; \
    GT_EACH_ELEMENT (dtype, T a = as[i]; T b = bs[i]; T c = cs[i], expression) \
  }

/* One small loop, for an expression that cannot be vectorised: a call, or an integer division. */
#define GT_SERIAL_BINARY_LOOP(dtype, Type, name, expression) \
  G_NO_INLINE static void \
  name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    typedef Type T; \
    for (gint64 i = 0; i < count; i++) \
      { \
        T a = *(T *) (data[1] + i * strides[1]), b = *(T *) (data[2] + i * strides[2]); \
        ((T *) data[0])[i] = (expression); \
      } \
  }

/* Runs the binary loop of @other with the inputs exchanged. */
#define GT_SWAPPED_LOOP(dtype, Type, name, other) \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count) \
  { \
    other##_##dtype ((char *const[]){ data[0], data[2], data[1] }, \
                     (const gint64[]){ strides[0], strides[2], strides[1] }, count); \
  }

#define GT_TABLE_ENTRY(dtype, Type, name) [dtype] = name##_##dtype,

/* Gathers the functions name_GT_FLOAT32 and so on into gt_kernel_name. */
#define GT_KERNEL_TABLE(Kernel, name, DTYPES) \
  const Kernel GT_ISA_NAME (gt_kernel_##name) = { { DTYPES (GT_TABLE_ENTRY, name) } }

/* The same from any loops, which the GT_USE macros list. */
#define GT_KERNEL(name, ...) const GtKernel GT_ISA_NAME (gt_kernel_##name) = { { __VA_ARGS__ } }
#define GT_USE(name, DTYPES) DTYPES (GT_TABLE_ENTRY, name)
#define GT_SHARED_ENTRY(dtype, Type, loop) [dtype] = loop,
#define GT_USE_ONE(loop, DTYPES) DTYPES (GT_SHARED_ENTRY, loop)
#define GT_USE_COPY(DTYPES) GT_USE_ONE (gt_copy_loop, DTYPES)
/* The loops of the unsigned integers serve the signed ones too, where the bits are the same. */
#define GT_USE_SIGNLESS(name) \
  GT_USE (name, GT_UNSIGNED_INTEGERS) [GT_INT8] = name##_GT_UINT8, [GT_INT16] = name##_GT_UINT16, \
  [GT_INT32] = name##_GT_UINT32, [GT_INT64] = name##_GT_UINT64,

#define GT_UNARY_KERNEL(name, DTYPES, expression) \
  DTYPES (GT_UNARY_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, DTYPES)
#define GT_BINARY_KERNEL(name, DTYPES, expression) \
  DTYPES (GT_BINARY_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, DTYPES)
#define GT_TERNARY_KERNEL(name, DTYPES, expression) \
  DTYPES (GT_TERNARY_LOOP, name, expression) GT_KERNEL_TABLE (GtKernel, name, DTYPES)
/* clang-format on */
