#include "gtensor/autograd/history.h"
#include "gtensor/base/error.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/ops/dispatch/output.h"
#include "gtensor/ops/operators.h"

/* A weak scalar that the dtype cannot hold would silently wrap. */
static gboolean
check_fits (const GtTensor *source, GtDType dtype, GError **error)
{
  if (!source->is_weak_scalar || source->dtype != GT_INT64)
    return TRUE;

  gint64 value = *(const gint64 *) gt_tensor_data (source);
  return gt_dtype_holds_integer (dtype, value)
         || gt_fail (error, GT_ERROR_DTYPE, _ ("%" PRId64 " does not fit in %s"), value,
                     gt_dtype_name (dtype));
}

/* The destination for overwriting all of @self: itself, or for an opaque tensor a new dense one,
 * which the dispatcher then stores in it. */
static GtTensor *
begin_overwrite (GtTensor *self, GError **error)
{
  if (!gt_tensor_has_storage (self))
    return gt_tensor_new (self->dtype, gt_tensor_sizes (self), error);
  return gt_storage_begin_write (self->storage, error) ? gt_ref (self) : NULL;
}

GtTensor *
gt_fill_impl (const GtCall *call, GtTensor *self, GtTensor *value, GError **error)
{
  g_autoptr (GtTensor) number = gt_cpu_densify (value, error);

  if (number == NULL || !check_fits (number, self->dtype, error))
    return NULL;
  if (number->numel != 1)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("a value of sizes %s is not one number"),
                         GT_SIZES_TEXT (number));

  GtTensor *target = begin_overwrite (self, error);
  if (target != NULL)
    gt_cpu_fill (target, gt_tensor_data (number), number->dtype);
  return target;
}

GtTensor *
gt_zero_impl (const GtCall *call, GtTensor *self, GError **error)
{
  GtTensor *target = begin_overwrite (self, error);

  if (target != NULL)
    gt_cpu_fill_int (target, 0);
  return target;
}

GtTensor *
gt_zero_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_sparse_new_zeros (self->kind, self->dtype, gt_tensor_sizes (self), error);
}

GtTensor *
gt_copy_impl (const GtCall *call, GtTensor *self, GtTensor *source, GError **error)
{
  if (self == source)
    return gt_ref (self);

  g_autoptr (GtTensor) dense = gt_cpu_densify (source, error);
  if (dense == NULL || !check_fits (dense, self->dtype, error))
    return NULL;
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (dense), gt_tensor_sizes (self)))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s do not broadcast to %s"),
                         GT_SIZES_TEXT (dense), GT_SIZES_TEXT (self));

  g_autoptr (GtTensor) target = begin_overwrite (self, error);
  if (target == NULL || !gt_tensor_check_no_self_overlap (target, error))
    return NULL;

  GtOverlap overlap = gt_tensor_get_overlap (target, dense);
  if (overlap == GT_OVERLAP_POSSIBLE
      && !gt_replace (&dense, gt_cpu_clone (dense, dense->dtype, error)))
    return NULL;
  if (overlap != GT_OVERLAP_EXACT)
    gt_cpu_copy (target, dense);
  return g_steal_pointer (&target);
}

/* The call stores the result in a sparse @self, and so checks its kind and sizes. */
GtTensor *
gt_copy_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *source, GError **error)
{
  return gt_tensor_is_sparse (self) ? gt_ref (source) : gt_copy_impl (call, self, source, error);
}

/* @self gets a new storage, since views of the old one would misread elements of another dtype. */
static gboolean
take_with_dtype (GtTensor *self, GtTensor *source, GError **error)
{
  if (self->kind == GT_TENSOR_OPAQUE)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("an opaque tensor of %s cannot become one of %s"),
                    gt_dtype_name (self->dtype), gt_dtype_name (source->dtype));

  g_autoptr (GtTensor) copy = gt_cpu_clone (source, source->dtype, error);
  return copy != NULL && gt_tensor_set_data (self, copy, error);
}

GtTensor *
gt_copy_from_impl (const GtCall *call, GtTensor *self, GtTensor *source, GError **error)
{
  if (self == source)
    return gt_ref (self);
  if (gt_tensor_is_sparse (self))
    return gt_output_store_sparse (self, source, source->dtype, error) ? gt_ref (self) : NULL;

  /* An opaque source converts first: an application's code may do anything to @self. */
  g_autoptr (GtTensor) dense = gt_cpu_densify (source, error);
  if (dense == NULL || !gt_output_check (self, self->dtype, error))
    return NULL;
  return (self->dtype == dense->dtype ? gt_output_store : take_with_dtype) (self, dense, error)
             ? gt_ref (self)
             : NULL;
}

GtTensor *
gt_copy_from_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *source, GError **error)
{
  return gt_copy_from_impl (call, self, source, error);
}

GtTensor *
gt_stop_gradient_impl (const GtCall *call, GtTensor *self, GtTensor *out, GError **error)
{
  if (self == out)
    return gt_history_cut (out, error) ? gt_ref (out) : NULL;

  g_autoptr (GtTensor) constant = gt_tensor_detach (self);
  return gt_copy_from (out, constant, error);
}

GtTensor *
gt_stop_gradient_sparse_impl (const GtCall *call, GtTensor *self, GtTensor *out, GError **error)
{
  return gt_stop_gradient_impl (call, self, out, error);
}
