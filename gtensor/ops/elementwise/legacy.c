#include "gtensor/base/error.h"
#include "gtensor/ops/operators.h"

/* The sizes of @other, with ones added so that ordinary broadcasting puts it at @axis. */
static gboolean
line_up (const GtTensor *self, const GtTensor *other, gint64 axis, GtShape *shape, GError **error)
{
  int spare = self->rank - other->rank;
  gint64 start = axis == -1 ? spare : axis;

  shape->rank = 0;
  if (other->numel == 1)
    return TRUE;
  if (spare < 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s have more dimensions than %s"),
                    GT_SIZES_TEXT (other), GT_SIZES_TEXT (self));
  if (start < 0 || start > spare)
    return gt_fail (error, GT_ERROR_INDEX, _ ("axis %" PRId64 " is not between 0 and %d, or -1"),
                    axis, spare);

  /* There is not just one element, so some size is not 1. */
  int first = 0;
  int last = other->rank - 1;
  while (first < last && other->sizes[first] == 1)
    first++;
  while (first < last && other->sizes[last] == 1)
    last--;
  for (int d = first; d <= last; d++)
    if (other->sizes[d] != self->sizes[start + d])
      return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not match %s from axis %" PRId64),
                      GT_SIZES_TEXT (other), GT_SIZES_TEXT (self), start);

  shape->rank = self->rank - (int) start;
  for (int d = 0; d < shape->rank; d++)
    shape->sizes[d] = d < other->rank ? other->sizes[d] : 1;
  return TRUE;
}

static GtTensor *
run_lined_up (const GtCall *call, const GtOp *op, GtTensor *self, GtTensor *other, gint64 axis,
              GError **error)
{
  GtShape shape;

  if (call->out == other)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("in place is allowed only with the first operand"));
  if (!line_up (self, other, axis, &shape, error))
    return NULL;

  /* Reshaping a weak scalar would make it an ordinary tensor, which changes promotion. */
  g_autoptr (GtTensor) lined_up = gt_ints_equal (gt_tensor_sizes (other), gt_shape_sizes (&shape))
                                      ? gt_ref (other)
                                      : gt_reshape (other, gt_shape_sizes (&shape), error);
  if (lined_up == NULL)
    return NULL;

  GtArg result;
  gt_op_invoke (op, (GtArg[]){ { .tensor = self }, { .tensor = lined_up } }, call->out, &result,
                error);
  return result.tensor;
}

GtTensor *
gt_legacy_add_impl (const GtCall *call, GtTensor *self, GtTensor *other, gint64 axis,
                    GError **error)
{
  return run_lined_up (call, &gt_op_add, self, other, axis, error);
}

GtTensor *
gt_legacy_mul_impl (const GtCall *call, GtTensor *self, GtTensor *other, gint64 axis,
                    GError **error)
{
  return run_lined_up (call, &gt_op_mul, self, other, axis, error);
}
