/* Gather and scatter through a tensor of indices.
 *
 * Three operands broadcast to one shape: the indices, the plain operand and the base. The plain one
 * is the result of a gather, or the values of a scatter. The base is the indexed tensor as it would
 * be if every index were 0. So element i is at base[i] + indices[i] × stride. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

typedef struct
{
  GtTensor *tensor; /* int64 */
  /* Of the indexed dimension. The stride counts elements. */
  gint64 size;
  gint64 stride;
  /* Added to a negative index: the size, or 0 if such an index is out of range. */
  gint64 wrap;
} GtIndices;

/* How a scattered value is combined with the element that it is written to. */
typedef enum
{
  GT_COMBINE_REPLACE,
  GT_COMBINE_ADD,
  GT_COMBINE_MULTIPLY,
  GT_COMBINE_MAX,
  GT_COMBINE_MIN,
  GT_N_COMBINES
} GtCombine;

/* These three return whether every index is in range, and stop early if not. */

gboolean gt_cpu_check_indices (const GtIndices *indices);

gboolean gt_cpu_gather (GtTensor *result, GtTensor *base, const GtIndices *indices);

/* @offsets = @previous + indices × stride. Both are int64, and may be the same tensor. */
gboolean gt_cpu_locate (GtTensor *offsets, GtTensor *previous, const GtIndices *indices);

/* The indices are in range, and neither they nor @values overlap what is written. @base has the
 * whole shape, with stride 0 in just those dimensions along which an element may be indexed twice;
 * if there are several, the indices are contiguous. Each element then gets its values in row-major
 * order, at any thread count, and long sums are kept in double precision. Only GT_COMBINE_REPLACE
 * takes the 16-bit floats. */
gboolean gt_cpu_scatter (GtTensor *base, GtTensor *values, const GtIndices *indices,
                         GtCombine combine, GError **error);

/* The elements of @source where @mask is true, as a vector. Both are contiguous and of one size. */
GtTensor *gt_cpu_compress (GtTensor *source, GtTensor *mask, GError **error);

/* What the kernels see. */

typedef struct
{
  GtTile indices;
  GtTile plain;
  GtTile base;
  gint64 columns;
  gint64 rows;
  gint64 size;
  gint64 stride; /* in bytes, except to locate */
  gint64 wrap;
  /* A write skips the indices outside this range, which are another thread's. */
  gint64 first_owned;
  gint64 n_owned;
} GtIndexedTile;

typedef gboolean (*GtIndexedLoop) (const GtIndexedTile *tile);

/* Copies the first @n_selected elements of @from whose byte of @mask is not 0. */
typedef void (*GtCompress) (char *to, const char *from, const guint8 *mask, gint64 n_selected);

typedef struct
{
  GtIndexedLoop check;
  GtIndexedLoop locate;
  gint64 (*count_true) (const guint8 *mask, gint64 length);
  /* By the size of an element. */
  GtIndexedLoop gathers[GT_MAX_ITEM_SIZE + 1];
  GtCompress compresses[GT_MAX_ITEM_SIZE + 1];
} GtGatherKernel;

typedef void (*GtScatterLoop) (const GtIndexedTile *tile);

typedef struct
{
  /* By the size of an element. */
  GtScatterLoop replaces[GT_MAX_ITEM_SIZE + 1];
  GtScatterLoop combines[GT_N_COMBINES][GT_N_DTYPES];
  /* Add single-precision values to a double-precision base. */
  GtScatterLoop wide_adds[GT_N_DTYPES];
} GtScatterKernel;

GT_ISA_DECLARE (GtGatherKernel, gt_kernel_gather);
GT_ISA_DECLARE (GtScatterKernel, gt_kernel_scatter);
