/* The settings that several architectures share, as transformers 4 and 5 write them. */
#include "gtensor/networks/language/loader.h"

#include <math.h>

gboolean
gt_loader_is_type (const GtLoader *loader, const char *model_type)
{
  return g_str_equal (gt_config_get_string (loader->config, "model_type", ""), model_type);
}

gint64
gt_loader_get_size (GtLoader *loader, const char *key, gint64 fallback)
{
  return gt_config_need_size (loader->config, key, fallback);
}

void
gt_loader_read_activation (GtLoader *loader, const char *key, const char *fallback)
{
  static const char *const silu[] = { "silu", "swish", NULL };
  static const char *const tanh_gelu[] = { "gelu_new", "gelu_fast", "gelu_pytorch_tanh", NULL };
  const char *name = gt_config_get_string (loader->config, key, fallback);

  if (g_strv_contains (silu, name))
    loader->model->uses_silu = TRUE;
  else if (g_strv_contains (tanh_gelu, name))
    loader->model->gelu = GT_GELU_APPROXIMATION_TANH;
  else if (!g_str_equal (name, "gelu"))
    gt_config_refuse (loader->config, key);
}

void
gt_loader_read_sizes (GtLoader *loader, const GtLanguageModel *defaults)
{
  GtLanguageModel *model = loader->model;
  GtLanguageModelInfo *info = &model->info;

  info->vocabulary_size = gt_loader_get_size (loader, "vocab_size", defaults->info.vocabulary_size);
  info->max_positions =
      gt_loader_get_size (loader, "max_position_embeddings", defaults->info.max_positions);
  model->width = gt_loader_get_size (loader, "hidden_size", defaults->width);
  model->inner_width = gt_loader_get_size (loader, "intermediate_size", defaults->inner_width);
  model->n_layers = gt_loader_get_size (loader, "num_hidden_layers", defaults->n_layers);
  model->n_heads = gt_loader_get_size (loader, "num_attention_heads", defaults->n_heads);
  model->n_key_heads =
      gt_loader_get_size (loader, "num_key_value_heads",
                          defaults->n_key_heads ? defaults->n_key_heads : model->n_heads);
  model->head_width = gt_loader_get_size (loader, "head_dim",
                                          defaults->head_width ? defaults->head_width
                                                               : model->width / model->n_heads);
  model->epsilon = gt_config_get_real (loader->config, "rms_norm_eps", 1e-6);
  if (model->n_heads % model->n_key_heads != 0)
    gt_config_refuse (loader->config, "num_key_value_heads");
  if (model->head_width % 2 != 0)
    gt_config_refuse (loader->config, "head_dim");
  if (!(model->epsilon >= 0))
    gt_config_refuse (loader->config, "rms_norm_eps");
}

static double
get_positive (GtConfig *config, const char *key, double fallback)
{
  double value = gt_config_get_real (config, key, fallback);

  if (!(value > 0 && isfinite (value)))
    gt_config_refuse (config, key);
  return value;
}

static void
refuse_unless (GtConfig *config, const char *key, gboolean is_as_usual)
{
  if (!is_as_usual)
    gt_config_refuse (config, key);
}

GtRotary
gt_loader_read_rotary (GtLoader *loader, GtConfig section, double base)
{
  /* In the order of GtRotaryScaling. The last changes nothing within the model's own context. */
  static const char *const types[] = { "default", "linear", "llama3", "yarn", "dynamic", NULL };
  int type = gt_config_get_choice (
      &section, gt_config_get (&section, "rope_type") != NULL ? "rope_type" : "type", types);
  gint64 *max_positions = &loader->model->info.max_positions;
  GtRotary rotary = { .base = get_positive (&section, "rope_theta", base),
                      .scaling = type > GT_ROTARY_SCALING_YARN ? GT_ROTARY_SCALING_NONE : type,
                      .factor = 1 };
  gboolean is_yarn = rotary.scaling == GT_ROTARY_SCALING_YARN;

  for (int i = 0; i < 2; i++)
    {
      GtConfig *config = i == 0 ? &section : loader->config;

      refuse_unless (config, "partial_rotary_factor",
                     gt_config_get_real (config, "partial_rotary_factor", 1) == 1);
    }
  if (rotary.scaling == GT_ROTARY_SCALING_NONE)
    return rotary;

  rotary.original_length =
      MAX (gt_config_get_size (&section, "original_max_position_embeddings", *max_positions), 1);
  rotary.factor =
      get_positive (&section, "factor", (double) *max_positions / (double) rotary.original_length);
  rotary.low_turns = get_positive (&section, is_yarn ? "beta_slow" : "low_freq_factor", 1);
  rotary.high_turns =
      get_positive (&section, is_yarn ? "beta_fast" : "high_freq_factor", is_yarn ? 32 : 4);
  if (is_yarn)
    {
      rotary.magnitude = gt_config_get_real (&section, "attention_factor", 0);
      refuse_unless (&section, "truncate", gt_config_get_bool (&section, "truncate", TRUE));
      refuse_unless (&section, "mscale", gt_config_get (&section, "mscale") == NULL);
      /* Qwen's users add the scaling and leave max_position_embeddings as it was. */
      *max_positions = (gint64) CLAMP (rotary.factor * (double) rotary.original_length,
                                       (double) *max_positions, GT_CONFIG_MAX_SIZE);
    }
  return rotary;
}

GtAttentionSpan
gt_loader_read_span (GtLoader *loader, gint64 layer, gboolean is_local_by_default)
{
  JsonNode *types = gt_config_get (loader->config, "layer_types");
  if (types == NULL)
    return is_local_by_default ? GT_LOCAL : GT_GLOBAL;

  JsonArray *array = JSON_NODE_HOLDS_ARRAY (types) ? json_node_get_array (types) : NULL;
  JsonNode *type = array != NULL && layer < json_array_get_length (array)
                       ? json_array_get_element (array, layer)
                       : NULL;
  const char *name = gt_json_holds (type, G_TYPE_STRING) ? json_node_get_string (type) : "";
  gboolean is_local = g_str_equal (name, "sliding_attention");

  refuse_unless (loader->config, "layer_types", is_local || g_str_equal (name, "full_attention"));
  return is_local && loader->model->window > 0 ? GT_LOCAL : GT_GLOBAL;
}
