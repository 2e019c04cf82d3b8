/* The ways in which packed weights are stored, each with its kernels. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/product/panel.h"

typedef struct GtPackedWeights GtPackedWeights;

/* A panel has a row for each channel of each tap, and a column for each output. */
typedef struct
{
  /* Of the stored elements. */
  GtDType dtype;
  /* So many rows are interleaved: a panel is (rows / interleave, columns, interleave). */
  int interleave;
  /* The rows are padded with zeros to a multiple of this. */
  int block_size;
  void (*pack) (GtPackedWeights *packed, gint64 panel, const GtTensor *weight);
  /* Floats only. */
  void (*unpack) (const GtPackedWeights *packed, gint64 panel, GtTensor *weight);
  /* The builds of a GtPanelKernel. An instruction set that has none does not use the format. */
  gconstpointer kernels[GT_N_ISAS];
  /* Faster ones for an input of the weights' own dtype. They take subnormal numbers for 0. */
  gconstpointer same_dtype_kernels[GT_N_ISAS];
} GtWeightFormat;

/* It takes weights of any dtype. */
extern const GtWeightFormat *const gt_float32_weight_format;

/* The best that keeps the values of @dtype. */
const GtWeightFormat *gt_weight_format_for_floats (GtDType dtype);

/* The fastest for int8 or uint8, or else the one that every instruction set multiplies exactly. */
const GtWeightFormat *gt_weight_format_for_int8 (gboolean is_fastest);

/* uint8 weights are stored less this, as int8. */
static inline int
gt_weight_shift (GtDType dtype)
{
  return dtype == GT_UINT8 ? 128 : 0;
}

gboolean gt_bfloat16_has_subnormals (const guint16 *values, gint64 count);

/* Whether float16 holds each exactly. */
gboolean gt_floats_fit_float16 (const float *values, gint64 count);
