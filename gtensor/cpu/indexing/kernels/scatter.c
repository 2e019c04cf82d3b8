/* Writes through indices that are known to be in range. Values are combined with their elements one
 * at a time, row by row, so a sum has the rounding of a plain loop. */
#include "gtensor/cpu/indexing/indexed.h"
#include "gtensor/cpu/simd/vector.h"
#include "gtensor/cpu/tile.h"

#define BLOCK 512
#define PREFETCHED_ROWS 4

/* Combine one value, or @count contiguous values, with their elements. Both are inlined. */
typedef void (*JoinOne) (char *to, const char *from);
typedef void (*JoinRow) (char *to, const char *from, gint64 count);

INLINE gint64
index_at (const GtIndexedTile *tile, gint64 column, gint64 row)
{
  gint64 index = *(const gint64 *) gt_tile_at (&tile->indices, column, row).data;

  return index + (index >> 63 & tile->wrap);
}

INLINE gboolean
is_owned (const GtIndexedTile *tile, gint64 index)
{
  return (guint64) (index - tile->first_owned) < (guint64) tile->n_owned;
}

INLINE char *
element_at (const GtIndexedTile *tile, gint64 column, gint64 row)
{
  return gt_tile_at (&tile->base, column, row).data + index_at (tile, column, row) * tile->stride;
}

/* Lists this thread's columns in a block. It is branchless, since random indices would
 * mispredict. */
__attribute__ ((noinline)) static int
list_owned (const GtIndexedTile *shared, gint64 first, gint64 row, guint16 *owned)
{
  const GtIndexedTile tile = *shared;
  int count = (int) MIN (BLOCK, tile.columns - first);
  int n_owned = 0;

  for (int i = 0; i < count; i++)
    {
      owned[n_owned] = i;
      n_owned += is_owned (&tile, index_at (&tile, first + i, row));
    }
  return n_owned;
}

INLINE void
scatter_row (const GtIndexedTile *tile, gint64 row, gint64 to_size, gint64 from_size,
             JoinOne join_one, JoinRow join_row)
{
  char *to = element_at (tile, 0, row);
  const char *from = gt_tile_at (&tile->plain, 0, row).data;

  if (tile->base.column_stride == to_size && tile->plain.column_stride == from_size)
    join_row (to, from, tile->columns);
  else
    for (gint64 i = 0; i < tile->columns; i++)
      join_one (to + i * tile->base.column_stride, from + i * tile->plain.column_stride);
}

INLINE void
scatter (const GtIndexedTile *shared, gint64 to_size, gint64 from_size, JoinOne join_one,
         JoinRow join_row)
{
  /* Stores cannot alias a copy, so its fields stay in registers. */
  const GtIndexedTile tile = *shared;
  guint16 owned[BLOCK];

  for (gint64 row = 0; row < tile.rows; row++)
    if (tile.indices.column_stride == 0)
      {
        gint64 ahead = MIN (row + PREFETCHED_ROWS, tile.rows - 1);

        /* Prefetching another thread's row would evict it from that thread's cache. */
        __builtin_prefetch (is_owned (&tile, index_at (&tile, 0, ahead))
                                ? element_at (&tile, 0, ahead)
                                : tile.indices.data);
        if (is_owned (&tile, index_at (&tile, 0, row)))
          scatter_row (&tile, row, to_size, from_size, join_one, join_row);
      }
    else if (tile.n_owned == tile.size)
      for (gint64 column = 0; column < tile.columns; column++)
        join_one (element_at (&tile, column, row), gt_tile_at (&tile.plain, column, row).data);
    else
      for (gint64 first = 0; first < tile.columns; first += BLOCK)
        for (int i = 0, n_owned = list_owned (shared, first, row, owned); i < n_owned; i++)
          join_one (element_at (&tile, first + owned[i], row),
                    gt_tile_at (&tile.plain, first + owned[i], row).data);
}

/* The expression names the element a and the value b. */
#define SCATTER(dtype, T, name, expression) SCATTER_FROM (dtype, T, T, name, expression)
#define SCATTER_FROM(dtype, T, Value, name, expression)                                            \
  INLINE void name##_one_##dtype (char *to, const char *from)                                      \
  {                                                                                                \
    G_GNUC_UNUSED T a = *(T *) to;                                                                 \
    T b = *(const Value *) from;                                                                   \
    *(T *) to = GT_NORMALIZE (dtype, expression);                                                  \
  }                                                                                                \
  INLINE void name##_row_##dtype (char *to, const char *from, gint64 count)                        \
  {                                                                                                \
    GT_SIMD                                                                                        \
    for (gint64 i = 0; i < count; i++)                                                             \
      name##_one_##dtype (to + i * sizeof (T), from + i * sizeof (Value));                         \
  }                                                                                                \
  static void name##_##dtype (const GtIndexedTile *tile)                                           \
  {                                                                                                \
    scatter (tile, sizeof (T), sizeof (Value), name##_one_##dtype, name##_row_##dtype);            \
  }

/* Signed integers add and multiply as the unsigned ones do. */
/* clang-format off */
#define SUMMED(X, ...) GT_UNSIGNED_INTEGERS (X, __VA_ARGS__) GT_INEXACT (X, __VA_ARGS__)
#define SUMMED_TABLE(name, for_bools) \
  { \
    SUMMED (GT_TABLE_ENTRY, name) [GT_BOOL] = for_bools##_GT_BOOL, \
    [GT_INT8] = name##_GT_UINT8, [GT_INT16] = name##_GT_UINT16, \
    [GT_INT32] = name##_GT_UINT32, [GT_INT64] = name##_GT_UINT64, \
  }

GT_UNSIGNED_INTEGERS (SCATTER, replace, b)
SCATTER (GT_COMPLEX128, double complex, replace, b)
SUMMED (SCATTER, add, a + b)
SCATTER_FROM (GT_FLOAT64, double, float, add_single, a + b)
SCATTER_FROM (GT_COMPLEX128, double complex, float complex, add_single, a + b)
SUMMED (SCATTER, multiply, a * b)
GT_ORDERED (SCATTER, max, GT_MAXIMUM (a, b))
GT_ORDERED (SCATTER, min, a < b || a != a ? a : b)

const GtScatterKernel GT_ISA_NAME (gt_kernel_scatter) = {
  .replaces = {
    [1] = replace_GT_UINT8, [2] = replace_GT_UINT16, [4] = replace_GT_UINT32,
    [8] = replace_GT_UINT64, [16] = replace_GT_COMPLEX128,
  },
  .combines = {
    [GT_COMBINE_ADD] = SUMMED_TABLE (add, max),
    [GT_COMBINE_MULTIPLY] = SUMMED_TABLE (multiply, min),
    [GT_COMBINE_MAX] = { GT_ORDERED (GT_TABLE_ENTRY, max) },
    [GT_COMBINE_MIN] = { GT_ORDERED (GT_TABLE_ENTRY, min) },
  },
  .wide_adds = { [GT_FLOAT32] = add_single_GT_FLOAT64, [GT_COMPLEX64] = add_single_GT_COMPLEX128 },
};
/* clang-format on */
