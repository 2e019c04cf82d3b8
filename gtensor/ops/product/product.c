#include "gtensor/base/error.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/product/contraction.h"
#include "gtensor/ops/product/matrices.h"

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
                         _ ("sizes %s and %s cannot be multiplied as matrices"),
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

/* Labels the dimensions from @first on. */
static GtFactor
factor_of (GtTensor *tensor, int first)
{
  GtFactor factor = { tensor };

  for (int d = 0; d < tensor->rank; d++)
    gt_labels_add (&factor.labels, first + d);
  return factor;
}

/* Counts the dimensions from the start, and checks that their sizes are equal. */
static gboolean
pair_dims (const GtTensor *self, gint64 *dim, const GtTensor *other, gint64 *other_dim,
           GError **error)
{
  if (!gt_dim_resolve (dim, self->rank, error) || !gt_dim_resolve (other_dim, other->rank, error))
    return FALSE;
  if (self->sizes[*dim] != other->sizes[*other_dim])
    return gt_fail (
        error, GT_ERROR_SHAPE,
        _ ("dimension %" PRId64 " of sizes %s differs from dimension %" PRId64 " of sizes %s"),
        *dim, GT_SIZES_TEXT (self), *other_dim, GT_SIZES_TEXT (other));
  return TRUE;
}

GtTensor *
gt_tensordot_impl (const GtCall *call, GtTensor *self, GtTensor *other, GtInts dims,
                   GtInts other_dims, GError **error)
{
  GtFactor factors[] = { factor_of (self, 0), factor_of (other, GT_MAX_RANK) };
  GtDimSet summed[2];
  GtLabels output = { 0 };

  if (dims.length != other_dims.length)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("dimensions %s and %s differ in number"),
                         GT_TEXT (dims), GT_TEXT (other_dims));
  if (!gt_dims_resolve (dims, self->rank, &summed[0], error)
      || !gt_dims_resolve (other_dims, other->rank, &summed[1], error))
    return NULL;

  for (gsize i = 0; i < dims.length; i++)
    {
      gint64 dim = dims.values[i];
      gint64 other_dim = other_dims.values[i];

      if (!pair_dims (self, &dim, other, &other_dim, error))
        return NULL;
      factors[1].labels.values[other_dim] = dim;
    }
  for (int i = 0; i < 2; i++)
    for (int d = 0; d < factors[i].labels.length; d++)
      if (!(summed[i] & 1U << d))
        gt_labels_add (&output, factors[i].labels.values[d]);
  return gt_contract (factors, 2, &output, call->dtype, error);
}

/* Labels @dim with 0, and the other dimensions by their place from the right. Those go to @rest. */
static GtFactor
vectors_of (GtTensor *tensor, gint64 dim, GtShape *rest)
{
  GtFactor factor = { tensor };

  rest->rank = 0;
  for (int d = 0; d < tensor->rank; d++)
    {
      gt_labels_add (&factor.labels, d == dim ? 0 : tensor->rank - 1 - rest->rank);
      if (d != dim)
        rest->sizes[rest->rank++] = tensor->sizes[d];
    }
  return factor;
}

GtTensor *
gt_vecdot_impl (const GtCall *call, GtTensor *self, GtTensor *other, gint64 dim, GError **error)
{
  gint64 other_dim = dim;
  GtShape shape, other_shape;
  GtLabels output = { 0 };

  if (!pair_dims (self, &dim, other, &other_dim, error))
    return NULL;
  g_autoptr (GtTensor) conjugate = gt_dtype_category (self->dtype) == GT_CATEGORY_COMPLEX
                                       ? gt_conj (self, error)
                                       : gt_ref (self);
  if (conjugate == NULL)
    return NULL;

  GtFactor factors[] = { vectors_of (conjugate, dim, &shape),
                         vectors_of (other, other_dim, &other_shape) };
  if (!gt_shape_broadcast (&shape, gt_shape_sizes (&other_shape), error))
    return NULL;
  for (int label = shape.rank; label > 0; label--)
    gt_labels_add (&output, label);
  return gt_contract (factors, 2, &output, call->dtype, error);
}

GtTensor *
gt_outer_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  if (self->rank != 1 || other->rank != 1)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s and %s are not those of two vectors"),
                         GT_SIZES_TEXT (self), GT_SIZES_TEXT (other));

  g_autoptr (GtTensor) column = gt_unsqueeze (self, 1, error);
  return column != NULL ? gt_mul (column, other, error) : NULL;
}
