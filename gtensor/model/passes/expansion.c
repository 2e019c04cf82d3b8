/* Replaces each operator that is made of others with those, so that later passes know only these.
 */
#include "gtensor/model/emit.h"
#include "gtensor/model/passes/passes.h"

gboolean
gt_pass_expand (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtEmitter emitter = { compiler->graph, node };

  if (node->op->expand == NULL)
    return TRUE;
  node->origin = node->op->name;
  node->op->expand (&emitter);
  return gt_emitter_finish (&emitter, error);
}
