/* The backward pass. It runs on the caller's thread, and any number of threads may each run one.
 *
 * @gradient has the sizes of @root. If @root has one element it may be NULL, for 1. Unless @retains
 * (PyTorch's retain_graph), each node frees its saved tensors once it has run. */
#pragma once

#include "gtensor/core/tensor.h"

/* Adds to the gradient of every leaf that @root depends on. */
gboolean gt_backward (GtTensor *root, GtTensor *gradient, gboolean retains, GError **error);

typedef enum
{
  GT_GRAPH_FREE,
  GT_GRAPH_RETAIN,
  /* Retains it, and records the pass too, as PyTorch's create_graph does. */
  GT_GRAPH_CREATE,
} GtGraphUse;

/* Returns the gradients of @inputs instead, and runs only the nodes that lead to those. */
GPtrArray *gt_compute_gradients (GtTensor *root, GtTensor *const *inputs, gsize n_inputs,
                                 GtTensor *gradient, GtGraphUse use, GError **error);
