/* The register blocking of all products: a strip of a few rows by two vectors of sums stays in
 * registers, while the rows' terms are broadcast against a panel of weights. On AVX2 that is 12
 * sums, 2 vectors of weights and 1 term, out of 16 registers. */
#pragma once

#include "gtensor/cpu/product/panel.h"
#include "gtensor/cpu/simd/vector.h"

#define STRIP_ROWS (N_VECTOR_REGISTERS > 16 ? 8 : 6)
#define PANEL (2 * LANES)
#define CACHE_LINE ((gint64) 64)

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

/* Takes @count vectors of the same columns through @ops, which may be NULL. */
INLINE void
apply_column_ops (const GtColumnOp *ops, gint64 column, Vector *sums, int count)
{
  for (; ops != NULL && ops->values != NULL; ops++)
    {
      Vector values = *(const Vector *) (ops->values + column);

      WHOLLY_UNROLLED
      for (int i = 0; i < count; i++)
        sums[i] = ops->multiplies ? sums[i] * values : sums[i] + values;
    }
}

/* Prefetches the next weights evenly over the work on the current ones: once for every two terms.
 */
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
  /* With few rows the weights pass quickly, and each line that is left out stalls the next panel.
   */
  if (G_UNLIKELY (ahead->step > CACHE_LINE))
    {
      __builtin_prefetch (ahead->address + CACHE_LINE, 0, 2);
      if (ahead->step > 2 * CACHE_LINE)
        {
          __builtin_prefetch (ahead->address + 2 * CACHE_LINE, 0, 2);
          __builtin_prefetch (ahead->address + 3 * CACHE_LINE, 0, 2);
        }
    }
  ahead->address += ahead->step;
}

/* One vector of columns has too few sums to hide their latency, so odd terms go to the second. */
INLINE void
add_term (Vector sums[STRIP_ROWS][2], const float *const *rows, gint64 term, const Vector *weights,
          int n_rows, int n_vectors, gboolean is_odd)
{
  int shift = n_vectors == 1 && is_odd;
  Vector pair[2] = { weights[0], weights[1] };

  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      Vector factor = splat (rows[row][term]);

      UNROLLED
      for (int v = 0; v < n_vectors; v++)
        sums[row][v + shift] = add_product (sums[row][v + shift], factor, pair[v]);
    }
}

/* Adds terms @first to @end of each row, times rows of @weights that are @stride vectors apart.
 * Unrolled by four, since loop overhead counts where two hardware threads share a core. */
INLINE void
add_products (Vector sums[STRIP_ROWS][2], const float *const *rows, gint64 first, gint64 end,
              const Vector *weights, gint64 stride, Lookahead *ahead, int n_rows, int n_vectors)
{
  gint64 term = first;

  for (; (n_rows >= STRIP_ROWS - 2 || n_vectors == 1) && term + 4 <= end;
       term += 4, weights += 4 * stride)
    {
      look_ahead (ahead);
      add_term (sums, rows, term, weights, n_rows, n_vectors, FALSE);
      add_term (sums, rows, term + 1, weights + stride, n_rows, n_vectors, TRUE);
      look_ahead (ahead);
      add_term (sums, rows, term + 2, weights + 2 * stride, n_rows, n_vectors, FALSE);
      add_term (sums, rows, term + 3, weights + 3 * stride, n_rows, n_vectors, TRUE);
    }
#pragma GCC unroll 1
  for (; term < end; term++, weights += stride)
    add_term (sums, rows, term, weights, n_rows, n_vectors, FALSE);
}

/* Ends the work of add_products(), which began with a second vector of 0. */
INLINE void
join_odd_terms (Vector sums[STRIP_ROWS][2], int n_rows, int n_vectors)
{
  if (n_vectors > 1)
    return;
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    sums[row][0] += sums[row][1];
}

/* Rows are divided evenly among strips, since a strip of only a few would leave the multipliers
 * idle: the first n_tall have one more than the rest. */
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
