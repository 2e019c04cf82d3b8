#include "gtensor/tasks/gguf/gguf-model.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/formats.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/tasks/gguf/read-config.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"

#define KEY GT_GGUF_TOKENIZER

void
gt_gguf_model_clear (GtGgufModel *model)
{
  g_clear_pointer (&model->archive, gt_unref);
  gt_config_clear (&model->config);
  gt_config_clear (&model->generation_config);
  gt_config_clear (&model->tokenizer_config);
  g_clear_pointer (&model->tokenizer, gt_unref);
}

static void
add_end (JsonArray *ends, gint32 id)
{
  for (guint i = 0; i < json_array_get_length (ends); i++)
    if (json_array_get_int_element (ends, i) == id)
      return;
  if (id >= 0)
    json_array_add_int_element (ends, id);
}

static void
read_special_tokens (GtGgufModel *model)
{
  gint32 bos = gt_gguf_get_token_id (model->archive, model->tokenizer, KEY ("bos_token_id"));
  gint32 eos = gt_gguf_get_token_id (model->archive, model->tokenizer, KEY ("eos_token_id"));
  g_autoptr (JsonArray) ends = json_array_new ();

  if (bos >= 0)
    {
      json_object_set_int_member (model->config.object, "bos_token_id", bos);
      json_object_set_string_member (model->tokenizer_config.object, "bos_token",
                                     gt_tokenizer_id_to_token (model->tokenizer, bos));
    }
  if (eos >= 0)
    json_object_set_string_member (model->tokenizer_config.object, "eos_token",
                                   gt_tokenizer_id_to_token (model->tokenizer, eos));

  add_end (ends, eos);
  add_end (ends, gt_gguf_get_token_id (model->archive, model->tokenizer, KEY ("eot_token_id")));
  add_end (ends, gt_gguf_get_token_id (model->archive, model->tokenizer, KEY ("eom_token_id")));
  for (const char *const *name = gt_gguf_end_tokens; *name != NULL; name++)
    add_end (ends, gt_tokenizer_token_to_id (model->tokenizer, *name));
  if (json_array_get_length (ends) > 0)
    json_object_set_array_member (model->generation_config.object, "eos_token_id",
                                  g_steal_pointer (&ends));
}

static gboolean
read_tokenizer (GtGgufModel *model, const GtProgress *progress, GError **error)
{
  static const char *const tables[] = { KEY ("tokens"), KEY ("token_type"), KEY ("scores"),
                                        KEY ("merges") };
  const char *template = g_hash_table_lookup (model->archive->metadata, "tokenizer.chat_template");

  model->tokenizer = gt_gguf_read_tokenizer (model->archive, progress, error);
  if (model->tokenizer == NULL
      || (template != NULL && !gt_check_headroom (strlen (template), 2, error)))
    return FALSE;
  if (template != NULL)
    json_object_set_string_member (model->tokenizer_config.object, "chat_template", template);
  read_special_tokens (model);

  /* Their memory is free again before the weights are read. */
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    gt_archive_put_value (model->archive, tables[i], NULL);
  return TRUE;
}

static gboolean
read_sampling (GtGgufModel *model, GFile *file, GError **error)
{
  JsonObject *defaults = model->generation_config.object;
  g_auto (GtConfig) metadata = { NULL };

  if (!gt_gguf_get_settings (&metadata, model->archive, file, GT_GGUF_SAMPLING, error))
    return FALSE;
  for (const GtGgufSetting *setting = gt_gguf_sampling_settings; setting->key != NULL; setting++)
    {
      double value = gt_config_get_real (&metadata, setting->key, NAN);

      /* llama.cpp takes any top-k under 1 as none. */
      if (!isnan (value) && setting->is_real)
        json_object_set_double_member (defaults, setting->hub_key, value);
      else if (!isnan (value))
        json_object_set_int_member (defaults, setting->hub_key,
                                    (gint64) CLAMP (value, 0, GT_CONFIG_MAX_SIZE));
    }
  /* transformers ignores the others without this. A penalty alone applies to greedy text too. */
  if (json_object_get_size (defaults)
      > (json_object_has_member (defaults, "repetition_penalty") ? 1 : 0))
    json_object_set_boolean_member (defaults, "do_sample",
                                    gt_config_get_real (&model->generation_config, "temperature", 1)
                                        > 0);
  return gt_config_check (&metadata, error);
}

gboolean
gt_gguf_model_open (GtGgufModel *model, GFile *file, const GtProgress *progress, GError **error)
{
  GtProgressPart opening, reading;
  double opened = gt_file_is_local (file) ? 0 : 0.9;

  gt_progress_part_init (&opening, progress, 0, opened);
  gt_progress_part_init (&reading, progress, opened, 1);
  *model = (GtGgufModel){
    .archive = gt_archive_open (file, GT_OPEN_LAZY, &opening.progress, error),
    .config = { g_object_ref (file), json_object_new () },
    .generation_config = { g_object_ref (file), json_object_new () },
    .tokenizer_config = { g_object_ref (file), json_object_new () },
  };
  if (model->archive == NULL || gt_gguf_read_config (model->archive, &model->config, error) == NULL
      || !read_sampling (model, file, error))
    return FALSE;
  if (read_tokenizer (model, &reading.progress, error))
    return TRUE;
  gt_error_name_file (error, file);
  return FALSE;
}

GtGgufRenameFunc
gt_gguf_model_get_rename_func (const GtGgufModel *model)
{
  const char *model_type = json_object_get_string_member (model->config.object, "model_type");

  return gt_gguf_architecture_for_model_type (model_type)->rename;
}
