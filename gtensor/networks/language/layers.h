/* The steps that take a batch of tokens through a language model.
 *
 * As in a gradient's formula, results are borrowed from the pass. After a failure they are NULL,
 * which later steps refuse, and the pass keeps the first error. */
#pragma once

#include "gtensor/networks/language/network.h"
#include "gtensor/ops/dispatch/formula.h"

struct GtPass
{
  const GtLanguageModel *model;
  GtKvCache *cache;
  GtSteps steps;
  gint64 n_tokens;
  /* Of sizes (tokens), and their rotary tables, of sizes (1, tokens, 1, pairs). */
  GtTensor *positions, *cosines[GT_N_SPANS], *sines[GT_N_SPANS];
};

/* Calls an operator. It needs the pass in scope. */
#define RUN(name, ...)                                                                             \
  gt_steps_keep (&pass->steps, gt_##name (__VA_ARGS__, &pass->steps.latest_error))

/* Makes @result the new @x, and drops all else that the steps made. FALSE after a failure or a
 * cancel. */
gboolean gt_pass_advance (GtPass *pass, GtTensor **x, GtTensor *result, GError **error);

/* @ids are contiguous int64, and in range. */
GtTensor *gt_pass_embed (GtPass *pass, const GtMatrix *table, GtTensor *ids);

/* The tokens' embeddings plus the learnt ones of their positions. */
GtTensor *gt_pass_embed_with_positions (GtPass *pass, GtTensor *ids);

/* Along @x, of sizes (frames, channels), whose ends are padded by half of a filter. A GELU
 * follows. */
GtTensor *gt_pass_convolve (GtPass *pass, const GtMatrix *filters, GtTensor *x, gint64 stride);

/* Copies @x into @cached, or if that is NULL, into a new tensor of the cache's dtype. */
GtTensor *gt_pass_store (GtPass *pass, GtTensor *cached, GtTensor *x);

GtTensor *gt_pass_linear (GtPass *pass, const GtMatrix *matrix, GtTensor *x);

/* @residual plus that. It may write into @residual, which is then not to be used again. */
GtTensor *gt_pass_add_linear (GtPass *pass, GtTensor *residual, const GtMatrix *matrix,
                              GtTensor *x);

/* gt_pass_linear() for up to three matrices. */
void gt_pass_multi_linear (GtPass *pass, const GtMatrix *matrices, int count, GtTensor *x,
                           GtTensor **results);

/* It gives @x if there are no weights. */
GtTensor *gt_pass_rms_norm (GtPass *pass, const GtNormWeights *norm, GtTensor *x);

GtTensor *gt_pass_layer_norm (GtPass *pass, const GtNormWeights *norm, GtTensor *x);

/* From the queries, keys and values, each with its heads joined, to the output projection. */
GtTensor *gt_pass_attend (GtPass *pass, const GtDecoderLayer *layer, GtTensor *const projected[3]);

/* The same from the layer's normalised input. */
GtTensor *gt_pass_self_attention (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x);

GtTensor *gt_pass_gated_mlp (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x);

/* @x plus an MLP without a gate, after a layer norm. */
GtTensor *gt_pass_plain_mlp (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x);

/* The final norm and the head. */
GtTensor *gt_pass_predict (GtPass *pass, GtTensor *x);
