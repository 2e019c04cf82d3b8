/* A language model with its tokenizer and settings. It never changes, and any number of threads may
 * use one. */
#pragma once

#include "gtensor/cpu/product/precision.h"
#include "gtensor/networks/language/language-model.h"
#include "gtensor/tasks/generation/sampler.h"
#include "gtensor/text/schema/constraint.h"

#define GT_DEFAULT_MAX_TOKENS 2048
/* As in transformers. */
#define GT_DEFAULT_TOP_K 50
#define GT_MAX_TEMPERATURE 1000
#define GT_MIN_PENALTY 0.001
#define GT_MAX_PENALTY 1000
#define GT_MAX_END_IDS 64

/* What a model's files set, and a caller may change. Any string may be NULL. */
typedef struct
{
  GtSampling sampling;
  /* -1 takes a new one for each reply. */
  int seed;
  int min_tokens, max_tokens, context_length;
  /* It is replaced, never changed. */
  GPtrArray *stop_strings;
  char *json_schema;
  /* Outside a chat. */
  gboolean parses_special_tokens;
  /* In a chat. */
  char *system_prompt, *chat_template, *template_variables;
  GtPrecision precision;
} GtGenerationOptions;

/* Sets the defaults. */
void gt_generation_options_init (GtGenerationOptions *options);
void gt_generation_options_copy (const GtGenerationOptions *options, GtGenerationOptions *copy);
void gt_generation_options_clear (GtGenerationOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtGenerationOptions, gt_generation_options_clear)

/* What only a chat needs of a model's files. */
typedef struct
{
  /* The chat template, and the name of its file. If there is none, @error says why. */
  char *source, *file_name;
  GError *error;
  /* Spellings by name, such as bos_token. */
  GHashTable *special_tokens;
} GtChatSettings;

typedef struct
{
  GtObject object;
  /* Of the weights' file, for errors. */
  char *name;
  GtLanguageModel *model;
  GtTokenizer *tokenizer;
  /* What an empty prompt starts from, or -1. */
  gint32 start_id;
  gint32 end_ids[GT_MAX_END_IDS];
  guint n_end_ids;
  GtChatSettings chat;
  GtGenerationOptions options;
  /* Made for the first reply that has a schema. */
  GtTokenTrie *_Atomic token_trie;
} GtTextGenerator;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTextGenerator, gt_unref)

/* @file is a model's folder, or its safetensors or GGUF file. */
GtTextGenerator *gt_text_generator_load (GFile *file, const GtProgress *progress, GError **error);

/* Borrowed. */
GtTokenTrie *gt_text_generator_get_token_trie (GtTextGenerator *self, GError **error);
