#include "gtensor/core/opaque.h"

GtTensor *
gt_tensor_to_dense (GtTensor *tensor, GError **error)
{
  if (tensor->kind == GT_TENSOR_OPAQUE)
    return gt_opaque_class (tensor)->to_dense (tensor, error);
  return gt_tensor_check_strided (tensor, error) ? gt_ref (tensor) : NULL;
}
