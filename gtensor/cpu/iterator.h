/* The iterator over strided tensors, like PyTorch's TensorIterator: it broadcasts, sorts the
 * dimensions into memory order and merges them. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/tile.h"

typedef struct
{
  char *data;
  GtDType dtype;
  gint64 strides[GT_MAX_RANK]; /* in bytes */
} GtIterOperand;

/* Dimension 0 is the innermost. There are always at least two: a tile's columns and rows. */
typedef struct
{
  int n_operands;
  int rank;
  gint64 count;
  gint64 sizes[GT_MAX_RANK];
  GtIterOperand operands[GT_MAX_OPERANDS];
} GtIter;

#define GT_ALL_DIMS (~(GtDimSet) 0)

/* Walks the dimensions @dims of @sizes, none of them 0, to which @tensors broadcast. The order
 * follows the memory of the first tensor, then that of the others. */
void gt_iter_init (GtIter *iter, GtInts sizes, GtDimSet dims, GtTensor *const *tensors,
                   int n_tensors);

/* Moves dimension @dim inwards, to @place. */
void gt_iter_move_dim (GtIter *iter, int dim, int place);

/* Cuts dimension @dim into steps of @step elements, the last of which may be short. */
void gt_iter_coarsen (GtIter *iter, int dim, gint64 step);

/* A position in an iteration. */
typedef struct
{
  gint64 index[GT_MAX_RANK];
  gint64 offsets[GT_MAX_OPERANDS]; /* in bytes */
} GtCursor;

void gt_iter_seek (const GtIter *iter, gint64 position, GtCursor *cursor);

static inline void
gt_iter_next (const GtIter *iter, GtCursor *cursor)
{
  for (int d = 0; d < iter->rank; d++)
    {
      gboolean wraps = ++cursor->index[d] == iter->sizes[d];
      gint64 steps = wraps ? 1 - iter->sizes[d] : 1;

      for (int i = 0; i < iter->n_operands; i++)
        cursor->offsets[i] += steps * iter->operands[i].strides[d];
      if (!wraps)
        return;
      cursor->index[d] = 0;
    }
}

/* The two innermost dimensions of one operand, @offset bytes from its start. */
static inline GtTile
gt_iter_tile (const GtIter *iter, int operand, gint64 offset)
{
  const GtIterOperand *source = &iter->operands[operand];

  return (GtTile){ source->data + offset, source->dtype, source->strides[0], source->strides[1] };
}
