/* MatMulNBits and MatMulBnb4, for the pass that packs their constant weights. */
#pragma once

#include "gtensor/cpu/product/nbit.h"
#include "gtensor/model/step.h"

/* Their inputs. The second has only the first three. */
enum
{
  GT_NBIT_INPUT,
  GT_NBIT_LEVELS,
  GT_NBIT_SCALES,
  GT_NBIT_ZERO_POINTS,
  GT_NBIT_GROUPS,
  GT_NBIT_BIAS,
  GT_MAX_NBIT_INPUTS
};

gboolean gt_node_is_nbit_product (const GtNode *node);

/* Checks the @inputs but the first, and describes the weights. It ignores the groups. */
gboolean gt_onnx_read_nbit_matrix (const GtNode *node, GtTensor *const *inputs,
                                   GtNbitMatrix *matrix, GError **error);

/* Checks the attributes "bits" and "block_size". */
gboolean gt_node_check_blocks (GtNode *node, GError **error);
