#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"

GtTensor *
gt_cast_impl (const GtCall *call, GtTensor *self, GtDType dtype, GError **error)
{
  if (self->dtype == call->dtype && !self->is_weak_scalar)
    return gt_ref (self);

  GtTensor *result = gt_tensor_new_ordered_like (call->dtype, gt_tensor_sizes (self), self, error);
  if (result != NULL)
    gt_cpu_copy (result, self);
  return result;
}

GtTensor *
gt_clone_impl (const GtCall *call, GtTensor *self, GError **error)
{
  if (self->kind == GT_TENSOR_OPAQUE)
    return gt_opaque_class (self)->clone (self, error);
  return gt_cpu_clone (self, self->dtype, error);
}

GtTensor *
gt_contiguous_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_cpu_contiguous (self, self->dtype, error);
}

GtTensor *
gt_to_channels_last_impl (const GtCall *call, GtTensor *self, GError **error)
{
  if (self->is_channels_last)
    return gt_ref (self);

  GtTensor *result = gt_tensor_new_channels_last (self->dtype, gt_tensor_sizes (self), error);
  if (result != NULL)
    gt_cpu_copy (result, self);
  return result;
}

GtTensor *
gt_to_dnnl_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_dnnl_is_tensor (self) ? gt_clone_impl (call, self, error)
                                  : gt_dnnl_from_dense (self, error);
}

/* The call has already converted any other layout. */
GtTensor *
gt_to_dense_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_ref (self);
}

GtTensor *
gt_detach_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_tensor_detach (self);
}
