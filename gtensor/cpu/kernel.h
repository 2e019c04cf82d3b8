/* The interface between the generic drivers in this folder and the kernels in each kernels/ folder.
 * A driver handles layouts, dtypes and threads. A kernel is built once per instruction set. */
#pragma once

#include "gtensor/base/dtype.h"
#include "gtensor/cpu/isa.h"

#define GT_MAX_OPERANDS 4

/* Computes @count elements of data[0] from those of the other operands. Strides count bytes. Every
 * operand is contiguous, except that in a loop of two inputs one of them may have stride 0. */
typedef void (*GtLoop) (char *const *data, const gint64 *strides, gint64 count);

/* An elementwise operation. The dtypes that it does not take have no loop. */
typedef struct
{
  GtLoop loops[GT_N_DTYPES];
} GtKernel;

/* Reduces @count contiguous values, at least one, to one. */
typedef void (*GtFold) (gpointer result, gconstpointer values, gint64 count);

typedef struct
{
  GtFold folds[GT_N_DTYPES];
  /* The same operation on two arrays of partial results. */
  const GtKernel *combine;
  /* The result for no values. */
  gint64 identity;
} GtReductionKernel;

/* Works on one contiguous line of each operand, outputs first. */
typedef void (*GtLaneFunc) (char *const *lanes, const gint64 *lengths, gpointer scratch,
                            gconstpointer data);

typedef struct
{
  GtLaneFunc loops[GT_N_DTYPES];
} GtLaneKernel;

/* Rows and columns of elements. Strides count bytes. */
typedef struct
{
  char *data;
  GtDType dtype;
  gint64 column_stride;
  gint64 row_stride;
} GtTile;

/* The same as a GtLaneFunc, for @count lines at once: the rows of @tiles. */
typedef void (*GtLaneBatchFunc) (const GtTile *tiles, const gint64 *lengths, gint64 count,
                                 gpointer scratch, gconstpointer data);

typedef void (*GtMove) (const GtTile *to, const GtTile *from, gint64 columns, gint64 rows);
typedef void (*GtCast) (gpointer to, gconstpointer from, gint64 count);

typedef struct
{
  /* By the size of an element. */
  GtMove moves[GT_MAX_ITEM_SIZE + 1];
  /* Copies with non-temporal stores. The thread must call finish_streaming() when done. */
  void (*stream) (char *to, const char *from, gint64 n_bytes);
  void (*finish_streaming) (void);
} GtMoveKernel;

typedef struct
{
  GtCast to_from[GT_N_DTYPES][GT_N_DTYPES];
} GtCastKernel;

GT_ISA_DECLARE (GtMoveKernel, gt_kernel_move);
GT_ISA_DECLARE (GtCastKernel, gt_kernel_cast);
