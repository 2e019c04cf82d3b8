#include "gtensor/tasks/gguf/write-config.h"

#include "gtensor/io/files/bytes.h"

#define MAX_LAYERS 1024
#define USUAL_WINDOW_PATTERN 6

/* Those of transformers, for the keys that published files leave out. */
static const struct
{
  const char *model_type, *json;
} defaults[] = {
  { "mistral", "{\"sliding_window\": 4096, \"num_key_value_heads\": 8}" },
  { "qwen3", "{\"head_dim\": 128}" },
  { "gemma3",
    "{\"vocab_size\": 262208, \"num_attention_heads\": 8, \"num_key_value_heads\": 4,"
    " \"head_dim\": 256, \"query_pre_attn_scalar\": 256, \"max_position_embeddings\": 131072,"
    " \"rope_theta\": 1000000, \"sliding_window\": 4096, \"tie_word_embeddings\": true}" },
  { "gpt2", "{\"layer_norm_epsilon\": 0.00001, \"tie_word_embeddings\": true}" },
  { "", "{\"rms_norm_eps\": 0.000001}" },
};

typedef struct
{
  GtArchive *archive;
  GtConfig *config;
  GtGgufNetwork *network;
} Writer;

static void
add_default (JsonObject *unused, const char *key, JsonNode *value, gpointer object)
{
  if (!json_object_has_member (object, key))
    json_object_set_member (object, key, json_node_copy (value));
}

static void
add_defaults (JsonObject *object, const char *model_type)
{
  for (gsize i = 0; i < G_N_ELEMENTS (defaults); i++)
    if (g_str_has_prefix (model_type, defaults[i].model_type))
      {
        g_autoptr (JsonNode) node = json_from_string (defaults[i].json, NULL);

        json_object_foreach_member (json_node_get_object (node), add_default, object);
      }
}

static void
put (Writer *writer, const char *key, GVariant *value)
{
  g_autofree char *full = g_strconcat (writer->network->architecture->name, ".", key, NULL);

  gt_archive_put_value (writer->archive, full, value);
}

static void
put_size (Writer *writer, const char *key, gint64 size)
{
  put (writer, key, g_variant_new_uint32 ((guint32) size));
}

static void
put_real (Writer *writer, const char *key, double real)
{
  put (writer, key, g_variant_new_double (real));
}

/* As gt_config_need_size(), for any number. */
static double
need_real (GtConfig *config, const char *key, double fallback)
{
  double real = gt_config_get_real (config, key, fallback);

  if (real > 0 && real <= G_MAXFLOAT)
    return real;
  gt_config_refuse (config, key);
  return 1;
}

static void
expect_bool (GtConfig *config, const char *key, gboolean assumed)
{
  if (gt_config_get_bool (config, key, assumed) != assumed)
    gt_config_refuse (config, key);
}

static void
expect_absent (GtConfig *config, const char *key)
{
  if (gt_config_get (config, key) != NULL)
    gt_config_refuse (config, key);
}

static void
write_yarn (Writer *writer, GtConfig *rope, double factor)
{
  gint64 length = writer->network->sizes[GT_GGUF_SIZE_POSITIONS];

  put_size (writer, "rope.scaling.original_context_length",
            gt_config_need_size (rope, "original_max_position_embeddings", length));
  if (gt_config_get (rope, "attention_factor") != NULL)
    put_real (writer, "rope.scaling.attn_factor",
              need_real (rope, "attention_factor", 0) / gt_gguf_get_yarn_attention_factor (factor));
  if (gt_config_get (rope, "beta_fast") != NULL)
    put_real (writer, "rope.scaling.yarn_beta_fast", need_real (rope, "beta_fast", 0));
  if (gt_config_get (rope, "beta_slow") != NULL)
    put_real (writer, "rope.scaling.yarn_beta_slow", need_real (rope, "beta_slow", 0));
  expect_absent (rope, "mscale");
  expect_absent (rope, "mscale_all_dim");
  expect_bool (rope, "truncate", TRUE);
}

/* Older files call it “type”. */
static const char *
get_rope_type_key (GtConfig *rope)
{
  return gt_config_get (rope, "rope_type") != NULL ? "rope_type" : "type";
}

static void
write_rope (Writer *writer, GtConfig *rope)
{
  enum
  {
    DEFAULT,
    LINEAR,
    YARN,
    LLAMA3
  };
  static const char *const types[] = { "default", "linear", "yarn", "llama3", NULL };
  GtGgufNetwork *network = writer->network;
  int type = gt_config_get_choice (rope, get_rope_type_key (rope), types);
  double theta = need_real (rope, "rope_theta", need_real (writer->config, "rope_theta", 10000));
  double factor = type != DEFAULT ? need_real (rope, "factor", 0) : 1;

  put_real (writer, "rope.freq_base", theta);
  if (gt_config_get_real (rope, "partial_rotary_factor", 1) != 1)
    gt_config_refuse (rope, "partial_rotary_factor");
  if (type == LINEAR || type == YARN)
    {
      put (writer, "rope.scaling.type", g_variant_new_string (types[type]));
      put_real (writer, "rope.scaling.factor", factor);
    }
  if (type == YARN)
    write_yarn (writer, rope, factor);
  if (type != LLAMA3)
    return;

  if (network->architecture != &gt_gguf_llama)
    gt_config_refuse (rope, get_rope_type_key (rope));
  network->rope.theta = theta;
  network->rope.factor = factor;
  network->rope.low_freq_factor = need_real (rope, "low_freq_factor", 0);
  network->rope.high_freq_factor = need_real (rope, "high_freq_factor", 0);
  network->rope.original_length = need_real (rope, "original_max_position_embeddings",
                                             (double) network->sizes[GT_GGUF_SIZE_POSITIONS]);
  if (network->rope.high_freq_factor <= network->rope.low_freq_factor)
    gt_config_refuse (rope, "high_freq_factor");
}

/* Every so many layers, one sees the whole context. transformers 5 lists each layer's type. */
static gint64
read_window_pattern (GtConfig *config, gint64 n_layers, gint64 fallback)
{
  JsonNode *node = gt_config_get (config, "layer_types");
  JsonArray *types = gt_json_holds (node, JSON_TYPE_ARRAY) ? json_node_get_array (node) : NULL;
  gint64 period = n_layers + 1;

  if (node == NULL)
    return fallback;
  if (types == NULL || json_array_get_length (types) != n_layers)
    gt_config_refuse (config, "layer_types");
  for (guint i = 0; types != NULL && i < json_array_get_length (types); i++)
    {
      JsonNode *type = json_array_get_element (types, i);
      const char *name = gt_json_holds (type, G_TYPE_STRING) ? json_node_get_string (type) : "";

      if (g_str_equal (name, "full_attention"))
        period = MIN (period, i + 1);
      if (!g_str_equal (name, (i + 1) % period == 0 ? "full_attention" : "sliding_attention"))
        gt_config_refuse (config, "layer_types");
    }
  return period;
}

static void
write_gemma (Writer *writer, GtConfig *local_rope)
{
  static const char *const unscaled[] = { "default", NULL };
  static const char *const activations[] = { "gelu_pytorch_tanh", "gelu_new", NULL };
  GtConfig *config = writer->config;
  GtGgufNetwork *network = writer->network;
  const gint64 *sizes = network->sizes;
  gint64 pattern = read_window_pattern (
      config, network->n_layers,
      gt_config_need_size (config, "sliding_window_pattern", USUAL_WINDOW_PATTERN));
  gint64 implied = gt_gguf_get_gemma_query_scalar (
      network->n_layers, sizes[GT_GGUF_SIZE_WIDTH],
      sizes[GT_GGUF_SIZE_QUERIES] / sizes[GT_GGUF_SIZE_HEAD], sizes[GT_GGUF_SIZE_HEAD]);

  if (pattern > 1)
    put_size (writer, "attention.sliding_window",
              gt_config_need_size (config, "sliding_window", 0));
  if (pattern > 1 && pattern != USUAL_WINDOW_PATTERN)
    put_size (writer, "attention.sliding_window_pattern", pattern);
  put_real (
      writer, "rope.freq_base_swa",
      need_real (local_rope, "rope_theta", need_real (config, "rope_local_base_freq", 10000)));
  network->query_scale = sqrt ((double) implied / need_real (config, "query_pre_attn_scalar", 0));
  gt_config_get_choice (local_rope, get_rope_type_key (local_rope), unscaled);
  gt_config_get_choice (config, "hidden_activation", activations);
  expect_absent (config, "final_logit_softcapping");
  expect_bool (config, "use_bidirectional_attention", FALSE);
}

static void
write_like_llama (Writer *writer, gboolean is_mistral)
{
  static const char *const activations[] = { "silu", NULL };
  GtConfig *config = writer->config;
  GtGgufNetwork *network = writer->network;
  gint64 *sizes = network->sizes;
  gint64 width = sizes[GT_GGUF_SIZE_WIDTH] = gt_config_need_size (config, "hidden_size", 0);
  gint64 n_heads = gt_config_need_size (config, "num_attention_heads", 0);
  gint64 n_key_heads = gt_config_need_size (config, "num_key_value_heads", n_heads);
  gint64 head_size = sizes[GT_GGUF_SIZE_HEAD] =
      gt_config_need_size (config, "head_dim", width / n_heads);

  network->n_layers = gt_config_need_size (config, "num_hidden_layers", 0);
  sizes[GT_GGUF_SIZE_INNER] = gt_config_need_size (config, "intermediate_size", 0);
  sizes[GT_GGUF_SIZE_POSITIONS] = gt_config_need_size (config, "max_position_embeddings", 0);
  sizes[GT_GGUF_SIZE_QUERIES] = n_heads * head_size;
  sizes[GT_GGUF_SIZE_KEYS] = n_key_heads * head_size;
  put_size (writer, "attention.head_count_kv", n_key_heads);
  put_size (writer, "attention.key_length", head_size);
  put_size (writer, "attention.value_length", head_size);
  put_size (writer, "rope.dimension_count", head_size);
  if (n_heads % n_key_heads != 0)
    gt_config_refuse (config, "num_key_value_heads");
  /* llama.cpp takes the heads of Qwen 2 to fill its width. */
  if (head_size % 2 != 0
      || (network->architecture == &gt_gguf_qwen2 && n_heads * head_size != width))
    gt_config_refuse (config, "head_dim");
  if (gt_config_get_real (config, "partial_rotary_factor", 1) != 1)
    gt_config_refuse (config, "partial_rotary_factor");
  if (network->architecture != &gt_gguf_llama)
    expect_bool (config, "attention_bias", FALSE);

  /* transformers 5 has one section for all of it, and for Gemma, one in that for each layer type.
   */
  GtConfig rope = gt_config_get_section (config, gt_config_get (config, "rope_parameters") != NULL
                                                     ? "rope_parameters"
                                                     : "rope_scaling");
  GtConfig global_rope = gt_config_get_section (&rope, "full_attention");
  GtConfig local_rope = gt_config_get_section (&rope, "sliding_attention");
  write_rope (writer, global_rope.object != NULL ? &global_rope : &rope);

  if (network->architecture == &gt_gguf_gemma3)
    write_gemma (writer, &local_rope);
  else
    gt_config_get_choice (config, "hidden_act", activations);
  if (is_mistral && gt_config_get (config, "sliding_window") != NULL)
    put_size (writer, "attention.sliding_window",
              gt_config_need_size (config, "sliding_window", 0));
  if (network->architecture == &gt_gguf_qwen2 || network->architecture == &gt_gguf_qwen3)
    expect_bool (config, "use_sliding_window", FALSE);
}

static void
write_gpt2 (Writer *writer)
{
  static const char *const activations[] = { "gelu_new", "gelu_pytorch_tanh", NULL };
  GtConfig *config = writer->config;
  gint64 *sizes = writer->network->sizes;
  gint64 width = sizes[GT_GGUF_SIZE_WIDTH] = gt_config_need_size (config, "n_embd", 0);

  writer->network->n_layers = gt_config_need_size (config, "n_layer", 0);
  sizes[GT_GGUF_SIZE_INNER] = gt_config_need_size (config, "n_inner", 4 * width);
  sizes[GT_GGUF_SIZE_POSITIONS] = gt_config_need_size (config, "n_positions", 0);
  sizes[GT_GGUF_SIZE_QKV] = 3 * width;
  json_object_set_int_member (config->object, "n_inner", sizes[GT_GGUF_SIZE_INNER]);
  if (width % gt_config_need_size (config, "n_head", 0) != 0)
    gt_config_refuse (config, "n_head");
  gt_config_get_choice (config, "activation_function", activations);
  expect_bool (config, "scale_attn_weights", TRUE);
  expect_bool (config, "scale_attn_by_inverse_layer_idx", FALSE);
}

static void
write_network (Writer *writer, const char *model_type)
{
  GtConfig *config = writer->config;
  GtGgufNetwork *network = writer->network;

  add_defaults (config->object, model_type);
  gt_archive_put_value (writer->archive, "general.architecture",
                        g_variant_new_string (network->architecture->name));
  network->is_tied = gt_config_get_bool (config, "tie_word_embeddings", FALSE);
  network->sizes[GT_GGUF_SIZE_VOCABULARY] = gt_config_need_size (config, "vocab_size", 0);
  if (network->architecture == &gt_gguf_gpt2)
    write_gpt2 (writer);
  else
    write_like_llama (writer, g_str_equal (model_type, "mistral"));
  if (network->n_layers > MAX_LAYERS)
    gt_config_refuse (config, network->architecture->settings[0].hub_key);

  for (const GtGgufSetting *setting = network->architecture->settings; setting->key != NULL;
       setting++)
    if (setting->is_real)
      put_real (writer, setting->key, need_real (config, setting->hub_key, 0));
    else if (!setting->is_optional)
      put_size (writer, setting->key, gt_config_need_size (config, setting->hub_key, 0));
}

gboolean
gt_gguf_write_config (GtArchive *archive, GtConfig *config, GtGgufNetwork *network, GError **error)
{
  const char *model_type = gt_config_get_string (config, "model_type", "");
  GtConfig text = gt_config_get_section (config, "text_config");

  *network = (GtGgufNetwork){ gt_gguf_architecture_for_model_type (model_type), .query_scale = 1 };
  if (*model_type == '\0')
    gt_config_refuse (config, "model_type");
  else if (network->architecture == NULL)
    {
      g_set_error (error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                   _ ("the architecture “%s” is not supported"), model_type);
      gt_error_name_file (error, config->file);
      return FALSE;
    }
  else
    write_network (&(Writer){ archive, text.object != NULL ? &text : config, network }, model_type);
  expect_absent (config, "quantization_config");
  return gt_config_check (config, error);
}
