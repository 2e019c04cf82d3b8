#include "gtensor/ops/normalization/channels.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"

gboolean
gt_channels_check (const char *name, const GtTensor *parameter, gint64 n_channels, GError **error)
{
  if (parameter != NULL && (parameter->rank != 1 || parameter->numel != n_channels))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs sizes [%" PRId64 "], not %s"), name,
                    n_channels, GT_SIZES_TEXT (parameter));
  return TRUE;
}

GtTensor *
gt_channels_align (GtTensor *parameter, int rank, GError **error)
{
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (parameter, error);
  GtGeometry view;

  if (dense == NULL)
    return NULL;
  gt_tensor_get_geometry (dense, &view);
  for (; view.rank < rank; view.rank++)
    view.sizes[view.rank] = view.strides[view.rank] = 1;
  return gt_tensor_new_view (dense, &view, error);
}
