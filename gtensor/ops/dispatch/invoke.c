#include "gtensor/autograd/history.h"
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/dispatch/dtype-rule.h"
#include "gtensor/ops/dispatch/output.h"
#include "gtensor/ops/dispatch/record.h"

typedef struct
{
  GtCall call;
  gboolean has_sparse_operand;
  gboolean has_history;
  /* For each argument that had to be converted, its tensors. */
  GPtrArray *converted[GT_MAX_PARAMS];
  int n_converted;
} Invocation;

static void
invocation_clear (Invocation *invocation)
{
  for (int i = 0; i < invocation->n_converted; i++)
    g_ptr_array_unref (invocation->converted[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Invocation, invocation_clear)

static gboolean
refuse_missing (const GtParam *param, GError **error)
{
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), param->name);
}

static gboolean
check_tensor (Invocation *invocation, const GtParam *param, const GtTensor *tensor, GError **error)
{
  const GtOp *op = invocation->call.op;

  if (tensor == NULL)
    return refuse_missing (param, error);
  gt_tensor_assert_cache (tensor);
  invocation->has_history |= gt_tensor_requires_grad (tensor);
  if (gt_tensor_has_storage (tensor))
    return TRUE;
  if (tensor->kind == GT_TENSOR_UNDEFINED)
    return gt_fail (error, GT_ERROR_UNDEFINED, _ ("“%s” is undefined or was released"),
                    param->name);

  /* A dense copy of a sparse tensor could take all memory, so it is never made unasked. */
  if (gt_tensor_is_sparse (tensor) ? op->run_sparse == NULL : op->opaque == GT_OPAQUE_REFUSE)
    return gt_tensor_check_strided (tensor, error);
  invocation->has_sparse_operand |= gt_tensor_is_sparse (tensor);
  invocation->call.has_dnnl_operand |= gt_dnnl_is_tensor (tensor);
  return TRUE;
}

static gboolean
needs_conversion (const GtOp *op, const GtParam *param, const GtTensor *tensor)
{
  return tensor->kind == GT_TENSOR_OPAQUE && op->opaque != GT_OPAQUE_ANY
         && !(op->opaque == GT_OPAQUE_DNNL && gt_dnnl_is_tensor (tensor))
         && !(param->takes_quantized && gt_tensor_is_quantized (tensor));
}

static gboolean
prepare_tensors (Invocation *invocation, const GtParam *param, GtArg *arg, GError **error)
{
  const GtOp *op = invocation->call.op;
  GtTensors tensors = gt_arg_tensors (param, arg);
  gboolean converts = FALSE;

  for (gsize i = 0; i < tensors.length; i++)
    {
      if (!check_tensor (invocation, param, tensors.values[i], error))
        return FALSE;
      converts |= needs_conversion (op, param, tensors.values[i]);
    }
  if (!converts)
    return tensors.length > 0 || param->has_default || refuse_missing (param, error);

  GPtrArray *converted = g_ptr_array_new_with_free_func (gt_unref);
  invocation->converted[invocation->n_converted++] = converted;
  for (gsize i = 0; i < tensors.length; i++)
    {
      GtTensor *tensor = tensors.values[i];

      g_ptr_array_add (converted, needs_conversion (op, param, tensor)
                                      ? gt_tensor_to_dense (tensor, error)
                                      : gt_ref (tensor));
      if (converted->pdata[i] == NULL)
        return FALSE;
      if (converted->pdata[i] != tensor && gt_grad_is_enabled ())
        gt_history_pass (converted->pdata[i], tensor);
    }
  if (param->type == GT_ARG_TENSOR)
    arg->tensor = converted->pdata[0];
  else
    arg->tensors.values = (GtTensor **) converted->pdata;
  return TRUE;
}

static gboolean
prepare_argument (Invocation *invocation, const GtParam *param, GtArg *arg, GError **error)
{
  switch (param->type)
    {
    case GT_ARG_TENSOR:
    case GT_ARG_TENSORS:
      return prepare_tensors (invocation, param, arg, error);
    case GT_ARG_INTS:
      if (arg->ints.length == 0)
        *arg = param->fallback;
      return arg->ints.length == 0 || arg->ints.values != NULL || refuse_missing (param, error);
    case GT_ARG_STRING:
      return arg->string != NULL || refuse_missing (param, error);
    case GT_ARG_BOOL:
      arg->boolean = arg->boolean != FALSE;
      return TRUE;
    case GT_ARG_DTYPE:
      return gt_dtype_resolve (&arg->dtype, GT_DTYPE_NONE, error);
    case GT_ARG_CHOICE:
      if ((guint) arg->choice >= g_strv_length ((char **) param->choices))
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), arg->choice,
                        param->name);
      return TRUE;
    default:
      return TRUE;
    }
}

/* Gives the result of a keeps_dnnl operator the dtype and the kind of layout that the caller
 * expects, whichever backend computed it. */
static GtTensor *
settle_layout (const GtCall *call, GtTensor *computed, GError **error)
{
  g_autoptr (GtTensor) result = computed;
  gboolean wants_dnnl =
      call->has_dnnl_operand && gt_dnnl_check_supported (call->dtype, result->rank, NULL);

  if (gt_tensor_is_sparse (result)
      || (result->dtype == call->dtype && gt_dnnl_is_tensor (result) == wants_dnnl))
    return g_steal_pointer (&result);
  if (!gt_replace (&result, gt_tensor_to_dense (result, error)))
    return NULL;
  if (result->dtype != call->dtype
      && !gt_replace (&result, gt_cpu_clone (result, call->dtype, error)))
    return NULL;
  return wants_dnnl ? gt_dnnl_adopt (result, error) : g_steal_pointer (&result);
}

/* Copies the result to @target, the caller's output, unless there is none or it was written
 * there. */
static gboolean
deliver (const GtCall *call, const GtArg *args, GtTensor *target, GtTensor **result, GError **error)
{
  if (*result == target)
    return TRUE;
  if (call->op->keeps_dnnl && (*result = settle_layout (call, *result, error)) == NULL)
    return FALSE;
  if (target == NULL)
    return TRUE;

  if (gt_is_operand (call->op, args, target)
      && !gt_ints_equal (gt_tensor_sizes (target), gt_tensor_sizes (*result)))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("the result has sizes %s, so it cannot replace an operand of sizes %s"),
                    GT_SIZES_TEXT (*result), GT_SIZES_TEXT (target));
  return gt_output_store (target, *result, error) && gt_replace (result, gt_ref (target));
}

static gboolean
run_and_deliver (const Invocation *invocation, const GtArg *args, GtTensor *target, GtArg *results,
                 GError **error)
{
  const GtCall *call = &invocation->call;
  GtOpFunc *run = invocation->has_sparse_operand ? call->op->run_sparse : call->op->run;

  return run (call, args, results, error)
         && (call->op->returns_list || deliver (call, args, target, &results[0].tensor, error));
}

/* A composed operator's inner calls record themselves. Only a final change of layout is left to
 * record. */
static gboolean
run_composed (const Invocation *invocation, const GtArg *args, GtArg *results, GError **error)
{
  const GtCall *call = &invocation->call;
  GtOpFunc *run = invocation->has_sparse_operand ? call->op->run_sparse : call->op->run;

  if (!run (call, args, results, error))
    return FALSE;
  if (!call->op->keeps_dnnl)
    return TRUE;

  g_autoptr (GtTensor) computed = gt_ref (results[0].tensor);
  if (!deliver (call, args, NULL, &results[0].tensor, error))
    return FALSE;
  if (results[0].tensor != computed)
    gt_history_pass (results[0].tensor, computed);
  return TRUE;
}

static gboolean
run_unrecorded (const Invocation *invocation, const GtArg *args, GtTensor *target, GtArg *results,
                GError **error)
{
  g_auto (GtNoGrad) scope = gt_no_grad_enter ();

  return run_and_deliver (invocation, args, target, results, error);
}

/* With an output, the result is computed separately and then copied, so that the write does not
 * overwrite the result or operands that the gradient saved. */
static gboolean
run_recorded (Invocation *invocation, const GtArg *args, GtTensor *target, GtArg *results,
              GError **error)
{
  GtCall *call = &invocation->call;
  const GtOp *op = call->op;
  g_auto (GtRecord) record = { .op = op };

  call->out = NULL;
  if (!gt_record_begin (&record, call, args, target, error)
      || !(op->is_composed
               ? run_composed (invocation, args, results, error)
               : run_unrecorded (invocation, args, op->is_in_place ? target : NULL, results, error))
      || !gt_record_finish (&record, args, results, error))
    return FALSE;
  if (target == NULL || results[0].tensor == target)
    return TRUE;

  g_autoptr (GtTensor) computed = gt_ref (results[0].tensor);
  if (!deliver (call, args, target, &results[0].tensor, error))
    return FALSE;
  gt_history_pass (target, computed);
  return TRUE;
}

static gboolean
invoke (const GtOp *op, GtArg *args, GtTensor *out, GtArg *results, GError **error)
{
  /* An in-place operator may get a dense copy of its operand, which must then be written back. */
  GtTensor *target = op->is_in_place ? args[0].tensor : out;
  g_auto (Invocation) invocation;

  invocation.call = (GtCall){ .op = op, .out = out };
  invocation.has_sparse_operand = invocation.has_history = FALSE;
  invocation.n_converted = 0;
  if (out != NULL && (op->is_in_place || op->returns_list))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("this operator takes no output"));

  for (int i = 0; i < op->n_params; i++)
    if (!prepare_argument (&invocation, &op->params[i], &args[i], error))
      return FALSE;

  gboolean records = (invocation.has_history || (target != NULL && gt_history_is_tracked (target)))
                     && gt_grad_is_enabled ();
  if (!gt_call_settle_dtypes (&invocation.call, args, error)
      || (records && target != NULL && !gt_history_check_write (target, error))
      || (out != NULL && !gt_output_check (out, invocation.call.dtype, error)))
    return FALSE;
  if (G_UNLIKELY (records))
    return run_recorded (&invocation, args, target, results, error);
  if (!run_and_deliver (&invocation, args, target, results, error))
    return FALSE;
  if (target == NULL && (op->returns_list || gt_may_be_view (results[0].tensor)))
    gt_record_views (op, args, results);
  return TRUE;
}

gboolean
gt_op_invoke (const GtOp *op, GtArg *args, GtTensor *out, GtArg *results, GError **error)
{
  memset (results, 0, op->n_results * sizeof *results);
  if (invoke (op, args, out, results, error))
    return TRUE;

  for (int i = 0; i < op->n_results && !op->returns_list; i++)
    g_clear_pointer (&results[i].tensor, gt_unref);
  gt_error_name_operation (error, op->name);
  return FALSE;
}
