/* Leaves: the tensors that a caller wants gradients of, and the accumulation of those gradients. */
#pragma once

#include "gtensor/autograd/node.h"

gboolean gt_leaf_set_requires_grad (GtTensor *tensor, gboolean requires_grad, GError **error);

/* A new reference, or NULL if there is no gradient yet. */
GtTensor *gt_leaf_get_grad (GtTensor *tensor);

/* Shares the data of @grad, which may be NULL. */
gboolean gt_leaf_set_grad (GtTensor *tensor, GtTensor *grad, GError **error);

/* Whether the tensor of a leaf's node still lives, and still wants gradients through it. */
gboolean gt_leaf_node_is_live (GtGradNode *node);

/* Does every allocation ahead of the node's run, which then only stores or adds @sum. */
gboolean gt_leaf_node_prepare (GtGradNode *node, GtTensor **sum, GError **error);

/* Turns @sum, of which NULL stands for zeros, into a gradient to hand out: a strided tensor with
 * memory of its own, in the memory order of @like, so that updates read both alike. */
gboolean gt_leaf_settle (GtTensor **sum, const GtTensor *like, GError **error);
