/* How int8 and uint8 stand for reals. The kernels take both as levels from 0 to 255. */
#pragma once

#include "gtensor/base/dtype.h"

/* float32 holds any sum of so many products of numbers up to 255. */
#define GT_MAX_FLOAT_BYTE_PRODUCTS ((1 << 24) / (255 * 255))

/* A byte stands for ((byte ^ flip) − zero_point) × scale. */
typedef struct
{
  float scale;
  gint32 zero_point, flip;
} GtByteScale;

static inline gboolean
gt_dtype_is_byte (GtDType dtype)
{
  return dtype == GT_INT8 || dtype == GT_UINT8;
}

/* @zero_point is a value of @dtype. */
static inline GtByteScale
gt_byte_scale (GtDType dtype, float scale, gint32 zero_point)
{
  gint32 flip = dtype == GT_INT8 ? -G_MININT8 : 0;

  return (GtByteScale){ scale, zero_point + flip, flip };
}

static inline GtDType
gt_byte_scale_dtype (GtByteScale scale)
{
  return scale.flip != 0 ? GT_INT8 : GT_UINT8;
}
