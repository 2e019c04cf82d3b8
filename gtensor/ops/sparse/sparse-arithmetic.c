/* Arithmetic in which at least one operand is sparse. */
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sparse/entries.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/ops/operators.h"

typedef GtTensor *(*BinaryFunc) (GtTensor *self, GtTensor *other, GError **error);

static gboolean
read_as (GtEntries *entries, const GtTensor *sparse, int sparse_dim, GtDType dtype, GError **error)
{
  return gt_entries_read (entries, sparse, sparse_dim, error)
         && gt_entries_cast (entries, dtype, error);
}

static gboolean
negate (GtEntries *entries, GError **error)
{
  return gt_replace (&entries->values, gt_neg (entries->values, error));
}

static GtTensor *
add_sparse (const GtCall *call, GtTensor *self, GtTensor *other, gboolean subtracts, GError **error)
{
  int sparse_dim = MAX (gt_sparse_dim (self), gt_sparse_dim (other));
  g_auto (GtEntries) sum = { 0 };
  g_auto (GtEntries) addend = { 0 };

  if (!gt_ints_equal (gt_tensor_sizes (self), gt_tensor_sizes (other)))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("sparse tensors do not broadcast, and sizes %s are not %s"),
                         GT_SIZES_TEXT (self), GT_SIZES_TEXT (other));
  if (!read_as (&sum, self, sparse_dim, call->dtype, error)
      || !read_as (&addend, other, sparse_dim, call->dtype, error)
      || (subtracts && !negate (&addend, error)) || !gt_entries_append (&sum, &addend, error)
      || !gt_entries_merge (&sum, error))
    return NULL;
  return gt_entries_to_sparse (&sum, self->kind, error);
}

static GtTensor *
add_or_subtract (const GtCall *call, GtTensor *self, GtTensor *other, gboolean subtracts,
                 GError **error)
{
  if (gt_tensor_is_sparse (self) && gt_tensor_is_sparse (other))
    return add_sparse (call, self, other, subtracts, error);

  /* A dense copy is only made where it is no larger than an operand that is dense already. */
  const GtTensor *sparse = gt_tensor_is_sparse (self) ? self : other;
  const GtTensor *dense = sparse == self ? other : self;
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (sparse), gt_tensor_sizes (dense)))
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("the sparse sizes %s do not broadcast to the dense %s; convert with to_dense first"),
        GT_SIZES_TEXT (sparse), GT_SIZES_TEXT (dense));

  g_autoptr (GtTensor) left = gt_cpu_densify (self, error);
  g_autoptr (GtTensor) right = left != NULL ? gt_cpu_densify (other, error) : NULL;
  return right != NULL ? (subtracts ? gt_sub : gt_add) (left, right, error) : NULL;
}

GtTensor *
gt_add_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return add_or_subtract (call, self, other, FALSE, error);
}

GtTensor *
gt_sub_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return add_or_subtract (call, self, other, TRUE, error);
}

/* A copy of @self with @values, which it takes, in place of its own. */
static GtTensor *
with_values (const GtTensor *self, GtTensor *values, GError **error)
{
  g_autoptr (GtTensor) taken = values;
  g_autoptr (GtTensor) indices =
      taken != NULL ? gt_cpu_clone (self->parts[GT_SPARSE_INDICES], GT_INT64, error) : NULL;
  g_autoptr (GtTensor) pointers = NULL;

  if (indices == NULL
      || (self->kind == GT_TENSOR_CSR
          && (pointers = gt_cpu_clone (self->parts[GT_SPARSE_ROW_POINTERS], GT_INT64, error))
                 == NULL))
    return NULL;
  return gt_tensor_new_sparse (self->kind, gt_tensor_sizes (self),
                               (GtTensor *[]){ taken, indices, pointers }, error);
}

static GtTensor *
scale (const GtCall *call, BinaryFunc func, GtTensor *sparse, GtTensor *number, GError **error)
{
  if (gt_tensor_is_sparse (number) || number->numel != 1 || number->rank > sparse->rank)
    return gt_fail_null (
        error, GT_ERROR_LAYOUT,
        _ ("a sparse tensor can only be multiplied or divided by one number; convert it with to_dense first"));

  g_autoptr (GtTensor) factor = gt_tensor_to_dense (number, error);
  if (factor == NULL
      || (factor->rank > 0 && !gt_replace (&factor, gt_reshape (factor, GT_NO_INTS, error))))
    return NULL;
  g_autoptr (GtTensor) cast = gt_cast (sparse, call->dtype, error);
  return cast != NULL
             ? with_values (cast, func (cast->parts[GT_SPARSE_VALUES], factor, error), error)
             : NULL;
}

GtTensor *
gt_mul_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return gt_tensor_is_sparse (self) ? scale (call, gt_mul, self, other, error)
                                    : scale (call, gt_mul, other, self, error);
}

GtTensor *
gt_div_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return scale (call, gt_div, self, other, error);
}

GtTensor *
gt_neg_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return with_values (self, gt_neg (self->parts[GT_SPARSE_VALUES], error), error);
}

GtTensor *
gt_sum_sparse_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim,
                    GError **error)
{
  g_auto (GtEntries) entries = { 0 };
  GtDimSet reduced = ~(GtDimSet) 0;
  GtShape shape = { .rank = 0 };

  if ((dims.length > 0 && !gt_dims_resolve (dims, self->rank, &reduced, error))
      || !read_as (&entries, self, self->rank, call->dtype, error))
    return NULL;
  for (int d = 0; d < self->rank; d++)
    if (keepdim || !(reduced & 1U << d))
      shape.sizes[shape.rank++] = reduced & 1U << d ? 1 : self->sizes[d];

  g_autoptr (GtTensor) sums = NULL;
  if (gt_ints_product (gt_shape_sizes (&shape)) == 1)
    sums = gt_sum (entries.values, GT_NO_INTS, FALSE, error);
  else
    {
      gt_entries_collapse (&entries, reduced);
      sums = gt_entries_to_dense (&entries, error);
    }
  return sums != NULL ? gt_reshape (sums, gt_shape_sizes (&shape), error) : NULL;
}

static GtTensor *
multiply_vector (const GtCall *call, GtTensor *matrix, gboolean transposes, GtTensor *vector,
                 GError **error)
{
  g_autoptr (GtTensor) column = gt_unsqueeze (vector, 1, error);
  g_autoptr (GtTensor) product =
      column != NULL ? gt_sparse_multiply (matrix, transposes, column, call->dtype, error) : NULL;

  return product != NULL ? gt_reshape (product, GT_INTS (product->numel), error) : NULL;
}

/* The product of a dense and a sparse matrix is the transpose of that of their transposes. */
static GtTensor *
multiply_from_right (const GtCall *call, GtTensor *matrix, GtTensor *dense, GError **error)
{
  g_autoptr (GtTensor) step = gt_transpose (dense, -1, -2, error);

  if (step == NULL
      || !gt_replace (&step, gt_sparse_multiply (matrix, TRUE, step, call->dtype, error))
      || !gt_replace (&step, gt_transpose (step, -1, -2, error)))
    return NULL;
  return gt_cpu_contiguous (step, step->dtype, error);
}

GtTensor *
gt_matmul_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  gboolean is_from_right = !gt_tensor_is_sparse (self);
  GtTensor *matrix = is_from_right ? other : self;

  if (!is_from_right && gt_tensor_is_sparse (other))
    return gt_fail_null (
        error, GT_ERROR_LAYOUT,
        _ ("only one operand may be sparse; convert the other with to_dense first"));
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (is_from_right ? self : other, error);
  if (dense == NULL)
    return NULL;
  if (matrix->rank != 2)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a sparse operand must have rank 2, not sizes %s"),
                         GT_SIZES_TEXT (matrix));
  if (dense->rank == 0 || self->sizes[self->rank - 1] != other->sizes[MAX (other->rank - 2, 0)])
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s and %s cannot be multiplied"),
                         GT_SIZES_TEXT (self), GT_SIZES_TEXT (other));

  if (dense->rank == 1)
    return multiply_vector (call, matrix, is_from_right, dense, error);
  if (is_from_right)
    return multiply_from_right (call, matrix, dense, error);
  return gt_sparse_multiply (matrix, FALSE, dense, call->dtype, error);
}
