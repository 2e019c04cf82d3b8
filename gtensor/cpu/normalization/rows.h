/* Tests with which softmax and the norms choose how to iterate over their rows. */
#pragma once

#include "gtensor/base/threads.h"
#include "gtensor/core/tensor.h"

/* Whether two tensors of the same sizes have the same dtype and strides. */
static inline gboolean
gt_have_same_layout (const GtTensor *a, const GtTensor *b)
{
  for (int dim = 0; dim < a->rank; dim++)
    if (a->sizes[dim] > 1 && a->strides[dim] != b->strides[dim])
      return FALSE;
  return a->dtype == b->dtype;
}

/* Whether threads should split each row, since whole rows would not balance the load. */
static inline gboolean
gt_rows_are_too_few (gint64 n_rows, gint64 length)
{
  int n_threads = gt_threads_for (length, GT_GRAIN / 2);

  return n_rows < 2 * n_threads && n_rows % n_threads != 0;
}
