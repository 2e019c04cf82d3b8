#include "gtensor/tasks/gguf/architectures.h"

#define LAYER_PREFIX "blk."
#define SIZES(rows, columns) GT_GGUF_SIZE_##rows, GT_GGUF_SIZE_##columns

static const GtGgufSetting llama_settings[] = {
  { "block_count", "num_hidden_layers" },
  { "context_length", "max_position_embeddings" },
  { "embedding_length", "hidden_size" },
  { "feed_forward_length", "intermediate_size" },
  { "attention.head_count", "num_attention_heads" },
  { "attention.head_count_kv", "num_key_value_heads", .is_optional = TRUE },
  { "attention.key_length", "head_dim", .is_optional = TRUE },
  { "attention.layer_norm_rms_epsilon", "rms_norm_eps", .is_real = TRUE },
  { NULL },
};

static const GtGgufSetting gpt2_settings[] = {
  { "block_count", "n_layer" },
  { "context_length", "n_positions" },
  { "embedding_length", "n_embd" },
  { "feed_forward_length", "n_inner" },
  { "attention.head_count", "n_head" },
  { "attention.layer_norm_epsilon", "layer_norm_epsilon", .is_real = TRUE },
  { NULL },
};

const GtGgufSetting gt_gguf_sampling_settings[] = {
  { GT_GGUF_SAMPLING "temp", "temperature", .is_real = TRUE },
  { GT_GGUF_SAMPLING "top_k", "top_k" },
  { GT_GGUF_SAMPLING "top_p", "top_p", .is_real = TRUE },
  { GT_GGUF_SAMPLING "min_p", "min_p", .is_real = TRUE },
  { GT_GGUF_SAMPLING "penalty_repeat", "repetition_penalty", .is_real = TRUE },
  { NULL },
};

static const GtGgufModule llama_modules[] = {
  { "token_embd", "model.embed_tokens", SIZES (VOCABULARY, WIDTH) },
  { "output_norm", "model.norm", SIZES (WIDTH, NONE) },
  { "output", "lm_head", SIZES (VOCABULARY, WIDTH) },
  { NULL },
};

static const GtGgufModule llama_layer[] = {
  { "attn_norm", "input_layernorm", SIZES (WIDTH, NONE) },
  { "attn_q", "self_attn.q_proj", SIZES (QUERIES, WIDTH) },
  { "attn_k", "self_attn.k_proj", SIZES (KEYS, WIDTH) },
  { "attn_v", "self_attn.v_proj", SIZES (KEYS, WIDTH) },
  { "attn_output", "self_attn.o_proj", SIZES (WIDTH, QUERIES) },
  { "ffn_gate", "mlp.gate_proj", SIZES (INNER, WIDTH) },
  { "ffn_up", "mlp.up_proj", SIZES (INNER, WIDTH) },
  { "ffn_down", "mlp.down_proj", SIZES (WIDTH, INNER) },
  { NULL },
};

static const GtGgufModule llama_norms[] = {
  { "ffn_norm", "post_attention_layernorm", SIZES (WIDTH, NONE) },
  { NULL },
};

static const GtGgufModule gemma_norms[] = {
  { "post_attention_norm", "post_attention_layernorm", SIZES (WIDTH, NONE) },
  { "ffn_norm", "pre_feedforward_layernorm", SIZES (WIDTH, NONE) },
  { "post_ffw_norm", "post_feedforward_layernorm", SIZES (WIDTH, NONE) },
  { NULL },
};

static const GtGgufModule head_norms[] = {
  { "attn_q_norm", "self_attn.q_norm", SIZES (HEAD, NONE) },
  { "attn_k_norm", "self_attn.k_norm", SIZES (HEAD, NONE) },
  { NULL },
};

static const GtGgufModule gpt2_modules[] = {
  { "token_embd", "transformer.wte", SIZES (VOCABULARY, WIDTH) },
  { "position_embd", "transformer.wpe", SIZES (POSITIONS, WIDTH) },
  { "output_norm", "transformer.ln_f", SIZES (WIDTH, NONE) },
  { "output", "lm_head", SIZES (VOCABULARY, WIDTH) },
  { NULL },
};

static const GtGgufModule gpt2_layer[] = {
  { "attn_norm", "ln_1", SIZES (WIDTH, NONE) },
  { "attn_qkv", "attn.c_attn", SIZES (QKV, WIDTH) },
  { "attn_output", "attn.c_proj", SIZES (WIDTH, WIDTH) },
  { "ffn_norm", "ln_2", SIZES (WIDTH, NONE) },
  { "ffn_up", "mlp.c_fc", SIZES (INNER, WIDTH) },
  { "ffn_down", "mlp.c_proj", SIZES (WIDTH, INNER) },
  { NULL },
};

typedef struct
{
  const GtGgufModule *module;
  /* -1 outside the layers. */
  gint64 layer;
  /* “.weight” or “.bias”. */
  const char *ending;
} Weight;

static gboolean
find_module (const GtGgufModule *modules, const char *name, gboolean is_hub_name, Weight *weight)
{
  for (const GtGgufModule *module = modules; module->name != NULL; module++)
    {
      const char *stem = is_hub_name ? module->hub_name : module->name;
      const char *ending = g_str_has_prefix (name, stem) ? name + strlen (stem) : "";

      if (g_str_equal (ending, ".weight") || g_str_equal (ending, ".bias"))
        {
          weight->module = module;
          weight->ending = ending;
          return TRUE;
        }
    }
  return FALSE;
}

static gboolean
parse_name (const GtGgufArchitecture *self, const char *name, gboolean is_hub_name, Weight *weight)
{
  const char *prefix = is_hub_name ? self->hub_layer_prefix : LAYER_PREFIX;
  char *rest;

  weight->layer = -1;
  if (!g_str_has_prefix (name, prefix) || !g_ascii_isdigit (name[strlen (prefix)]))
    return find_module (self->modules, name, is_hub_name, weight);

  weight->layer = g_ascii_strtoll (name + strlen (prefix), &rest, 10);
  for (const GtGgufModule *const *list = self->layer_modules; *list != NULL && *rest == '.'; list++)
    if (find_module (*list, rest + 1, is_hub_name, weight))
      return TRUE;
  return FALSE;
}

static char *
rename_weight (const GtGgufArchitecture *self, const char *hub_name)
{
  Weight weight;

  if (!parse_name (self, hub_name, TRUE, &weight))
    return g_str_equal (hub_name, GT_GGUF_ROPE_FREQS) ? g_strdup (hub_name) : NULL;
  if (weight.layer < 0)
    return g_strconcat (weight.module->name, weight.ending, NULL);
  return g_strdup_printf (LAYER_PREFIX "%" G_GINT64_FORMAT ".%s%s", weight.layer,
                          weight.module->name, weight.ending);
}

gboolean
gt_gguf_architecture_has_tensor (const GtGgufArchitecture *self, const char *name, gint64 n_layers)
{
  Weight weight;

  if (g_str_equal (name, GT_GGUF_ROPE_FREQS))
    return self == &gt_gguf_llama;
  return parse_name (self, name, FALSE, &weight) && weight.layer < n_layers;
}

#define ARCHITECTURE(id, ...)                                                                      \
  static char *rename_##id (const char *hub_name)                                                  \
  {                                                                                                \
    return rename_weight (&gt_gguf_##id, hub_name);                                                \
  }                                                                                                \
  const GtGgufArchitecture gt_gguf_##id = { #id, __VA_ARGS__, rename_##id }

#define LIKE_LLAMA llama_settings, "model.layers.", llama_modules

ARCHITECTURE (llama, { "llama", "mistral" }, LIKE_LLAMA, { llama_layer, llama_norms });
ARCHITECTURE (qwen2, { "qwen2" }, LIKE_LLAMA, { llama_layer, llama_norms });
ARCHITECTURE (qwen3, { "qwen3" }, LIKE_LLAMA, { llama_layer, llama_norms, head_norms });
ARCHITECTURE (gemma3, { "gemma3_text", "gemma3" }, LIKE_LLAMA,
              { llama_layer, gemma_norms, head_norms });
ARCHITECTURE (gpt2, { "gpt2" }, gpt2_settings, "transformer.h.", gpt2_modules, { gpt2_layer });

static const GtGgufArchitecture *const architectures[] = {
  &gt_gguf_llama, &gt_gguf_qwen2, &gt_gguf_qwen3, &gt_gguf_gemma3, &gt_gguf_gpt2,
};

const GtGgufArchitecture *
gt_gguf_architecture_find (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (architectures); i++)
    if (g_str_equal (architectures[i]->name, name))
      return architectures[i];
  return NULL;
}

const GtGgufArchitecture *
gt_gguf_architecture_for_model_type (const char *model_type)
{
  for (gsize i = 0; i < G_N_ELEMENTS (architectures); i++)
    if (g_strv_contains (architectures[i]->model_types, model_type))
      return architectures[i];
  return NULL;
}
