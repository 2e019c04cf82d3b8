/* What an architecture of language model is made of. Its file reads the settings and the weights
 * through loader.h, and computes by calling operators, through layers.h. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"
#include "gtensor/networks/language/language-model.h"
#include "gtensor/ops/operators.h"

typedef struct GtExportedDecoder GtExportedDecoder;
typedef struct GtLoader GtLoader;
typedef struct GtPass GtPass;

/* The model owns the tensors and the packed weights below. */

/* Of a linear layer or an embedding. It is either quantized or packed, and is held only so. */
typedef struct
{
  GtTensor *quantized;
  GtPackedWeights *packed;
  GtTensor *bias; /* may be NULL */
} GtMatrix;

typedef struct
{
  GtTensor *weight, *bias;
} GtNormWeights;

/* The arguments of gt_rotary_tables(). A base of 0 stands for no rotation. */
typedef struct
{
  double base;
  GtRotaryScaling scaling;
  double factor;
  gint64 original_length;
  double low_turns, high_turns, magnitude;
  GtTensor *divisors;
} GtRotary;

/* A layer attends to all tokens, or to those in a window. */
typedef enum
{
  GT_GLOBAL,
  GT_LOCAL,
  GT_N_SPANS
} GtAttentionSpan;

/* One layer of the transformer. An architecture leaves out what it lacks. */
typedef struct
{
  GtAttentionSpan span;
  gboolean rotates;
  double scale;
  GtNormWeights before_attention, after_attention, before_mlp, after_mlp, query_norm, key_norm;
  GtMatrix query_key_value[3], output;
  GtMatrix gate_up[2], down;
  /* The attention to what an encoder made. */
  GtNormWeights before_cross;
  GtMatrix cross_query_key_value[3], cross_output;
} GtDecoderLayer;

typedef void (*GtLoadLayerFunc) (GtLoader *loader, const GtLanguageModel *model,
                                 GtDecoderLayer *layer, gint64 index);

/* Of sound. Its layers have the decoder's sizes. */
typedef struct
{
  GtMatrix filters[2];
  GtTensor *positions;
  gint64 n_layers;
  GtDecoderLayer *layers;
  GtNormWeights final_norm;
} GtEncoder;

typedef struct
{
  /* Fills the model in, but for its layers, and then each of those. */
  void (*load) (GtLoader *loader, GtLanguageModel *model);
  GtLoadLayerFunc load_layer;
  /* Each takes and gives float32 of sizes (tokens, width), except for the ids and the logits. */
  GtTensor *(*embed) (GtPass *pass, GtTensor *ids);
  GtTensor *(*attend) (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x);
  GtTensor *(*feed_forward) (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x);
  GtTensor *(*predict) (GtPass *pass, GtTensor *x);
  /* With an encoder: it sets the cache's encoded keys and values. */
  gboolean (*encode) (GtPass *pass, GtTensor *frames, GError **error);
} GtDecoderClass;

extern const GtDecoderClass gt_llama_class, gt_gemma_class, gt_gpt2_class, gt_whisper_class;

struct GtLanguageModel
{
  GtObject object;
  const GtDecoderClass *klass;
  GtLanguageModelInfo info;
  /* For an ONNX file. There is then no class, and of the rest only n_layers is set. */
  GtExportedDecoder *exported;
  GPtrArray *owned;
  GtDType cache_dtype;

  gint64 width, inner_width, n_layers;
  gint64 n_heads, n_key_heads, head_width;
  gint64 window;
  /* Or else RMS norms. */
  gboolean has_layer_norms;
  double epsilon;
  GtRotary rotary[GT_N_SPANS];
  gboolean has_interleaved_pairs;
  /* The activation is SiLU, or else this GELU. */
  gboolean uses_silu;
  GtGeluApproximation gelu;

  GtMatrix tokens, positions, head;
  GtDecoderLayer *layers;
  GtNormWeights final_norm;
  GtEncoder encoder;
};

struct GtKvCache
{
  GtObject object;
  GtLanguageModel *model;
  gint64 length;
  /* Each layer's keys and then its values, of sizes (1, heads, capacity, features), or NULL. */
  GtTensor **tensors;
  /* The same of an encoder's frames, in the second half of that array. */
  GtTensor **encoded;
};

/* Makes room for @length tokens in all. A failure loses nothing. */
gboolean gt_kv_cache_reserve (GtKvCache *cache, gint64 length, GError **error);
