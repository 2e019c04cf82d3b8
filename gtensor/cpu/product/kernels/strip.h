/* The heart of the layer kernels: a strip of a few rows by two vectors of sums stays in registers,
 * while the rows' terms are broadcast against a panel of weights. On AVX2 that is 12 sums, 2
 * vectors of weights and 1 term, out of 16 registers. */
#pragma once

#include "gtensor/cpu/product/panel.h"
#include "gtensor/cpu/simd/loops.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#define STRIP_ROWS 8
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 8
#define STRIP_ROWS 6
#define X86(name) _mm256_##name
#else
#define LANES 4
#define STRIP_ROWS 6
#ifdef __SSE2__
#define X86(name) _mm_##name
#endif
#endif

#define PANEL (2 * LANES)

#define INLINE static inline __attribute__ ((always_inline))
#define UNROLLED _Pragma ("GCC unroll 8")

typedef float Vector
    __attribute__ ((vector_size (LANES * sizeof (float)), aligned (sizeof (float)), may_alias));
typedef gint32 Ints
    __attribute__ ((vector_size (LANES * sizeof (gint32)), aligned (sizeof (gint32)), may_alias));

/* What the intrinsics take for integers. */
typedef long long Register __attribute__ ((vector_size (sizeof (Ints))));

/* Runs @call with n_rows as a constant, which is what lets the sums be registers. */
/* clang-format off */
#define ROWS_CASE(rows, call) \
  case rows: \
    if ((rows) > STRIP_ROWS) \
      __builtin_unreachable (); \
    else \
      { \
        enum { n_rows = (rows) }; \
        call; \
      } \
    break;
#define WITH_CONSTANT_ROWS(count, call) \
  switch (count) \
    { \
      ROWS_CASE (1, call) ROWS_CASE (2, call) ROWS_CASE (3, call) ROWS_CASE (4, call) \
      ROWS_CASE (5, call) ROWS_CASE (6, call) ROWS_CASE (7, call) ROWS_CASE (8, call) \
    default: __builtin_unreachable (); \
    }
/* clang-format on */

INLINE Vector
splat (float value)
{
  return value - (Vector){ 0 };
}

/* Both give @value if either is NaN. */

INLINE Vector
at_least (Vector value, Vector limit)
{
#ifdef X86
  return X86 (max_ps) (limit, value);
#else
  return (Vector) (((limit > value) & (Ints) limit) | (~(limit > value) & (Ints) value));
#endif
}

INLINE Vector
at_most (Vector value, Vector limit)
{
#ifdef X86
  return X86 (min_ps) (limit, value);
#else
  return -at_least (-value, -limit);
#endif
}

/* Takes @count vectors of the same columns through @ops, which may be NULL. */
INLINE void
apply_column_ops (const GtColumnOp *ops, gint64 column, Vector *sums, int count)
{
  for (; ops != NULL && ops->values != NULL; ops++)
    {
      Vector values = *(const Vector *) (ops->values + column);

      UNROLLED
      for (int i = 0; i < count; i++)
        sums[i] = ops->multiplies ? sums[i] * values : sums[i] + values;
    }
}

INLINE Vector
polynomial (Vector x, const float *coefficients, int length)
{
  Vector sum = splat (coefficients[length - 1]);

  UNROLLED
  for (int i = length - 2; i >= 0; i--)
    sum = sum * x + coefficients[i];
  return sum;
}

/* The coefficients, from the constant up, are in a static array. */
#define VECTOR_POLYNOMIAL(x, coefficients) polynomial (x, coefficients, G_N_ELEMENTS (coefficients))

/* These two pin a sum to one register. Left to itself the compiler starts on later products early,
 * runs out of registers, and keeps sums in memory. */

INLINE Vector
add_product (Vector sum, Vector a, Vector b)
{
#ifdef __FMA__
  __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
#else
  return sum + a * b;
#endif
}

INLINE Ints
add_ints (Ints sum, Ints term)
{
#ifdef __AVX2__
  __asm__ volatile("vpaddd %1, %0, %0" : "+v"(sum) : "v"(term));
  return sum;
#else
  return sum + term;
#endif
}

/* Walks through memory that is wanted next, at the pace of the work on what came before. It moves
 * once for every two terms. */
typedef struct
{
  const char *address;
  gint64 step;
} Lookahead;

/* To cover @n_bytes while @n_terms are added. */
INLINE Lookahead
lookahead_new (const void *start, gint64 n_bytes, gint64 n_terms)
{
  return (Lookahead){ start, (2 * n_bytes + n_terms - 1) / n_terms };
}

INLINE void
look_ahead (Lookahead *ahead)
{
  __builtin_prefetch (ahead->address, 0, 2);
  ahead->address += ahead->step;
}

INLINE void
add_term (Vector sums[STRIP_ROWS][2], const float *const *rows, gint64 term, const Vector *weights,
          int n_rows, int n_vectors)
{
  Vector pair[2] = { weights[0], weights[1] };

  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      Vector factor = splat (rows[row][term]);

      UNROLLED
      for (int v = 0; v < n_vectors; v++)
        sums[row][v] = add_product (sums[row][v], factor, pair[v]);
    }
}

/* Adds terms @first to @end of each row, times rows of @weights that are @stride vectors apart.
 * Every instruction saved counts where two threads share a core, hence four terms at a time. */
INLINE void
add_products (Vector sums[STRIP_ROWS][2], const float *const *rows, gint64 first, gint64 end,
              const Vector *weights, gint64 stride, Lookahead *ahead, int n_rows, int n_vectors)
{
  gint64 term = first;

  for (; n_rows >= STRIP_ROWS - 2 && term + 4 <= end; term += 4, weights += 4 * stride)
    {
      look_ahead (ahead);
      add_term (sums, rows, term, weights, n_rows, n_vectors);
      add_term (sums, rows, term + 1, weights + stride, n_rows, n_vectors);
      look_ahead (ahead);
      add_term (sums, rows, term + 2, weights + 2 * stride, n_rows, n_vectors);
      add_term (sums, rows, term + 3, weights + 3 * stride, n_rows, n_vectors);
    }
#pragma GCC unroll 1
  for (; term < end; term++, weights += stride)
    add_term (sums, rows, term, weights, n_rows, n_vectors);
}

/* Strips share rows evenly, since one of only a few would not keep the multipliers busy: the first
 * n_tall have one more than the rest. */
typedef struct
{
  gint64 count, n_tall;
  int rows;
} Strips;

INLINE Strips
divide_rows (gint64 n_rows, int max_rows)
{
  gint64 count = (n_rows + max_rows - 1) / max_rows;
  int rows = max_rows - 1;

  while (rows * count >= n_rows)
    rows--;
  return (Strips){ count, n_rows - rows * count, rows };
}
