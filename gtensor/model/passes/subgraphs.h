/* What lets a pass see through a node with subgraphs. Other nodes are left as they are. */
#pragma once

#include "gtensor/model/graph.h"

/* Before a pass enters them: links each capture to its outer edge, and has what reads one that has
 * become constant read a constant. */
void gt_node_inform_subgraphs (GtNode *node);

/* After a pass has left them. */
void gt_node_drop_unused_captures (GtNode *node);
