#include "gtensor/cpu/copy.h"

#include "gtensor/cpu/map.h"
#include "gtensor/cpu/tile.h"

void
gt_cpu_copy (GtTensor *to, GtTensor *from)
{
  gt_map_run (
      &(GtMap){ .n_operands = 2, .operands = { to, from }, .dtypes = { to->dtype, from->dtype } });
}

GtTensor *
gt_cpu_clone (GtTensor *tensor, GtDType dtype, GError **error)
{
  GtTensor *clone = gt_tensor_new (dtype, gt_tensor_sizes (tensor), error);

  if (clone != NULL)
    gt_cpu_copy (clone, tensor);
  return clone;
}

GtTensor *
gt_cpu_contiguous (GtTensor *tensor, GtDType dtype, GError **error)
{
  if (tensor->is_contiguous && tensor->dtype == dtype)
    return gt_ref (tensor);
  return gt_cpu_clone (tensor, dtype, error);
}

void
gt_cpu_fill (GtTensor *tensor, gconstpointer item, GtDType item_dtype)
{
  GtItem converted;

  gt_convert (converted.bytes, tensor->dtype, item, item_dtype, 1);

  g_autoptr (GtStorage) storage =
      gt_storage_new_borrowed (converted.bytes, sizeof converted, 0, NULL, NULL);
  g_autoptr (GtTensor) source = gt_tensor_new_on_storage (storage, tensor->dtype, GT_NO_INTS, NULL);
  gt_cpu_copy (tensor, source);
}
