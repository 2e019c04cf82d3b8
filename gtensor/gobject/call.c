#include "gtensor/base/error.h"
#include "gtensor/gobject/call-private.h"
#include "gtensor/gobject/wrapper-private.h"

/* The operands of one call. Their cores are held until it ends. */
typedef struct
{
  GTensor *wrappers[GT_MAX_PARAMS + 1];
  GtTensor *cores[GT_MAX_PARAMS + 1];
  int length;
} Operands;

static void
operands_clear (Operands *operands)
{
  for (int i = 0; i < operands->length; i++)
    gt_unref (operands->cores[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Operands, operands_clear)

static GtTensor *
hold (Operands *operands, GTensor *wrapper)
{
  /* The operator reports NULL as a missing argument. */
  if (wrapper == NULL)
    return NULL;
  g_return_val_if_fail (G_IS_TENSOR (wrapper), NULL);

  operands->wrappers[operands->length] = wrapper;
  return operands->cores[operands->length++] = gt_tensor_unwrap (wrapper);
}

static void
hold_arguments (Operands *operands, const GtOp *op, GtArg *args)
{
  operands->length = 0;
  for (int i = 0; i < op->n_params; i++)
    if (op->params[i].type == GT_ARG_TENSOR)
      args[i].tensor = hold (operands, args[i].wrapper);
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

GTensor *
gt_call_operator_out (const GtOp *op, GtArg *args, GTensor *out, GError **error)
{
  g_auto (Operands) operands;
  GtArg result;

  hold_arguments (&operands, op, args);
  GtTensor *core = hold (&operands, out);
  if (core == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _("%s: “out” is missing"), op->name);
  if (!gt_op_invoke (op, args, core, &result, error))
    return NULL;

  gt_unref (result.tensor);
  return out;
}
