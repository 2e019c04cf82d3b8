/* Links tensors to the nodes that produced them (PyTorch's grad_fn): for results, views and
 * in-place writes. */
#pragma once

#include "gtensor/autograd/node.h"

/* A new reference to the edge that produced @tensor, allowing for writes through its base or
 * views. */
GtGradEdge gt_history_get_edge (GtTensor *tensor);

/* Records that @tensor was computed or overwritten from @edge, which it borrows. Integers and bools
 * stay constants. */
void gt_history_set_edge (GtTensor *tensor, GtGradEdge edge);

/* The same for a @tensor that is a copy of @source, in any layout and dtype. */
void gt_history_pass (GtTensor *tensor, GtTensor *source);

/* Adds the new strided @view to the view group of @base, whose storage it shares. Call it before
 * gt_history_start(). */
void gt_history_add_view (GtTensor *view, GtTensor *base);

/* Gives a new result its @edge, which it borrows. Unlike a write, this leaves its view group
 * alone. */
void gt_history_start (GtTensor *result, GtGradEdge edge);

/* Records that the new @result is the sum of the first @n_terms of @edges, each cast and broadcast
 * or summed to suit it, and that its slope in the others is 0. Borrows the node from @result, or
 * returns NULL if all are constants. */
GtGradNode *gt_history_start_sum (GtTensor *result, const GtGradEdge *edges, guint n_edges,
                                  guint n_terms);

/* A new tensor on the data of @saved, which came from @edge. */
GtTensor *gt_history_recall (GtTensor *saved, GtGradEdge edge);

/* Whether writing even a constant into @tensor changes a gradient. */
static inline gboolean
gt_history_is_tracked (const GtTensor *tensor)
{
  const GtViewGroup *view_group = tensor->history.view_group;

  return tensor->history.node != NULL || (view_group != NULL && view_group->contents != NULL);
}

/* Whether a write into @tensor can be recorded. */
gboolean gt_history_check_write (const GtTensor *tensor, GError **error);

/* Records that @tensor is a constant from here on, if anything is being recorded. */
gboolean gt_history_cut (GtTensor *tensor, GError **error);

/* Whether it was set to require a gradient, and not computed from one that was. */
gboolean gt_history_is_leaf (const GtTensor *tensor);

/* The reason to refuse a gradient through @tensor, or NULL. */
const char *gt_history_find_refusal (const GtTensor *tensor);
