/* Finds where a graph appends to one of its inputs and gives the result out, as a decoder does with
 * its keys and values. */
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

gboolean
gt_pass_find_caches (GtCompiler *compiler, GtNode *node, GError **error)
{
  if (gt_node_is (node, "Concat") && node->n_inputs == 2 && gt_edge_is_input (node->inputs[0])
      && gt_compiler_spend (compiler, compiler->graph->outputs->len)
      && g_ptr_array_find (compiler->graph->outputs, node->outputs[0], NULL))
    gt_node_add_int (node, "extends_cache", TRUE);
  return TRUE;
}
