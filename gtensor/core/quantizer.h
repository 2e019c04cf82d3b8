/* An affine map between reals and integers: real = (integer - zero point) * scale. It never changes
 * once it is made. */
#pragma once

#include "gtensor/base/dtype.h"
#include "gtensor/base/object.h"
#include "gtensor/core/shape.h"

typedef struct GtQuantizer
{
  GtObject object;
  GtDType dtype; /* the integers' */
  gboolean is_per_channel;
  gint64 axis;
  gsize n_channels; /* 1 if it is per tensor */
  double *scales;
  gint64 *zero_points;
} GtQuantizer;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtQuantizer, gt_unref)

/* GT_DTYPE_NONE stands for uint8. */
GtQuantizer *gt_quantizer_new_per_tensor (double scale, gint64 zero_point, GtDType dtype,
                                          GError **error);
GtQuantizer *gt_quantizer_new_per_channel (const double *scales, gsize n_scales, GtInts zero_points,
                                           gint64 axis, GtDType dtype, GError **error);
