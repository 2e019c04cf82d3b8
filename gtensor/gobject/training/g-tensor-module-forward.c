/* Running a module, with one tensor or with several. */
#include "gtensor/gobject/training/module-private.h"
#include "gtensor/gobject/vfunc-private.h"

/* How many modules are running on this thread, one inside another. */
static _Thread_local int depth;

void
gt_module_free_outputs (GTensor **outputs)
{
  for (gsize i = 0; outputs != NULL && outputs[i] != NULL; i++)
    g_object_unref (outputs[i]);
  g_free (outputs);
}

gsize
gt_module_count_outputs (GTensor *const *outputs)
{
  gsize count = 0;

  while (outputs[count] != NULL)
    count++;
  return count;
}

GTensor *
gt_module_take_only_output (GTensorModule *self, GTensor **outputs, GError **error)
{
  gsize count = outputs != NULL ? gt_module_count_outputs (outputs) : 0;
  GTensor *only = count == 1 ? g_object_ref (outputs[0]) : NULL;

  if (outputs != NULL && only == NULL)
    only = gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("%s gives %zu tensors; run it with forward_many"),
                         G_OBJECT_TYPE_NAME (self), count);
  gt_module_free_outputs (outputs);
  return only;
}

GTensor *
gt_module_default_forward (GTensorModule *self, GTensor *input, GError **error)
{
  GTensorModuleClass *klass = G_TENSOR_MODULE_GET_CLASS (self);

  if (!gt_vfunc_check_implemented (self, klass->forward_many != gt_module_default_forward_many,
                                   "forward", error))
    return NULL;

  /* The module is counted already. */
  depth--;
  GTensor **outputs = g_tensor_module_forward_many (self, &input, 1, error);
  depth++;
  return gt_module_take_only_output (self, outputs, error);
}

GTensor **
gt_module_default_forward_many (GTensorModule *self, GTensor **inputs, gsize n_inputs,
                                GError **error)
{
  if (n_inputs != 1)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%s takes one tensor, not %zu"),
                         G_OBJECT_TYPE_NAME (self), n_inputs);

  GTensor *outputs[] = { g_tensor_module_forward (self, inputs[0], error), NULL };
  return outputs[0] != NULL ? g_memdup2 (outputs, sizeof outputs) : NULL;
}

/**
 * g_tensor_module_forward:
 * @self: a module
 * @input: the input
 * @error: return location for an error
 *
 * Runs the module. It is an error if an override returns nothing, as one in a script does when it
 * throws an exception that is no #GError.
 *
 * Returns: (transfer full): the result
 */
GTensor *
g_tensor_module_forward (GTensorModule *self, GTensor *input, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), NULL);

  GError *failure = NULL;

  if (input == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "input");
  if (!gt_module_check_depth (depth + 1, error))
    return NULL;

  depth++;
  g_autoptr (GTensor) result = G_TENSOR_MODULE_GET_CLASS (self)->forward (self, input, &failure);
  depth--;
  return gt_vfunc_check_outcome (self, G_IS_TENSOR (result), failure, "forward", error)
             ? g_steal_pointer (&result)
             : NULL;
}

/**
 * g_tensor_module_forward_many: (virtual forward_many)
 * @self: a module
 * @inputs: (array length=n_inputs): the inputs, such as tokens and their mask
 * @n_inputs: the length of @inputs
 * @error: return location for an error
 *
 * Runs a module that takes or gives several tensors. Any other takes one, and gives one.
 *
 * Returns: (transfer full) (array zero-terminated=1): the results. In C, unref each and g_free()
 * the array.
 *
 * Since: 1.1
 */
GTensor **
g_tensor_module_forward_many (GTensorModule *self, GTensor **inputs, gsize n_inputs, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), NULL);

  GTensorModuleClass *klass = G_TENSOR_MODULE_GET_CLASS (self);
  GError *failure = NULL;

  for (gsize i = 0; i < n_inputs; i++)
    if (inputs == NULL || !G_IS_TENSOR (inputs[i]))
      return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "input");
  /* The default counts its depth in forward. */
  if (klass->forward_many == gt_module_default_forward_many)
    return klass->forward_many (self, inputs, n_inputs, error);
  if (!gt_module_check_depth (depth + 1, error))
    return NULL;

  depth++;
  GTensor **outputs = klass->forward_many (self, inputs, n_inputs, &failure);
  depth--;

  gboolean has_outputs = outputs != NULL && outputs[0] != NULL;
  for (gsize i = 0; has_outputs && outputs[i] != NULL; i++)
    has_outputs = G_IS_TENSOR (outputs[i]);
  if (gt_vfunc_check_outcome (self, has_outputs, failure, "forward_many", error))
    return outputs;
  gt_module_free_outputs (outputs);
  return NULL;
}
