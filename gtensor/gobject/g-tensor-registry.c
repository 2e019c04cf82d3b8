#include "gtensor/gobject/g-tensor-registry.h"

#include "gtensor/gobject/value/ivalue-private.h"
#include "gtensor/ops/dispatch/by-name.h"

/**
 * SECTION:g-tensor-registry
 * @title: Calls by name
 * @short_description: Any operator, over a list of values
 *
 * This is for interpreters and for programs that read their operations from data. An operator’s
 * name is that of its function without `g_tensor_`. Its arguments go in the order of its signature,
 * and one that is None or left off the end takes its default.
 *
 * Each type in a signature takes:
 *
 * - `tensor`: a Tensor; or a Bool, Int, Double or Complex, as a weak scalar
 * - `tensors`: a List or Tuple of those
 * - `int`, `bool`, `string`, `generator`: that tag
 * - `ints`: a List or Tuple of Int, or one Int
 * - `float`: a Double or an Int
 * - `dtype`, or a choice: its name as a String or an Enum, or its number
 */

/**
 * gtensor_list_operators:
 *
 * Lists every operator.
 *
 * Returns: (transfer full) (array zero-terminated=1): the names, sorted
 */
char **
gtensor_list_operators (void)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (const GtOp *const *op = gt_ops; *op != NULL; op++)
    g_strv_builder_add (names, (*op)->name);
  return g_strv_builder_end (names);
}

/**
 * gtensor_get_operator_signature:
 * @name: an operator’s name
 * @error: return location for an error
 *
 * Describes an operator’s arguments and results, such as
 * `narrow(self: tensor, dim: int, start: int, length: int) -> tensor`. A default follows `=`, and
 * the type of a choice is its names, joined by `|`.
 *
 * Returns: (transfer full): the signature
 */
char *
gtensor_get_operator_signature (const char *name, GError **error)
{
  g_return_val_if_fail (name != NULL, NULL);

  const GtOp *op = gt_op_find (name, error);
  return op != NULL ? gt_op_get_signature (op) : NULL;
}

static GIValue *
call (const char *name, GIValue **args, gsize n_args, GtTensor *out, GError **error)
{
  const GtOp *op = gt_op_find (name, error);
  if (op == NULL)
    return NULL;

  g_autoptr (GArray) values = gt_ivalue_unwrap_all (args, n_args, error);
  GtValue result;
  if (!gt_checked (values != NULL, name, error)
      || !gt_op_call (op, (GtValue *) values->data, n_args, out, &result, error))
    return NULL;
  return gt_ivalue_wrap (result);
}

/**
 * gtensor_call_operator:
 * @name: an operator’s name
 * @args: (array length=n_args) (nullable): the arguments
 * @n_args: how many there are
 * @error: return location for an error
 *
 * Calls an operator.
 *
 * Returns: (transfer full): a Tensor, a List of them, or a Tuple if there are several results
 */
GIValue *
gtensor_call_operator (const char *name, GIValue **args, gsize n_args, GError **error)
{
  g_return_val_if_fail (name != NULL, NULL);

  return call (name, args, n_args, NULL, error);
}

/**
 * gtensor_call_operator_out:
 * @name: an operator’s name
 * @args: (array length=n_args) (nullable): the arguments
 * @n_args: how many there are
 * @out: where the first result goes
 * @error: return location for an error
 *
 * Calls an operator with an output, which is resized unless it is one of the arguments. An operator
 * that works in place or returns a list takes none.
 *
 * Returns: (transfer full): what gtensor_call_operator() would, with @out as the first result
 */
GIValue *
gtensor_call_operator_out (const char *name, GIValue **args, gsize n_args, GTensor *out,
                           GError **error)
{
  g_return_val_if_fail (name != NULL && G_IS_TENSOR (out), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap_to_keep (out);
  return call (name, args, n_args, core, error);
}
