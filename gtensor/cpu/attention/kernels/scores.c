/* The softmax of a panel of scores, a vector of queries at a time. */
#include "gtensor/cpu/attention/attention.h"
#include "gtensor/cpu/attention/kernels/decay.h"

#define CHAINS 4
/* A sum by blocks has a smaller error. */
#define BLOCK_KEYS 64

/* Scales and masks the scores from @column on. Those of a query that may attend to no key are all
 * −∞ then, even if they were NaN. */
static void
apply_mask (const GtScores *scores, int column)
{
  Vector *values = (Vector *) (scores->values + column);
  const float *mask = scores->mask;
  float scale = scores->scale;
  Ints limits, attends = { 0 };

  for (int lane = 0; lane < LANES; lane++)
    limits[lane] = (gint32) MIN (scores->first_limit + column + lane, scores->n_keys);
  for (gint32 key = 0, n_keys = (gint32) scores->n_keys; key < n_keys; key++)
    {
      Vector term = mask == NULL ? (Vector){ 0 }
                    : scores->is_mask_shared
                        ? splat (mask[key])
                        : *(const Vector *) (mask + (gint64) key * PANEL + column);
      Vector *score = values + 2 * (gint64) key;

      attends |= (key < limits) & (term != -INFINITY);
      *score =
          (Vector) blend (key < limits, (Ints) (*score * scale + term), (Ints) splat (-INFINITY));
    }
  if (has_any_lane (~attends))
    for (gint64 key = 0; key < scores->n_keys; key++)
      values[2 * key] = (Vector) blend (attends, (Ints) values[2 * key], (Ints) splat (-INFINITY));
}

static void
exponentiate (GtScores *scores)
{
  gint64 n_keys = scores->n_keys;
  gboolean is_masked = scores->mask != NULL || scores->first_limit < n_keys || !(scores->scale > 0);
  float to_power = (is_masked ? 1 : scores->scale) * (float) M_LOG2E;

  for (int column = 0; column < scores->n_columns; column += LANES)
    {
      Vector *values = (Vector *) (scores->values + column);
      Vector highs[CHAINS], sum = { 0 };

      if (is_masked)
        apply_mask (scores, column);
      UNROLLED
      for (int i = 0; i < CHAINS; i++)
        highs[i] = splat (-FLT_MAX);
      for (gint64 key = 0; key < n_keys % CHAINS; key++)
        highs[0] = at_least (highs[0], values[2 * key]);
      for (gint64 key = n_keys % CHAINS; key < n_keys; key += CHAINS)
        {
          UNROLLED
          for (int i = 0; i < CHAINS; i++)
            highs[i] = at_least (highs[i], values[2 * (key + i)]);
        }

      Vector top = at_least (at_least (highs[0], highs[1]), at_least (highs[2], highs[3]));
      for (gint64 first = 0; first < n_keys; first += BLOCK_KEYS)
        {
          Vector part = { 0 };

#pragma GCC unroll 2
          for (gint64 key = first; key < MIN (first + BLOCK_KEYS, n_keys); key++)
            part += values[2 * key] = binary_decay ((values[2 * key] - top) * to_power);
          sum += part;
        }
      *(Vector *) (scores->factors + column) = (Vector) (~(sum == 0) & (Ints) (1 / sum));
    }
}

const GtScoresKernel GT_ISA_NAME (gt_kernel_scores) = { exponentiate };
