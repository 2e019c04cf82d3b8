/* Embedding and classifying text. A task never changes, and any number of threads may use one. */
#pragma once

#include "gtensor/cpu/product/precision.h"
#include "gtensor/tasks/network.h"
#include "gtensor/tasks/predictions.h"
#include "gtensor/text/tokenizer.h"

/* For a model whose files give no limit. */
#define GT_DEFAULT_MAX_LENGTH 512

/* GTensorPooling documents these and shares their values. */
typedef enum
{
  GT_POOLING_MEAN,
  GT_POOLING_FIRST,
  GT_POOLING_MAX,
  GT_POOLING_LAST,
} GtPooling;

/* What a folder sets, and a caller may change. */
typedef struct
{
  /* NULL beside a bare ONNX file. */
  GtTokenizer *tokenizer;
  int max_length;
  GtPooling pooling;
  GtScoreFunction score_function;
  GPtrArray *labels;
  GtPrecision precision;
} GtTextOptions;

void gt_text_options_copy (const GtTextOptions *options, GtTextOptions *copy);
void gt_text_options_clear (GtTextOptions *options);

enum
{
  GT_INPUT_IDS,
  GT_INPUT_MASK,
  GT_INPUT_TYPES,
  GT_INPUT_POSITIONS,
  GT_N_TEXT_INPUTS
};

/* One of sentence-transformers' linear layers after the pooling. */
typedef struct
{
  GtTensor *weight, *bias;
  gboolean has_tanh;
} GtDenseLayer;

typedef struct
{
  GtObject object;
  GtTaskNetwork network;
  /* Indices among the network's inputs, or -1. */
  int inputs[GT_N_TEXT_INPUTS];
  /* The most tokens that the network can take, or 0 if that is not known. */
  gint64 max_tokens;
  /* From sentence-transformers' settings. The prompt, which may be NULL, goes before each text. */
  char *prompt;
  gboolean lowercases;
  GArray *dense_layers;
  GtTextOptions options;
} GtTextTask;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTextTask, gt_unref)

/* @role is GT_TEXT_ENCODER or GT_TEXT_CLASSIFIER. */
GtTextTask *gt_text_task_load (GFile *file, GtNetworkRole role, const GtProgress *progress,
                               GError **error);

/* One call of a task. */
typedef struct
{
  GtTextTask *task;
  GtTextOptions options;
  /* If this is set, each of @texts is the second of a pair. */
  char *first;
  GStrv texts;
  /* Gets the index, as a guint, of each text that is cut. */
  GArray *truncated;
} GtTextCall;

/* A row of unit length for each text. */
GtTensor *gt_text_embed (const GtTextCall *call, const GtProgress *progress, GError **error);

/* A row of scores for each text. */
GtTensor *gt_text_score (const GtTextCall *call, const GtProgress *progress, GError **error);

/* Both give GtPredictions: the classes of the only text, and all the texts. */
GArray *gt_text_classify (const GtTextCall *call, const GtProgress *progress, GError **error);
GArray *gt_text_rank (const GtTextCall *call, const GtProgress *progress, GError **error);
