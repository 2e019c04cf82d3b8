/* The graph compiler. Each pass keeps what a graph computes, and leaves no dead node behind. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/model/graph.h"

/* Runs all passes on @graph and its subgraphs, which have no schedule yet. Afterwards every edge
 * is in use, or is an input or a node's output. @progress goes from 0 to 1, and may be NULL. */
gboolean gt_graph_compile (GtGraph *graph, const GtProgress *progress, GError **error);
