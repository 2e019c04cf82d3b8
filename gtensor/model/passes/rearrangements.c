/* Finds a Transpose between two Reshape nodes, and any more of either that follow. */
#include "gtensor/model/fused/rearrangement.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

#define MAX_CODES 64

typedef struct
{
  gint64 codes[MAX_CODES];
  GtEdge *inputs[1 + MAX_CODES];
  int n_codes, n_inputs;
} Chain;

/* FALSE if @node, which may be NULL, cannot be appended. */
static gboolean
append (Chain *chain, const GtNode *node)
{
  if (node == NULL)
    return FALSE;

  gboolean is_fused = node->op == &gt_fused_rearrangement;
  gboolean is_reshape = gt_node_is (node, "Reshape") && gt_node_input (node, 1) != NULL;
  GtInts values = is_fused                         ? gt_node_get_ints (node, "steps")
                  : gt_node_is (node, "Transpose") ? gt_node_get_ints (node, "perm")
                                                   : GT_NO_INTS;

  if ((values.length == 0 && !is_reshape) || values.length >= (gsize) (MAX_CODES - chain->n_codes))
    return FALSE;
  if (is_reshape)
    chain->codes[chain->n_codes++] =
        gt_node_get_int (node, "allowzero", 0) ? GT_RESHAPE_ALLOWING_ZERO : GT_RESHAPE;
  else if (!is_fused)
    chain->codes[chain->n_codes++] = (gint64) values.length;
  for (gsize i = 0; i < values.length; i++)
    chain->codes[chain->n_codes++] = values.values[i];
  for (int i = chain->n_inputs > 0; i < node->n_inputs; i++)
    chain->inputs[chain->n_inputs++] = node->inputs[i];
  return TRUE;
}

gboolean
gt_pass_find_rearrangements (GtCompiler *compiler, GtNode *node, GError **error)
{
  const GtEdge *input = gt_node_input (node, 0);
  const GtNode *before = input != NULL && input->n_uses == 1 ? input->producer : NULL;
  Chain chain = { .n_codes = 0 };

  if (before == NULL
      || (before->op != &gt_fused_rearrangement
          && !(gt_node_is (node, "Reshape") && gt_node_is (before, "Transpose")
               && append (&chain, gt_match (before->inputs[0], "Reshape"))))
      || !append (&chain, before) || !append (&chain, node))
    return TRUE;
  gt_node_become (node, &gt_fused_rearrangement, chain.inputs, chain.n_inputs);
  gt_with_ints (node->outputs[0], "steps", (GtInts){ chain.codes, chain.n_codes });
  return TRUE;
}
