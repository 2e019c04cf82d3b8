#include "gtensor/io/archives/formats.h"
#include "gtensor/tasks/gguf/gguf-model.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"
#include "tests/io/files.h"

/* Each has a key, in which @ stands for the architecture, and a GVariant or nothing to remove it.
 */
#define CHANGES(...) ((const char *[]){ __VA_ARGS__, NULL })

static const char *const *const usual = CHANGES (
    "@.block_count=uint32 4", "@.context_length=uint64 512", "@.embedding_length=uint32 64",
    "@.feed_forward_length=uint32 96", "@.attention.head_count=uint32 4",
    "@.attention.layer_norm_rms_epsilon=1e-5", "@.attention.layer_norm_epsilon=1e-5",
    "tokenizer.ggml.model='gpt2'", "tokenizer.ggml.pre='gpt-2'",
    "tokenizer.ggml.tokens=['a', 'b', 'ab', '<s>', '</s>', '<|im_end|>']",
    "tokenizer.ggml.token_type=[1, 1, 1, 3, 3, 4]", "tokenizer.ggml.merges=['a b']");

static void
apply (GtArchive *archive, const char *architecture, const char *const *changes)
{
  for (; *changes != NULL; changes++)
    {
      g_auto (GStrv) halves = g_strsplit (*changes, "=", 2);
      g_autoptr (GString) key = g_string_new (halves[0]);
      g_autoptr (GVariant) value =
          *halves[1] != '\0' ? ok (g_variant_parse (NULL, halves[1], NULL, NULL, MUST)) : NULL;

      g_string_replace (key, "@", architecture, 1);
      ok (gt_archive_set_value (archive, key->str, value, MUST));
    }
}

static void
model_free (gpointer model)
{
  gt_gguf_model_clear (model);
  g_free (model);
}

static GtGgufModel *
open_with_tensor (const char *architecture, const char *const *changes, const char *name,
                  GError **error)
{
  g_autoptr (GtArchive) archive = gt_archive_new ("");
  g_autoptr (GtTensor) tensor = tensor_range (GT_FLOAT32, GT_INTS (8, 64));
  GFile *file = file_in (new_folder (), "m.gguf");
  GtGgufModel *model = g_new0 (GtGgufModel, 1);

  g_test_queue_destroy (model_free, model);
  ok (gt_archive_set_metadata (archive, "general.architecture", architecture, MUST));
  ok (gt_archive_set_tensor (archive, "token_embd.weight", tensor, MUST));
  ok (gt_archive_set_tensor (archive, name, tensor, MUST));
  apply (archive, architecture, usual);
  apply (archive, architecture, changes);

  g_autoptr (GtArchive) snapshot = ok (gt_archive_snapshot (archive, FALSE, MUST));
  ok (gt_archive_save (snapshot, file, GT_FORMAT_AUTO, NULL, MUST));
  gt_gguf_model_open (model, file, NULL, error);
  return model;
}

#define open_model(architecture, error, ...)                                                       \
  open_with_tensor (architecture, CHANGES (__VA_ARGS__), "token_embd.weight", error)

/* Of the keys in @json, which has ' for ". A null means that the key is absent. */
static void
assert_has (const GtConfig *config, const char *json)
{
  g_autofree char *quoted = g_strdelimit (g_strdup (json), "'", '"');
  g_autoptr (JsonNode) expected = ok (json_from_string (quoted, MUST));
  g_autoptr (GList) keys = json_object_get_members (json_node_get_object (expected));

  for (GList *key = keys; key != NULL; key = key->next)
    {
      JsonNode *found = gt_config_get (config, key->data);
      JsonNode *value = gt_json_get (json_node_get_object (expected), key->data);

      g_assert_cmpstr (found != NULL ? keep_memory (json_to_string (found, FALSE)) : NULL, ==,
                       value != NULL ? keep_memory (json_to_string (value, FALSE)) : NULL);
    }
}

static void
test_llama (void)
{
  GtGgufModel *model = ok (open_model (
      "llama", MUST, "@.rope.freq_base=5000.0", "tokenizer.chat_template='{{ messages }}'",
      "tokenizer.ggml.bos_token_id=uint32 3", "tokenizer.ggml.eos_token_id=uint32 4",
      "general.sampling.temp=0.7", "general.sampling.top_k=20"));

  assert_has (&model->config,
              "{'model_type': 'llama', 'vocab_size': 8, 'hidden_size': 64, 'intermediate_size': 96,"
              " 'num_hidden_layers': 4, 'num_attention_heads': 4, 'num_key_value_heads': 4,"
              " 'head_dim': 16, 'max_position_embeddings': 512, 'rms_norm_eps': 0.00001,"
              " 'rope_theta': 5000.0, 'rope_scaling': null, 'sliding_window': null,"
              " 'tie_word_embeddings': true, 'bos_token_id': 3}");
  assert_has (&model->generation_config,
              "{'eos_token_id': [4, 5], 'do_sample': true, 'top_k': 20}");
  g_assert_cmpfloat (gt_config_get_real (&model->generation_config, "temperature", 0), ==, 0.7);
  assert_has (&model->tokenizer_config,
              "{'chat_template': '{{ messages }}', 'bos_token': '<s>', 'eos_token': '</s>'}");

  /* A token that ends a reply is special, whatever its type. */
  g_auto (GtEncoding) encoding = { 0 };
  ok (gt_tokenizer_encode (model->tokenizer, "abb<|im_end|>", -1, NULL, 0, NULL, &encoding, NULL,
                           MUST));
  g_assert_cmpmem (encoding.ids, encoding.length * sizeof (gint32), ((gint32[]){ 2, 1 }), 8);
}

static void
test_other_settings (void)
{
  assert_has (&ok (open_model ("llama", MUST, "@.attention.sliding_window=uint32 9",
                               "@.rope.scale_linear=2.0"))
                   ->config,
              "{'model_type': 'mistral', 'sliding_window': 9, 'rope_theta': 10000.0,"
              " 'rope_scaling': {'rope_type': 'linear', 'factor': 2.0}}");
  assert_has (&ok (open_model ("qwen3", MUST, "@.attention.key_length=uint32 32",
                               "@.attention.head_count_kv=uint32 2", "@.rope.scaling.type='yarn'",
                               "@.rope.scaling.factor=4.0", "@.rope.scaling.yarn_beta_fast=16.0",
                               "@.rope.scaling.original_context_length=uint32 128"))
                   ->config,
              "{'model_type': 'qwen3', 'head_dim': 32, 'num_key_value_heads': 2,"
              " 'rope_scaling': {'rope_type': 'yarn', 'factor': 4.0,"
              " 'original_max_position_embeddings': 128, 'beta_fast': 16.0}}");
  assert_has (&ok (open_model ("gemma3", MUST, "@.attention.sliding_window=uint32 9",
                               "@.attention.key_length=uint32 32"))
                   ->config,
              "{'model_type': 'gemma3_text', 'sliding_window': 9, 'sliding_window_pattern': 6,"
              " 'rope_local_base_freq': 10000.0, 'query_pre_attn_scalar': 32}");
  assert_has (&ok (open_model ("gemma3", MUST, "@.attention.sliding_window=uint32 9",
                               "@.attention.sliding_window_pattern=[true, true, false, true]"))
                   ->config,
              "{'sliding_window_pattern': 3}");
  assert_has (&ok (open_model ("gemma3", MUST, "@.block_count=uint32 62",
                               "@.attention.key_length=uint32 32"))
                   ->config,
              "{'sliding_window_pattern': 1, 'query_pre_attn_scalar': 16}");
  assert_has (&ok (open_model ("gpt2", MUST, "general.sampling.penalty_repeat=1.5"))->config,
              "{'model_type': 'gpt2', 'n_embd': 64, 'n_layer': 4, 'n_head': 4, 'n_inner': 96,"
              " 'n_positions': 512, 'layer_norm_epsilon': 0.00001}");
}

static void
test_names (void)
{
  static const char *const rows[][3] = {
    { "llama", "model.layers.13.self_attn.q_proj.bias", "blk.13.attn_q.bias" },
    { "llama", "model.layers.0.post_attention_layernorm.weight", "blk.0.ffn_norm.weight" },
    { "gemma3", "model.layers.0.post_attention_layernorm.weight",
      "blk.0.post_attention_norm.weight" },
    { "qwen2", "lm_head.weight", "output.weight" },
    { "qwen2", "model.layers.0.self_attn.q_norm.weight", NULL },
    { "gpt2", "transformer.h.0.attn.c_attn.weight", "blk.0.attn_qkv.weight" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      GtGgufModel *model = ok (open_model (rows[i][0], MUST, "general.name='m'"));

      g_assert_cmpstr (keep_memory (gt_gguf_model_get_rename_func (model) (rows[i][1])), ==,
                       rows[i][2]);
    }
}

static void
test_refusals (void)
{
  static const char *const rows[][2] = {
    { "general.architecture=", "m.gguf: “general.architecture” is missing" },
    { "@.block_count=", "m.gguf: “llama.block_count” is missing" },
    { "@.embedding_length=uint32 0", "“llama.embedding_length” is 0" },
    { "@.attention.head_count=[4, 4]", "“llama.attention.head_count” is [" },
    { "@.expert_count=uint32 8", "“llama.expert_count” is 8" },
    { "@.rope.dimension_count=uint32 8", "“llama.rope.dimension_count” is 8" },
    { "@.attention.value_length=uint32 8", "value_length" },
    { "@.rope.scaling.type='longrope'", "longrope" },
    { "@.attention.causal=false", "causal" },
    { "general.sampling.temp='hot'", "m.gguf: “general.sampling.temp” is \"hot\"" },
    { "tokenizer.ggml.tokens=", "m.gguf: “tokenizer.ggml.tokens” is missing" },
    { "tokenizer.ggml.token_type=[1]", "1 values for 6 tokens" },
    { "tokenizer.ggml.merges=['b a']", "the merge of “b” and “a”" },
    { "tokenizer.ggml.merges=['ab']", "is damaged" },
    { "tokenizer.ggml.add_bos_token='yes'", "add_bos_token" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    assert_fails (open_model ("llama", &error, rows[i][0]), INVALID_FILE, rows[i][1]);
  assert_fails (open_model ("gemma3", &error, "@.attention.sliding_window=uint32 9",
                            "@.attention.sliding_window_pattern=[true, false, false, true]"),
                INVALID_FILE, "sliding_window_pattern");
  assert_fails (open_model ("mamba", &error, "general.name='m'"), NOT_SUPPORTED,
                "m.gguf: the architecture “mamba”");
  assert_fails (open_model ("llama", &error, "tokenizer.ggml.pre='new'"), NOT_SUPPORTED,
                "m.gguf: the tokenizer.ggml.pre “new”");
  assert_fails (open_model ("llama", &error, "tokenizer.ggml.model='t5'"), NOT_SUPPORTED, "“t5”");
  assert_fails (open_with_tensor ("llama", usual, "blk.0.ffn_gate_exps.weight", &error),
                NOT_SUPPORTED, "m.gguf: tensor “blk.0.ffn_gate_exps.weight”");
  assert_fails (open_with_tensor ("llama", usual, "blk.4.attn_q.weight", &error), NOT_SUPPORTED,
                "blk.4");
}

static void
test_pieces_with_too_many_cuts (void)
{
  g_autoptr (GtArchive) archive = gt_archive_new ("");
  g_autoptr (GPtrArray) tokens = g_ptr_array_new_with_free_func (g_free);

  for (gsize length = 1; length <= 400; length++)
    g_ptr_array_add (tokens, g_strnfill (length, 'a'));
  for (int i = 0; i < 200; i++)
    g_ptr_array_add (tokens, g_strdup_printf ("%s%3600d", (char *) tokens->pdata[399], i));
  apply (archive, "",
         CHANGES ("tokenizer.ggml.model='llama'", "tokenizer.ggml.add_bos_token=false"));
  gt_archive_put_value (archive, "tokenizer.ggml.tokens",
                        g_variant_new_strv ((const char *const *) tokens->pdata, tokens->len));
  assert_fails (gt_gguf_read_tokenizer (archive, NULL, &error), INVALID_FILE, "too large");
}

static void
test_top_k_turned_off (void)
{
  static const char *const kept[] = { "config.json", "model.safetensors", "tokenizer.json" };
  const char *llama = path_in (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models/llama");
  const char *folder = new_folder ();
  GFile *file = file_in (folder, "model.gguf");
  int top_k;

  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++)
    g_assert_no_errno (symlink (path_in (llama, kept[i]), path_in (folder, kept[i])));
  ok (g_file_set_contents (path_in (folder, "generation_config.json"),
                           "{\"do_sample\": true, \"top_k\": -1}", -1, MUST));
  ok (gtensor_quantize_model (file_in (folder, "."), file, G_TENSOR_WEIGHT_TYPE_F16, NULL, MUST));
  g_object_get (keep (g_tensor_text_generator_new_from_gfile (file, NULL, MUST)), "top-k", &top_k,
                NULL);
  g_assert_cmpint (top_k, ==, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/gguf-model/llama", test_llama);
  g_test_add_func ("/gguf-model/other-settings", test_other_settings);
  g_test_add_func ("/gguf-model/names", test_names);
  g_test_add_func ("/gguf-model/refusals", test_refusals);
  g_test_add_func ("/gguf-model/pieces-with-too-many-cuts", test_pieces_with_too_many_cuts);
  g_test_add_func ("/gguf-model/top-k-turned-off", test_top_k_turned_off);
  return g_test_run ();
}
