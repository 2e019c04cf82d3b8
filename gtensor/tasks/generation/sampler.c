/* Top-k, top-p and min-p each keep the tokens above some threshold, so nothing is sorted. */
#include "gtensor/tasks/generation/sampler.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/normalization/softmax.h"

#include <float.h>
#include <math.h>

#define BLOCK 256

GT_ISA_DECLARE (GtReductionKernel, gt_kernel_max);
GT_ISA_DECLARE (GtReductionKernel, gt_kernel_sum);

gboolean
gt_sampler_init (GtSampler *self, const GtSampling *sampling, gint64 n_logits, GError **error)
{
  *self = (GtSampler){ *sampling, n_logits, gt_ceil_div (n_logits, BLOCK) };
  if ((self->maxima = gt_alloc_n (self->n_blocks, sizeof (float), error)) == NULL
      || (self->sums = gt_alloc_n (self->n_blocks, sizeof (float), error)) == NULL
      || (self->candidates = gt_alloc_n (n_logits, sizeof (float), error)) == NULL
      || (self->seen = gt_alloc_n (n_logits, sizeof (gint32), error)) == NULL
      || (self->is_seen = gt_alloc (n_logits, error)) == NULL)
    return FALSE;
  memset (self->is_seen, 0, n_logits);
  return TRUE;
}

void
gt_sampler_clear (GtSampler *self)
{
  gt_free (self->maxima);
  gt_free (self->sums);
  gt_free (self->candidates);
  gt_free (self->seen);
  gt_free (self->is_seen);
}

void
gt_sampler_see (GtSampler *self, const gint32 *ids, gint64 n_ids)
{
  for (gint64 i = 0; self->sampling.repetition_penalty != 1 && i < n_ids; i++)
    if (ids[i] < self->n_logits && !self->is_seen[ids[i]])
      {
        self->is_seen[ids[i]] = TRUE;
        self->seen[self->n_seen++] = ids[i];
      }
}

static void
penalize (const GtSampler *self, float *logits)
{
  float penalty = (float) self->sampling.repetition_penalty;

  for (gint64 i = 0; i < self->n_seen; i++)
    {
      float *logit = &logits[self->seen[i]];

      *logit = *logit < 0 ? *logit * penalty : *logit / penalty;
    }
}

static gint64
block_length (const GtSampler *self, gint64 block)
{
  return MIN (BLOCK, self->n_logits - block * BLOCK);
}

/* Sets the blocks' maxima. Returns the largest, or NaN if there is one. */
static float
find_maxima (GtSampler *self, const float *logits)
{
  GtFold fold = GT_ISA_SELECT (gt_kernel_max)->folds[GT_FLOAT32];
  float maximum;

  for (gint64 b = 0; b < self->n_blocks; b++)
    fold (&self->maxima[b], logits + b * BLOCK, block_length (self, b));
  fold (&maximum, self->maxima, self->n_blocks);
  return maximum;
}

static gint64
find_first (const float *values, float value)
{
  gint64 i = 0;

  while (values[i] != value)
    i++;
  return i;
}

/* Counts @values from the largest down, or with @by_weight adds them up, and returns the one that
 * reaches @target, or else the smallest. This is quickselect, which reorders them. */
static float
find_threshold (float *values, gint64 count, double target, gboolean by_weight)
{
  for (;;)
    {
      float pivot = values[count / 2];
      gint64 n_above = 0, below = count;
      double above = 0;

      for (gint64 i = 0; i < below;)
        {
          float value = values[i];

          if (value > pivot)
            {
              above += by_weight ? value : 1;
              values[i++] = values[n_above];
              values[n_above++] = value;
            }
          else if (value < pivot)
            {
              values[i] = values[--below];
              values[below] = value;
            }
          else
            i++;
        }

      double reached = above + (double) (below - n_above) * (by_weight ? pivot : 1);
      if (n_above > 0 && above >= target)
        count = n_above;
      else if (reached >= target || below == count)
        return pivot;
      else
        {
          target -= reached;
          values += below;
          count -= below;
        }
    }
}

/* Copies the @values of at least @least to the candidates, and counts them. No value of a block is
 * above its entry in @bounds. */
static gint64
gather (GtSampler *self, const float *values, const float *bounds, float least)
{
  gint64 count = 0;

  for (gint64 b = 0; b < self->n_blocks; b++)
    for (gint64 i = 0, n = bounds[b] >= least ? block_length (self, b) : 0; i < n; i++)
      {
        self->candidates[count] = values[b * BLOCK + i];
        count += values[b * BLOCK + i] >= least;
      }
  return count;
}

/* The smallest logit that top-k keeps. */
static float
find_least_logit (GtSampler *self, const float *logits)
{
  int k = self->sampling.top_k;
  float least = -FLT_MAX;

  if (k == 0 || k >= self->n_logits)
    return least;
  if (k <= self->n_blocks)
    {
      memcpy (self->candidates, self->maxima, self->n_blocks * sizeof (float));
      least = fmaxf (least, find_threshold (self->candidates, self->n_blocks, k, FALSE));
    }
  return find_threshold (self->candidates, gather (self, logits, self->maxima, least), k, FALSE);
}

/* Turns logits into weights, of which the largest is 1, in the blocks whose sums are not 0. */
static double
weigh (GtSampler *self, float *logits, float maximum, float least)
{
  const GtSoftmaxSteps *steps = &GT_ISA_SELECT (gt_kernel_softmax_steps)->steps[GT_FLOAT32];
  float scale = (float) MIN (1 / self->sampling.temperature, FLT_MAX);
  double total = 0;

  for (gint64 b = 0; b < self->n_blocks; b++)
    {
      float *block = logits + b * BLOCK;
      gint64 length = block_length (self, b);

      self->sums[b] = 0;
      if (self->maxima[b] < least)
        continue;
      /* In two loops, since the compiler will not vectorise arithmetic under a condition. */
      for (gint64 i = 0; i < length; i++)
        block[i] = block[i] >= least ? block[i] : -INFINITY;
      for (gint64 i = 0; i < length; i++)
        block[i] = (block[i] - maximum) * scale;
      self->sums[b] = (float) steps->exponentiate (block, block, length, 0, FALSE).rest;
      total += self->sums[b];
    }
  return total;
}

/* The smallest weight that top-p and min-p keep. */
static float
find_least_weight (GtSampler *self, const float *weights, double total)
{
  double p = self->sampling.top_p;
  float least = (float) self->sampling.min_p;

  if (p >= 1)
    return least;

  /* Weights below the second bound add up to less than what top-p drops. */
  least = fmaxf (least, (float) ((1 - p) * total / (double) self->n_logits));
  least = CLAMP (least, FLT_MIN, 1);
  return find_threshold (self->candidates, gather (self, weights, self->sums, least), p * total,
                         TRUE);
}

/* Zeroes the weights below @least, and returns the new total. */
static double
drop_below (GtSampler *self, float *weights, float least)
{
  GtFold add = GT_ISA_SELECT (gt_kernel_sum)->folds[GT_FLOAT32];
  double total = 0;

  for (gint64 b = 0; b < self->n_blocks; b++)
    {
      float *block = weights + b * BLOCK;
      gint64 length = block_length (self, b);

      if (self->sums[b] < least)
        {
          self->sums[b] = 0;
          continue;
        }
      for (gint64 i = 0; i < length; i++)
        block[i] = block[i] >= least ? block[i] : 0;
      add (&self->sums[b], block, length);
      total += self->sums[b];
    }
  return total;
}

/* The index of the weight that holds @point, which is then counted from the start of that weight.
 * Rounding may put it past the end, and that gives the last weight above 0. */
static gint64
locate (const float *weights, gint64 count, double *point)
{
  gint64 last = 0;

  for (gint64 i = 0; i < count; i++)
    if (weights[i] > 0)
      {
        if (*point < weights[i])
          return i;
        *point -= weights[i];
        last = i;
      }
  *point = INFINITY;
  return last;
}

gint32
gt_sampler_choose (GtSampler *self, float *logits, double draw)
{
  penalize (self, logits);

  float maximum = find_maxima (self, logits);
  if (!isfinite (maximum))
    return -1;
  if (self->sampling.temperature == 0)
    {
      gint64 start = find_first (self->maxima, maximum) * BLOCK;

      return (gint32) (start + find_first (logits + start, maximum));
    }

  double total = weigh (self, logits, maximum, find_least_logit (self, logits));
  float least = find_least_weight (self, logits, total);
  double point = draw * (least > 0 ? drop_below (self, logits, least) : total);
  gint64 block = locate (self->sums, self->n_blocks, &point);
  return (gint32) (block * BLOCK
                   + locate (logits + block * BLOCK, block_length (self, block), &point));
}
