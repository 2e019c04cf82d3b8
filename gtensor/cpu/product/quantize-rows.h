/* Dynamic quantization of the input of a layer with quantized weights. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/product/panel.h"

#include <string.h>

typedef struct
{
  /* From gt_alloc(): the rows, padded with zeros, and then their scales. */
  char *data;
  GtRowScale *scales;
} GtQuantizedRows;

/* Quantizes a contiguous float32 @input to 8 bits: over the range of @each_row, or else over that
 * of all, as ONNX's DynamicQuantizeLinear does. @dtype is uint8, int8 or int16. A row has
 * @padded_length elements, which make whole words. */
gboolean gt_quantize_rows (GtQuantizedRows *rows, const GtTensor *input, gboolean each_row,
                           GtDType dtype, gint64 padded_length, GError **error);

/* Rounds each row of a matrix of floats to int8 around 0, and sets their float32 @scales. Fails if
 * an element is not finite. */
GtTensor *gt_quantize_weights (GtTensor *weight, GtTensor **scales, GError **error);

/* NaN if any is. As integers, magnitudes keep their order and NaN is above all. */
static inline float
gt_largest_magnitude (const float *values, gint64 count)
{
  gint32 largest = 0, bits;
  float magnitude;

  for (gint64 i = 0; i < count; i++)
    {
      memcpy (&bits, values + i, sizeof bits);
      largest = MAX (largest, bits & G_MAXINT32);
    }
  memcpy (&magnitude, &largest, sizeof magnitude);
  return magnitude;
}

/* Sets @range to the lowest and the highest of @values and 0, on several threads. It ignores NaN.
 */
void gt_quantize_find_range (const float *values, gint64 count, float *range);

/* The scale and zero point that spread a @range, which holds 0, over uint8. */
void gt_quantize_fit_range (const float *range, float *scale, gint32 *zero_point);

typedef struct
{
  /* Widens @range, the lowest and the highest value, to hold @values. It ignores NaN. */
  void (*widen_range) (float *range, const float *values, gint64 count);
  /* Rounds each value over @scale to the nearest integer that @zero_point brings into uint8, and
   * returns their sum. Each is stored plus @offset, in @size bytes: 1 or 2. */
  gint32 (*quantize) (gpointer to, int size, const float *values, gint64 count, float scale,
                      gint32 zero_point, gint32 offset);
} GtQuantizeKernel;

GT_ISA_DECLARE (GtQuantizeKernel, gt_kernel_quantize_rows);
