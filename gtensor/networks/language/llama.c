/* Llama and SmolLM 1 and 2. Mistral adds a sliding window, Qwen 2 biases, and Qwen 3 norms of the
 * queries and keys. */
#include "gtensor/networks/language/layers.h"
#include "gtensor/networks/language/loader.h"

#define DEFAULT_WINDOW 4096

static gboolean
is_qwen (const GtLoader *loader)
{
  return gt_loader_is_type (loader, "qwen2") || gt_loader_is_type (loader, "qwen3");
}

static gint64
read_window (GtLoader *loader)
{
  /* A null means that there is none. */
  gboolean is_given = json_object_has_member (loader->config->object, "sliding_window");
  gboolean is_used = gt_loader_is_gguf (loader) ? is_given
                     : is_qwen (loader)
                         ? gt_config_get_bool (loader->config, "use_sliding_window", FALSE)
                         : gt_loader_is_type (loader, "mistral");

  return is_used
             ? gt_config_get_size (loader->config, "sliding_window", is_given ? 0 : DEFAULT_WINDOW)
             : 0;
}

static void
load (GtLoader *loader, GtLanguageModel *model)
{
  GtConfig *config = loader->config;
  const char *rope = gt_config_get (config, "rope_scaling") ? "rope_scaling" : "rope_parameters";

  gt_loader_read_sizes (
      loader, &(GtLanguageModel){ .info.max_positions = 2048,
                                  .head_width = gt_loader_is_type (loader, "qwen3") ? 128 : 0 });
  gt_loader_read_activation (loader, "hidden_act", "silu");
  model->window = read_window (loader);

  GtRotary rotary = gt_loader_read_rotary (loader, gt_config_get_section (config, rope),
                                           gt_config_get_real (config, "rope_theta", 10000));
  if (gt_loader_has (loader, "rope_freqs"))
    rotary.divisors = gt_load_norm (loader, "rope_freqs", model->head_width / 2, 0).weight;
  model->rotary[GT_GLOBAL] = model->rotary[GT_LOCAL] = rotary;
  /* GGUF's writers reorder the rows of Llama's queries and keys. */
  model->has_interleaved_pairs = gt_loader_is_gguf (loader) && !is_qwen (loader);

  gt_loader_find_scope (loader, (const char *[]){ "model.", "", NULL }, "embed_tokens");
  model->tokens =
      gt_load_matrix (loader, "embed_tokens", model->info.vocabulary_size, model->width);
  model->head = gt_load_head (loader, "lm_head", FALSE);
  model->final_norm = gt_load_norm (loader, "norm", model->width, 0);
  g_string_append (loader->scope, "layers.");
}

static void
load_layer (GtLoader *loader, const GtLanguageModel *model, GtDecoderLayer *layer, gint64 index)
{
  gint64 first_local =
      is_qwen (loader) ? gt_config_get_size (loader->config, "max_window_layers", 28) : 0;

  layer->span = gt_loader_read_span (loader, index, model->window > 0 && index >= first_local);
  layer->rotates = TRUE;
  layer->before_attention = gt_load_norm (loader, "input_layernorm", model->width, 0);
  layer->before_mlp = gt_load_norm (loader, "post_attention_layernorm", model->width, 0);
  if (gt_loader_is_type (loader, "qwen3"))
    {
      layer->query_norm = gt_load_norm (loader, "self_attn.q_norm", model->head_width, 0);
      layer->key_norm = gt_load_norm (loader, "self_attn.k_norm", model->head_width, 0);
    }
  gt_load_projections (loader, layer);
}

static GtTensor *
embed (GtPass *pass, GtTensor *ids)
{
  return gt_pass_embed (pass, &pass->model->tokens, ids);
}

static GtTensor *
attend (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_rms_norm (pass, &layer->before_attention, x);

  return RUN (add, x, gt_pass_self_attention (pass, layer, y));
}

static GtTensor *
feed_forward (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_rms_norm (pass, &layer->before_mlp, x);

  return RUN (add, x, gt_pass_gated_mlp (pass, layer, y));
}

const GtDecoderClass gt_llama_class = { load,   load_layer,   embed,
                                        attend, feed_forward, gt_pass_predict };
