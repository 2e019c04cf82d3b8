#include "gtensor/gobject/training/g-tensor-custom-function.h"

#include "gtensor/autograd/history.h"
#include "gtensor/autograd/sum.h"
#include "gtensor/base/threads.h"
#include "gtensor/gobject/tensor/tensor-list-private.h"
#include "gtensor/gobject/vfunc-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-custom-function
 * @title: GTensorCustomFunction
 * @short_description: A function with a gradient that the application writes
 *
 * A subclass implements forward and backward, and is called through
 * g_tensor_custom_function_apply(). Both run in a no-grad scope, so only the inputs get gradients.
 * The graph keeps the inputs and the output, so one object can serve any number of calls.
 *
 * Higher derivatives need #GTensorCustomFunction:records-backward.
 */

/**
 * GTensorCustomFunction:
 *
 * The base class of differentiable functions.
 */

typedef struct
{
  gboolean records_backward;
} GTensorCustomFunctionPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorCustomFunction, g_tensor_custom_function, G_TYPE_OBJECT)

#define PRIVATE(self)                                                                              \
  ((GTensorCustomFunctionPrivate *) g_tensor_custom_function_get_instance_private (                \
      (GTensorCustomFunction *) (self)))

enum
{
  PROP_RECORDS_BACKWARD = 1,
};

static void
g_tensor_custom_function_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_boolean (value, PRIVATE (object)->records_backward);
}

static void
g_tensor_custom_function_set_property (GObject *object, guint id, const GValue *value,
                                       GParamSpec *spec)
{
  PRIVATE (object)->records_backward = g_value_get_boolean (value);
}

static void
g_tensor_custom_function_class_init (GTensorCustomFunctionClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_custom_function_get_property;
  object_class->set_property = g_tensor_custom_function_set_property;

  /**
   * GTensorCustomFunction:records-backward:
   *
   * Whether g_tensor_record_gradients() records backward. Set it if that uses only operators, on
   * its arguments and on constants. Otherwise a higher derivative through the function fails,
   * since what was computed elsewhere would count as a constant.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_RECORDS_BACKWARD,
      g_param_spec_boolean ("records-backward", "Records backward",
                            "Whether backward has derivatives", FALSE,
                            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
}

static void
g_tensor_custom_function_init (GTensorCustomFunction *self)
{
}

/**
 * g_tensor_custom_function_forward:
 * @self: a function
 * @inputs: (element-type GTensor): the inputs, which it must not write
 * @error: return location for an error
 *
 * Computes the output, without recording the function's gradient.
 *
 * Returns: (transfer full): the output
 */
GTensor *
g_tensor_custom_function_forward (GTensorCustomFunction *self, GPtrArray *inputs, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CUSTOM_FUNCTION (self), NULL);

  GTensorCustomFunctionClass *klass = G_TENSOR_CUSTOM_FUNCTION_GET_CLASS (self);
  if (!gt_vfunc_check_implemented (self, klass->forward != NULL, "forward", error))
    return NULL;

  GError *failure = NULL;
  g_autoptr (GTensor) output = klass->forward (self, inputs, &failure);
  return gt_vfunc_check_outcome (self, G_IS_TENSOR (output), failure, "forward", error)
             ? g_steal_pointer (&output)
             : NULL;
}

/**
 * g_tensor_custom_function_backward:
 * @self: a function
 * @grad: the gradient of the output
 * @position: which input to differentiate by
 * @inputs: (element-type GTensor): the inputs as they were, which it must not write
 * @output: the output as it was
 * @error: return location for an error
 *
 * Computes the gradient of one input. A backward pass calls it, on the calling thread, for each
 * input that needs one. If the input was broadcast, the gradient may have the larger sizes.
 *
 * Returns: (transfer full): the gradient
 */
GTensor *
g_tensor_custom_function_backward (GTensorCustomFunction *self, GTensor *grad, guint position,
                                   GPtrArray *inputs, GTensor *output, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CUSTOM_FUNCTION (self), NULL);

  GTensorCustomFunctionClass *klass = G_TENSOR_CUSTOM_FUNCTION_GET_CLASS (self);
  if (!gt_vfunc_check_implemented (self, klass->backward != NULL, "backward", error))
    return NULL;

  GError *failure = NULL;
  g_autoptr (GTensor) gradient = klass->backward (self, grad, position, inputs, output, &failure);
  return gt_vfunc_check_outcome (self, G_IS_TENSOR (gradient), failure, "backward", error)
             ? g_steal_pointer (&gradient)
             : NULL;
}

/* It saves its inputs, then its output. */
typedef struct
{
  GtGradNode node;
  GTensorCustomFunction *function;
} FunctionNode;

/* Guards a node's function, since two threads may go backward through one node. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

/* A node drops its function when it frees its saved tensors. Otherwise a function that refers to a
 * result, as through its module, would be in a cycle that no garbage collector can see. */
static GTensorCustomFunction *
take_function (FunctionNode *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  if (self->function == NULL || g_atomic_int_get (&self->node.has_freed_saved))
    return g_steal_pointer (&self->function);
  return g_object_ref (self->function);
}

/* A tensor of its own, so that what the application does to it stays out of the graph. It has a
 * history only while that is being recorded. */
static GtTensor *
make_twin (GtTensor *core)
{
  GtTensor *twin = gt_history_recall (core, (GtGradEdge){ NULL, 0 });

  if (gt_grad_is_enabled ())
    gt_history_pass (twin, core);
  return twin;
}

static GPtrArray *
wrap_twins (GtTensor *const *cores, guint length)
{
  GPtrArray *twins = g_ptr_array_sized_new (length);

  for (guint i = 0; i < length; i++)
    g_ptr_array_add (twins, make_twin (cores[i]));
  return gt_tensors_wrap (twins);
}

/* Takes @wrapper. The application may keep it or have returned an input, and write to it later. */
static GtTensor *
take_result (GTensor *wrapper, GError **error)
{
  if (wrapper == NULL)
    return NULL;

  g_autoptr (GtTensor) core = gt_tensor_unwrap (wrapper);
  g_object_unref (wrapper);
  if (!gt_tensor_check_defined (core, error))
    return NULL;
  return gt_is_scratch (core) ? gt_tensor_detach (core) : gt_clone (core, error);
}

static gboolean
check_gradient (const GtTensor *gradient, const GtTensor *input, guint position, GError **error)
{
  if (gt_history_find_refusal (gradient) != NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, "%s", gt_history_find_refusal (gradient));
  return gt_sizes_broadcast_to (gt_tensor_sizes (input), gt_tensor_sizes (gradient))
         || gt_fail (error, GT_ERROR_SHAPE, _ ("the gradient of input %u has sizes %s, not %s"),
                     position, GT_SIZES_TEXT (gradient), GT_SIZES_TEXT (input));
}

static GtTensor *
call_backward (GTensorCustomFunction *function, const GtFlow *flow, guint position,
               gboolean records, GError **error)
{
  g_auto (GtNoGrad) scope = { gt_grad_set_enabled (records) };
  guint n_inputs = flow->node->n_inputs;

  /* A copy, since other nodes may share the gradient and the function may work in place. */
  g_autoptr (GTensor) grad = gt_tensor_wrap (gt_clone (flow->grads[0], error));
  if (grad == NULL)
    return NULL;

  g_autoptr (GPtrArray) inputs = wrap_twins (flow->saved, n_inputs);
  g_autoptr (GTensor) output = gt_tensor_wrap (make_twin (flow->saved[n_inputs]));
  return take_result (
      g_tensor_custom_function_backward (function, grad, position, inputs, output, error), error);
}

/* Makes a pass that needs the derivatives of the unrecorded @gradient fail. */
static void
refuse_derivatives (GtTensor *gradient, const GtFlow *flow)
{
  g_auto (GtGradEdge) grad = gt_history_get_edge (flow->grads[0]);
  GtGradNode *node =
      gt_history_start_sum (gradient, (GtGradEdge[]){ grad, { flow->node, 0 } }, 2, 0);

  node->name = flow->node->name;
  node->refusal =
      _ ("higher derivatives of a custom function need its “records-backward” property");
}

static gboolean
function_backward (const GtFlow *flow, GError **error)
{
  g_autoptr (GTensorCustomFunction) function = take_function ((FunctionNode *) flow->node);
  guint n_inputs = flow->node->n_inputs;

  if (function == NULL)
    return gt_fail (
        error, GT_ERROR_STATE,
        _ ("an earlier backward pass freed what this step saved; give that pass retain_graph"));
  for (guint i = 0; i < n_inputs; i++)
    {
      if (!gt_flow_wants (flow, i))
        continue;

      gboolean records = gt_grad_is_enabled () && PRIVATE (function)->records_backward;
      g_autoptr (GtTensor) gradient = call_backward (function, flow, i, records, error);
      if (gradient == NULL || !check_gradient (gradient, flow->saved[i], i, error))
        return FALSE;
      if (gt_grad_is_enabled () && !records)
        refuse_derivatives (gradient, flow);
      if (!gt_flow_give (flow, i, g_steal_pointer (&gradient), error))
        return FALSE;
    }
  return TRUE;
}

static void
function_clear (GtGradNode *node)
{
  g_clear_object (&((FunctionNode *) node)->function);
}

static const GtGradNodeClass function_class = { .parent.dispose = gt_grad_node_dispose,
                                                .backward = function_backward,
                                                .clear = function_clear };

static GtTensor *
run_forward (GTensorCustomFunction *self, const GPtrArray *cores, GError **error)
{
  g_auto (GtNoGrad) scope = gt_no_grad_enter ();
  g_autoptr (GPtrArray) inputs = wrap_twins ((GtTensor **) cores->pdata, cores->len);

  return take_result (g_tensor_custom_function_forward (self, inputs, error), error);
}

static GtTensor *
run_recorded (GTensorCustomFunction *self, const GPtrArray *cores, GError **error)
{
  g_autoptr (GtGradNode) node =
      gt_grad_node_new (&function_class, sizeof (FunctionNode), G_OBJECT_TYPE_NAME (self),
                        cores->len, cores->len + 1);

  ((FunctionNode *) node)->function = g_object_ref (self);
  for (guint i = 0; i < cores->len; i++)
    {
      node->inputs[i] = gt_history_get_edge (cores->pdata[i]);
      if ((node->saved[i] = gt_saved_new (cores->pdata[i], NULL, error)) == NULL)
        return NULL;
    }

  g_autoptr (GtTensor) output = run_forward (self, cores, error);
  if (output == NULL || (node->saved[cores->len] = gt_saved_new (output, NULL, error)) == NULL)
    return NULL;
  node->refusal = gt_history_find_refusal (output);
  gt_grad_node_set_outputs (node, &output, 1);
  gt_history_start (output, (GtGradEdge){ node, 0 });
  return g_steal_pointer (&output);
}

/**
 * g_tensor_custom_function_apply:
 * @self: a function
 * @inputs: (array length=n_inputs): the inputs
 * @n_inputs: the length of @inputs
 * @error: return location for an error
 *
 * Calls the function as an operator: it is recorded if an input requires a gradient.
 *
 * Returns: (transfer full): the output, in memory of its own
 */
GTensor *
g_tensor_custom_function_apply (GTensorCustomFunction *self, GTensor **inputs, gsize n_inputs,
                                GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CUSTOM_FUNCTION (self), NULL);

  g_autoptr (GPtrArray) cores = gt_tensors_unwrap (inputs, n_inputs);
  gboolean has_history = FALSE;
  for (guint i = 0; i < cores->len; i++)
    {
      if (!gt_checked (gt_tensor_check_defined (cores->pdata[i], error), "apply", error))
        return NULL;
      has_history |= gt_tensor_requires_grad (cores->pdata[i]);
    }
  return gt_tensor_wrap_result (
      (has_history && gt_grad_is_enabled () ? run_recorded : run_forward) (self, cores, error),
      "apply", error);
}
