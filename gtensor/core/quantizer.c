#include "gtensor/core/quantizer.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"

#include <float.h>

static void
quantizer_dispose (GtObject *object)
{
  GtQuantizer *quantizer = (GtQuantizer *) object;

  g_free (quantizer->scales);
  g_free (quantizer->zero_points);
}

static gboolean
check_channel (double scale, gint64 zero_point, GtDType dtype, GError **error)
{
  /* Written so that NaN fails too. */
  if (!(scale >= FLT_MIN && scale <= FLT_MAX))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the scale %g is not a positive number that float32 holds"), scale);
  if (!gt_dtype_holds_integer (dtype, zero_point))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the zero point %" PRId64 " does not fit in %s"),
                    zero_point, gt_dtype_name (dtype));
  return TRUE;
}

GtQuantizer *
gt_quantizer_new_per_channel (const double *scales, gsize n_scales, GtInts zero_points, gint64 axis,
                              GtDType dtype, GError **error)
{
  static const GtObjectClass klass = { .dispose = quantizer_dispose };

  if (!gt_dtype_resolve (&dtype, GT_UINT8, error))
    return NULL;
  if (gt_dtype_category (dtype) != GT_CATEGORY_INTEGER || gt_dtype_size (dtype) > 4)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("%s is not an integer of at most 32 bits"),
                         gt_dtype_name (dtype));
  if (n_scales == 0 || n_scales != zero_points.length || scales == NULL
      || zero_points.values == NULL)
    return gt_fail_null (
        error, GT_ERROR_ARGUMENT,
        _ ("each channel needs a scale and a zero point, but there are %zu and %zu"), n_scales,
        zero_points.length);
  for (gsize i = 0; i < n_scales; i++)
    if (!check_channel (scales[i], zero_points.values[i], dtype, error))
      return NULL;
  if (!gt_check_headroom (n_scales, sizeof (double) + sizeof (gint64), error))
    return NULL;

  GtQuantizer *quantizer = gt_object_new (&klass, sizeof *quantizer);
  quantizer->dtype = dtype;
  quantizer->is_per_channel = TRUE;
  quantizer->axis = axis;
  quantizer->n_channels = n_scales;
  quantizer->scales = g_memdup2 (scales, n_scales * sizeof *scales);
  quantizer->zero_points = g_memdup2 (zero_points.values, n_scales * sizeof (gint64));
  return quantizer;
}

GtQuantizer *
gt_quantizer_new_per_tensor (double scale, gint64 zero_point, GtDType dtype, GError **error)
{
  GtQuantizer *quantizer =
      gt_quantizer_new_per_channel (&scale, 1, GT_INTS (zero_point), 0, dtype, error);

  if (quantizer != NULL)
    quantizer->is_per_channel = FALSE;
  return quantizer;
}
