/* The subgraph that a fused node replaced. Sizes, dtypes and values are not known until the run, so
 * the node falls back on this subgraph for those that its kernel does not cover. */
#pragma once

#include "gtensor/model/step.h"

/* Copies the nodes between @inputs and the output of @root, as the state for a node that has those
 * inputs. They have no subgraph, and one output. */
GtObject *gt_original_new (const GtNode *root, GtEdge *const *inputs, int n_inputs);

/* The output of those nodes. The inputs are their edges of the lowest indices, in order. */
const GtEdge *gt_original_get_result (const GtNode *node);

/* Whether the original nodes of @node agree that their inputs may be of @dtype. */
gboolean gt_original_takes (const GtNode *node, GtDType dtype);

/* Makes them take float32 where they took float16. */
gboolean gt_original_widen (const GtNode *node, GError **error);

/* Converts a float16 tensor to float32, and leaves any other value as it is. */
gboolean gt_value_widen_float16 (GtValue *value, GError **error);

/* Whether that holds for all inputs of @step, which are floats of one dtype. */
gboolean gt_step_has_original_dtype (const GtStep *step);

gboolean gt_step_run_original (GtStep *step, GError **error);
