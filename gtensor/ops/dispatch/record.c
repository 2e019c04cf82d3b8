#include "gtensor/ops/dispatch/record.h"

#include "gtensor/autograd/history.h"
#include "gtensor/ops/dispatch/call-node.h"
#include "gtensor/ops/dispatch/gradient.h"

gboolean
gt_is_operand (const GtOp *op, const GtArg *args, const GtTensor *tensor)
{
  const GtTensor *operand;

  GT_FOR_EACH_OPERAND (op, args, i, operand)
  {
    if (operand == tensor)
      return TRUE;
  }
  return FALSE;
}

static void
refuse (GtGradNode *node, const char *refusal)
{
  if (node->refusal == NULL)
    node->refusal = refusal;
}

gboolean
gt_record_begin (GtRecord *record, GtCall *call, const GtArg *args, GtTensor *target,
                 GError **error)
{
  const GtOp *op = record->op;
  const GtGradient *gradient = op->gradient;
  GtGradNode *node = gradient != NULL ? gt_call_node_new (op, args) : NULL;
  GtTensor *operand;

  record->target = target;
  if (node == NULL)
    return TRUE;

  record->node = node;
  node->takes_dnnl = gradient->takes_dnnl;
  GT_FOR_EACH_OPERAND (op, args, i, operand)
  {
    gboolean requires_grad = gt_tensor_requires_grad (operand);

    if (requires_grad)
      record->reads |= gradient->reads[i];
    if (requires_grad || !(gt_tensor_is_sparse (operand) && gradient->takes_sparse))
      refuse (node, gt_history_find_refusal (operand));
  }
  if (node->refusal != NULL)
    record->reads = 0;

  call->kept = record->kept;
  return gt_call_node_save (node, args, record->reads, target, error);
}

/* @buffer has space for GT_MAX_RESULTS. */
static GtTensors
list_results (const GtOp *op, GtArg *results, GtTensor **buffer)
{
  if (op->returns_list)
    return (GtTensors){ (GtTensor **) results[0].list->pdata, results[0].list->len };
  for (int i = 0; i < op->n_results; i++)
    buffer[i] = results[i].tensor;
  return (GtTensors){ buffer, op->n_results };
}

/* The operand that @result is a view of, or NULL. In a list of views, result number @place prefers
 * the operand of that number. */
static GtTensor *
find_base (const GtOp *op, const GtArg *args, const GtTensor *result, gsize place)
{
  GtTensor *base = NULL;
  GtTensor *operand;
  gsize input = 0;

  GT_FOR_EACH_OPERAND (op, args, i, operand)
  {
    if (operand == result)
      return NULL;
    if (gt_tensor_has_storage (operand) && operand->storage == result->storage
        && (base == NULL || input == place))
      base = operand;
    input++;
  }
  return base;
}

void
gt_record_views (const GtOp *op, const GtArg *args, GtArg *results)
{
  GtTensor *buffer[GT_MAX_RESULTS];
  GtTensors made = list_results (op, results, buffer);

  for (gsize i = 0; i < made.length && (op->gradient != NULL || op->is_composed); i++)
    {
      GtTensor *base =
          gt_may_be_view (made.values[i]) ? find_base (op, args, made.values[i], i) : NULL;

      /* A composed operator's inner calls have already grouped the views that they recorded. */
      if (base != NULL && made.values[i]->history.node == NULL)
        gt_history_add_view (made.values[i], base);
      /* A view of the implementation's own temporary would be in a group that lacks its history. */
      else if (op->gradient != NULL && !gt_is_operand (op, args, made.values[i]))
        gt_tensor_leave_view_group (made.values[i]);
    }
}

static gboolean
save_results (GtRecord *record, GtTensors made, GError **error)
{
  const GtOp *op = record->op;
  GtSaved **slots = record->node->saved + record->node->n_inputs;

  for (int i = 0; i < op->n_results + GT_MAX_KEPT; i++)
    {
      GtTensor *tensor = i >= op->n_results              ? record->kept[i - op->n_results]
                         : record->reads & GT_RESULT (i) ? made.values[i]
                                                         : NULL;

      if (tensor != NULL && (slots[i] = gt_saved_new (tensor, record->target, error)) == NULL)
        return FALSE;
    }
  return TRUE;
}

/* If a composed operator took a path with no gradient, returns a node that fails the backward pass,
 * so that the result is not mistaken for a constant. */
static GtGradNode *
find_missing_gradient (const GtOp *op, const GtArg *args, GtTensors made)
{
  for (gsize i = 0; i < made.length; i++)
    if (gt_tensor_requires_grad (made.values[i]) || gt_is_operand (op, args, made.values[i]))
      return NULL;

  GtGradNode *node = gt_call_node_new (op, args);
  if (node != NULL)
    refuse (node, _ ("there is no gradient for these arguments"));
  return node;
}

gboolean
gt_record_finish (GtRecord *record, const GtArg *args, GtArg *results, GError **error)
{
  const GtOp *op = record->op;
  GtTensor *buffer[GT_MAX_RESULTS] = { NULL };
  GtTensors made = list_results (op, results, buffer);

  if (!op->is_in_place)
    gt_record_views (op, args, results);
  if (op->is_composed)
    record->node = find_missing_gradient (op, args, made);

  GtGradNode *node = record->node;
  if (node != NULL)
    {
      for (gsize i = 0; i < made.length; i++)
        refuse (node, gt_history_find_refusal (made.values[i]));
      if (!save_results (record, made, error))
        return FALSE;
      gt_grad_node_set_outputs (node, made.values, made.length);
    }

  if (op->is_in_place)
    gt_history_set_edge (record->target, (GtGradEdge){ node, 0 });
  else if (node != NULL)
    for (guint i = 0; i < made.length; i++)
      /* An operand that comes straight back keeps its own history. */
      if (gt_is_unique (made.values[i]) || !gt_is_operand (op, args, made.values[i]))
        gt_history_start (made.values[i], (GtGradEdge){ node, i });
  return TRUE;
}

void
gt_record_clear (GtRecord *record)
{
  gt_unref (record->node);
  for (int i = 0; i < GT_MAX_KEPT; i++)
    gt_unref (record->kept[i]);
}
