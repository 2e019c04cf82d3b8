/* Runs a kernel on every lane of a tensor, for softmax, sorting, top-k and their like. A lane here
 * is a 1-D slice along one dimension, not an element of a vector register. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

typedef struct
{
  GtLaneFunc func;
  /* Runs instead if it is set. */
  GtLaneBatchFunc batch_func;
  gconstpointer data;
  int dim;
  int n_outputs;
  int n_operands;
  /* Outputs first. Their sizes differ only along dim. */
  GtTensor *operands[GT_MAX_OPERANDS];
  /* What the kernel reads and writes; operands of other dtypes are converted on the way. */
  GtDType dtypes[GT_MAX_OPERANDS];
  gsize scratch_bytes;
} GtLanes;

gboolean gt_lanes_run (const GtLanes *lanes, GError **error);

/* The same for a kernel that can fail. It passes its errors to gt_keep_first_error(), along with
 * @first_error, which starts as NULL. */
gboolean gt_lanes_run_fallible (const GtLanes *lanes, GError **first_error, GError **error);

/* Takes @error. Any thread may call this. */
void gt_keep_first_error (GError **first_error, GError *error);
