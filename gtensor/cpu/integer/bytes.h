/* Elementwise work on strided tensors of int8 or uint8 that stand for reals. Each result has the
 * memory order of its input, so images keep their channels innermost. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/cpu/isa.h"

/* From and to float32. Ties round to even, and what is out of range saturates. */
GtTensor *gt_bytes_quantize (GtTensor *reals, GtByteScale scale, GError **error);
GtTensor *gt_bytes_dequantize (GtTensor *bytes, GtByteScale scale, GError **error);

/* Quantizes to uint8 over the range of @reals and 0, and sets @scale. */
GtTensor *gt_bytes_quantize_dynamic (GtTensor *reals, GtByteScale *scale, GError **error);

/* The sum or the product of two tensors that broadcast. @scales are theirs, then the result's. */
GtTensor *gt_bytes_combine (GtTensor *a, GtTensor *b, gboolean multiplies,
                            const GtByteScale *scales, GError **error);

/* Replaces each byte, read as unsigned, with its entry of a contiguous @table of 256 bytes. */
GtTensor *gt_bytes_look_up (GtTensor *bytes, const GtTensor *table, GError **error);

/* A loop over @count dense elements. The scales are those of @a, @b and @to. */
typedef void (*GtBytesLoop) (gpointer to, gconstpointer a, gconstpointer b, gint64 count,
                             const GtByteScale *scales);

typedef struct
{
  GtBytesLoop quantize, dequantize, add, multiply;
} GtBytesKernel;

GT_ISA_DECLARE (GtBytesKernel, gt_kernel_bytes);
