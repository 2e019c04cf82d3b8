/* Tensors of weights that are quantized in blocks, in GGUF's formats.
 *
 * They are opaque float32 tensors of rank 1 or more. A block is a run of the last dimension. */
#pragma once

#include "gtensor/core/opaque.h"

/* GTensorQuantization documents these and shares their values. */
typedef enum
{
  GT_Q8_0,
  GT_Q4_0,
  GT_Q4_1,
  GT_Q5_0,
  GT_Q5_1,
  GT_Q4_K,
  GT_Q5_K,
  GT_Q6_K,
  GT_N_BLOCK_TYPES
} GtBlockType;

/* As GGUF's tools spell it: "Q4_K". */
const char *gt_block_type_name (GtBlockType type);

/* The elements of a block, and its bytes. */
int gt_block_length (GtBlockType type);
int gt_block_bytes (GtBlockType type);

/* The bytes of a tensor's blocks. Fails for rank 0, for rows that are not whole blocks, and for
 * sizes that are negative or too large. */
gboolean gt_blocks_count_bytes (GtBlockType type, GtInts sizes, gsize *n_bytes, GError **error);

/* Gets the @n_bytes at @offset of a tensor's blocks. Several threads may call it at once. */
typedef gboolean (*GtReadBlocksFunc) (gpointer buffer, gsize offset, gsize n_bytes, gpointer data,
                                      GError **error);

/* From blocks as GGUF stores them. They are read in small pieces, so memory holds them only once.
 */
GtTensor *gt_quantized_new (GtBlockType type, GtInts sizes, GtReadBlocksFunc read, gpointer data,
                            GError **error);

/* Rounds a strided @tensor of real floats. Fails if an element is not finite, or is too large. */
GtTensor *gt_quantized_from_dense (GtTensor *tensor, GtBlockType type, GError **error);

gboolean gt_tensor_is_quantized (const GtTensor *tensor);

GtBlockType gt_quantized_get_type (const GtTensor *tensor);

/* Writes the blocks of some rows as GGUF stores them. All dimensions but the last count as rows. */
void gt_quantized_export (const GtTensor *tensor, gint64 first_row, gint64 n_rows, gpointer blocks);
