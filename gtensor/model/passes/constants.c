/* Nodes that need not run: those that change nothing, and those whose inputs are all known. */
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/model/run.h"

/* Dequantized weights are four times as large. What grows more is computed on each run instead,
 * unless it is small. */
#define MAX_GROWTH 4
#define SMALL_BYTES (1 << 20)

gboolean
gt_pass_drop_identities (GtGraph *graph, GtNode *node, GError **error)
{
  if (g_str_equal (node->op->name, "Identity"))
    gt_edge_replace (node->outputs[0], node->inputs[0]);
  return TRUE;
}

typedef struct
{
  gsize stored, spanned;
} Footprint;

static Footprint
measure (const GtValues *values)
{
  Footprint footprint = { 0 };

  for (gsize i = 0; i < values->length; i++)
    {
      const GtTensor *tensor = gt_value_peek_tensor (&values->items[i]);

      if (tensor != NULL)
        {
          footprint.stored += MIN (tensor->storage->n_bytes, gt_tensor_n_bytes (tensor));
          footprint.spanned = MAX (footprint.spanned, gt_tensor_n_bytes (tensor));
        }
    }
  return footprint;
}

static gboolean
is_foldable (const GtNode *node)
{
  guint position = 0;

  for (int i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL && gt_edge_tensor (node->inputs[i]) == NULL)
      return FALSE;
  return !(node->op->flags & GT_NODE_IS_RANDOM) && gt_node_next_graph (node, &position) == NULL;
}

gboolean
gt_pass_fold_constants (GtGraph *graph, GtNode *node, GError **error)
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

  /* An expanded input foretells a large result, which is then not even tried. */
  Footprint given = measure (&inputs);
  gsize limit = MAX_GROWTH * given.stored + SMALL_BYTES;
  if (given.spanned > limit || !gt_step_run (&(GtStep){ node, inputs.items, outputs.items }, NULL)
      || measure (&outputs).stored > limit)
    return TRUE;

  for (int i = 0; i < node->n_outputs; i++)
    if (node->outputs[i] != NULL && outputs.items[i].tag != GT_TAG_TENSOR)
      return TRUE;
  gt_node_become_constant (node, outputs.items);
  return TRUE;
}
