/* Joins elementwise nodes whose results nothing else reads. */
#include "gtensor/model/fused/elementwise.h"

#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/passes.h"

typedef struct
{
  GtEdge *inputs[GT_MAX_FUSED_NODES + 1];
  int n_inputs, n_nodes;
} Tree;

static void
add_node (Tree *tree, const GtNode *node)
{
  tree->n_nodes++;
  for (int i = 0; i < node->n_inputs; i++)
    {
      GtEdge *edge = node->inputs[i];
      int place = 0;

      while (place < tree->n_inputs && tree->inputs[place] != edge)
        place++;
      if (edge->n_uses == 1 && tree->n_nodes < GT_MAX_FUSED_NODES
          && gt_node_is_elementwise (edge->producer))
        add_node (tree, edge->producer);
      else if (place == tree->n_inputs && gt_edge_tensor (edge) == NULL)
        tree->inputs[tree->n_inputs++] = edge;
    }
}

gboolean
gt_pass_fuse_elementwise (GtCompiler *compiler, GtNode *node, GError **error)
{
  Tree tree = { .n_nodes = 0 };

  /* A tree is taken whole, from its last node. */
  if (!gt_node_is_elementwise (node)
      || (node->outputs[0]->n_uses == 1 && gt_node_is_elementwise (node->outputs[0]->reader)))
    return TRUE;
  add_node (&tree, node);
  if (tree.n_nodes > 1 && tree.n_inputs > 0)
    gt_node_become_fused (node, &gt_fused_elementwise, tree.inputs, tree.n_inputs);
  return TRUE;
}
