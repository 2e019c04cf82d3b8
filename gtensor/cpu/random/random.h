/* Random values. Each depends only on the state and its own index, so any thread can make any. */
#pragma once

#include "gtensor/core/generator.h"
#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

#define GT_RANDOM_BLOCK_BYTES 16

/* The kernel writes whole batches of blocks. */
#define GT_RANDOM_BATCH_BLOCKS 32

/* The most values of 64 bits that are made at once. They stay in the first-level cache. */
#define GT_RANDOM_CHUNK 512

/* How much of the stream @count values of @dtype use. Integers all use as much as int64. */
guint64 gt_random_count_blocks (GtDType dtype, gint64 count);

/* These fill a contiguous tensor. */
void gt_random_fill_uniform (GtTensor *tensor, GtRandomState state);
void gt_random_fill_normal (GtTensor *tensor, GtRandomState state);
void gt_random_fill_integers (GtTensor *tensor, GtRandomState state, gint64 low, gint64 high);

/* The same for an int64 tensor. */
void gt_random_fill_permutation (GtTensor *tensor, GtRandomState state);

/* What a float64 gt_random_fill_uniform() puts at @first and after. @count is at most a chunk. */
void gt_random_read_uniform (double *values, GtRandomState state, gint64 first, gint64 count);

typedef struct
{
  /* Philox4x32-10. @attempt is the high half of the counter, and 0 unless a value is rejected. */
  void (*generate) (guint32 *words, GtRandomState state, guint64 attempt, gint64 n_blocks);
  /* These turn a word into a float32, or two words into a float64. */
  void (*uniform_float) (float *values, const guint32 *words, gint64 count, int n_bits);
  void (*uniform_double) (double *values, const guint32 *words, gint64 count);
  void (*normal[GT_N_DTYPES]) (gpointer pairs, const guint32 *words, gint64 n_pairs,
                               double variance);
} GtRandomKernel;

GT_ISA_DECLARE (GtRandomKernel, gt_kernel_random);
