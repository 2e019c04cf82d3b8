#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/op.h"
#include "gtensor/ops/output.h"

/* The dense copies made for one call. */
typedef struct
{
  GtTensor *tensors[GT_MAX_PARAMS];
  int length;
} Copies;

static void
copies_clear (Copies *copies)
{
  for (int i = 0; i < copies->length; i++)
    gt_unref (copies->tensors[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Copies, copies_clear)

static gboolean
prepare_tensor (GtCall *call, const GtParam *param, GtTensor **operand, Copies *copies,
                GError **error)
{
  GtTensor *tensor = *operand;
  GtOpaquePolicy policy = call->op->opaque;

  if (tensor == NULL)
    return param->has_default
           || gt_fail (error, GT_ERROR_ARGUMENT, _("“%s” is missing"), param->name);
  if (tensor->kind == GT_TENSOR_UNDEFINED)
    return gt_fail (error, GT_ERROR_UNDEFINED,
                    _("“%s” is undefined or was released"), param->name);
  gt_tensor_assert_cache (tensor);
  if (gt_tensor_has_storage (tensor))
    return TRUE;
  if (policy == GT_OPAQUE_REFUSE)
    return gt_tensor_check_strided (tensor, error);

  gboolean is_dnnl = gt_dnnl_is_tensor (tensor);
  call->has_dnnl_operand |= is_dnnl;
  if (policy == GT_OPAQUE_ANY || (policy == GT_OPAQUE_DNNL && is_dnnl))
    return TRUE;
  *operand = copies->tensors[copies->length++] = gt_tensor_to_dense (tensor, error);
  return *operand != NULL;
}

static gboolean
prepare_argument (GtCall *call, const GtParam *param, GtArg *arg, Copies *copies, GError **error)
{
  switch (param->type)
    {
    case GT_ARG_TENSOR:
      return prepare_tensor (call, param, &arg->tensor, copies, error);
    case GT_ARG_INTS:
      if (arg->ints.length > 0 && arg->ints.values == NULL)
        return gt_fail (error, GT_ERROR_ARGUMENT, _("“%s” is missing"), param->name);
      if (arg->ints.length == 0)
        *arg = param->fallback;
      return TRUE;
    case GT_ARG_BOOL:
      arg->boolean = arg->boolean != FALSE;
      return TRUE;
    case GT_ARG_DTYPE:
      call->dtype = arg->dtype;
      return gt_dtype_resolve (&call->dtype, GT_DTYPE_NONE, error);
    case GT_ARG_CHOICE:
      if ((guint) arg->choice >= g_strv_length ((char **) param->choices))
        return gt_fail (error, GT_ERROR_ARGUMENT,
                        _("%d is not a valid “%s”"), arg->choice, param->name);
      return TRUE;
    default:
      return TRUE;
    }
}

static GtTensor *
tensor_at (const GtOp *op, const GtArg *args, int index)
{
  return op->params[index].type == GT_ARG_TENSOR ? args[index].tensor : NULL;
}

/* Without tensors the result is float32. */
static gboolean
promote (const GtOp *op, const GtArg *args, GtDType *dtype, GError **error)
{
  GtDType strong = GT_BOOL;
  GtDType weak = GT_BOOL;
  gboolean has_tensors = FALSE;

  for (int i = 0; i < op->n_params; i++)
    {
      const GtTensor *tensor = tensor_at (op, args, i);
      if (tensor == NULL)
        continue;

      GtDType *so_far = tensor->is_weak_scalar ? &weak : &strong;
      GtDType promoted = gt_dtype_promote (*so_far, tensor->dtype);
      if (promoted == GT_DTYPE_NONE)
        return gt_fail (error, GT_ERROR_DTYPE,
                        _("no dtype holds both %s and %s; cast one of them"),
                           gt_dtype_name (*so_far), gt_dtype_name (tensor->dtype));
      *so_far = promoted;
      has_tensors = TRUE;
    }
  *dtype = has_tensors ? gt_dtype_promote_weak (strong, weak) : GT_FLOAT32;
  return TRUE;
}

/* A number that the dtype cannot hold would silently wrap. */
static gboolean
check_weak_integers (const GtOp *op, const GtArg *args, GtDType dtype, GError **error)
{
  for (int i = 0; i < op->n_params && gt_dtype_category (dtype) == GT_CATEGORY_INTEGER; i++)
    {
      const GtTensor *tensor = tensor_at (op, args, i);
      if (tensor == NULL || !tensor->is_weak_scalar || tensor->dtype != GT_INT64)
        continue;

      gint64 value = *(const gint64 *) gt_tensor_data (tensor);
      if (!gt_dtype_holds_integer (dtype, value))
        return gt_fail (error, GT_ERROR_DTYPE,
                        _("%" PRId64 " does not fit in %s"), value, gt_dtype_name (dtype));
    }
  return TRUE;
}

static gboolean
apply_dtype_rule (const GtOp *op, const GtArg *args, GtDType *dtype, GError **error)
{
  if (op->dtype_rule == GT_RULE_FIRST)
    {
      *dtype = args[0].tensor->dtype;
      return TRUE;
    }
  if (!promote (op, args, dtype, error))
    return FALSE;

  if (gt_dtype_category (*dtype) < GT_CATEGORY_FLOAT && op->dtype_rule == GT_RULE_INEXACT)
    *dtype = GT_FLOAT32;
  if (gt_dtype_category (*dtype) < GT_CATEGORY_FLOAT && op->dtype_rule == GT_RULE_ACCUMULATE)
    *dtype = *dtype == GT_BOOL || gt_dtype_info[*dtype].is_signed ? GT_INT64 : GT_UINT64;
  return check_weak_integers (op, args, *dtype, error);
}

gboolean
gt_call_refuse_dtype (const GtCall *call, GError **error)
{
  return gt_fail (error, GT_ERROR_DTYPE,
                  _("%s is not supported; cast the tensor first"), gt_dtype_name (call->dtype));
}

/* Gives the result of a keeps_dnnl operator the dtype and the kind of layout that the caller
 * expects, whichever backend computed it. */
static GtTensor *
settle_layout (const GtCall *call, GtTensor *computed, GError **error)
{
  g_autoptr (GtTensor) result = computed;
  gboolean wants_dnnl =
      call->has_dnnl_operand && gt_dnnl_check_supported (call->dtype, result->rank, NULL);

  if (result->dtype == call->dtype && gt_dnnl_is_tensor (result) == wants_dnnl)
    return g_steal_pointer (&result);
  if (!gt_tensor_has_storage (result) && !gt_replace (&result, gt_tensor_to_dense (result, error)))
    return NULL;
  if (result->dtype != call->dtype
      && !gt_replace (&result, gt_cpu_clone (result, call->dtype, error)))
    return NULL;
  return wants_dnnl ? gt_dnnl_adopt (result, error) : g_steal_pointer (&result);
}

static gboolean
deliver (const GtCall *call, const GtArg *args, GtTensor **result, GError **error)
{
  if (*result == call->out)
    return TRUE;
  if (call->op->keeps_dnnl && (*result = settle_layout (call, *result, error)) == NULL)
    return FALSE;
  if (call->out == NULL)
    return TRUE;

  for (int i = 0; i < call->op->n_params; i++)
    if (tensor_at (call->op, args, i) == call->out
        && !gt_ints_equal (gt_tensor_sizes (call->out), gt_tensor_sizes (*result)))
      return gt_fail (error, GT_ERROR_SHAPE,
                      _("the result has sizes %s, so it cannot replace an operand of sizes %s"),
                         GT_SIZES_TEXT (*result), GT_SIZES_TEXT (call->out));
  return gt_output_store (call->out, *result, error) && gt_replace (result, gt_ref (call->out));
}

static gboolean
invoke (const GtOp *op, GtArg *args, GtTensor *out, GtArg *results, GError **error)
{
  GtCall call = { .op = op, .out = out };
  g_auto (Copies) copies = { .length = 0 };

  for (int i = 0; i < op->n_params; i++)
    if (!prepare_argument (&call, &op->params[i], &args[i], &copies, error))
      return FALSE;
  if (call.dtype == GT_DTYPE_NONE && !apply_dtype_rule (op, args, &call.dtype, error))
    return FALSE;
  if (!(op->categories & 1U << gt_dtype_category (call.dtype)))
    return gt_call_refuse_dtype (&call, error);
  if (out != NULL && !gt_output_check (out, call.dtype, error))
    return FALSE;

  return op->run (&call, args, results, error) && deliver (&call, args, &results[0].tensor, error);
}

gboolean
gt_op_invoke (const GtOp *op, GtArg *args, GtTensor *out, GtArg *results, GError **error)
{
  for (int i = 0; i < op->n_results; i++)
    results[i].tensor = NULL;
  if (invoke (op, args, out, results, error))
    return TRUE;

  for (int i = 0; i < op->n_results; i++)
    g_clear_pointer (&results[i].tensor, gt_unref);
  gt_error_name_operation (error, op->name);
  return FALSE;
}
