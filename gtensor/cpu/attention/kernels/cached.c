#include "gtensor/cpu/attention/cached.h"

#include "gtensor/cpu/attention/kernels/decay.h"

/* The keys, or the features, whose sums for a panel stay in registers. */
#define ROWS (N_VECTOR_REGISTERS > 16 ? 8 : 4)
G_STATIC_ASSERT (GT_KEY_BLOCK % ROWS == 0 && GT_FEATURE_BLOCK % ROWS == 0);

#define EACH(i, count) UNROLLED for (gint64 i = 0; i < (count); i++)

typedef Vector PanelRow[GT_QUERY_VECTORS];

/* Adds the products of ROWS rows of @terms with a panel of @length rows. */
INLINE void
add_panel_products (PanelRow sums[ROWS], const float *terms, gint64 row_stride, gint64 term_stride,
                    const PanelRow *panel, gint64 length)
{
#pragma GCC unroll 2
  for (; length > 0; length--, panel++, terms += term_stride)
    EACH (row, ROWS)
      {
        Vector term = splat (terms[row * row_stride]);

        EACH (v, GT_QUERY_VECTORS)
          sums[row][v] = add_product (sums[row][v], term, (*panel)[v]);
      }
}

static void
widen (float *to, const char *from, gint64 count)
{
  for (gint64 i = 0; i < count; i += LANES)
    *(Vector *) (to + i) = load_float16 (from + 2 * i);
}

static void
hide_keys (PanelRow *scores, const GtQueryPanel *panel, const GtKeyBlock *block)
{
  for (gint32 i = 0, key = block->first_key; i < block->n_keys; i++, key++)
    EACH (v, GT_QUERY_VECTORS)
      scores[i][v] = (Vector) blend ((key < ((const Ints *) panel->first_keys)[v])
                                         | (key > ((const Ints *) panel->last_keys)[v]),
                                     (Ints) splat (-INFINITY), (Ints) scores[i][v]);
}

/* Turns the scores into weights, and gives the factors by which the earlier weights shrink. */
INLINE void
update_softmax (PanelRow *scores, gint64 n_keys, const GtQueryPanel *panel, PanelRow factors)
{
  Vector *old_highest = (Vector *) panel->highest, *old_sums = (Vector *) panel->sums;
  PanelRow highest, sums = { 0 };

  EACH (v, GT_QUERY_VECTORS)
    highest[v] = old_highest[v];
  for (gint64 key = 0; key < n_keys; key++)
    EACH (v, GT_QUERY_VECTORS)
      highest[v] = at_least (highest[v], scores[key][v]);
  for (gint64 key = 0; key < n_keys; key++)
    EACH (v, GT_QUERY_VECTORS)
      sums[v] += scores[key][v] = decay (scores[key][v] - highest[v]);
  EACH (v, GT_QUERY_VECTORS)
    {
      factors[v] = decay (old_highest[v] - highest[v]);
      old_highest[v] = highest[v];
      old_sums[v] = add_product (sums[v], old_sums[v], factors[v]);
    }
}

static void
attend_block (const GtQueryPanel *panel, const GtKeyBlock *block)
{
  _Alignas(VECTOR_BYTES) PanelRow scores[GT_KEY_BLOCK];
  PanelRow factors, *outputs = (PanelRow *) panel->outputs;

  for (gint64 key = 0; key < block->n_keys; key += ROWS)
    {
      PanelRow sums[ROWS] = { 0 };

      add_panel_products (sums, block->keys + key * block->n_features, block->n_features, 1,
                          (const PanelRow *) panel->queries, block->n_features);
      EACH (row, ROWS)
        EACH (v, GT_QUERY_VECTORS)
          scores[key + row][v] = sums[row][v];
    }
  if (block->first_key < panel->first_keys[GT_QUERY_VECTORS * LANES - 1]
      || block->first_key + block->n_keys - 1 > panel->last_keys[0])
    hide_keys (scores, panel, block);
  update_softmax (scores, block->n_keys, panel, factors);
  for (gint64 first = 0; first < block->n_outputs; first += ROWS)
    {
      PanelRow sums[ROWS];

      EACH (row, ROWS)
        EACH (v, GT_QUERY_VECTORS)
          sums[row][v] = outputs[first + row][v] * factors[v];
      add_panel_products (sums, block->values + first, 1, block->n_outputs, scores, block->n_keys);
      EACH (row, ROWS)
        EACH (v, GT_QUERY_VECTORS)
          outputs[first + row][v] = sums[row][v];
    }
}

/* The queries whose sums for four keys, or for four vectors of features, stay in registers. */
#define MAX_QUERIES (N_VECTOR_REGISTERS > 16 ? 4 : 3)

typedef float ScoreRow[GT_KEY_CHUNK];

INLINE Vector
load_cached (GtDType dtype, const char *row, gint64 feature)
{
  if (dtype == GT_FLOAT16)
    return load_float16 (row + 2 * feature);
  return *(const Vector *) (row + 4 * feature);
}

INLINE void
prefetch_bytes (const char *start, gint64 n_bytes)
{
  for (gint64 at = 0; at < n_bytes; at += CACHE_LINE)
    __builtin_prefetch (start + at, 0, 2);
}

/* Scores four keys, or the last one again. Each quad of lanes of @folded has a part of each score.
 * The values are fetched meanwhile. */
INLINE void
score_four (const GtKeyChunk *chunk, GtDType dtype, const float *queries, int n_queries,
            gint64 first, Vector folded[MAX_QUERIES])
{
  Vector sums[MAX_QUERIES][4] = { 0 };
  const char *rows[4];

  EACH (k, 4)
    rows[k] = chunk->keys + MIN (first + k, chunk->n_keys - 1) * chunk->key_stride;
  prefetch_bytes (chunk->values + first * chunk->value_stride,
                  4 * chunk->n_outputs * (dtype == GT_FLOAT16 ? 2 : 4));
  for (gint64 i = 0; i < chunk->n_features; i += LANES)
    EACH (k, 4)
      {
        Vector key = load_cached (dtype, rows[k], i);

        EACH (q, n_queries)
          sums[q][k] = add_product (sums[q][k], key,
                                    *(const Vector *) (queries + q * chunk->n_features + i));
      }
  EACH (q, n_queries)
    folded[q] =
        fold_lanes (fold_lanes (sums[q][0], sums[q][1]), fold_lanes (sums[q][2], sums[q][3]));
}

INLINE void
score_keys (const GtKeyChunk *chunk, GtDType dtype, const float *queries, int n_queries,
            ScoreRow *scores)
{
  for (gint64 key = 0; key < chunk->n_keys; key += LANES)
    {
      Vector folded[LANES / 4][MAX_QUERIES];

#pragma GCC unroll 1
      for (gint64 quad = 0; quad < LANES / 4; quad++)
        score_four (chunk, dtype, queries, n_queries, key + 4 * quad, folded[quad]);
      EACH (q, n_queries)
        {
          for (int count = LANES / 8; count > 0; count /= 2)
            EACH (i, count)
              folded[i][q] = fold_quads (folded[2 * i][q], folded[2 * i + 1][q]);
          *(Vector *) (scores[q] + key) = folded[0][q] * chunk->scale;
        }
    }
}

/* Adds up @n_vectors of features, from @first on. The next chunk's keys are fetched meanwhile. */
INLINE void
weigh_values (const GtKeyChunk *chunk, GtDType dtype, const ScoreRow *weights, int n_queries,
              gint64 first, int n_vectors, float *partials)
{
  gint64 size = dtype == GT_FLOAT16 ? 2 : 4;
  const char *row = chunk->values;
  const char *upcoming = chunk->keys + GT_KEY_CHUNK * chunk->key_stride + first * size;
  Vector sums[MAX_QUERIES][4] = { 0 };

  for (gint64 key = 0; key < chunk->n_keys; key++, row += chunk->value_stride)
    {
      prefetch_bytes (upcoming + key * chunk->key_stride, n_vectors * size * LANES);
      EACH (v, n_vectors)
        {
          Vector value = load_cached (dtype, row, first + v * LANES);

          EACH (q, n_queries)
            sums[q][v] = add_product (sums[q][v], value, splat (weights[q][key]));
        }
    }
  EACH (q, n_queries)
    EACH (v, n_vectors)
      ((Vector *) (partials + q * GT_PARTIAL_LENGTH (chunk->n_outputs) + first))[v] = sums[q][v];
}

INLINE void
attend_queries (const GtKeyChunk *chunk, GtDType dtype, gint64 first_query, int n_queries)
{
  gint64 n_outputs = chunk->n_outputs, first = 0;
  float *partials = chunk->partials + first_query * GT_PARTIAL_LENGTH (n_outputs);
  _Alignas(VECTOR_BYTES) ScoreRow scores[MAX_QUERIES];

  score_keys (chunk, dtype, chunk->queries + first_query * chunk->n_features, n_queries, scores);
#pragma GCC unroll 1
  for (gint64 q = 0; q < n_queries; q++)
    {
      float *totals = partials + q * GT_PARTIAL_LENGTH (n_outputs) + n_outputs;

      totals[1] = exponentiate_row (scores[q], chunk->n_keys, &totals[0]);
    }
  for (; first + (gint64) 4 * LANES <= n_outputs; first += (gint64) 4 * LANES)
    weigh_values (chunk, dtype, scores, n_queries, first, 4, partials);
  for (; first < n_outputs; first += LANES)
    weigh_values (chunk, dtype, scores, n_queries, first, 1, partials);
}

INLINE void
attend_group (const GtKeyChunk *chunk, GtDType dtype)
{
  for (gint64 first = 0, count; first < chunk->n_queries; first += count)
    {
      gint64 left = chunk->n_queries - first;

      /* Two and two are faster than three and one. */
      count = left == MAX_QUERIES + 1 ? left - 2 : MIN (left, MAX_QUERIES);
      if (count == 1)
        attend_queries (chunk, dtype, first, 1);
      else if (count == 2)
        attend_queries (chunk, dtype, first, 2);
      else if (count < MAX_QUERIES)
        attend_queries (chunk, dtype, first, 3);
      else
        attend_queries (chunk, dtype, first, MAX_QUERIES);
    }
}

static void
attend_chunk (const GtKeyChunk *chunk)
{
  if (chunk->dtype == GT_FLOAT16)
    attend_group (chunk, GT_FLOAT16);
  else
    attend_group (chunk, GT_FLOAT32);
}

static void
merge (float *output, const float *partials, gint64 n_outputs, gint64 count, gint64 stride)
{
  float highest = -FLT_MAX, sum = 0;

  memset (output, 0, n_outputs * sizeof *output);
  for (gint64 i = 0; i < count; i++)
    highest = MAX (highest, partials[i * stride + n_outputs]);
  for (const float *partial = partials; partial < partials + count * stride; partial += stride)
    {
      Vector factor = decay (splat (partial[n_outputs] - highest));

      sum += factor[0] * partial[n_outputs + 1];
      for (gint64 v = 0; v < n_outputs / LANES; v++)
        ((Vector *) output)[v] += ((const Vector *) partial)[v] * factor;
    }
  for (gint64 v = 0; v < n_outputs / LANES; v++)
    ((Vector *) output)[v] *= 1 / sum;
}

const GtCachedAttentionKernel
    GT_ISA_NAME (gt_kernel_cached_attention) = { LANES, widen, attend_block, attend_chunk, merge };
