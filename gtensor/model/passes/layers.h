/* What the passes that make or extend layers share. A product is a convolution or a matrix product
 * of any dtype. */
#pragma once

#include "gtensor/model/fused/layer.h"
#include "gtensor/model/passes/match.h"

/* One of floats, with its weights as input 1 and perhaps a bias as input 2. */
static inline gboolean
gt_node_is_product (const GtNode *node)
{
  return gt_node_is (node, "Conv") || gt_node_is (node, "MatMul") || gt_node_is (node, "Gemm");
}

/* An expanded constant could stand for more weights than any memory holds. @weight may be NULL. */
static inline gboolean
gt_tensor_is_stored_whole (const GtTensor *weight)
{
  return weight != NULL && weight->numel > 0
         && gt_tensor_n_bytes (weight) <= weight->storage->n_bytes;
}

/* Whether a layer can stand for @node, with this @weight or @bias. Each may be NULL, and then not.
 */
gboolean gt_product_suits_layer (const GtNode *node, const GtTensor *weight);
gboolean gt_product_suits_bias (const GtNode *node, const GtTensor *bias, GtDType dtype,
                                gint64 n_outputs);

/* Whether @edge has float32 and four dimensions in every run, as the layers before it show. */
gboolean gt_match_images (const GtEdge *edge);

/* Whether @node is a layer that convolves images with a window of one pixel, in one group. */
gboolean gt_node_is_pointwise (const GtNode *node);

/* The dimension of its weights that counts the outputs. */
int gt_product_output_dim (const GtNode *node);

GtLayerState *gt_layer_state_new_for (const GtNode *node, GtTensor *weight, GtDType dtype,
                                      GError **error);

/* @bias may be NULL. */
gboolean gt_layer_state_set_bias (GtLayerState *state, GtTensor *bias, GError **error);

/* Takes @state. The node gets the name and attributes of @source: itself, or a node that dies. */
void gt_node_become_layer (GtNode *node, GtNode *source, GtLayerState *state, GtEdge *const *inputs,
                           int n_inputs);

/* Makes @node the @layer that feeds it, with another input @index. */
void gt_node_take_over_layer (GtNode *node, GtNode *layer, int index, GtEdge *input);
