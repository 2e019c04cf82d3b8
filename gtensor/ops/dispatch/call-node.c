#include "gtensor/ops/dispatch/call-node.h"

#include "gtensor/autograd/history.h"
#include "gtensor/ops/dispatch/formula.h"

#define NO_POSITION (-1)

typedef struct
{
  GtGradNode node;
  const GtOp *op;
  /* Unless NO_POSITION, the node is an adjoint: it stands for the gradient of this argument, in
   * which the operator is linear, and has the gradient of the result in that argument's place. */
  int adjoint_of;
  /* For each input that is not saved, a placeholder. */
  GtTensor **operands;
  /* Lists of integers and strings are owned copies. Of tensor arguments, only the count is
   * valid. */
  GtArg args[];
} CallNode;

/* Runs the operator's gradient for one argument, and adds it to @sum. */
static gboolean
run_for_one (const GtBackward *back, int position, GtTensor **sum, GError **error)
{
  g_autofree GtTensor ***sums = g_new0 (GtTensor **, back->flow->node->n_inputs);
  /* The other arguments need it too, so it must not count as scratch. */
  g_autoptr (GtTensor) grad = gt_ref (back->grad);
  GtFlow flow = *back->flow;
  GtBackward alone = *back;

  sums[back->first_input[position]] = sum;
  flow.sums = sums;
  alone.flow = &flow;
  return back->op->gradient->backward (&alone, error);
}

/* Computes the gradient of a linear argument by the usual kernels, and records it as an adjoint. */
static gboolean
give_adjoint (const GtBackward *back, int position, GError **error)
{
  const GtOp *op = back->op;
  g_autoptr (GtTensor) gradient = NULL;
  GtArg args[GT_MAX_PARAMS];

  gt_grad_set_enabled (FALSE);
  gboolean has_run = run_for_one (back, position, &gradient, error);
  gt_grad_set_enabled (TRUE);
  if (!has_run || gradient == NULL)
    return has_run;

  memcpy (args, back->args, sizeof args);
  for (int i = 0; i < op->n_params; i++)
    if (op->params[i].type == GT_ARG_TENSOR && !(op->gradient->linear_in & GT_ARG (i)))
      args[i].tensor = NULL;
  args[position].tensor = back->grad;

  g_autoptr (GtGradNode) node = gt_call_node_new (op, args);
  if (node != NULL)
    {
      /* Only the other linear argument's gradient reads the result's. */
      guint32 reads = op->gradient->linear_in != GT_ARG (position) ? op->gradient->linear_in : 0;

      ((CallNode *) node)->adjoint_of = position;
      if (!gt_call_node_save (node, args, reads, NULL, error))
        return FALSE;
      gt_grad_node_set_outputs (node, &gradient, 1);
    }
  return GT_GIVE (position, gt_history_recall (gradient, (GtGradEdge){ node, 0 }));
}

/* Gives their gradients to the arguments other than @skipped, one at a time. */
static gboolean
give_each (const GtBackward *back, int skipped, GError **error)
{
  for (int i = 0; i < back->op->n_params; i++)
    if (i != skipped && gt_wants (back, i)
        && !(gt_grad_is_enabled () && back->op->gradient->linear_in & GT_ARG (i)
                 ? give_adjoint (back, i, error)
                 : run_for_one (back, i, back->flow->sums[back->first_input[i]], error)))
      return FALSE;
  return TRUE;
}

/* ⟨h, ∂⟨g, f (a, b)⟩ / ∂a⟩ is ⟨g, f (h, b)⟩, so with h in the place of a, the gradient of g is the
 * operator's result, and that of b is the usual one. */
static gboolean
adjoint_backward (GtBackward *back, int position, GError **error)
{
  GtTensor *result_grad = OPERAND (position);
  GtArg args[GT_MAX_PARAMS];
  GtArg result;

  OPERAND (position) = back->grad;
  back->grad = RESULT = result_grad;
  memcpy (args, back->args, sizeof args);
  return GT_GIVE (position,
                  gt_op_invoke (back->op, args, NULL, &result, error) ? result.tensor : NULL)
         && give_each (back, position, error);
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

  if (self->adjoint_of != NO_POSITION)
    return adjoint_backward (&back, self->adjoint_of, error);
  if (gt_grad_is_enabled () && op->gradient->recorded != NULL)
    return gt_formula_run (&back, op->gradient->recorded, error);
  if (gt_grad_is_enabled () && op->gradient->linear_in != 0)
    return give_each (&back, NO_POSITION, error);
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

GtGradNode *
gt_call_node_new (const GtOp *op, const GtArg *args)
{
  gboolean has_history = FALSE;
  GtTensor *operand;
  guint n_inputs = 0;

  GT_FOR_EACH_OPERAND (op, args, i, operand)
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
  self->adjoint_of = NO_POSITION;
  self->operands = g_new0 (GtTensor *, n_inputs);
  for (int i = 0; i < op->n_params; i++)
    self->args[i] = copy_argument (op->params[i].type, args[i]);
  GT_FOR_EACH_OPERAND (op, args, i, operand) { *input++ = gt_history_get_edge (operand); }
  return &self->node;
}

gboolean
gt_call_node_save (GtGradNode *node, const GtArg *args, guint32 reads, GtTensor *target,
                   GError **error)
{
  CallNode *self = (CallNode *) node;
  GtTensor *operand;
  guint input = 0;

  GT_FOR_EACH_OPERAND (self->op, args, i, operand)
  {
    if (!(reads & GT_ARG (i)))
      self->operands[input] = gt_tensor_new_placeholder (operand);
    else if ((node->saved[input] = gt_saved_new (operand, target, error)) == NULL)
      return FALSE;
    input++;
  }
  return TRUE;
}
