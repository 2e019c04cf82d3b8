/* Whisper: an encoder of log-mel frames, and a decoder like GPT-2 that also attends to those. */
#include "gtensor/base/monitor.h"
#include "gtensor/networks/language/layers.h"
#include "gtensor/networks/language/loader.h"

#include <math.h>

static void
load_attention (GtLoader *loader, const char *name, gboolean is_cross, GtMatrix *query_key_value,
                GtMatrix *output)
{
  static const char *const parts[] = { "q_proj", "k_proj", "v_proj", "out_proj" };
  gint64 width = loader->model->width;

  for (int i = 0; i < 4; i++)
    {
      g_autofree char *path = g_strjoin (".", name, parts[i], NULL);

      if (is_cross)
        loader->is_for_batches = i == 1 || i == 2;
      *(i < 3 ? &query_key_value[i] : output) = gt_load_matrix (loader, path, width, width);
    }
}

static void
load_encoder_layer (GtLoader *loader, const GtLanguageModel *model, GtDecoderLayer *layer,
                    gint64 index)
{
  layer->scale = 1 / sqrt ((double) model->head_width);
  layer->before_attention = gt_load_norm (loader, "self_attn_layer_norm", model->width, 0);
  load_attention (loader, "self_attn", FALSE, layer->query_key_value, &layer->output);
  layer->before_mlp = gt_load_norm (loader, "final_layer_norm", model->width, 0);
  layer->gate_up[0] = gt_load_matrix (loader, "fc1", model->inner_width, model->width);
  layer->down = gt_load_matrix (loader, "fc2", model->width, model->inner_width);
}

static void
load_layer (GtLoader *loader, const GtLanguageModel *model, GtDecoderLayer *layer, gint64 index)
{
  load_encoder_layer (loader, model, layer, index);
  layer->before_cross = gt_load_norm (loader, "encoder_attn_layer_norm", model->width, 0);
  load_attention (loader, "encoder_attn", TRUE, layer->cross_query_key_value, &layer->cross_output);
}

static void
read_sizes (GtLoader *loader, GtLanguageModel *model)
{
  GtLanguageModelInfo *info = &model->info;

  info->vocabulary_size = gt_loader_get_size (loader, "vocab_size", 51865);
  info->max_positions = gt_loader_get_size (loader, "max_target_positions", 448);
  info->n_frames = 2 * gt_loader_get_size (loader, "max_source_positions", 1500);
  info->n_mels = gt_loader_get_size (loader, "num_mel_bins", 80);
  model->width = gt_loader_get_size (loader, "d_model", 384);
  model->inner_width = gt_loader_get_size (loader, "decoder_ffn_dim", 1536);
  model->n_layers = gt_loader_get_size (loader, "decoder_layers", 4);
  model->encoder.n_layers = gt_loader_get_size (loader, "encoder_layers", 4);
  model->n_heads = model->n_key_heads = gt_loader_get_size (loader, "decoder_attention_heads", 6);
  model->head_width = model->width / model->n_heads;
  model->has_layer_norms = TRUE;
  model->epsilon = 1e-5;
  gt_config_get_choice (loader->config, "activation_function", (const char *[]){ "gelu", NULL });
  if (model->width % model->n_heads != 0)
    gt_config_refuse (loader->config, "decoder_attention_heads");
  if (gt_loader_get_size (loader, "encoder_attention_heads", 6) != model->n_heads)
    gt_config_refuse (loader->config, "encoder_attention_heads");
  if (gt_loader_get_size (loader, "encoder_ffn_dim", 1536) != model->inner_width)
    gt_config_refuse (loader->config, "encoder_ffn_dim");
}

static void
load (GtLoader *loader, GtLanguageModel *model)
{
  const GtLanguageModelInfo *info = &model->info;
  GtEncoder *encoder = &model->encoder;

  read_sizes (loader, model);
  gt_loader_find_scope (loader, (const char *[]){ "model.", "", NULL }, "encoder.conv1");

  gint64 width = model->width;
  model->tokens = gt_load_matrix (loader, "decoder.embed_tokens", info->vocabulary_size, width);
  model->head = gt_load_head (loader, "proj_out", TRUE);
  model->positions =
      gt_load_exact (loader, "decoder.embed_positions", GT_INTS (info->max_positions, width));
  model->final_norm = gt_load_norm (loader, "decoder.layer_norm", width, 0);

  encoder->filters[0] = gt_load_exact (loader, "encoder.conv1", GT_INTS (width, info->n_mels, 3));
  encoder->filters[1] = gt_load_exact (loader, "encoder.conv2", GT_INTS (width, width, 3));
  encoder->positions = gt_load_floats (loader, "encoder.embed_positions", ".weight",
                                       GT_INTS (info->n_frames / 2, width));
  encoder->final_norm = gt_load_norm (loader, "encoder.layer_norm", width, 0);

  gsize scope_length = loader->scope->len;
  g_string_append (loader->scope, "encoder.layers.");
  loader->is_for_batches = TRUE;
  encoder->layers = gt_load_layers (loader, encoder->n_layers, load_encoder_layer);
  loader->is_for_batches = FALSE;
  g_string_append (g_string_truncate (loader->scope, scope_length), "decoder.layers.");
}

/* From (tokens, width) to (1, heads, tokens, features). */
static GtTensor *
split_heads (GtPass *pass, GtTensor *x)
{
  const GtLanguageModel *model = pass->model;

  return RUN (transpose, RUN (reshape, x, GT_INTS (1, -1, model->n_heads, model->head_width)), 1,
              2);
}

/* Each of @queries attends to all keys. */
static GtTensor *
attend_fully (GtPass *pass, GtTensor *queries, GtTensor *keys, GtTensor *values)
{
  GtTensor *y = RUN (attention, split_heads (pass, queries), keys, values, NULL, FALSE, 0);

  return RUN (reshape, RUN (transpose, y, 1, 2), GT_INTS (-1, pass->model->width));
}

static GtTensor *
attend_frames (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_layer_norm (pass, &layer->before_attention, x), *projected[3];

  gt_pass_multi_linear (pass, layer->query_key_value, 3, y, projected);
  y = attend_fully (pass, projected[0], split_heads (pass, projected[1]),
                    split_heads (pass, projected[2]));
  return gt_pass_add_linear (pass, x, &layer->output, y);
}

static GtTensor *
embed_frames (GtPass *pass, GtTensor *x)
{
  const GtEncoder *encoder = &pass->model->encoder;

  x = gt_pass_convolve (pass, &encoder->filters[0], x, 1);
  x = gt_pass_convolve (pass, &encoder->filters[1], x, 2);
  return RUN (add, x, encoder->positions);
}

static gboolean
encode (GtPass *pass, GtTensor *frames, GError **error)
{
  const GtLanguageModel *model = pass->model;
  const GtEncoder *encoder = &model->encoder;
  double n_layers = (double) encoder->n_layers;
  g_autoptr (GtTensor) x = NULL;
  gboolean ok = gt_pass_advance (pass, &x, embed_frames (pass, frames), error);

  for (gint64 i = 0; ok && i < encoder->n_layers; i++)
    ok = gt_monitor_step (gt_monitor_get (), (double) i / n_layers, (double) i / n_layers, error)
         && gt_pass_advance (pass, &x, attend_frames (pass, &encoder->layers[i], x), error)
         && gt_pass_advance (pass, &x, gt_pass_plain_mlp (pass, &encoder->layers[i], x), error);
  ok = ok && gt_pass_advance (pass, &x, gt_pass_layer_norm (pass, &encoder->final_norm, x), error);

  for (gint64 i = 0; ok && i < 2 * model->n_layers; i++)
    {
      GtTensor *y =
          gt_pass_linear (pass, &model->layers[i / 2].cross_query_key_value[1 + i % 2], x);

      y = gt_pass_store (pass, pass->cache->encoded[i], split_heads (pass, y));
      ok = gt_pass_advance (pass, &pass->cache->encoded[i], y, error);
    }
  return ok;
}

static GtTensor *
attend (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *const *encoded = pass->cache->encoded + 2 * (layer - pass->model->layers);
  GtTensor *y = gt_pass_layer_norm (pass, &layer->before_attention, x);

  x = RUN (add, x, gt_pass_self_attention (pass, layer, y));
  y = gt_pass_layer_norm (pass, &layer->before_cross, x);
  y = gt_pass_linear (pass, &layer->cross_query_key_value[0], y);
  y = attend_fully (pass, y, encoded[0], encoded[1]);
  return gt_pass_add_linear (pass, x, &layer->cross_output, y);
}

const GtDecoderClass gt_whisper_class = {
  .load = load,
  .load_layer = load_layer,
  .embed = gt_pass_embed_with_positions,
  .attend = attend,
  .feed_forward = gt_pass_plain_mlp,
  .predict = gt_pass_predict,
  .encode = encode,
};
