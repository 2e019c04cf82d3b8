/* Runs an elementwise loop over strided tensors of any layout and dtype. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

typedef struct
{
  /* NULL copies the one input to the output. */
  GtLoop loop;
  int n_operands;
  /* The output first. The inputs broadcast to it, and overlap it exactly or not at all. */
  GtTensor *operands[GT_MAX_OPERANDS];
  /* What the loop reads and writes; operands of other dtypes are converted on the way. */
  GtDType dtypes[GT_MAX_OPERANDS];
  /* Unless it is NULL, the loop gets this as data[GT_MAX_OPERANDS], and no stride of 0. */
  gconstpointer data;
} GtMap;

void gt_map_run (const GtMap *map);

/* Runs @map into an output of the inputs' broadcast sizes, and returns that. It is @out if that
 * has those sizes and is safe to write while the inputs are read, or else a new tensor of @dtype.
 * The caller has checked that @out, which may be NULL, can be written. */
GtTensor *gt_map_into (GtMap *map, GtDType dtype, GtTensor *out, GError **error);
