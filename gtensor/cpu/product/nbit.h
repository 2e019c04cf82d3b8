/* Linear layers whose weights have 2, 4 or 8 bits, with a scale for each block of channels. They
 * are packed as they come, in the panels that GtNbitLayout describes. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"

/* A weight is (its level − the zero point) × the scale, or the level's entry of a table × the
 * scale. It owns its tensors, which are strided and have a row for each output. */
typedef struct
{
  gint64 n_outputs, n_channels;
  int bits;
  /* A multiple of 16, or at least n_channels. */
  gint64 block_length;
  /* If is_packed, contiguous bytes that hold the levels from their lowest bits up. Otherwise int8
   * or uint8 with a level each, and the zero points have that dtype too. */
  GtTensor *levels;
  gboolean is_packed;
  /* With a column for each block. Without zero points, all are zero_point. */
  GtTensor *scales, *zero_points;
  int zero_point;
  /* NULL, or 16 values that last. */
  const float *table;
  /* Whether each block of the input may be rounded to int8. */
  gboolean may_round_input;
} GtNbitMatrix;

void gt_nbit_matrix_clear (GtNbitMatrix *matrix);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtNbitMatrix, gt_nbit_matrix_clear)

/* @matrix is not empty. */
GtPackedWeights *gt_packed_weights_new_nbit (const GtNbitMatrix *matrix, GCancellable *cancellable,
                                             GError **error);

/* For weights whose kernel rounds its rows: those rows, as a matrix of words. */
GtTensor *gt_nbit_round_rows (const GtPackedWeights *weights, GtTensor *input, GError **error);

/* The last block of a panel is cut short, to a multiple of this. So is that of a rounded row. */
#define GT_NBIT_RUN 32

/* A block of a rounded row. In each 8 levels the even ones come first, to meet the low halves of
 * the weights' bytes. */
typedef struct
{
  float scale;
  /* Of the levels. */
  float sum;
  gint8 levels[];
} GtRoundedBlock;
