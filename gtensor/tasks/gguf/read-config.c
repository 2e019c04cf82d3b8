#include "gtensor/tasks/gguf/read-config.h"

#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/files/bytes.h"

#define DEFAULT_ROPE_THETA 10000
#define DEFAULT_WINDOW_PATTERN 6

typedef struct
{
  const GtArchive *archive;
  const GtGgufArchitecture *architecture;
  GtConfig metadata;
  JsonObject *config;
  char key[64];
} Reader;

/* It lasts until the next call. */
static const char *
full_key (Reader *reader, const char *key)
{
  g_snprintf (reader->key, sizeof reader->key, "%s.%s", reader->architecture->name, key);
  return reader->key;
}

static gboolean
has (Reader *reader, const char *key)
{
  return gt_config_get (&reader->metadata, full_key (reader, key)) != NULL;
}

static void
refuse (Reader *reader, const char *key)
{
  gt_config_refuse (&reader->metadata, full_key (reader, key));
}

static gint64
get_size (Reader *reader, const char *key, gint64 fallback)
{
  return gt_config_get_size (&reader->metadata, full_key (reader, key), fallback);
}

static double
get_real (Reader *reader, const char *key, double fallback)
{
  return gt_config_get_real (&reader->metadata, full_key (reader, key), fallback);
}

/* For a setting that the networks lack: it must be absent, or have the value that they assume. */
static void
expect (Reader *reader, const char *key, double assumed)
{
  if (get_real (reader, key, assumed) != assumed)
    refuse (reader, key);
}

static void
copy_real (Reader *reader, const char *key, JsonObject *object, const char *hub_key)
{
  if (has (reader, key))
    json_object_set_double_member (object, hub_key, get_real (reader, key, 0));
}

static void
read_settings (Reader *reader)
{
  for (const GtGgufSetting *setting = reader->architecture->settings; setting->key != NULL;
       setting++)
    {
      if (setting->is_optional && !has (reader, setting->key))
        continue;
      if (get_real (reader, setting->key, 0) <= 0)
        refuse (reader, setting->key);
      else if (setting->is_real)
        copy_real (reader, setting->key, reader->config, setting->hub_key);
      else
        json_object_set_int_member (reader->config, setting->hub_key,
                                    get_size (reader, setting->key, 0));
    }
  expect (reader, "expert_count", 0);
  expect (reader, "final_logit_softcapping", 0);
  if (!gt_config_get_bool (&reader->metadata, full_key (reader, "attention.causal"), TRUE))
    refuse (reader, "attention.causal");
}

static void
read_yarn (Reader *reader, JsonObject *scaling, double factor)
{
  json_object_set_int_member (scaling, "original_max_position_embeddings",
                              get_size (reader, "rope.scaling.original_context_length",
                                        get_size (reader, "context_length", 0)));
  copy_real (reader, "rope.scaling.yarn_beta_fast", scaling, "beta_fast");
  copy_real (reader, "rope.scaling.yarn_beta_slow", scaling, "beta_slow");
  copy_real (reader, "rope.scaling.yarn_attn_factor", scaling, "attention_factor");
  /* This one multiplies the usual factor, where transformers' replaces it. */
  if (has (reader, "rope.scaling.attn_factor"))
    json_object_set_double_member (scaling, "attention_factor",
                                   get_real (reader, "rope.scaling.attn_factor", 1)
                                       * gt_gguf_get_yarn_attention_factor (factor));
  expect (reader, "rope.scaling.yarn_log_multiplier", 0);
  expect (reader, "rope.scaling.yarn_ext_factor", 1);
  if (!gt_config_get_bool (&reader->metadata, full_key (reader, "rope.scaling.yarn_truncate"),
                           TRUE))
    refuse (reader, "rope.scaling.yarn_truncate");
}

static void
read_rope (Reader *reader)
{
  enum
  {
    LINEAR,
    YARN,
    NONE
  };
  static const char *const types[] = { "linear", "yarn", "none", NULL };
  int type =
      gt_config_get_choice (&reader->metadata, full_key (reader, "rope.scaling.type"), types);
  double factor =
      get_real (reader, "rope.scaling.factor", get_real (reader, "rope.scale_linear", 0));

  json_object_set_double_member (reader->config, "rope_theta",
                                 get_real (reader, "rope.freq_base", DEFAULT_ROPE_THETA));
  if (type != YARN)
    expect (reader, "rope.scaling.attn_factor", 1);
  if (factor < 0)
    refuse (reader, "rope.scaling.factor");
  if (type == NONE || factor <= 0)
    return;

  JsonObject *scaling = json_object_new ();
  json_object_set_object_member (reader->config, "rope_scaling", scaling);
  json_object_set_string_member (scaling, "rope_type", types[type]);
  json_object_set_double_member (scaling, "factor", factor);
  if (type == YARN)
    read_yarn (reader, scaling, factor);
}

/* Every so many layers, one sees the whole context. A file has that number, or for each layer
 * whether its window slides. */
static gint64
read_window_pattern (Reader *reader)
{
  const char *key = "attention.sliding_window_pattern";
  GVariant *value = g_hash_table_lookup (reader->archive->values, full_key (reader, key));
  if (value == NULL || !g_variant_is_of_type (value, G_VARIANT_TYPE ("ab")))
    return get_size (reader, key, DEFAULT_WINDOW_PATTERN);

  gsize n_layers, period = 1;
  const guint8 *slides = g_variant_get_fixed_array (value, &n_layers, sizeof *slides);
  while (period <= n_layers && slides[period - 1])
    period++;
  for (gsize i = 0; i < n_layers; i++)
    if (slides[i] != ((i + 1) % period != 0))
      refuse (reader, key);
  if ((gint64) n_layers != get_size (reader, "block_count", 0))
    refuse (reader, key);
  return (gint64) period;
}

static void
read_attention (Reader *reader)
{
  JsonObject *config = reader->config;
  gint64 width = get_size (reader, "embedding_length", 0);
  gint64 n_heads = MAX (get_size (reader, "attention.head_count", 1), 1);
  gint64 head_size = get_size (reader, "attention.key_length", width / n_heads);
  gint64 window = get_size (reader, "attention.sliding_window", 0);

  /* transformers' defaults for these differ by architecture. */
  json_object_set_int_member (config, "head_dim", head_size);
  json_object_set_int_member (config, "num_key_value_heads",
                              get_size (reader, "attention.head_count_kv", n_heads));
  expect (reader, "attention.value_length", (double) head_size);
  expect (reader, "rope.dimension_count", (double) head_size);

  if (reader->architecture == &gt_gguf_llama && window > 0)
    {
      json_object_set_string_member (config, "model_type", "mistral");
      json_object_set_int_member (config, "sliding_window", window);
    }
  if (reader->architecture != &gt_gguf_gemma3)
    return;

  if (window > 0)
    json_object_set_int_member (config, "sliding_window", window);
  json_object_set_int_member (config, "sliding_window_pattern",
                              window > 0 ? read_window_pattern (reader) : 1);
  json_object_set_double_member (config, "rope_local_base_freq",
                                 get_real (reader, "rope.freq_base_swa", DEFAULT_ROPE_THETA));
  json_object_set_int_member (config, "query_pre_attn_scalar",
                              gt_gguf_get_gemma_query_scalar (get_size (reader, "block_count", 0),
                                                              width, n_heads, head_size));
}

/* A tensor that no network asks for would be left out silently. */
static gboolean
read_tensors (Reader *reader, GtArchive *archive, GError **error)
{
  gint64 n_layers = get_size (reader, "block_count", 0);
  GtShape shape;

  for (guint i = 0; i < archive->entries->len; i++)
    {
      const char *name = ((GtArchiveEntry *) archive->entries->pdata[i])->name;

      if (!gt_gguf_architecture_has_tensor (reader->architecture, name, n_layers))
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                        _ ("%s: tensor “%s” is not supported in a “%s” network"),
                        archive->display_name, name, reader->architecture->name);
    }
  if (gt_archive_describe (archive, "token_embd.weight", &shape, error) == NULL)
    return FALSE;
  json_object_set_int_member (reader->config, "vocab_size", shape.rank > 0 ? shape.sizes[0] : 0);
  json_object_set_boolean_member (
      reader->config, "tie_word_embeddings",
      !g_hash_table_contains (archive->entries_by_name, "output.weight"));
  return TRUE;
}

static const GtGgufArchitecture *
find_architecture (const GtArchive *archive, GError **error)
{
  const char *key = "general.architecture", *name = g_hash_table_lookup (archive->metadata, key);
  const GtGgufArchitecture *architecture = name != NULL ? gt_gguf_architecture_find (name) : NULL;

  if (name == NULL)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("“%s” is missing"), key);
  if (architecture == NULL)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                         _ ("the architecture “%s” is not supported"), name);
  return architecture;
}

const GtGgufArchitecture *
gt_gguf_read_config (GtArchive *archive, GtConfig *config, GError **error)
{
  Reader reader = { archive, find_architecture (archive, error), .config = config->object };
  gboolean is_read = reader.architecture != NULL
                     && gt_gguf_get_settings (&reader.metadata, archive, config->file,
                                              full_key (&reader, ""), error);

  if (is_read)
    {
      json_object_set_string_member (reader.config, "model_type",
                                     reader.architecture->model_types[0]);
      read_settings (&reader);
      if (reader.architecture != &gt_gguf_gpt2)
        {
          read_attention (&reader);
          read_rope (&reader);
        }
      is_read = gt_config_check (&reader.metadata, error) && read_tensors (&reader, archive, error);
    }
  else
    gt_error_name_file (error, config->file);
  gt_config_clear (&reader.metadata);
  return is_read ? reader.architecture : NULL;
}
