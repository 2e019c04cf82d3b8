#include "gtensor/tasks/generation/text-generator.h"

#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/tasks/folder.h"
#include "gtensor/tasks/generation/chat-settings.h"
#include "gtensor/tasks/gguf/gguf-model.h"

/* The fraction of a load's progress that the tokenizer takes. */
#define TOKENIZER_UNTIL 0.15

static void
dispose (GtObject *object)
{
  GtTextGenerator *self = (GtTextGenerator *) object;

  g_free (self->name);
  gt_unref (self->token_trie);
  gt_unref (self->model);
  gt_unref (self->tokenizer);
  gt_chat_settings_clear (&self->chat);
  gt_generation_options_clear (&self->options);
}

/* Gathers from a hub folder what a GGUF file holds. */
static gboolean
open_folder (GtGgufModel *files, GtFolder *folder, const GtProgress *progress, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (progress);

  files->config = folder->config;
  folder->config = (GtConfig){ NULL };
  return gt_config_read (&files->generation_config, folder->root, "generation_config.json", FALSE,
                         cancellable, error)
         && gt_config_read (&files->tokenizer_config, folder->root, "tokenizer_config.json", FALSE,
                            cancellable, error)
         && (files->tokenizer = gt_tokenizer_new_from_file (folder->root, progress, error)) != NULL
         && (folder->is_onnx
             || (files->archive = gt_archive_open (folder->weights, GT_OPEN_LAZY,
                                                   &(GtProgress){ cancellable }, error))
                    != NULL);
}

static void
read_options (GtGenerationOptions *options, GtConfig *config)
{
  GtSampling *sampling = &options->sampling;

  if (gt_config_get_bool (config, "do_sample", FALSE))
    sampling->temperature =
        gt_config_get_real_within (config, "temperature", 1, 0, GT_MAX_TEMPERATURE);
  /* Some files turn it off with -1. */
  sampling->top_k =
      (int) CLAMP (gt_config_get_real (config, "top_k", sampling->top_k), 0, G_MAXINT);
  sampling->top_p = gt_config_get_real_within (config, "top_p", 1, 0, 1);
  sampling->min_p = gt_config_get_real_within (config, "min_p", 0, 0, 1);
  sampling->repetition_penalty =
      gt_config_get_real_within (config, "repetition_penalty", 1, GT_MIN_PENALTY, GT_MAX_PENALTY);
  options->min_tokens = (int) gt_config_get_size (config, "min_new_tokens", 0);
  options->max_tokens =
      (int) gt_config_get_size (config, "max_new_tokens", 0) ?: GT_DEFAULT_MAX_TOKENS;
}

/* The first of the two that has @key. */
static GtConfig *
find_key (GtGgufModel *files, const char *key)
{
  return gt_config_get (&files->generation_config, key) != NULL ? &files->generation_config
                                                                : &files->config;
}

/* Ids that the network lacks are left out. */
static void
read_special_ids (GtTextGenerator *self, GtGgufModel *files, gint64 n_logits)
{
  gint64 start_id = gt_config_get_size (find_key (files, "bos_token_id"), "bos_token_id", -1);
  const char *spelling = g_hash_table_lookup (self->chat.special_tokens, "eos_token");
  gint64 ids[GT_MAX_END_IDS] = { spelling ? gt_tokenizer_token_to_id (self->tokenizer, spelling)
                                          : -1 };
  guint n_ids =
      gt_config_get_sizes (find_key (files, "eos_token_id"), "eos_token_id", ids, GT_MAX_END_IDS);

  self->start_id = start_id < n_logits ? (gint32) start_id : -1;
  for (guint i = 0; i < MAX (n_ids, 1); i++)
    if (ids[i] >= 0 && ids[i] < n_logits)
      self->end_ids[self->n_end_ids++] = (gint32) ids[i];
}

GtTextGenerator *
gt_text_generator_load (GFile *file, const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = dispose };
  g_autoptr (GtTextGenerator) self = gt_object_new0 (&klass, sizeof (GtTextGenerator));
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_auto (GtFolder) folder = { NULL };
  g_auto (GtGgufModel) files = { NULL };
  GtProgressPart opening, loading;

  gt_progress_part_init (&opening, progress, 0, TOKENIZER_UNTIL);
  gt_progress_part_init (&loading, progress, TOKENIZER_UNTIL, 1);
  if (!gt_folder_open_language_model (&folder, file, cancellable, error)
      || !(folder.is_gguf ? gt_gguf_model_open (&files, folder.weights, &opening.progress, error)
                          : open_folder (&files, &folder, &opening.progress, error)))
    return NULL;

  self->name = gt_file_get_display_name (folder.weights);
  self->tokenizer = gt_ref (files.tokenizer);
  gt_chat_settings_read (&self->chat, &files.tokenizer_config, folder.is_gguf ? NULL : folder.root,
                         cancellable);
  gt_generation_options_init (&self->options);
  read_options (&self->options, &files.generation_config);
  if (!gt_config_check (&files.generation_config, error))
    return NULL;

  GtLanguageWeights weights = { files.archive,
                                folder.is_gguf ? gt_gguf_model_get_rename_func (&files) : NULL };
  self->model =
      folder.is_onnx
          ? gt_language_model_load_onnx (&files.config, folder.weights, &loading.progress, error)
          : gt_language_model_load (&files.config, &weights, &loading.progress, error);
  if (self->model == NULL)
    return NULL;

  const GtLanguageModelInfo *info = gt_language_model_get_info (self->model);
  self->options.context_length = (int) MIN (info->max_positions, G_MAXINT);
  read_special_ids (self, &files, info->vocabulary_size);
  return gt_config_check (&files.generation_config, error) && gt_config_check (&files.config, error)
             ? g_steal_pointer (&self)
             : NULL;
}

GtTokenTrie *
gt_text_generator_get_token_trie (GtTextGenerator *self, GError **error)
{
  if (self->token_trie != NULL)
    return self->token_trie;

  /* Threads that race each make one, and the first stays. */
  GtTokenTrie *trie = gt_token_trie_new (self->tokenizer, error), *none = NULL;
  if (trie == NULL)
    return NULL;
  if (!atomic_compare_exchange_strong (&self->token_trie, &none, trie))
    gt_unref (trie);
  return self->token_trie;
}
