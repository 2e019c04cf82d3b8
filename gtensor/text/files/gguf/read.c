#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/archives/gguf/string-arrays.h"
#include "gtensor/text/characters.h"
#include "gtensor/text/files/fields.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"
#include "gtensor/text/files/gguf/pre-tokenizers.h"

#define KEY GT_GGUF_TOKENIZER
#define SPACE GT_SENTENCEPIECE_SPACE

#define MAX_TOKENS (1 << 22)
/* Finding all the ways to cut a piece in two takes quadratic time, so the bytes that are looked up
 * have a limit. */
#define MAX_LOOKUP_BYTES (1 << 28)

const char *const gt_gguf_end_tokens[] = {
  "<|endoftext|>", "<|end_of_text|>", "<|im_end|>",    "<|eot_id|>",
  "<|eom_id|>",    "<|end|>",         "<end_of_turn>", NULL,
};

typedef struct
{
  const GtArchive *archive;
  GtConfig settings;
  GtTokenizer *tokenizer;
  GtWork work;
  /* Borrowed. */
  GVariant *tokens;
  gsize n_tokens;
  /* NULL if all are normal. */
  const gint32 *types;
  gsize n_lookup_bytes;
} Reader;

static void
refuse_key (Reader *reader, const char *key)
{
  gt_work_fail_invalid (&reader->work,
                        gt_config_get (&reader->settings, key) == NULL
                            ? _ ("“%s” is missing")
                            : _ ("“%s” has a value of the wrong type"),
                        key);
}

static GVariant *
need_strings (Reader *reader, const char *key)
{
  GVariant *value = g_hash_table_lookup (reader->archive->values, key);

  if (value == NULL || !gt_gguf_is_strings (value))
    refuse_key (reader, key);
  else if (g_variant_n_children (value) > MAX_TOKENS)
    gt_work_fail_too_large (&reader->work);
  return reader->work.error == NULL ? value : NULL;
}

/* An array with a number for each token. NULL if there is none. */
static gconstpointer
get_numbers (Reader *reader, const char *key, const char *type)
{
  GVariant *value = g_hash_table_lookup (reader->archive->values, key);

  if (gt_config_get (&reader->settings, key) == NULL)
    return NULL;
  if (value == NULL || !g_variant_is_of_type (value, G_VARIANT_TYPE (type)))
    refuse_key (reader, key);
  else if (g_variant_n_children (value) != reader->n_tokens)
    gt_work_fail_invalid (&reader->work, _ ("“%s” has %zu values for %zu tokens"), key,
                          g_variant_n_children (value), reader->n_tokens);
  return reader->work.error == NULL ? g_variant_get_data (value) : NULL;
}

static GtGgufTokenType
get_type (const Reader *reader, gsize id)
{
  return reader->types != NULL ? (GtGgufTokenType) reader->types[id] : GT_GGUF_TOKEN_NORMAL;
}

static void
read_vocabulary (Reader *reader)
{
  GtVocabulary *vocabulary = &reader->tokenizer->model.vocabulary;

  reader->tokens = need_strings (reader, KEY ("tokens"));
  reader->n_tokens = reader->tokens != NULL ? g_variant_n_children (reader->tokens) : 0;
  reader->types = get_numbers (reader, KEY ("token_type"), "ai");
  if (!gt_array_reserve (&vocabulary->entries, reader->n_tokens, &reader->work))
    return;
  for (gsize id = 0, length; id < reader->n_tokens && gt_work_continues (&reader->work); id++)
    {
      const char *text = gt_gguf_strings_get (reader->tokens, id, &length);
      GtVocabularyEntry *entry =
          gt_vocabulary_add (vocabulary, (gint64) id, text, length, &reader->work);

      reader->work.fraction = 0.5 * (double) id / (double) reader->n_tokens;
      if (entry != NULL)
        {
          /* An unused token only fills a row of the embedding, and stands for no text. */
          entry->is_special = get_type (reader, id) == GT_GGUF_TOKEN_UNUSED;
          entry->is_piece = !entry->is_special;
        }
    }
}

static void
add_token (Reader *reader, gint32 id, gboolean is_special)
{
  /* Adding it may move the vocabulary's spellings. */
  g_autofree char *content = g_strdup (gt_tokenizer_id_to_token (reader->tokenizer, id));

  gt_tokenizer_add_token (reader->tokenizer, &(GtAddedToken){ content, id, is_special },
                          &reader->work);
}

static void
read_added_tokens (Reader *reader)
{
  for (gsize id = 0; id < reader->n_tokens && gt_work_continues (&reader->work); id++)
    {
      GtGgufTokenType type = get_type (reader, id);

      if (type == GT_GGUF_TOKEN_UNKNOWN || type == GT_GGUF_TOKEN_CONTROL
          || type == GT_GGUF_TOKEN_USER_DEFINED)
        add_token (reader, (gint32) id, type != GT_GGUF_TOKEN_USER_DEFINED);
    }
  for (const char *const *name = gt_gguf_end_tokens; *name != NULL; name++)
    {
      gint32 id = gt_tokenizer_token_to_id (reader->tokenizer, *name);

      if (id >= 0)
        add_token (reader, id, TRUE);
    }
}

gint32
gt_gguf_get_token_id (const GtArchive *archive, const GtTokenizer *tokenizer, const char *key)
{
  GVariant *value = g_hash_table_lookup (archive->values, key);
  gint64 id = -1;

  if (value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_UINT32))
    id = g_variant_get_uint32 (value);
  else if (value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_INT32))
    id = g_variant_get_int32 (value);
  return gt_tokenizer_id_to_token (tokenizer, id) != NULL ? (gint32) id : -1;
}

static gint32
get_id (const Reader *reader, const char *key, const char *usual_spelling)
{
  gint32 id = gt_gguf_get_token_id (reader->archive, reader->tokenizer, key);

  return id >= 0 ? id : gt_tokenizer_token_to_id (reader->tokenizer, usual_spelling);
}

static void
append_text (GtTemplate *template, const gint32 ids[3], guint8 type_id)
{
  for (int i = 0; i < 3; i++)
    if (i == 1 || ids[i] >= 0)
      template->items[template->length++] = (GtTemplateItem){ ids[i], type_id };
}

static void
read_templates (Reader *reader, gboolean usually_adds_bos)
{
  GtTokenizer *self = reader->tokenizer;
  gboolean adds_bos =
      gt_config_get_bool (&reader->settings, KEY ("add_bos_token"), usually_adds_bos);
  gboolean adds_eos = gt_config_get_bool (&reader->settings, KEY ("add_eos_token"), FALSE);
  gint32 bos = adds_bos ? get_id (reader, KEY ("bos_token_id"), "<s>") : -1;
  gint32 eos = adds_eos ? get_id (reader, KEY ("eos_token_id"), "</s>") : -1;

  if (adds_bos && bos < 0)
    gt_config_refuse (&reader->settings, KEY ("bos_token_id"));
  if (adds_eos && eos < 0)
    gt_config_refuse (&reader->settings, KEY ("eos_token_id"));
  self->single.length = 0;
  append_text (&self->single, (gint32[]){ bos, GT_TEMPLATE_TEXT, eos }, 0);
  self->pair = self->single;
  append_text (&self->pair, (gint32[]){ bos, GT_TEMPLATE_PAIR, eos }, 1);
}

static void
read_merges (Reader *reader)
{
  GVariant *merges = need_strings (reader, KEY ("merges"));
  gsize n_merges = merges != NULL ? g_variant_n_children (merges) : 0;

  for (gsize i = 0, length; i < n_merges && gt_work_continues (&reader->work); i++)
    {
      const char *text = gt_gguf_strings_get (merges, i, &length);
      const char *space = memchr (text, ' ', length);

      reader->work.fraction = 0.5 + 0.5 * (double) i / (double) n_merges;
      if (space == NULL || gt_utf8_measure_valid (text, length) < length)
        gt_work_fail_invalid (&reader->work, _ ("“%s” is damaged"), KEY ("merges"));
      else
        gt_bpe_add_merge (&reader->tokenizer->model, text, space - text, space + 1,
                          text + length - space - 1, &reader->work);
    }
}

static void
read_byte_level (Reader *reader)
{
  GtTokenizer *self = reader->tokenizer;
  const char *name = gt_config_get_string (&reader->settings, KEY ("pre"), "default");
  const GtGgufPreTokenizer *pre = gt_gguf_pre_tokenizer_find (name);

  if (pre == NULL)
    {
      gt_field_refuse (KEY ("pre"), name, &reader->work);
      return;
    }
  if (gt_config_get_bool (&reader->settings, KEY ("normalizer.nfc"), pre->composes))
    gt_steps_add (&self->normalizer, (GtStep){ gt_rewrite_unicode_form, .composes = TRUE },
                  &reader->work);
  gt_gguf_pre_tokenizer_add_steps (pre, &self->pre_tokenizer, &reader->work);
  self->model.ignores_merges = pre->ignores_merges;
  self->decoder.bytes = GT_BYTES_LEVEL;
  read_templates (reader, pre->adds_bos);
  read_merges (reader);
}

/* A higher score gives a lower rank, and equal scores the same one. No rank is 0. */
static guint32
rank_score (float score)
{
  guint32 bits;

  /* Adding 0 turns -0 into 0. */
  memcpy (&bits, &(float){ score + 0.0F }, sizeof bits);
  return MAX (bits >> 31 ? bits : G_MAXINT32 - bits, 1);
}

/* SentencePiece joins any two neighbours that spell a piece, the best piece first. */
static void
add_merges_into (Reader *reader, gint32 id, guint32 rank)
{
  GtSubwordModel *model = &reader->tokenizer->model;
  const GtVocabularyEntry *entry = &model->vocabulary.entries.items[id];
  const char *at = gt_vocabulary_spell (&model->vocabulary, entry), *end = at + entry->length;

  for (guint32 node = GT_TRIE_ROOT; at < end;)
    {
      const GtPair *left = gt_pair_map_find (&model->vocabulary.trie, node, gt_utf8_read (&at));
      gint32 right = left->id >= 0 ? gt_vocabulary_find (&model->vocabulary, at, end - at) : -1;
      GtPair *merge =
          right >= 0 ? gt_pair_map_obtain (&model->merges, left->id, right, &reader->work) : NULL;

      if (merge != NULL)
        *merge = (GtPair){ left->id, right, rank, id };
      node = left->value;
      reader->n_lookup_bytes += left->id >= 0 ? end - at : 0;
    }
}

static void
read_scores (Reader *reader)
{
  const GtVocabulary *vocabulary = &reader->tokenizer->model.vocabulary;
  const double *scores = get_numbers (reader, KEY ("scores"), "ad");

  for (gsize id = 0; id < reader->n_tokens && gt_work_continues (&reader->work); id++)
    {
      const GtVocabularyEntry *entry = &vocabulary->entries.items[id];

      reader->work.fraction = 0.5 + 0.5 * (double) id / (double) reader->n_tokens;
      if (entry->is_piece && get_type (reader, id) != GT_GGUF_TOKEN_BYTE)
        add_merges_into (reader, (gint32) id, rank_score (scores != NULL ? (float) scores[id] : 0));
      if (reader->n_lookup_bytes > MAX_LOOKUP_BYTES)
        gt_work_fail_too_large (&reader->work);
    }
}

static void
read_sentencepiece (Reader *reader)
{
  static const char *const schemes[] = { "never", "first", "always", NULL };
  GtTokenizer *self = reader->tokenizer;
  /* With a scheme, a text that starts with a space gets no second one. */
  int scheme = gt_config_get_choice (&reader->settings, KEY ("metaspace.prepend_scheme"), schemes);

  gt_steps_add (
      &self->normalizer,
      (GtStep){ gt_rewrite_replace, { .literal = g_strdup (" ") }, .content = g_strdup (SPACE) },
      &reader->work);
  self->decoder = (GtDecoder){ .replaced = g_strdup (SPACE),
                               .replacement = g_strdup (" "),
                               .bytes = GT_BYTES_FALLBACK };
  if (gt_config_get_bool (&reader->settings, KEY ("add_space_prefix"), TRUE))
    {
      gt_steps_add (&self->normalizer,
                    (GtStep){ gt_rewrite_prepend, .content = g_strdup (SPACE),
                              .prepends_once = scheme > 0, .prepends_first_only = scheme == 1 },
                    &reader->work);
      self->decoder.stripped = ' ';
      self->decoder.n_stripped = 1;
    }
  self->model.unknown_id = get_id (reader, KEY ("unknown_token_id"), "<unk>");
  self->model.fuses_unknown = TRUE;
  gt_subword_model_enable_byte_fallback (&self->model);
  read_templates (reader, TRUE);
  read_scores (reader);
}

static void
read_parts (Reader *reader)
{
  GtTokenizer *self = reader->tokenizer;
  const char *model = gt_field_need_string (reader->settings.object, KEY ("model"), &reader->work);
  gboolean is_byte_level = g_str_equal (model, "gpt2");

  if (!is_byte_level && !g_str_equal (model, "llama"))
    gt_field_refuse (KEY ("model"), model, &reader->work);
  read_vocabulary (reader);
  if (reader->work.error != NULL)
    return;

  read_added_tokens (reader);
  self->model.tokenize = gt_bpe_tokenize;
  self->decoder.adds_spaces = FALSE;
  self->pad_id = gt_gguf_get_token_id (reader->archive, self, KEY ("padding_token_id"));
  (is_byte_level ? read_byte_level : read_sentencepiece) (reader);
}

GtTokenizer *
gt_gguf_read_tokenizer (const GtArchive *archive, const GtProgress *progress, GError **error)
{
  /* The tables grow by doubling, and the cache would keep each smaller one. */
  g_auto (GtFrugalScope) scope = gt_frugal_scope_enter ();
  g_autoptr (GtTokenizer) self = gt_tokenizer_new ();
  Reader reader = { archive, .tokenizer = self, .work = { progress } };

  if (gt_gguf_get_settings (&reader.settings, archive, NULL, KEY (""), &reader.work.error))
    read_parts (&reader);
  if (reader.settings.error != NULL)
    g_propagate_error (gt_work_error (&reader.work), g_steal_pointer (&reader.settings.error));
  gt_config_clear (&reader.settings);
  reader.work.fraction = 1;
  gt_work_poll (&reader.work);
  return gt_work_finish (&reader.work, error) ? g_steal_pointer (&self) : NULL;
}
