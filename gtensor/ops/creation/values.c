#include "gtensor/ops/creation/values.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/shape/geometry.h"

GtTensor *
gt_values_prepare (GtTensor *values, GtDType dtype, GtInts sizes, GError **error)
{
  GtGeometry view;

  if (values->is_weak_scalar && values->dtype == GT_INT64)
    {
      gint64 value = *(const gint64 *) gt_tensor_data (values);

      if (!gt_dtype_holds_integer (dtype, value))
        return gt_fail_null (error, GT_ERROR_DTYPE, _ ("%" PRId64 " does not fit in %s"), value,
                             gt_dtype_name (dtype));
    }

  gt_tensor_get_geometry (values, &view);
  while (view.rank > (int) sizes.length && view.sizes[0] == 1)
    gt_geometry_remove_dim (&view, 0);
  if (!gt_sizes_broadcast_to (gt_geometry_sizes (&view), sizes))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s do not broadcast to %s"),
                         GT_SIZES_TEXT (values), GT_TEXT (sizes));

  g_autoptr (GtTensor) trimmed = gt_tensor_new_view (values, &view, error);
  if (trimmed == NULL || trimmed->dtype == dtype)
    return g_steal_pointer (&trimmed);
  return gt_cpu_clone (trimmed, dtype, error);
}
