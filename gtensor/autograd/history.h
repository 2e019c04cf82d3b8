/* How tensors come to stand for outputs of nodes, as results, as views and by being written. */
#pragma once

#include "gtensor/autograd/node.h"

/* A new reference to where @tensor comes from, after any write through its base or its views. */
GtGradEdge gt_history_get_edge (GtTensor *tensor);

/* Makes @tensor stand for @edge, which it borrows, because it was made or overwritten from that.
 * Integers and bools stay constants. */
void gt_history_set_edge (GtTensor *tensor, GtGradEdge edge);

/* The same when @tensor has the elements of @source, in any layout and dtype. */
void gt_history_pass (GtTensor *tensor, GtTensor *source);

/* Makes the new strided @view one of the family of @base, with which it shares a storage. It goes
 * before any gt_history_start(). */
void gt_history_add_view (GtTensor *view, GtTensor *base);

/* Gives a new result its @edge, which it borrows. Unlike a write, this leaves its family alone. */
void gt_history_start (GtTensor *result, GtGradEdge edge);

/* Whether writing even a constant into @tensor changes a gradient. */
static inline gboolean
gt_history_is_tracked (const GtTensor *tensor)
{
  const GtFamily *family = tensor->history.family;

  return tensor->history.node != NULL || (family != NULL && family->contents != NULL);
}

/* Whether a write into @tensor can be recorded. */
gboolean gt_history_check_write (const GtTensor *tensor, GError **error);

/* Records that @tensor is a constant from here on, if anything is being recorded. */
gboolean gt_history_cut (GtTensor *tensor, GError **error);

/* Whether it was set to require a gradient, and not computed from one that was. */
gboolean gt_history_is_leaf (const GtTensor *tensor);

/* The reason to refuse a gradient through @tensor, or NULL. */
const char *gt_history_find_refusal (const GtTensor *tensor);
