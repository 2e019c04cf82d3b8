/* Operators that work along axes: reductions, running totals, TopK and the softmax family. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/resampling/pooling.h"

#include <math.h>

typedef struct
{
  const GtOp *reduce;
  /* Elementwise, or NULL. */
  const GtOp *before;
  const GtOp *after;
} Reduction;

/* The maximum or minimum of no elements is an end of the dtype's range. @args are those of a
 * sum. */
static GtTensor *
extreme_of_nothing (const GtArg *args, gboolean is_max, GError **error)
{
  GtDType dtype = args[0].tensor->dtype;
  double end = !is_max ? INFINITY : dtype == GT_BOOL ? 0 : -INFINITY;
  GtTensor *result = gt_sum (args[0].tensor, args[1].ints, args[2].boolean, error);

  if (result != NULL && gt_replace (&result, gt_cast (result, dtype, error)))
    gt_cpu_fill (result, &end, GT_FLOAT64);
  return result;
}

static GtTensor *
reduce (const GtOp *op, GtTensor *x, GtInts axes, gboolean keeps_dims, GError **error)
{
  /* Only the norm has a fourth argument, its order. */
  GtArg args[] = { { .tensor = x }, { .ints = axes }, { .boolean = keeps_dims }, { .real = 2 } };
  GtArg result;

  if (x->numel == 0 && (op == &gt_op_max || op == &gt_op_min))
    return extreme_of_nothing (args, op == &gt_op_max, error);
  return gt_op_invoke (op, args, NULL, &result, error) ? result.tensor : NULL;
}

static GtDType
working_dtype (const Reduction *reduction, GtDType dtype)
{
  if (gt_dtype_category (dtype) < GT_CATEGORY_FLOAT)
    return reduction->after != NULL || reduction->reduce->dtype_rule == GT_RULE_INEXACT ? GT_FLOAT64
                                                                                        : dtype;
  return reduction->before != NULL || reduction->after != NULL ? gt_dtype_for_compute (dtype)
                                                               : dtype;
}

/* Squeeze-and-excite's mean, which is faster as a pool. */
static GtTensor *
average_images (GtTensor *x, gboolean keeps_dims, GError **error)
{
  GtTensor *means =
      gt_pool (x, GT_POOL_MEAN, NULL, &(GtShape){ 4, { x->sizes[0], x->sizes[1], 1, 1 } }, error);

  if (means != NULL && !keeps_dims)
    gt_replace (&means, gt_reshape (means, GT_INTS (x->sizes[0], x->sizes[1]), error));
  return means;
}

static gboolean
run_reduce (GtStep *step, GError **error)
{
  const Reduction *reduction = step->node->op->data;
  gboolean keeps_dims = gt_node_get_int (step->node, "keepdims", 1) != 0;
  g_autoptr (GtTensor) x = gt_step_take (step, 0);
  GtDType dtype = x->dtype;
  GtStepInts axes;
  GtDimSet named;

  if (!gt_step_read_ints (step, 1, "axes", &axes, error)
      || !gt_dims_resolve (gt_step_ints (&axes), x->rank, &named, error))
    return FALSE;
  if (reduction->reduce == &gt_op_mean && dtype == GT_FLOAT32 && x->rank == 4 && x->numel > 0
      && named == (1U << 2 | 1U << 3) && gt_tensor_has_inner_channels (x))
    return gt_step_give (step, 0, average_images (x, keeps_dims, error));
  /* Over no axes each element is reduced alone, so it is still squared, say. */
  if (axes.length == 0 && gt_node_get_int (step->node, "noop_with_empty_axes", 0) != 0)
    {
      axes.values[axes.length++] = 0;
      keeps_dims = FALSE;
      if (!gt_replace (&x, gt_unsqueeze (x, 0, error)))
        return FALSE;
    }
  return gt_replace (&x, gt_cast (x, working_dtype (reduction, dtype), error))
         && (reduction->before == NULL || gt_rewrite (&x, reduction->before, NULL, error))
         && gt_replace (&x, reduce (reduction->reduce, x, gt_step_ints (&axes), keeps_dims, error))
         && (reduction->after == NULL || gt_rewrite (&x, reduction->after, NULL, error))
         && gt_step_give_as (step, 0, g_steal_pointer (&x), dtype, error);
}

static gboolean
run_arg_extreme (GtStep *step, GError **error)
{
  const GtOp *op = step->node->op->data;
  gboolean keeps_dims = gt_node_get_int (step->node, "keepdims", 1) != 0;
  GtTensor *x = gt_step_tensor (step, 0);
  int axis = gt_step_get_axis (step, 0, error);

  if (axis < 0)
    return FALSE;
  if (gt_node_get_int (step->node, "select_last_index", 0) == 0)
    return gt_step_give (step, 0, reduce (op, x, GT_INTS (axis), keeps_dims, error));

  g_autoptr (GtTensor) last = gt_int_scalar (x->sizes[axis] - 1, error);
  g_autoptr (GtTensor) from_end = last != NULL ? gt_flip (x, GT_INTS (axis), error) : NULL;
  return from_end != NULL
         && gt_replace (&from_end, reduce (op, from_end, GT_INTS (axis), keeps_dims, error))
         && gt_step_give (step, 0, gt_sub (last, from_end, error));
}

static gboolean
run_cumulative (GtStep *step, GError **error)
{
  gboolean is_exclusive = gt_node_get_int (step->node, "exclusive", 0) != 0;
  gboolean is_reversed = gt_node_get_int (step->node, "reverse", 0) != 0;
  const GtTensor *input = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) x = gt_ref (gt_step_tensor (step, 0));
  gint64 axis = 0;
  GtArg result;

  if (!gt_step_read_int (step, 1, &axis, error) || !gt_dim_resolve (&axis, x->rank, error)
      || (is_reversed && !gt_replace (&x, gt_flip (x, GT_INTS (axis), error))))
    return FALSE;

  GtArg args[] = { { .tensor = x }, { .integer = axis }, { .boolean = is_exclusive } };
  return gt_op_invoke (step->node->op->data, args, NULL, &result, error)
         && gt_replace (&x, result.tensor)
         && (!is_exclusive || gt_replace (&x, gt_narrow (x, axis, 0, input->sizes[axis], error)))
         && (!is_reversed || gt_replace (&x, gt_flip (x, GT_INTS (axis), error)))
         && gt_step_give_as (step, 0, g_steal_pointer (&x), input->dtype, error);
}

static void
accumulate_logarithms (char *const *lanes, const gint64 *lengths, gpointer scratch,
                       gconstpointer data)
{
  const double *in = (const double *) lanes[1];
  double *out = (double *) lanes[0], total = -INFINITY;

  /* The difference of equal infinities would be NaN. */
  for (gint64 i = 0; i < lengths[0]; i++)
    out[i] = total = MAX (total, in[i]) + log1p (total == in[i] ? 1 : exp (-fabs (total - in[i])));
}

static gboolean
run_log_cum_sum_exp (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  int axis = gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 1 }), error)
                 ? gt_step_get_axis (step, 0, error)
                 : -1;
  g_autoptr (GtTensor) y = axis >= 0 ? gt_tensor_new (x->dtype, gt_tensor_sizes (x), error) : NULL;
  GtLanes lanes = { .func = accumulate_logarithms,
                    .dim = axis,
                    .n_outputs = 1,
                    .n_operands = 2,
                    .operands = { y, x },
                    .dtypes = { GT_FLOAT64, GT_FLOAT64 } };

  return y != NULL && gt_lanes_run (&lanes, error) && gt_step_give (step, 0, g_steal_pointer (&y));
}

static gboolean
run_top_k (GtStep *step, GError **error)
{
  gboolean wants_largest = gt_node_get_int (step->node, "largest", 1) != 0;
  gint64 k = gt_node_get_int (step->node, "k", -1);
  int axis = gt_step_get_axis (step, -1, error);
  GtTensor *indices = NULL;

  return axis >= 0 && gt_step_read_int (step, 1, &k, error)
         && gt_step_give (
             step, 0, gt_topk (gt_step_tensor (step, 0), k, axis, wants_largest, &indices, error))
         && gt_step_give (step, 1, indices);
}

static GtTensor *
hardmax (GtTensor *x, gint64 axis, GError **error)
{
  if (x->numel == 0)
    return gt_ref (x);

  g_autoptr (GtTensor) best = gt_argmax (x, GT_INTS (axis), FALSE, error);
  if (best == NULL || !gt_replace (&best, gt_one_hot (best, x->sizes[axis], x->dtype, error)))
    return NULL;
  return gt_movedim (best, GT_INTS (-1), GT_INTS (axis), error);
}

typedef struct
{
  GtTensor *(*along) (GtTensor *x, gint64 axis, GError **error);
} Normalizer;

/* Before opset 13, the axis and all after it count as one. */
static gboolean
run_softmax (GtStep *step, GError **error)
{
  const Normalizer *normalizer = step->node->op->data;
  gboolean flattens = step->node->opset < 13;
  GtTensor *x = gt_step_tensor (step, 0);
  int axis = gt_step_get_axis (step, flattens ? 1 : -1, error);

  if (axis < 0 || !gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error))
    return FALSE;
  if (!flattens || axis == x->rank - 1)
    return gt_step_give (step, 0, normalizer->along (x, axis, error));

  g_autoptr (GtTensor) rows = gt_as_matrix (x, axis, error);
  return rows != NULL && gt_replace (&rows, normalizer->along (rows, 1, error))
         && gt_step_give (step, 0, gt_reshape (rows, gt_tensor_sizes (x), error));
}

#define REDUCE(name, ...)                                                                          \
  {                                                                                                \
    name, .n_inputs = 1, .n_optional_inputs = 1, .run = run_reduce,                                \
          .data = &(const Reduction){ __VA_ARGS__ },                                               \
          GT_ATTRIBUTES (GT_OPTIONAL ("axes", INTS), GT_OPTIONAL ("keepdims", INT),                \
                         GT_OPTIONAL ("noop_with_empty_axes", INT))                                \
  }

const GtNodeOp gt_onnx_reduction[] = {
  REDUCE ("ReduceSum", &gt_op_sum),
  REDUCE ("ReduceMean", &gt_op_mean),
  REDUCE ("ReduceProd", &gt_op_prod),
  REDUCE ("ReduceMax", &gt_op_max),
  REDUCE ("ReduceMin", &gt_op_min),
  REDUCE ("ReduceL1", &gt_op_sum, .before = &gt_op_abs),
  REDUCE ("ReduceL2", &gt_op_vector_norm),
  REDUCE ("ReduceSumSquare", &gt_op_sum, .before = &gt_op_square),
  REDUCE ("ReduceLogSum", &gt_op_sum, .after = &gt_op_log),
  REDUCE ("ReduceLogSumExp", &gt_op_logsumexp),
  { "ArgMax", .n_inputs = 1, .run = run_arg_extreme, .data = &gt_op_argmax,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("keepdims", INT),
                   GT_OPTIONAL ("select_last_index", INT)) },
  { "ArgMin", .n_inputs = 1, .run = run_arg_extreme, .data = &gt_op_argmin,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("keepdims", INT),
                   GT_OPTIONAL ("select_last_index", INT)) },
  { "CumSum", .since = 11, .n_inputs = 2, .run = run_cumulative, .data = &gt_op_cumsum,
    GT_ATTRIBUTES (GT_OPTIONAL ("exclusive", INT), GT_OPTIONAL ("reverse", INT)) },
  { "CumProd", .since = 26, .n_inputs = 2, .run = run_cumulative, .data = &gt_op_cumprod,
    GT_ATTRIBUTES (GT_OPTIONAL ("exclusive", INT), GT_OPTIONAL ("reverse", INT)) },
  { "LogCumSumExp", .since = 29, .n_inputs = 1, .run = run_log_cum_sum_exp,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "TopK", .n_inputs = 1, .n_optional_inputs = 1, .n_extra_outputs = 1, .run = run_top_k,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("k", INT), GT_OPTIONAL ("largest", INT),
                   GT_OPTIONAL ("sorted", INT)) },
  { "Softmax", .n_inputs = 1, .run = run_softmax, .data = &(const Normalizer){ gt_softmax },
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "LogSoftmax", .n_inputs = 1, .run = run_softmax, .data = &(const Normalizer){ gt_log_softmax },
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "Hardmax", .n_inputs = 1, .run = run_softmax, .data = &(const Normalizer){ hardmax },
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { NULL },
};
