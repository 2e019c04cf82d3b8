#include "gtensor/base/allocator.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/networks/language/loader.h"
#include "gtensor/networks/networks.h"
#include "gtensor/networks/weights.h"

static const struct
{
  const char *model_type;
  const GtDecoderClass *klass;
  /* The section of the settings that is about the text model, if there are others. */
  const char *section;
} architectures[] = {
  { "gemma3", &gt_gemma_class, .section = "text_config" },
  { "gemma3_text", &gt_gemma_class },
  { "gpt2", &gt_gpt2_class },
  { "llama", &gt_llama_class },
  { "mistral", &gt_llama_class },
  { "qwen2", &gt_llama_class },
  { "qwen3", &gt_llama_class },
};

/* -1 if there is none. */
static int
find_architecture (const GtConfig *config, GError **error)
{
  const char *name = gt_network_get_name (config->object);
  g_autofree char *file = gt_file_get_display_name (config->file);

  for (int i = 0; i < (int) G_N_ELEMENTS (architectures); i++)
    if (g_strcmp0 (name, architectures[i].model_type) == 0)
      return i;
  g_set_error (error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
               _ ("%s: cannot generate text with the architecture “%s”; Llama, Mistral, Qwen 2, "
                  "Qwen 3, Gemma 3 and GPT-2 work"),
               file, name != NULL ? name : "");
  return -1;
}

gboolean
gt_language_model_check (const GtConfig *config, GError **error)
{
  return find_architecture (config, error) >= 0;
}

static void
model_dispose (GtObject *object)
{
  GtLanguageModel *model = (GtLanguageModel *) object;

  g_ptr_array_unref (model->owned);
  g_free (model->layers);
}

static void
load_layers (GtLoader *loader, GtLanguageModel *model)
{
  gsize scope_length = loader->scope->len;
  /* More layers than weights fail at the first that is missing. */
  gint64 n_layers = MIN (model->n_layers, loader->weights->archive->entries->len);

  if (gt_loader_is_ok (loader)
      && gt_check_headroom (n_layers, sizeof (GtDecoderLayer), &loader->error))
    model->layers = g_new0 (GtDecoderLayer, n_layers);
  for (gint64 i = 0; i < n_layers && gt_loader_is_ok (loader); i++)
    {
      g_string_append_printf (g_string_truncate (loader->scope, scope_length), "%" PRId64 ".", i);
      model->klass->load_layer (loader, model, &model->layers[i], i);
    }

  /* The settings of a smaller model would silently leave layers out. */
  g_string_append_printf (g_string_truncate (loader->scope, scope_length), "%" PRId64 ".",
                          n_layers);
  if (gt_loader_is_ok (loader)
      && (gt_loader_has (loader, "input_layernorm") || gt_loader_has (loader, "ln_1")))
    gt_weights_refuse_unused (loader->weights->archive, loader->scope->str, &loader->error);
}

GtLanguageModel *
gt_language_model_load (GtConfig *config, const GtLanguageWeights *weights,
                        const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = model_dispose };
  int index = find_architecture (config, error);
  if (index < 0)
    return NULL;

  const char *section = architectures[index].section;
  GtConfig text_config =
      section != NULL ? gt_config_get_section (config, section) : (GtConfig){ NULL };
  g_auto (GtFrugalScope) frugal = gt_frugal_scope_enter ();
  g_autoptr (GtLanguageModel) model = gt_object_new0 (&klass, sizeof *model);
  g_autoptr (GString) scope = g_string_new (NULL);
  GtLoader loader = { section != NULL ? &text_config : config, weights, model, scope, progress };

  model->klass = architectures[index].klass;
  model->owned = g_ptr_array_new_with_free_func (gt_unref);
  model->cache_dtype = GT_FLOAT32;
  /* Such weights need the scales that lie beside them. */
  if (gt_config_get (config, "quantization_config") != NULL)
    gt_config_refuse (config, "quantization_config");
  model->klass->load (&loader, model);
  load_layers (&loader, model);
  if (!gt_loader_is_ok (&loader))
    {
      g_propagate_error (error, loader.error);
      return NULL;
    }
  model->info.cache_bytes_per_token = 2 * model->n_layers * model->n_key_heads * model->head_width
                                      * gt_dtype_size (model->cache_dtype);
  gt_allocator_trim ();
  return g_steal_pointer (&model);
}

const GtLanguageModelInfo *
gt_language_model_get_info (const GtLanguageModel *model)
{
  return &model->info;
}
