#include "gtensor/ops/elementwise/quantize.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/integer/bytes.h"
#include "gtensor/cpu/map.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/ops/operators.h"

GT_ISA_DECLARE (GtKernel, gt_kernel_quantize);
GT_ISA_DECLARE (GtKernel, gt_kernel_dequantize);

static GtTensor *
apply (const GtKernel *kernel, GtTensor *input, const GtScaling *scaling, GtDType dtype,
       GError **error)
{
  GtDType precision = scaling->precision;
  GtMap map = {
    .loop = kernel->loops[precision],
    .n_operands = 4,
    .operands = { NULL, input, scaling->scales, scaling->zero_points },
    .dtypes = { precision, precision, precision, precision },
  };

  return gt_map_into (&map, dtype, NULL, error);
}

/* FALSE unless the kernels for bytes can apply @scaling. */
static gboolean
get_byte_scale (const GtScaling *scaling, GtDType dtype, GtByteScale *scale)
{
  const GtTensor *scales = scaling->scales, *zero_points = scaling->zero_points;
  float factor, zero_point;

  if (!gt_dtype_is_byte (dtype) || scaling->precision != GT_FLOAT32 || scales->rank > 0
      || zero_points->rank > 0)
    return FALSE;
  gt_convert (&factor, GT_FLOAT32, gt_tensor_data (scales), scales->dtype, 1);
  gt_convert (&zero_point, GT_FLOAT32, gt_tensor_data (zero_points), zero_points->dtype, 1);
  *scale = gt_byte_scale (dtype, factor, (gint32) zero_point);
  return TRUE;
}

GtTensor *
gt_quantize_linear (GtTensor *reals, const GtScaling *scaling, GtDType dtype, GError **error)
{
  GtByteScale scale;

  if (get_byte_scale (scaling, dtype, &scale))
    return gt_bytes_quantize (reals, scale, error);
  /* The conversion to @dtype saturates. */
  return apply (GT_ISA_SELECT (gt_kernel_quantize), reals, scaling, dtype, error);
}

GtTensor *
gt_dequantize_linear (GtTensor *integers, const GtScaling *scaling, GtDType dtype, GError **error)
{
  GtByteScale scale;

  if (dtype == GT_FLOAT32 && get_byte_scale (scaling, integers->dtype, &scale))
    return gt_bytes_dequantize (integers, scale, error);
  return apply (GT_ISA_SELECT (gt_kernel_dequantize), integers, scaling, dtype, error);
}

/* The sizes with which the parameters broadcast along the quantizer's axis of @input. */
static gboolean
get_channel_shape (const GtQuantizer *quantizer, const GtTensor *input, GtShape *shape,
                   GError **error)
{
  gint64 axis = quantizer->axis;

  shape->rank = 0;
  if (!quantizer->is_per_channel)
    return TRUE;
  if (!gt_dim_resolve (&axis, input->rank, error))
    return FALSE;
  if (input->rank == 0 || input->sizes[axis] != (gint64) quantizer->n_channels)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not have %zu channels on axis %" PRId64),
                    GT_SIZES_TEXT (input), quantizer->n_channels, quantizer->axis);

  for (; shape->rank < input->rank; shape->rank++)
    shape->sizes[shape->rank] = shape->rank == axis ? input->sizes[axis] : 1;
  return TRUE;
}

static GtTensor *
new_parameter (gconstpointer items, GtDType item_dtype, const GtShape *shape, GtDType dtype,
               GError **error)
{
  g_autoptr (GtTensor) tensor = gt_tensor_new (item_dtype, gt_shape_sizes (shape), error);
  if (tensor == NULL)
    return NULL;

  memcpy (gt_tensor_data (tensor), items, gt_tensor_n_bytes (tensor));
  return gt_cpu_contiguous (tensor, dtype, error);
}

static gboolean
scaling_init (GtScaling *scaling, const GtQuantizer *quantizer, const GtTensor *input,
              GError **error)
{
  /* float32 does not hold every integer of 32 bits. */
  GtDType dtype =
      input->dtype == GT_FLOAT64 || gt_dtype_size (quantizer->dtype) == 4 ? GT_FLOAT64 : GT_FLOAT32;
  GtShape shape;

  scaling->precision = dtype;
  return get_channel_shape (quantizer, input, &shape, error)
         && gt_replace (&scaling->scales,
                        new_parameter (quantizer->scales, GT_FLOAT64, &shape, dtype, error))
         && gt_replace (&scaling->zero_points,
                        new_parameter (quantizer->zero_points, GT_INT64, &shape, dtype, error));
}

GtTensor *
gt_quantizer_quantize (const GtQuantizer *quantizer, GtTensor *reals, GError **error)
{
  g_auto (GtScaling) scaling = { NULL };

  if (!gt_tensor_check_defined (reals, error))
    return NULL;
  if (gt_dtype_category (reals->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("expected floats, got %s"),
                         gt_dtype_name (reals->dtype));

  g_autoptr (GtTensor) dense = gt_to_dense (reals, error);
  if (dense == NULL || !scaling_init (&scaling, quantizer, dense, error))
    return NULL;
  return gt_quantize_linear (dense, &scaling, quantizer->dtype, error);
}

GtTensor *
gt_quantizer_dequantize (const GtQuantizer *quantizer, GtTensor *integers, GError **error)
{
  g_auto (GtScaling) scaling = { NULL };

  if (!gt_tensor_check_defined (integers, error))
    return NULL;
  if (integers->dtype != quantizer->dtype)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("expected %s, got %s"),
                         gt_dtype_name (quantizer->dtype), gt_dtype_name (integers->dtype));

  g_autoptr (GtTensor) dense = gt_to_dense (integers, error);
  if (dense == NULL || !scaling_init (&scaling, quantizer, dense, error))
    return NULL;
  return gt_dequantize_linear (dense, &scaling, GT_FLOAT32, error);
}
