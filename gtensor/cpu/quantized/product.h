/* Linear layers whose weights are quantized in blocks. */
#pragma once

#include "gtensor/cpu/quantized/quantized.h"

typedef struct
{
  /* A quantized matrix that is not empty. */
  const GtTensor *weight;
  const float *bias; /* may be NULL */
  float *output;
} GtQuantizedLayer;

/* Multiplies a contiguous float32 @input by the weights of several layers, which have one type.
 * They share the rounding of the input to int8, and one parallel loop. */
gboolean gt_quantized_multiply (const GtTensor *input, const GtQuantizedLayer *layers, int n_layers,
                                GError **error);
