#include "gtensor/base/error.h"
#include "gtensor/ops/matrices.h"
#include "gtensor/ops/operators.h"

static GtInts
batch_sizes (const GtTensor *tensor)
{
  return (GtInts){ tensor->sizes, MAX (tensor->rank - 2, 0) };
}

GtTensor *
gt_matmul_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, batch_sizes (self));
  if (self->rank == 0 || other->rank == 0
      || self->sizes[self->rank - 1] != other->sizes[MAX (other->rank - 2, 0)]
      || !gt_shape_broadcast (&shape, batch_sizes (other), NULL))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _("sizes %s and %s cannot be multiplied as matrices"),
                            GT_SIZES_TEXT (self), GT_SIZES_TEXT (other));

  g_autoptr (GtTensor) a = self->rank == 1 ? gt_unsqueeze (self, 0, error) : gt_ref (self);
  if (a == NULL)
    return NULL;
  g_autoptr (GtTensor) b = other->rank == 1 ? gt_unsqueeze (other, 1, error) : gt_ref (other);
  if (b == NULL)
    return NULL;

  shape.sizes[shape.rank++] = a->sizes[a->rank - 2];
  shape.sizes[shape.rank++] = b->sizes[b->rank - 1];
  g_autoptr (GtTensor) product =
      gt_multiply_matrices (a, b, NULL, call->dtype, gt_shape_sizes (&shape), error);
  if (product == NULL || (self->rank > 1 && other->rank > 1))
    return g_steal_pointer (&product);

  if (self->rank == 1)
    shape.sizes[shape.rank - 2] = shape.sizes[shape.rank - 1];
  shape.rank -= (self->rank == 1) + (other->rank == 1);
  return gt_tensor_new_on_storage (product->storage, call->dtype, gt_shape_sizes (&shape), error);
}
