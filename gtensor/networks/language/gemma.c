/* Gemma 3's text model. Most layers attend to a window, with a rotary base of their own, and each
 * half of a layer is normalised before and after. */
#include "gtensor/networks/language/layers.h"
#include "gtensor/networks/language/loader.h"

#include <math.h>

/* The published settings leave out what equals these. */
static const GtLanguageModel defaults = {
  .info = { .vocabulary_size = 262208, .max_positions = 131072 },
  .width = 2304,
  .inner_width = 9216,
  .n_layers = 26,
  .n_heads = 8,
  .n_key_heads = 4,
  .head_width = 256,
};

/* The weights are stored less 1, except in GGUF. */
static GtNormWeights
load_norm (GtLoader *loader, const char *name, gint64 width)
{
  return gt_load_norm (loader, name, width, gt_loader_is_gguf (loader) ? 0 : 1);
}

static void
read_rotary (GtLoader *loader, GtLanguageModel *model)
{
  GtConfig *config = loader->config;
  GtConfig both = gt_config_get_section (config, "rope_parameters");

  model->rotary[GT_GLOBAL] =
      gt_loader_read_rotary (loader,
                             gt_config_get (config, "rope_scaling") != NULL
                                 ? gt_config_get_section (config, "rope_scaling")
                                 : gt_config_get_section (&both, "full_attention"),
                             gt_config_get_real (config, "rope_theta", 1e6));
  model->rotary[GT_LOCAL] =
      gt_loader_read_rotary (loader, gt_config_get_section (&both, "sliding_attention"),
                             gt_config_get_real (config, "rope_local_base_freq", 1e4));
}

static void
load (GtLoader *loader, GtLanguageModel *model)
{
  static const char *const scopes[] = { "model.", "language_model.model.", "model.language_model.",
                                        "", NULL };
  GtConfig *config = loader->config;

  gt_loader_read_sizes (loader, &defaults);
  gt_loader_read_activation (loader, "hidden_activation", "gelu_pytorch_tanh");
  model->window = gt_loader_get_size (loader, "sliding_window", 4096);
  read_rotary (loader, model);
  if (gt_config_get (config, "final_logit_softcapping") != NULL)
    gt_config_refuse (config, "final_logit_softcapping");
  if (gt_config_get (config, "attn_logit_softcapping") != NULL)
    gt_config_refuse (config, "attn_logit_softcapping");
  if (gt_config_get_bool (config, "use_bidirectional_attention", FALSE))
    gt_config_refuse (config, "use_bidirectional_attention");

  gt_loader_find_scope (loader, scopes, "embed_tokens");
  model->tokens =
      gt_load_matrix (loader, "embed_tokens", model->info.vocabulary_size, model->width);
  model->head = gt_load_head (loader, "lm_head", TRUE);
  model->final_norm = load_norm (loader, "norm", model->width);
  g_string_append (loader->scope, "layers.");
}

static void
load_layer (GtLoader *loader, const GtLanguageModel *model, GtDecoderLayer *layer, gint64 index)
{
  gint64 period = gt_loader_get_size (loader, "sliding_window_pattern", 6);

  layer->span = gt_loader_read_span (loader, index, (index + 1) % period != 0);
  layer->rotates = TRUE;
  layer->scale = 1 / sqrt (gt_config_get_real (loader->config, "query_pre_attn_scalar", 256));
  layer->before_attention = load_norm (loader, "input_layernorm", model->width);
  layer->after_attention = load_norm (loader, "post_attention_layernorm", model->width);
  layer->before_mlp = load_norm (loader, "pre_feedforward_layernorm", model->width);
  layer->after_mlp = load_norm (loader, "post_feedforward_layernorm", model->width);
  layer->query_norm = load_norm (loader, "self_attn.q_norm", model->head_width);
  layer->key_norm = load_norm (loader, "self_attn.k_norm", model->head_width);
  gt_load_projections (loader, layer);
}

static GtTensor *
embed (GtPass *pass, GtTensor *ids)
{
  GtTensor *x = gt_pass_embed (pass, &pass->model->tokens, ids);
  double factor = sqrt ((double) pass->model->width);

  return RUN (mul, x, RUN (tensor_new_weak_scalar, GT_FLOAT64, &factor));
}

static GtTensor *
attend (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_rms_norm (pass, &layer->before_attention, x);

  y = gt_pass_self_attention (pass, layer, y);
  return RUN (add, x, gt_pass_rms_norm (pass, &layer->after_attention, y));
}

static GtTensor *
feed_forward (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_rms_norm (pass, &layer->before_mlp, x);

  y = gt_pass_gated_mlp (pass, layer, y);
  return RUN (add, x, gt_pass_rms_norm (pass, &layer->after_mlp, y));
}

const GtDecoderClass gt_gemma_class = { load,   load_layer,   embed,
                                        attend, feed_forward, gt_pass_predict };
