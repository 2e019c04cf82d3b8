/* The tensor is copied into the middle of the result. The borders then grow from it one dimension
 * at a time, so that each element is written once and the corners follow from the sides. */
#include "gtensor/base/error.h"
#include "gtensor/ops/creation/values.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/shape/geometry.h"

/* One side of one dimension. Places count from that side's edge of the result. */
typedef struct
{
  GtTensor *result;
  /* The whole of dim, and what is already written of the other dimensions. */
  GtGeometry region;
  int dim;
  gboolean is_after;
} Border;

static GtGeometry
border_part (const Border *border, gint64 start, gint64 length)
{
  GtGeometry part = border->region;

  gt_geometry_keep (&part, border->dim,
                    border->is_after ? part.sizes[border->dim] - start - length : start, length, 1);
  return part;
}

/* Each round doubles what can be copied, which matters for a border wider than the tensor. */
static void
extend_periodically (const Border *border, gint64 width, gint64 filled, gboolean reflects)
{
  while (width > 0)
    {
      gint64 length = MIN (width, filled - reflects);
      GtGeometry to = border_part (border, width - length, length);
      GtGeometry from = border_part (border, width + (reflects ? 1 : filled - length), length);

      if (reflects)
        gt_geometry_keep (&from, border->dim, length - 1, length, -1);
      gt_copy_part (border->result, &to, border->result, &from);
      width -= length;
      filled += length;
    }
}

/* @size is that of the tensor within the border. */
static void
fill_border (const Border *border, gint64 width, gint64 size, GtPadMode mode, GtTensor *value)
{
  GtGeometry to = border_part (border, 0, width);
  GtGeometry from;

  if (mode == GT_PAD_MODE_CONSTANT)
    {
      gt_tensor_get_geometry (value, &from);
      gt_copy_part (border->result, &to, value, &from);
    }
  else if (mode == GT_PAD_MODE_REPLICATE || size == 1)
    {
      from = border_part (border, width, 1);
      gt_copy_part (border->result, &to, border->result, &from);
    }
  else
    extend_periodically (border, width, size, mode == GT_PAD_MODE_REFLECT);
}

typedef struct
{
  GtGeometry cropped;
  GtShape padded;
  gint64 before[GT_MAX_RANK];
} Plan;

static gboolean
plan_padding (Plan *plan, const GtTensor *self, GtInts amounts, GtPadMode mode, GError **error)
{
  if (amounts.length % 2 != 0 || amounts.length / 2 > (gsize) self->rank)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("amounts %s are not pairs for the dimensions of sizes %s"),
                    GT_TEXT (amounts), GT_SIZES_TEXT (self));

  gt_tensor_get_geometry (self, &plan->cropped);
  gt_shape_init (&plan->padded, gt_tensor_sizes (self));
  for (gsize i = 0; i < amounts.length; i += 2)
    {
      int dim = self->rank - 1 - (int) (i / 2);
      gint64 before = amounts.values[i];
      gint64 after = amounts.values[i + 1];
      gint64 *size = &plan->padded.sizes[dim];

      if (before < -*size || after < -(*size + MIN (before, 0)))
        return gt_fail (error, GT_ERROR_SHAPE, _ ("amounts %s crop more than sizes %s hold"),
                        GT_TEXT (amounts), GT_SIZES_TEXT (self));

      gint64 kept = *size + MIN (before, 0) + MIN (after, 0);
      if (__builtin_add_overflow (*size, before, size)
          || __builtin_add_overflow (*size, after, size))
        return gt_fail (error, GT_ERROR_SHAPE, _ ("the result would be too large"));
      if (kept == 0 && *size > 0 && mode != GT_PAD_MODE_CONSTANT)
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("dimension %d has no element to fill a border with"), dim);
      gt_geometry_keep (&plan->cropped, dim, -MIN (before, 0), kept, 1);
      plan->before[dim] = MAX (before, 0);
    }
  return TRUE;
}

/* The part of @result that is the tensor's in the dimensions before @end, and whole in the rest. */
static GtGeometry
interior (const Plan *plan, const GtTensor *result, int end)
{
  GtGeometry part;

  gt_tensor_get_geometry (result, &part);
  for (int d = 0; d < end; d++)
    gt_geometry_keep (&part, d, plan->before[d], plan->cropped.sizes[d], 1);
  return part;
}

GtTensor *
gt_pad_impl (const GtCall *call, GtTensor *self, GtInts amounts, GtPadMode mode, GtTensor *value,
             GError **error)
{
  Plan plan = { 0 };

  if (value != NULL && mode != GT_PAD_MODE_CONSTANT)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("only a constant border takes a value"));
  if (!plan_padding (&plan, self, amounts, mode, error))
    return NULL;

  g_autoptr (GtTensor) constant =
      value != NULL ? gt_values_prepare (value, self->dtype, GT_NO_INTS, error)
                    : gt_zeros (GT_NO_INTS, self->dtype, GT_LAYOUT_STRIDED, error);
  GtTensor *result =
      constant != NULL ? gt_tensor_new (self->dtype, gt_shape_sizes (&plan.padded), error) : NULL;
  if (result == NULL || result->numel == 0)
    return result;

  GtGeometry middle = interior (&plan, result, self->rank);
  gt_copy_part (result, &middle, self, &plan.cropped);
  for (int d = self->rank - 1; d >= 0; d--)
    {
      Border border = { result, interior (&plan, result, d), d, FALSE };
      gint64 size = plan.cropped.sizes[d];

      fill_border (&border, plan.before[d], size, mode, constant);
      border.is_after = TRUE;
      fill_border (&border, result->sizes[d] - size - plan.before[d], size, mode, constant);
    }
  return result;
}
