#include "gtensor/gobject/tensor/g-tensor-apply.h"

#include "gtensor/gobject/training/module-private.h"
#include "gtensor/gobject/value/ivalue-private.h"
#include "gtensor/ops/dispatch/by-name.h"

/**
 * SECTION:g-tensor-apply
 * @title: GTensorApply
 * @short_description: Any operator as a module
 *
 * Calls an operator as gtensor_call_operator() does, with the input as its first argument. That
 * gives a #GTensorSequential its activations, pooling and reshaping: `relu`, `max_pool2d` with a
 * kernel, or `flatten` with 1.
 */

/**
 * GTensorApply:
 *
 * An operator with fixed arguments.
 */
typedef struct
{
  const GtOp *op;
  /* Those after the input. */
  GArray *args;
} GTensorApplyPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorApply, g_tensor_apply, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_apply_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorApplyPrivate *priv = g_tensor_apply_get_instance_private (G_TENSOR_APPLY (module));
  if (priv->op == NULL)
    return gt_fail_null (error, GT_ERROR_STATE, _ ("this %s has no operator: it was not set up"),
                         G_OBJECT_TYPE_NAME (module));

  g_autoptr (GtTensor) core = gt_tensor_unwrap (input);
  GtValue args[GT_MAX_PARAMS] = { { .tag = GT_TAG_TENSOR, .tensor = core } };
  GtValue result;

  for (guint i = 0; i < priv->args->len; i++)
    args[i + 1] = g_array_index (priv->args, GtValue, i);
  if (!gt_op_call (priv->op, args, priv->args->len + 1, NULL, &result, error))
    return NULL;
  if (result.tensor != core)
    return gt_tensor_wrap (result.tensor);
  gt_value_clear (&result);
  return g_object_ref (input);
}

static void
g_tensor_apply_finalize (GObject *object)
{
  GTensorApplyPrivate *priv = g_tensor_apply_get_instance_private (G_TENSOR_APPLY (object));

  g_clear_pointer (&priv->args, g_array_unref);
  G_OBJECT_CLASS (g_tensor_apply_parent_class)->finalize (object);
}

static void
g_tensor_apply_class_init (GTensorApplyClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_apply_finalize;
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_apply_forward;
}

static void
g_tensor_apply_init (GTensorApply *self)
{
}

/**
 * g_tensor_apply_new:
 * @name: an operator that takes a tensor first, and returns one
 * @args: (array length=n_args) (nullable): its further arguments
 * @n_args: how many there are
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorApply *
g_tensor_apply_new (const char *name, GIValue **args, gsize n_args, GError **error)
{
  g_autoptr (GTensorApply) self = g_object_new (G_TYPE_TENSOR_APPLY, NULL);

  return g_tensor_apply_setup (self, name, args, n_args, error) ? g_steal_pointer (&self) : NULL;
}

/**
 * g_tensor_apply_setup:
 * @self: a layer
 * @name: an operator that takes a tensor first, and returns one
 * @args: (array length=n_args) (nullable): its further arguments
 * @n_args: how many there are
 * @error: return location for an error
 *
 * Does the work of g_tensor_apply_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_apply_setup (GTensorApply *self, const char *name, GIValue **args, gsize n_args,
                      GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_APPLY (self), FALSE);

  GTensorApplyPrivate *priv = g_tensor_apply_get_instance_private (self);
  if (name == NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "name");

  const GtOp *op = gt_op_find (name, error);
  if (op == NULL)
    return FALSE;
  if (op->params[0].type != GT_ARG_TENSOR || op->n_results != 1 || op->returns_list)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%s does not turn one tensor into one tensor"),
                    name);
  if (n_args >= (gsize) op->n_params)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("%s takes at most %d arguments after the input, not %zu"), name,
                    op->n_params - 1, n_args);

  GArray *values = gt_ivalue_unwrap_all (args, n_args, error);
  if (values == NULL)
    return FALSE;

  g_autoptr (GArray) old = priv->args;
  *priv = (GTensorApplyPrivate){ op, values };
  return TRUE;
}
