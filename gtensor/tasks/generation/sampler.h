/* Chooses the next token from its logits, as transformers' logits processors do. */
#pragma once

#include <glib.h>

typedef struct
{
  /* 0 is greedy. */
  double temperature;
  /* 0, 1, 0 and 1 turn these four off. */
  int top_k;
  double top_p, min_p, repetition_penalty;
} GtSampling;

typedef struct
{
  GtSampling sampling;
  gint64 n_logits, n_blocks;
  /* The logits are taken in blocks, and most blocks can be skipped for their maximum. */
  float *maxima, *sums;
  float *candidates;
  /* The tokens so far, as a set and as a list. */
  guint8 *is_seen;
  gint32 *seen;
  gint64 n_seen;
} GtSampler;

gboolean gt_sampler_init (GtSampler *self, const GtSampling *sampling, gint64 n_logits,
                          GError **error);

/* Accepts a zeroed one. */
void gt_sampler_clear (GtSampler *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtSampler, gt_sampler_clear)

/* Notes tokens for the repetition penalty. */
void gt_sampler_see (GtSampler *self, const gint32 *ids, gint64 n_ids);

/* The token that @draw, from 0 to below 1, falls on. It overwrites @logits, and returns -1 unless
 * their maximum is finite. */
gint32 gt_sampler_choose (GtSampler *self, float *logits, double draw);
