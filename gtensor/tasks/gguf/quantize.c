#include "gtensor/tasks/gguf/quantize.h"

#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/tasks/generation/chat-settings.h"
#include "gtensor/tasks/gguf/weights.h"
#include "gtensor/tasks/needs.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"

#define KEY GT_GGUF_TOKENIZER
#define TEMPLATE_KEY "tokenizer.chat_template"

/* Of the layout of blocks, which llama.cpp last changed in 2023. */
#define QUANTIZATION_VERSION 2
#define MAX_END_TOKENS 64

static const guint32 file_types[GT_N_WEIGHT_TYPES] = {
  [GT_WEIGHTS_Q8_0] = 7,
  [GT_WEIGHTS_Q4_0] = 2,
  [GT_WEIGHTS_F16] = 1,
};

typedef struct
{
  GFile *folder;
  GCancellable *cancellable;
  GtArchive *archive;
  GtTokenizer *tokenizer;
  GtConfig config, generation_config, tokenizer_config;
  GtChatSettings chat;
} Model;

static void
model_clear (Model *model)
{
  gt_unref (model->archive);
  gt_unref (model->tokenizer);
  gt_config_clear (&model->config);
  gt_config_clear (&model->generation_config);
  gt_config_clear (&model->tokenizer_config);
  gt_chat_settings_clear (&model->chat);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Model, model_clear)

static gint32
get_id (const Model *model, const char *key)
{
  return gt_gguf_get_token_id (model->archive, model->tokenizer, key);
}

static void
put_id (Model *model, const char *key, gint64 id)
{
  gt_archive_put_value (model->archive, key, g_variant_new_uint32 ((guint32) id));
}

/* Chat templates get the token that tokenizer_config.json names, and GGUF has only one id for that
 * and for the one that the tokenizer adds. */
static void
write_special_token (Model *model, const char *name, const char *id_name, const char *key)
{
  const char *spelling = g_hash_table_lookup (model->chat.special_tokens, name);
  JsonNode *listed = gt_config_get (&model->config, id_name);
  gint64 id = get_id (model, key);

  if (spelling != NULL && id >= 0 && id != gt_tokenizer_token_to_id (model->tokenizer, spelling))
    gt_config_refuse (&model->tokenizer_config, name);
  if (id < 0 && spelling != NULL)
    id = gt_tokenizer_token_to_id (model->tokenizer, spelling);
  if (id < 0 && gt_json_holds (listed, G_TYPE_INT64))
    id = json_node_get_int (listed);
  if (gt_tokenizer_id_to_token (model->tokenizer, id) != NULL)
    put_id (model, key, id);
}

/* Beside the tokens that are known by name, GGUF has room for three that end a reply. */
static void
write_end_tokens (Model *model)
{
  static const char *const keys[] = { KEY ("eos_token_id"), KEY ("eot_token_id"),
                                      KEY ("eom_token_id") };
  GtConfig *config = gt_config_get (&model->generation_config, "eos_token_id") != NULL
                         ? &model->generation_config
                         : &model->config;
  gint64 ids[MAX_END_TOKENS];
  guint n_ids = gt_config_get_sizes (config, "eos_token_id", ids, MAX_END_TOKENS);

  for (guint i = 0; i < n_ids; i++)
    {
      const char *spelling = gt_tokenizer_id_to_token (model->tokenizer, ids[i]);
      gsize slot = 0;

      while (slot < G_N_ELEMENTS (keys) && get_id (model, keys[slot]) >= 0
             && get_id (model, keys[slot]) != ids[i])
        slot++;
      if (spelling == NULL || (slot > 0 && g_strv_contains (gt_gguf_end_tokens, spelling)))
        continue;
      if (slot < G_N_ELEMENTS (keys))
        put_id (model, keys[slot], ids[i]);
      else
        gt_config_refuse (config, "eos_token_id");
    }
}

/* transformers heeds only the penalty unless it samples. */
static void
write_sampling (Model *model)
{
  GtConfig *config = &model->generation_config;
  gboolean samples = gt_config_get_bool (config, "do_sample", FALSE);

  if (samples && gt_config_get (config, "temperature") == NULL)
    json_object_set_double_member (config->object, "temperature", 1);
  for (const GtGgufSetting *setting = gt_gguf_sampling_settings; setting->key != NULL; setting++)
    if (gt_config_get (config, setting->hub_key) != NULL
        && (samples || g_str_equal (setting->hub_key, "repetition_penalty")))
      {
        double value = gt_config_get_real (config, setting->hub_key, 1);

        /* Some files turn top-k off with -1. */
        gt_archive_put_value (model->archive, setting->key,
                              setting->is_real
                                  ? g_variant_new_double (value)
                                  : g_variant_new_int32 ((gint32) CLAMP (value, 0, G_MAXINT32)));
      }
}

/* A model without one can still complete text. */
static gboolean
write_chat_template (Model *model, GError **error)
{
  GtChatSettings *chat = &model->chat;

  if (chat->error == NULL)
    return gt_archive_set_metadata (model->archive, TEMPLATE_KEY, chat->source, error);
  if (g_error_matches (chat->error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&chat->error));
  return FALSE;
}

static gboolean
write_tokenizer (Model *model, gint64 n_tokens, GError **error)
{
  GtProgress silent = { model->cancellable };

  model->tokenizer = gt_tokenizer_new_from_file (model->folder, &silent, error);
  if (model->tokenizer == NULL)
    return FALSE;
  if (!gt_gguf_write_tokenizer (model->archive, model->tokenizer, n_tokens, &silent, error))
    {
      g_autoptr (GFile) file = g_file_get_child (model->folder, "tokenizer.json");

      gt_error_name_file (error, file);
      return FALSE;
    }
  gt_chat_settings_read (&model->chat, &model->tokenizer_config, model->folder, model->cancellable);
  write_special_token (model, "bos_token", "bos_token_id", KEY ("bos_token_id"));
  write_special_token (model, "eos_token", "eos_token_id", KEY ("eos_token_id"));
  write_end_tokens (model);
  g_clear_pointer (&model->tokenizer, gt_unref);
  return write_chat_template (model, error);
}

static gboolean
write_metadata (Model *model, GtGgufNetwork *network, GtWeightType type, GError **error)
{
  if (!gt_config_read (&model->config, model->folder, "config.json", TRUE, model->cancellable,
                       error)
      || !gt_config_read (&model->generation_config, model->folder, "generation_config.json", FALSE,
                          model->cancellable, error)
      || !gt_config_read (&model->tokenizer_config, model->folder, "tokenizer_config.json", FALSE,
                          model->cancellable, error)
      || !gt_gguf_write_config (model->archive, &model->config, network, error)
      || !write_tokenizer (model, network->sizes[GT_GGUF_SIZE_VOCABULARY], error))
    return FALSE;

  write_sampling (model);
  gt_archive_put_value (model->archive, "general.file_type",
                        g_variant_new_uint32 (file_types[type]));
  gt_archive_put_value (model->archive, "general.quantization_version",
                        g_variant_new_uint32 (QUANTIZATION_VERSION));
  return gt_config_check (&model->config, error)
         && gt_config_check (&model->generation_config, error)
         && gt_config_check (&model->tokenizer_config, error);
}

static GtArchive *
open_weights (const Model *model, GError **error)
{
  g_autoptr (GFile) whole = g_file_get_child (model->folder, "model.safetensors");
  g_autoptr (GFile) index = g_file_get_child (model->folder, GT_SHARD_INDEX);

  return gt_archive_open (!gt_file_is_listed (whole) && gt_file_is_listed (index) ? index : whole,
                          GT_OPEN_LAZY, &(GtProgress){ model->cancellable }, error);
}

gboolean
gt_gguf_quantize (GFile *folder, GFile *output, GtWeightType type, const GtProgress *progress,
                  GError **error)
{
  g_auto (Model) model = { folder, gt_progress_get_cancellable (progress), gt_archive_new ("") };
  GtGgufNetwork network;

  if ((guint) type >= GT_N_WEIGHT_TYPES)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), (int) type, "type");
  if (!write_metadata (&model, &network, type, error))
    return FALSE;

  g_autoptr (GtArchive) weights = open_weights (&model, error);
  return weights != NULL
         && gt_gguf_convert_weights (model.archive, weights, &network, type, output, progress,
                                     error);
}
