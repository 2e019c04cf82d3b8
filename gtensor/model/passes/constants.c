/* Nodes that need not run: those that change nothing, and those whose inputs are all known. */
#include "gtensor/base/quota.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/model/run.h"

/* A folded result may be this many times as large as its inputs, which allows for dequantized
 * weights. A larger one is computed on each run instead, unless it is small. */
#define MAX_GROWTH 4
#define SMALL_BYTES ((gsize) 1 << 20)
/* While it is folded, a node may allocate this many times the limit on its result. */
#define SCRATCH_FACTOR 4

gboolean
gt_pass_drop_identities (GtCompiler *compiler, GtNode *node, GError **error)
{
  if (gt_node_op_is_standard (node->op, "Identity"))
    gt_edge_replace (node->outputs[0], node->inputs[0]);
  return TRUE;
}

typedef struct
{
  gsize stored;
  /* The size of the largest tensor if it were dense, which is large for an expanded view. Loops may
   * walk the other dimensions of an empty tensor, so a size of 0 counts as 1. */
  gsize spanned;
} Footprint;

static Footprint
measure (const GtValues *values)
{
  Footprint footprint = { 0 };

  for (gsize i = 0; i < values->length; i++)
    {
      const GtTensor *tensor = gt_value_peek_tensor (&values->items[i]);

      if (tensor == NULL)
        continue;

      gsize spanned = gt_dtype_size (tensor->dtype);
      for (int d = 0; d < tensor->rank; d++)
        spanned *= MAX (tensor->sizes[d], 1);
      footprint.stored += MIN (tensor->storage->n_bytes, gt_tensor_n_bytes (tensor));
      footprint.spanned = MAX (footprint.spanned, spanned);
    }
  return footprint;
}

static gboolean
is_foldable (const GtNode *node)
{
  for (int i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL && gt_edge_tensor (node->inputs[i]) == NULL)
      return FALSE;
  /* GT_NODE_TAKES_VALUES rules out the nodes with subgraphs or sequences. A layer cannot run before
   * its weights are packed. */
  return node->op->run != NULL && gt_node_get_layer (node) == NULL
         && !(node->op->flags & (GT_NODE_IS_RANDOM | GT_NODE_TAKES_VALUES | GT_NODE_IS_QUADRATIC));
}

static gboolean
has_read_elements (const GtNode *node, const GtValue *output)
{
  const GtTensor *input = gt_edge_tensor (gt_node_input (node, 0)),
                 *result = gt_value_peek_tensor (output);

  return !(node->op->flags & GT_NODE_READS_SIZES)
         && (input == NULL || result == NULL || input->storage != result->storage);
}

/* FALSE if the step fails, or would allocate more than @quota bytes. Either way its work is charged
 * to the folding allowance. */
static gboolean
run_within (GtCompiler *compiler, GtStep *step, gsize quota, gsize spanned)
{
  gsize outer_quota = gt_quota_exchange (quota);
  gboolean has_run = gt_step_run (step, NULL);
  gsize written = quota - gt_quota_exchange (outer_quota);

  /* Each input may be broadcast to the result. */
  gsize read = has_read_elements (step->node, step->outputs)
                   ? step->node->n_inputs * MAX (spanned, MIN (written, SMALL_BYTES))
                   : 0;
  gt_compiler_spend (compiler, MIN (read + written, compiler->folding_allowance));
  return has_run;
}

gboolean
gt_pass_fold_dequantized (GtCompiler *compiler, GtNode *node, GError **error)
{
  g_auto (GtValues) inputs = { 0 };
  g_auto (GtValues) outputs = { 0 };

  if (!is_foldable (node))
    return TRUE;
  if (!gt_values_init (&inputs, node->n_inputs, error)
      || !gt_values_init (&outputs, node->n_outputs, error))
    return FALSE;
  for (int i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL)
      inputs.items[i] = gt_value_copy (&node->inputs[i]->constant);

  /* An expanded input is likely to give a large result, so folding is not even tried. */
  Footprint given = measure (&inputs);
  gsize limit = MAX_GROWTH * given.stored + SMALL_BYTES;
  if (given.spanned > limit
      || MAX (given.spanned, SMALL_BYTES) > compiler->folding_allowance / MAX (node->n_inputs, 1))
    return TRUE;

  GtStep step = { .node = node, .inputs = inputs.items, .outputs = outputs.items };
  if (run_within (compiler, &step, MIN (SCRATCH_FACTOR * limit, compiler->folding_allowance),
                  given.spanned)
      && measure (&outputs).stored <= limit)
    gt_node_become_constant (node, outputs.items);
  return TRUE;
}

/* Quantized weights stay as they are, until the passes that pack them so have had their turn. */
gboolean
gt_pass_fold_constants (GtCompiler *compiler, GtNode *node, GError **error)
{
  return gt_node_op_is_standard (node->op, "DequantizeLinear")
         || gt_pass_fold_dequantized (compiler, node, error);
}
