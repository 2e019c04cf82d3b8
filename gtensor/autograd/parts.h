/* The nodes between a whole storage, seen as a flat tensor, and its views. */
#pragma once

#include "gtensor/autograd/node.h"

/* Stands for the elements of @part in the output of @storage. */
GtGradNode *gt_read_node_new (GtGradNode *storage, GtTensor *part);

/* Stands for the output of @storage with the elements of @part replaced by those of @edge, like
 * PyTorch's CopySlices. Either may be a constant. It borrows both. */
GtGradNode *gt_write_node_new (GtGradNode *storage, const GtTensor *part, GtGradEdge edge);
