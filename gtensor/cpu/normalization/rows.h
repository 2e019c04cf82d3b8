/* What softmax and the norms ask before they choose how to walk their rows. */
#pragma once

#include "gtensor/base/threads.h"
#include "gtensor/core/tensor.h"

/* Whether two tensors of the same sizes have each element at the same distance from their first. */
static inline gboolean
gt_rows_lie_alike (const GtTensor *a, const GtTensor *b)
{
  for (int dim = 0; dim < a->rank; dim++)
    if (a->sizes[dim] > 1 && a->strides[dim] != b->strides[dim])
      return FALSE;
  return a->dtype == b->dtype;
}

/* Whether threads had better share each row than take whole ones. */
static inline gboolean
gt_rows_are_too_few (gint64 n_rows, gint64 length)
{
  int n_threads = gt_threads_for (length, GT_GRAIN / 2);

  return n_rows < 2 * n_threads && n_rows % n_threads != 0;
}
