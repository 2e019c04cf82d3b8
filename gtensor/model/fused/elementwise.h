/* A tree of elementwise nodes, which takes float32 through all of them while it is in the cache. */
#pragma once

#include "gtensor/model/step.h"

#define GT_MAX_FUSED_NODES 8

/* Its state is the original nodes; see original.h. */
extern const GtNodeOp gt_fused_elementwise;

/* Whether @node, which may be NULL, can be one of them. */
gboolean gt_node_is_elementwise (const GtNode *node);
