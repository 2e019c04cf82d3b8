/* The loops that prepare the input of a layer with quantized filters. */
#pragma once

#include "gtensor/cpu/isa.h"

#include <math.h>

/* The scale and zero point that spread a @range, which holds 0, over the bytes, as ONNX's
 * DynamicQuantizeLinear does. Its scale for a tensor of zeros would be 0, by which it then divides.
 */
static inline void
gt_quantize_fit_range (const float *range, float *scale, gint32 *zero_point)
{
  *scale = range[1] > range[0] ? (range[1] - range[0]) / G_MAXUINT8 : 1;
  *zero_point = (gint32) rintf (fminf (fmaxf (-range[0] / *scale, 0), G_MAXUINT8));
}

typedef struct
{
  /* Widens @range, the lowest and the highest value, to hold @values. It passes over NaN. */
  void (*widen_range) (float *range, const float *values, gint64 count);
  /* @zero_point plus the nearest integer to each value over @scale, from 0 to 255, as int16 for a
   * @depth of 2 and as bytes for 4. Returns their sum without the zero point. */
  gint32 (*quantize) (gpointer steps, int depth, const float *values, gint64 count, float scale,
                      gint32 zero_point);
} GtQuantizeKernel;

GT_ISA_DECLARE (GtQuantizeKernel, gt_kernel_quantize_rows);
