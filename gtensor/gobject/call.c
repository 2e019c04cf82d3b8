#include "gtensor/base/error.h"
#include "gtensor/gobject/call-private.h"
#include "gtensor/gobject/tensor/generator-private.h"
#include "gtensor/gobject/wrapper-private.h"

/* The operands of one call. Their cores are held until it ends. */
typedef struct
{
  GTensor *wrappers[GT_MAX_PARAMS + 1];
  GtTensor *cores[GT_MAX_PARAMS + 1];
  int length;
  GPtrArray *lists[GT_MAX_PARAMS];
  int n_lists;
} Operands;

static void
operands_clear (Operands *operands)
{
  for (int i = 0; i < operands->length; i++)
    gt_unref (operands->cores[i]);
  for (int i = 0; i < operands->n_lists; i++)
    g_ptr_array_unref (operands->lists[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Operands, operands_clear)

/* The operator reports NULL as a missing argument. */
static GtTensor *
unwrap_or_null (GTensor *wrapper)
{
  g_return_val_if_fail (wrapper == NULL || G_IS_TENSOR (wrapper), NULL);

  return wrapper != NULL ? gt_tensor_unwrap (wrapper) : NULL;
}

static GtTensor *
hold (Operands *operands, GTensor *wrapper)
{
  GtTensor *core = unwrap_or_null (wrapper);

  if (core != NULL)
    {
      operands->wrappers[operands->length] = wrapper;
      operands->cores[operands->length++] = core;
    }
  return core;
}

static GtTensors
hold_list (Operands *operands, GTensor *const *wrappers, gsize length)
{
  GPtrArray *cores = operands->lists[operands->n_lists++] =
      g_ptr_array_new_with_free_func (gt_unref);

  for (gsize i = 0; i < length; i++)
    g_ptr_array_add (cores, wrappers != NULL ? unwrap_or_null (wrappers[i]) : NULL);
  return (GtTensors){ (GtTensor **) cores->pdata, length };
}

static void
hold_arguments (Operands *operands, const GtOp *op, GtArg *args)
{
  operands->length = operands->n_lists = 0;
  for (int i = 0; i < op->n_params; i++)
    if (op->params[i].type == GT_ARG_TENSOR)
      args[i].tensor = hold (operands, args[i].wrapper);
    else if (op->params[i].type == GT_ARG_TENSORS)
      args[i].tensors = hold_list (operands, args[i].wrappers.values, args[i].wrappers.length);
    else if (op->params[i].type == GT_ARG_GENERATOR && args[i].wrapper != NULL)
      args[i].generator = gt_generator_peek (G_TENSOR_GENERATOR (args[i].wrapper));
}

/* Takes @result. An operand that comes straight back needs no record of its wrapper. */
static GTensor *
wrap_result (const Operands *operands, GtTensor *result)
{
  for (int i = 0; i < operands->length; i++)
    if (operands->cores[i] == result)
      {
        gt_unref (result);
        return g_object_ref (operands->wrappers[i]);
      }
  return gt_tensor_wrap (result);
}

GTensor *
gt_call_operator (const GtOp *op, GtArg *args, GTensor **const *other_results, GError **error)
{
  g_auto (Operands) operands;
  GtArg results[GT_MAX_RESULTS];

  hold_arguments (&operands, op, args);
  gt_op_invoke (op, args, NULL, results, error);

  for (int i = 1; i < op->n_results; i++)
    if (other_results[i - 1] != NULL)
      *other_results[i - 1] = wrap_result (&operands, results[i].tensor);
    else
      gt_unref (results[i].tensor);
  return wrap_result (&operands, results[0].tensor);
}

GPtrArray *
gt_call_list_operator (const GtOp *op, GtArg *args, GError **error)
{
  g_auto (Operands) operands;
  GtArg result;

  hold_arguments (&operands, op, args);
  if (!gt_op_invoke (op, args, NULL, &result, error))
    return NULL;

  for (guint i = 0; i < result.list->len; i++)
    result.list->pdata[i] = wrap_result (&operands, result.list->pdata[i]);
  g_ptr_array_set_free_func (result.list, g_object_unref);
  return result.list;
}

GTensor *
gt_call_operator_into (const GtOp *op, GtArg *args, GTensor *target, GError **error)
{
  g_auto (Operands) operands;
  GtTensor *out = NULL;
  GtArg result;

  hold_arguments (&operands, op, args);
  if (!op->is_in_place && (out = hold (&operands, target)) == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%s: “out” is missing"), op->name);
  if (!gt_op_invoke (op, args, out, &result, error))
    return NULL;

  gt_unref (result.tensor);
  return target;
}
