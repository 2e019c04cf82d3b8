/* GPT-2: learnt positions, layer norms, and an MLP without a gate. */
#include "gtensor/networks/language/layers.h"
#include "gtensor/networks/language/loader.h"

#include <math.h>

static void
load (GtLoader *loader, GtLanguageModel *model)
{
  GtLanguageModelInfo *info = &model->info;

  info->vocabulary_size = gt_loader_get_size (loader, "vocab_size", 50257);
  info->max_positions = gt_loader_get_size (loader, "n_positions", 1024);
  model->width = gt_loader_get_size (loader, "n_embd", 768);
  model->inner_width = gt_loader_get_size (loader, "n_inner", 4 * model->width);
  model->n_layers = gt_loader_get_size (loader, "n_layer", 12);
  model->n_heads = model->n_key_heads = gt_loader_get_size (loader, "n_head", 12);
  model->head_width = model->width / model->n_heads;
  model->has_layer_norms = TRUE;
  model->epsilon = gt_config_get_real (loader->config, "layer_norm_epsilon", 1e-5);
  gt_loader_read_activation (loader, "activation_function", "gelu_new");
  if (model->width % model->n_heads != 0)
    gt_config_refuse (loader->config, "n_head");

  gt_loader_find_scope (loader, (const char *[]){ "transformer.", "", NULL }, "wte");
  model->tokens = gt_load_matrix (loader, "wte", info->vocabulary_size, model->width);
  model->head = gt_load_head (loader, "lm_head", TRUE);
  model->positions = gt_load_matrix (loader, "wpe", info->max_positions, model->width);
  model->final_norm = gt_load_norm (loader, "ln_f", model->width, 0);
  g_string_append (loader->scope, "h.");
}

static void
load_layer (GtLoader *loader, const GtLanguageModel *model, GtDecoderLayer *layer, gint64 index)
{
  gint64 width = model->width;

  layer->scale = gt_config_get_bool (loader->config, "scale_attn_weights", TRUE)
                     ? 1 / sqrt ((double) model->head_width)
                     : 1;
  if (gt_config_get_bool (loader->config, "scale_attn_by_inverse_layer_idx", FALSE))
    layer->scale /= (double) (index + 1);
  layer->before_attention = gt_load_norm (loader, "ln_1", width, 0);
  layer->query_key_value[0] = gt_load_conv1d (loader, "attn.c_attn", 3 * width, width);
  layer->output = gt_load_conv1d (loader, "attn.c_proj", width, width);
  layer->before_mlp = gt_load_norm (loader, "ln_2", width, 0);
  layer->gate_up[0] = gt_load_conv1d (loader, "mlp.c_fc", model->inner_width, width);
  layer->down = gt_load_conv1d (loader, "mlp.c_proj", width, model->inner_width);
}

static GtTensor *
attend (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_layer_norm (pass, &layer->before_attention, x), *projected[3];
  gint64 width = pass->model->width;

  y = gt_pass_linear (pass, &layer->query_key_value[0], y);
  for (int i = 0; i < 3; i++)
    projected[i] = RUN (narrow, y, 1, i * width, width);
  return RUN (add, x, gt_pass_attend (pass, layer, projected));
}

const GtDecoderClass gt_gpt2_class = {
  .load = load,
  .load_layer = load_layer,
  .embed = gt_pass_embed_with_positions,
  .attend = attend,
  .feed_forward = gt_pass_plain_mlp,
  .predict = gt_pass_predict,
};
