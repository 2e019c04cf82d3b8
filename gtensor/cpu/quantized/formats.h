/* GGUF's block formats, and how their blocks lie in memory here.
 *
 * A block is one or two float16 factors and some 32-bit words. The rows of a tensor are grouped
 * into panels as wide as two vectors, and a panel interleaves its rows' blocks: first each factor
 * of all the rows, then each word. So a vector holds the same word of several rows, and a product
 * needs no horizontal sum. The last panel is padded with zeros. */
#pragma once

#include "gtensor/cpu/quantized/quantized.h"

/* Rounds one block of finite floats. @words start as zeros. */
typedef void GtEncodeBlock (const float *values, int bits, float *factors, guint8 *words);

GtEncodeBlock gt_encode_q8_0, gt_encode_symmetric, gt_encode_affine, gt_encode_affine_k,
    gt_encode_q6_k;

typedef struct
{
  const char *name;
  int length, n_bytes;
  /* An element is level × scale + minimum, or with no minimum, (level − 2^(bits − 1)) × scale. */
  int bits;
  gboolean has_minimum;
  /* So many elements share a scale, and so do the activations that they multiply. */
  int run_length;
  /* In GGUF, the factors come after the words, not before. */
  gboolean ends_with_factors;
  /* In GGUF, bit i of the first word belongs to element i. Here it is bit 8 (i % 4) + i / 4. */
  gboolean has_word_of_bits;
  GtEncodeBlock *encode;
} GtBlockFormat;

/* In the header, so that a kernel's code is specialised for each row. */
/* clang-format off */
static const GtBlockFormat gt_block_formats[GT_N_BLOCK_TYPES] = {
  [GT_Q8_0] = { "Q8_0", .length = 32, .n_bytes = 34, .bits = 8, .run_length = 32,
                .encode = gt_encode_q8_0 },
  [GT_Q4_0] = { "Q4_0", .length = 32, .n_bytes = 18, .bits = 4, .run_length = 32,
                .encode = gt_encode_symmetric },
  [GT_Q4_1] = { "Q4_1", .length = 32, .n_bytes = 20, .bits = 4, .run_length = 32,
                .has_minimum = TRUE, .encode = gt_encode_affine },
  [GT_Q5_0] = { "Q5_0", .length = 32, .n_bytes = 22, .bits = 5, .run_length = 32,
                .has_word_of_bits = TRUE, .encode = gt_encode_symmetric },
  [GT_Q5_1] = { "Q5_1", .length = 32, .n_bytes = 24, .bits = 5, .run_length = 32,
                .has_minimum = TRUE, .has_word_of_bits = TRUE, .encode = gt_encode_affine },
  [GT_Q4_K] = { "Q4_K", .length = 256, .n_bytes = 144, .bits = 4, .run_length = 32,
                .has_minimum = TRUE, .encode = gt_encode_affine_k },
  [GT_Q5_K] = { "Q5_K", .length = 256, .n_bytes = 176, .bits = 5, .run_length = 32,
                .has_minimum = TRUE, .encode = gt_encode_affine_k },
  [GT_Q6_K] = { "Q6_K", .length = 256, .n_bytes = 210, .bits = 6, .run_length = 16,
                .ends_with_factors = TRUE, .encode = gt_encode_q6_k },
};
/* clang-format on */

#define GT_MAX_BLOCK_LENGTH 256

static inline int
gt_block_n_factors (const GtBlockFormat *format)
{
  return 1 + format->has_minimum;
}

/* Where the two parts of a block start in GGUF. */

static inline int
gt_block_factors_offset (const GtBlockFormat *format)
{
  return format->ends_with_factors ? format->n_bytes - 2 * gt_block_n_factors (format) : 0;
}

static inline int
gt_block_words_offset (const GtBlockFormat *format)
{
  return format->ends_with_factors ? 0 : 2 * gt_block_n_factors (format);
}
