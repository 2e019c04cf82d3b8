#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/networks/language/loader.h"
#include "gtensor/networks/networks.h"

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
                  "Qwen 3, Gemma 3 and GPT-2 work, and others from an ONNX file"),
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
  g_free (model->encoder.layers);
}

/* @section is as in the table. */
static GtLanguageModel *
load (const GtDecoderClass *decoder, const char *section, GtConfig *config,
      const GtLanguageWeights *weights, const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = model_dispose };
  GtConfig text_config =
      section != NULL ? gt_config_get_section (config, section) : (GtConfig){ NULL };
  g_auto (GtFrugalScope) frugal = gt_frugal_scope_enter ();
  g_autoptr (GtLanguageModel) model = gt_object_new0 (&klass, sizeof *model);
  g_autoptr (GString) scope = g_string_new (NULL);
  GtLoader loader = { section != NULL ? &text_config : config, weights, model, scope, progress };

  /* Converting one large matrix would otherwise keep a cancel waiting. */
  const GtProgress cancelling = { gt_progress_get_cancellable (progress) };
  g_auto (GtMonitor) monitor;

  gt_monitor_enter (&monitor, &cancelling);
  model->klass = decoder;
  model->owned = g_ptr_array_new_with_free_func (gt_unref);
  model->cache_dtype = GT_FLOAT32;
  /* Such weights need the scales that lie beside them. */
  if (gt_config_get (config, "quantization_config") != NULL)
    gt_config_refuse (config, "quantization_config");
  model->klass->load (&loader, model);
  model->layers = gt_load_layers (&loader, model->n_layers, decoder->load_layer);
  if (!gt_loader_is_ok (&loader) || !gt_monitor_check (gt_monitor_get (), &loader.error))
    {
      g_propagate_error (error, loader.error);
      return NULL;
    }
  model->info.cache_bytes_per_token = 2 * model->n_layers * model->n_key_heads * model->head_width
                                      * gt_dtype_size (model->cache_dtype);
  gt_allocator_trim ();
  return g_steal_pointer (&model);
}

GtLanguageModel *
gt_language_model_load (GtConfig *config, const GtLanguageWeights *weights,
                        const GtProgress *progress, GError **error)
{
  int index = find_architecture (config, error);

  return index >= 0 ? load (architectures[index].klass, architectures[index].section, config,
                            weights, progress, error)
                    : NULL;
}

gboolean
gt_speech_model_check (const GtConfig *config, GError **error)
{
  const char *name = gt_network_get_name (config->object);
  g_autofree char *file = gt_file_get_display_name (config->file);

  return g_strcmp0 (name, "whisper") == 0
         || gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                     _ ("%s: cannot transcribe with the architecture “%s”; only Whisper works"),
                     file, name != NULL ? name : "");
}

GtLanguageModel *
gt_speech_model_load (GtConfig *config, const GtLanguageWeights *weights,
                      const GtProgress *progress, GError **error)
{
  return gt_speech_model_check (config, error)
             ? load (&gt_whisper_class, NULL, config, weights, progress, error)
             : NULL;
}

const GtLanguageModelInfo *
gt_language_model_get_info (const GtLanguageModel *model)
{
  return &model->info;
}
