#include "gtensor/ops/dispatch/record.h"

#include "gtensor/autograd/history.h"
#include "gtensor/ops/dispatch/gradient.h"

/* Its inputs are all the tensors among the arguments. Its saved slots are one for each of those,
 * then the results, then what the implementation kept. */
typedef struct
{
  GtGradNode node;
  const GtOp *op;
  /* For each input that is not saved, a placeholder. */
  GtTensor **operands;
  /* Lists of integers and strings are owned copies. Of tensor arguments, only the count is
   * valid. */
  GtArg args[];
} CallNode;

/* Runs the statement for each tensor among the arguments, with the argument's position. */
#define FOR_EACH_OPERAND(op, args, position, operand)                                              \
  for (int position = 0; position < (op)->n_params; position++)                                    \
    for (GtTensors rest = gt_arg_tensors (&(op)->params[position], &(args)[position]);             \
         rest.length > 0 && ((operand) = *rest.values, TRUE); rest.values++, rest.length--)

gboolean
gt_is_operand (const GtOp *op, const GtArg *args, const GtTensor *tensor)
{
  const GtTensor *operand;

  FOR_EACH_OPERAND (op, args, i, operand)
  {
    if (operand == tensor)
      return TRUE;
  }
  return FALSE;
}

static gboolean
call_backward (const GtFlow *flow, GError **error)
{
  const CallNode *self = (CallNode *) flow->node;
  const GtOp *op = self->op;
  guint n_inputs = self->node.n_inputs;
  g_autofree GtTensor **operands = g_new0 (GtTensor *, n_inputs);
  GtBackward back = { .op = op,
                      .kept = flow->saved + n_inputs + op->n_results,
                      .grad = flow->grads[0],
                      .grads = flow->grads,
                      .n_results = self->node.n_outputs,
                      .flow = flow };

  for (guint i = 0; i < n_inputs; i++)
    operands[i] = flow->saved[i] != NULL ? flow->saved[i] : self->operands[i];
  for (int i = 0; i < op->n_results && !op->returns_list; i++)
    back.results[i] =
        flow->saved[n_inputs + i] != NULL ? flow->saved[n_inputs + i] : self->node.outputs[i];
  for (int i = 0; i < op->n_params; i++)
    {
      guint first = back.first_input[i];
      gsize length = gt_arg_tensors (&op->params[i], &self->args[i]).length;

      back.args[i] = self->args[i];
      back.first_input[i + 1] = first + length;
      if (length > 0 && op->params[i].type == GT_ARG_TENSOR)
        back.args[i].tensor = operands[first];
      else if (length > 0)
        back.args[i].tensors.values = operands + first;
    }
  return op->gradient->backward (&back, error);
}

static void
call_clear (GtGradNode *node)
{
  CallNode *self = (CallNode *) node;

  for (int i = 0; i < self->op->n_params; i++)
    if (self->op->params[i].type == GT_ARG_INTS)
      g_free ((gpointer) self->args[i].ints.values);
    else if (self->op->params[i].type == GT_ARG_STRING)
      g_free ((gpointer) self->args[i].string);
  for (guint i = 0; i < node->n_inputs; i++)
    gt_unref (self->operands[i]);
  g_free (self->operands);
}

static const GtGradNodeClass call_class = { .parent.dispose = gt_grad_node_dispose,
                                            .backward = call_backward,
                                            .clear = call_clear };

static GtArg
copy_argument (GtArgType type, GtArg arg)
{
  if (type == GT_ARG_INTS)
    arg.ints.values = g_memdup2 (arg.ints.values, arg.ints.length * sizeof (gint64));
  else if (type == GT_ARG_STRING)
    arg.string = g_strdup (arg.string);
  else if (type == GT_ARG_GENERATOR)
    arg.generator = NULL;
  return arg;
}

/* With its inputs set and nothing saved. NULL if no operand requires a gradient. */
static CallNode *
call_node_new (const GtOp *op, const GtArg *args)
{
  gboolean has_history = FALSE;
  GtTensor *operand;
  guint n_inputs = 0;

  FOR_EACH_OPERAND (op, args, i, operand)
  {
    has_history |= gt_tensor_requires_grad (operand);
    n_inputs++;
  }
  if (!has_history)
    return NULL;

  CallNode *self = gt_grad_node_new (&call_class, sizeof *self + op->n_params * sizeof *args,
                                     op->name, n_inputs, n_inputs + op->n_results + GT_MAX_KEPT);
  GtGradEdge *input = self->node.inputs;
  self->op = op;
  self->operands = g_new0 (GtTensor *, n_inputs);
  for (int i = 0; i < op->n_params; i++)
    self->args[i] = copy_argument (op->params[i].type, args[i]);
  FOR_EACH_OPERAND (op, args, i, operand) { *input++ = gt_history_get_edge (operand); }
  return self;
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
  CallNode *self = gradient != NULL ? call_node_new (op, args) : NULL;
  GtTensor *operand;
  guint input = 0;

  record->target = target;
  if (self == NULL)
    return TRUE;

  record->node = &self->node;
  self->node.takes_dnnl = gradient->takes_dnnl;
  FOR_EACH_OPERAND (op, args, i, operand)
  {
    gboolean requires_grad = gt_tensor_requires_grad (operand);

    if (requires_grad)
      record->reads |= gradient->reads[i];
    if (requires_grad || !(gt_tensor_is_sparse (operand) && gradient->takes_sparse))
      refuse (&self->node, gt_history_find_refusal (operand));
  }
  if (self->node.refusal != NULL)
    record->reads = 0;

  FOR_EACH_OPERAND (op, args, i, operand)
  {
    if (!(record->reads & GT_ARG (i)))
      self->operands[input] = gt_tensor_new_placeholder (operand);
    else if ((self->node.saved[input] = gt_saved_new (operand, target, error)) == NULL)
      return FALSE;
    input++;
  }
  call->kept = record->kept;
  return TRUE;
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

  FOR_EACH_OPERAND (op, args, i, operand)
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

  GtGradNode *node = (GtGradNode *) call_node_new (op, args);
  if (node != NULL)
    refuse (node, _ ("there is no gradient for these arguments"));
  return node;
}

gboolean
gt_record_finish (GtRecord *record, const GtArg *args, GtArg *results, GError **error)
{
  const GtOp *op = record->op;
  GtTensor *buffer[GT_MAX_RESULTS];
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
