/* The gradient of a gather is a scatter-add, and that of a scatter is a gather. */
#include "gtensor/autograd/history.h"
#include "gtensor/ops/dispatch/formula.h"

#define SELF_ZEROS(dtype) ZEROS (dtype, gt_tensor_sizes (OPERAND (0)))

GT_GRADIENT (index, .reads = { GT_ARG (2) })
{
  GtTensor *sum = gt_borrow_sum (back, 0, error);
  g_autoptr (GtTensor) written =
      sum != NULL
          ? gt_index_put (sum, back->args[1].string, back->args[2].tensors, back->grad, TRUE, error)
          : NULL;

  return written != NULL;
}

/* Touches only the indexed part of the accumulated gradient. */
static gboolean
add_at (const GtBackward *back, int position, gint64 dim, GtTensor *index, GError **error)
{
  GtTensor *sum = gt_borrow_sum (back, position, error);
  GtArg args[] = {
    { .tensor = sum }, { .integer = dim }, { .tensor = index }, { .tensor = back->grad }
  };
  GtArg result;

  if (sum == NULL || !gt_op_invoke (&gt_op_index_add, args, sum, &result, error))
    return FALSE;
  gt_unref (result.tensor);
  return TRUE;
}

GT_GRADIENT (index_select, .reads = { GT_ARG (2) })
{
  return add_at (back, 0, back->args[1].integer, OPERAND (2), error);
}

GT_GRADIENT (embedding, .reads = { [1] = GT_ARG (0) })
{
  return add_at (back, 1, 0, OPERAND (0), error);
}

GT_FORMULA (index_add, .reads = { [3] = GT_ARG (2) })
{
  return position == 0 ? back->grad
                       : DO (index_select, back->grad, back->args[1].integer, OPERAND (2));
}

GT_FORMULA (bincount, .reads = { [1] = GT_ARG (0) })
{
  return DO (index_select, back->grad, 0, DO (cast, OPERAND (0), GT_INT64));
}

GT_FORMULA (masked_fill, .reads = { GT_ARG (1), 0, GT_ARG (1) })
{
  return position == 0 ? EXCEPT_WHERE (OPERAND (1), back->grad)
                       : ONLY_WHERE (OPERAND (1), back->grad);
}

/* For a result that @index gathered from argument 0 along @dim. */
static GtTensor *
scatter_back (const GtBackward *back, GtSteps *steps, gint64 dim, GtTensor *index)
{
  GtTensor *grad = back->grad;
  GtShape shape;

  if (grad->rank == 0)
    return grad;
  gt_shape_init (&shape, gt_tensor_sizes (grad));
  dim = (dim + grad->rank) % grad->rank;
  shape.sizes[dim] = OPERAND (0)->sizes[dim];
  return DO (scatter, ZEROS (grad->dtype, gt_shape_sizes (&shape)), dim, index, grad,
             GT_SCATTER_REDUCE_ADD);
}

GT_SHORT_FORMULA (gather, GT_ARG (2),
                  scatter_back (back, steps, back->args[1].integer, OPERAND (2)))
GT_SHORT_FORMULA (topk, GT_RESULT (1),
                  scatter_back (back, steps, back->args[2].integer, back->results[1]))
GT_SHORT_FORMULA (sort, GT_ARG (0),
                  scatter_back (back, steps, back->args[1].integer,
                                DO (argsort, OPERAND (0), back->args[1].integer,
                                    back->args[2].boolean)))

#define GATHER(tensor) DO (gather, tensor, back->args[1].integer, OPERAND (2))
#define SCATTER(tensor, source, reduce)                                                            \
  DO (scatter, tensor, back->args[1].integer, OPERAND (2), source, GT_SCATTER_REDUCE_##reduce)
/* For each element of the result, how many of the values combined in it are marked: in @own, the
 * mask of the tensor, and in @scattered, that of the source. */
#define COUNT_MARKED(own, scattered) SCATTER (DO (cast, own, GT_INT64), scattered, ADD)

/* Only the last value written to an element counts. Scattering their positions shows which that
 * is. */
static GtTensor *
find_last_written (const GtBackward *back, GtSteps *steps)
{
  const GtTensor *index = OPERAND (2);
  gint64 dim = (back->args[1].integer + index->rank) % index->rank;
  GtTensor *places =
      DO (cumsum, DO (ones, gt_tensor_sizes (index), GT_INT64, GT_LAYOUT_STRIDED), dim, FALSE);

  return DO (eq, GATHER (SCATTER (SELF_ZEROS (GT_INT64), places, REPLACE)), places);
}

static GtTensor *
scatter_product_gradient (const GtBackward *back, int position, GtSteps *steps, GtTensor *source)
{
  GtTensor *self = OPERAND (0);
  GtTensor *product = DO (
      mul, back->grad,
      SCATTER (gt_steps_skip_zeros (steps, self), gt_steps_skip_zeros (steps, source), MULTIPLY));
  GtTensor *n_zeros = COUNT_MARKED (DO (eq, self, NUMBER (0)), DO (eq, source, NUMBER (0)));

  /* The masks that stand in for a division by 0 would hide the derivatives by those factors. */
  if (gt_grad_is_enabled () && gt_steps_any (steps, n_zeros))
    return gt_steps_refuse (steps,
                            _ ("higher derivatives of a product with zeros are not supported"));
  return position == 0
             ? gt_steps_multiply_others (steps, self, product, n_zeros)
             : gt_steps_multiply_others (steps, source, GATHER (product), GATHER (n_zeros));
}

static GtTensor *
scatter_extreme_gradient (const GtBackward *back, int position, GtSteps *steps, GtTensor *source)
{
  GtTensor *result = back->args[4].choice == GT_SCATTER_REDUCE_MAX
                         ? SCATTER (OPERAND (0), source, MAX)
                         : SCATTER (OPERAND (0), source, MIN);
  GtTensor *own_wins = gt_steps_find_extremes (steps, OPERAND (0), result);
  GtTensor *source_wins = gt_steps_find_extremes (steps, source, GATHER (result));
  GtTensor *split_grad = DO (div, back->grad, COUNT_MARKED (own_wins, source_wins));

  return position == 0 ? ONLY_WHERE (own_wins, split_grad)
                       : ONLY_WHERE (source_wins, GATHER (split_grad));
}

/* What the forward pass kept of an argument, with its history in a recorded pass. */
static GtTensor *
recall (const GtBackward *back, GtSteps *steps, int kept, int position)
{
  GtGradEdge edge = back->flow->node->inputs[back->first_input[position]];

  return gt_grad_is_enabled () ? gt_steps_keep (steps, gt_history_recall (back->kept[kept], edge))
                               : back->kept[kept];
}

/* Only the reductions multiply, max and min need the operands' values, which the forward pass then
 * keeps. */
GT_FORMULA (scatter, .reads = { [0] = GT_ARG (2), [3] = GT_ARG (2) })
{
  GtScatterReduce reduce = back->args[4].choice;

  if (reduce == GT_SCATTER_REDUCE_ADD)
    return position == 0 ? back->grad : GATHER (back->grad);
  if (reduce == GT_SCATTER_REDUCE_REPLACE)
    return position == 0 ? SCATTER (back->grad, NUMBER (0), REPLACE)
                         : ONLY_WHERE (find_last_written (back, steps), GATHER (back->grad));

  GtBackward with_values = *back;
  with_values.args[0].tensor = recall (back, steps, 0, 0);
  return (reduce == GT_SCATTER_REDUCE_MULTIPLY ? scatter_product_gradient
                                               : scatter_extreme_gradient) (
      &with_values, position, steps, DO (cast, recall (back, steps, 1, 3), back->grad->dtype));
}

/* Where indices repeat, only the value that was written last has a gradient. Writing the values'
 * numbers in the same way shows which that is. */
static GtTensor *
drop_overwritten (const GtBackward *back, GtTensor *gathered, GError **error)
{
  const char *subscript = back->args[1].string;
  GtTensors indices = back->args[2].tensors;
  g_autoptr (GtTensor) numbers = gt_tensor_new (GT_INT64, gt_tensor_sizes (gathered), error);
  g_autoptr (GtTensor) winners =
      numbers != NULL ? gt_tensor_new (GT_INT64, gt_tensor_sizes (back->grad), error) : NULL;
  g_autoptr (GtTensor) zero =
      winners != NULL ? gt_zeros (GT_NO_INTS, gathered->dtype, GT_LAYOUT_STRIDED, error) : NULL;
  if (zero == NULL)
    return NULL;

  gint64 *number = gt_tensor_data (numbers);
  for (gint64 i = 0; i < numbers->numel; i++)
    number[i] = i;
  if (!gt_replace (&winners, gt_index_put (winners, subscript, indices, numbers, FALSE, error))
      || !gt_replace (&winners, gt_index (winners, subscript, indices, error))
      || !gt_replace (&winners, gt_eq (winners, numbers, error)))
    return NULL;
  return gt_where (winners, gathered, zero, error);
}

static GtTensor *
gradient_of_values (const GtBackward *back, GError **error)
{
  GtTensors indices = back->args[2].tensors;
  g_autoptr (GtTensor) gathered = gt_index (back->grad, back->args[1].string, indices, error);

  if (gathered == NULL || back->args[4].boolean)
    return g_steal_pointer (&gathered);
  for (gsize i = 0; i < indices.length; i++)
    if (indices.values[i]->dtype != GT_BOOL)
      return drop_overwritten (back, gathered, error);
  /* It may be a view of what is about to be cleared. */
  return gt_is_scratch (gathered) ? g_steal_pointer (&gathered) : gt_clone (gathered, error);
}

static GtTensor *
gradient_of_rest (const GtBackward *back, GError **error)
{
  if (back->args[4].boolean)
    return gt_ref (back->grad);

  g_autoptr (GtTensor) rest =
      gt_is_scratch (back->grad) ? gt_ref (back->grad) : gt_clone (back->grad, error);
  g_autoptr (GtTensor) zero =
      rest != NULL ? gt_zeros (GT_NO_INTS, rest->dtype, GT_LAYOUT_STRIDED, error) : NULL;
  return zero != NULL
             ? gt_index_put (rest, back->args[1].string, back->args[2].tensors, zero, FALSE, error)
             : NULL;
}

GT_GRADIENT (index_put, .reads = { [0] = GT_ARG (2), [3] = GT_ARG (2) })
{
  return GT_GIVE (3, gradient_of_values (back, error))
         && GT_GIVE (0, gradient_of_rest (back, error));
}
