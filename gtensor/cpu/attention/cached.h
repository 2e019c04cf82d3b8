/* Causal attention over a cache of keys and values, whose heads each serve a group of query heads.
 * The cache is read where it lies. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/isa.h"

/* The tensors have rank 4, and none is empty. */
typedef struct
{
  /* Contiguous float32, of sizes (batch, tokens, heads, features). */
  GtTensor *output, *query;
  /* Any floats, of sizes (batch, cached heads, capacity, features). They hold the new tokens too.
   */
  GtTensor *keys, *values;
  /* The position of the first token. */
  gint64 offset;
  /* A token attends to itself and to those just before it, so many in all. At least 1. */
  gint64 window;
  float scale;
  /* Every token has the position of the first, and so attends to the same keys. */
  gboolean shares_position;
} GtCachedAttention;

gboolean gt_cached_attention_run (const GtCachedAttention *job, GError **error);

/* For many queries. The lanes of a panel are queries, so that neither the keys nor the values need
 * transposing, and the softmax has no horizontal step. */

#define GT_QUERY_VECTORS 3
/* The keys that a panel takes at once, and what the values' features are padded to a multiple of.
 */
#define GT_KEY_BLOCK 48
#define GT_FEATURE_BLOCK 8

/* The arrays have a column for each query. */
typedef struct
{
  /* A row for each feature. The queries are scaled, and the outputs not yet divided by the sums. */
  float *queries, *outputs;
  /* Of the scores so far: the highest, and the sum of the exponentials below it. */
  float *highest, *sums;
  /* The first key and the last that each attends to. */
  gint32 *first_keys, *last_keys;
} GtQueryPanel;

typedef struct
{
  /* Contiguous, with GT_KEY_BLOCK rows, of which the first n_keys count. */
  const float *keys, *values;
  gint64 n_features, n_outputs;
  gint32 first_key, n_keys;
} GtKeyBlock;

/* For the few queries of one token, and some keys that they all attend to. Bandwidth-bound. */

#define GT_KEY_CHUNK 256

typedef struct
{
  const float *queries;
  gint64 n_queries;
  /* Float16 or float32 rows of whole vectors, so many bytes apart. */
  GtDType dtype;
  const char *keys, *values;
  gint64 key_stride, value_stride;
  gint64 n_keys, n_features, n_outputs;
  float scale;
  /* For each query: the outputs, the highest score and the sum, as in a GtQueryPanel. */
  float *partials;
} GtKeyChunk;

#define GT_PARTIAL_LENGTH(n_outputs) ((n_outputs) + 2)

typedef struct
{
  int lanes;
  /* Converts whole vectors of float16. */
  void (*widen) (float *to, const char *from, gint64 count);
  void (*attend_block) (const GtQueryPanel *panel, const GtKeyBlock *block);
  void (*attend_chunk) (const GtKeyChunk *chunk);
  /* Joins the @count partials of a query, which are @stride floats apart. */
  void (*merge) (float *output, const float *partials, gint64 n_outputs, gint64 count,
                 gint64 stride);
} GtCachedAttentionKernel;

GT_ISA_DECLARE (GtCachedAttentionKernel, gt_kernel_cached_attention);
