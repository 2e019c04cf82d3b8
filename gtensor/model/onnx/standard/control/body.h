/* The subgraph of a node that runs it again and again. */
#pragma once

#include "gtensor/model/onnx/standard/control/sequence.h"
#include "gtensor/model/run.h"

typedef struct
{
  GtStep *step;
  const GtGraph *graph;
  /* The caller sets the declared inputs before each iteration, and takes the first outputs after
   * it. Each output from @first_collected on goes into a sequence instead. */
  GtValues inputs;
  GtValues outputs;
  int first_collected;
  GtValues collected;
} GtBody;

/* @body starts zeroed. */
gboolean gt_body_init (GtBody *body, GtStep *step, int first_collected, GError **error);
void gt_body_clear (GtBody *body);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtBody, gt_body_clear)

gboolean gt_body_run (GtBody *body, GtProgressRange range, GError **error);

/* Sequence @index, stacked along a new first dimension. */
GtTensor *gt_body_stack (const GtBody *body, int index, GError **error);

/* The range of iteration @index of @count in @whole. */
static inline GtProgressRange
gt_iteration_range (GtProgressRange whole, gint64 index, gint64 count)
{
  return gt_progress_range_part (whole, (double) index / (double) count,
                                 (double) (index + 1) / (double) count);
}

static inline int
gt_node_count_declared_inputs (const GtNode *node)
{
  return node->n_inputs - node->n_captures;
}

/* Fails unless the subgraph @name declares @n_inputs, and at least @n_outputs. */
gboolean gt_node_check_subgraph (const GtNode *node, const char *name, int n_inputs, int n_outputs,
                                 GError **error);
