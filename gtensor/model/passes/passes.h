/* The graph compiler. Each pass keeps what a graph computes, and leaves no dead node behind. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/model/graph.h"

/* What the passes over one model share. */
typedef struct
{
  /* May be NULL. */
  const GtProgress *progress;
  /* The bytes that constant folding may still read and write. After that, nodes are left to run
   * each time. */
  gsize folding_allowance;
  /* GtDefault by the storage of its value. May be NULL. */
  GHashTable *defaults;
  /* The graph that a pass is in. What it adds there comes before the node that it looks at. */
  GtGraph *graph;
  /* Whether the model has a layer in float16. */
  gboolean has_float16_layers;
} GtCompiler;

/* FALSE, and nothing is spent, if the allowance is less than @n_bytes. */
static inline gboolean
gt_compiler_spend (GtCompiler *compiler, gsize n_bytes)
{
  if (n_bytes > compiler->folding_allowance)
    return FALSE;
  compiler->folding_allowance -= n_bytes;
  return TRUE;
}

/* Looks at one node and those that feed it, and may rewrite them with the functions of edit.h. It
 * fails only for want of memory or by a cancel: what would fail to run is left for the run to
 * report. */
typedef gboolean GtPass (GtCompiler *compiler, GtNode *node, GError **error);

/* In the order in which they run. */
GtPass gt_pass_expand;
GtPass gt_pass_drop_identities;
GtPass gt_pass_fold_constants;
GtPass gt_pass_sink_into_subgraphs;
GtPass gt_pass_find_quantized_layers;
GtPass gt_pass_keep_bytes;
GtPass gt_pass_fold_dequantized;
GtPass gt_pass_find_activations;
GtPass gt_pass_find_layer_norms;
GtPass gt_pass_find_attention;
GtPass gt_pass_find_layers;
GtPass gt_pass_widen_float16;
GtPass gt_pass_find_caches;
GtPass gt_pass_fuse_into_layers;
GtPass gt_pass_fuse_requantization;
GtPass gt_pass_find_rearrangements;
GtPass gt_pass_fuse_elementwise;
GtPass gt_pass_merge_siblings;
GtPass gt_pass_pack_weights;
GtPass gt_pass_fuse_blocks;
GtPass gt_pass_join_in_place;

/* Applies @pass to the nodes of @graph and its subgraphs in order. With NULL it only removes the
 * dead nodes. Progress goes from @start to @end. */
gboolean gt_graph_run_pass (GtGraph *graph, GtPass *pass, GtCompiler *compiler, double start,
                            double end, GError **error);

/* Runs all passes on a graph that has no schedule yet. Afterwards every edge is in use, or is an
 * input or a node's output. Folding gets an allowance as large as the thread's quota. */
gboolean gt_graph_compile (GtGraph *graph, GHashTable *defaults, const GtProgress *progress,
                           GError **error);
