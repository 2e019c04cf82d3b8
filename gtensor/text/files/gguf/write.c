#include "gtensor/io/archives/gguf/string-arrays.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"
#include "gtensor/text/files/gguf/pre-tokenizers.h"

#define KEY GT_GGUF_TOKENIZER
#define SPACE GT_SENTENCEPIECE_SPACE

/* Of a piece that no merge makes. */
#define LOWEST_SCORE (-1e9)

typedef struct
{
  GtArchive *archive;
  const GtTokenizer *tokenizer;
  const GtVocabulary *vocabulary;
  /* Those that are written, and all that have an id. */
  gsize n_tokens, n_ids;
  GtWork work;
  /* Strings as gt_gguf_strings_new() takes them. */
  GT_ARRAY (char) stored;
} Writer;

static void
refuse (Writer *writer, const char *part)
{
  gt_work_fail (&writer->work, GT_ERROR_NOT_SUPPORTED,
                /* Translators: %s is a name from tokenizer.json, such as “pre_tokenizer”. */
                _ ("GGUF cannot describe this tokenizer’s “%s”"), part);
}

static void
put (Writer *writer, const char *key, GVariant *value)
{
  gt_archive_put_value (writer->archive, key, value);
}

/* Takes @numbers. */
static void
put_numbers (Writer *writer, const char *key, const char *type, gpointer numbers, gsize size)
{
  put (writer, key,
       g_variant_new_from_data (G_VARIANT_TYPE (type), numbers, writer->n_tokens * size, TRUE,
                                gt_free, numbers));
}

static void
store (Writer *writer, gconstpointer bytes, gsize length)
{
  if (gt_array_reserve (&writer->stored, writer->stored.length + length, &writer->work))
    {
      memcpy (writer->stored.items + writer->stored.length, bytes, length);
      writer->stored.length += length;
    }
}

static void
store_length (Writer *writer, guint64 length)
{
  store (writer, &length, sizeof length);
}

static void
store_spelling (Writer *writer, const GtVocabularyEntry *entry)
{
  store (writer, gt_vocabulary_spell (writer->vocabulary, entry), entry->length);
}

static void
put_stored (Writer *writer, const char *key, gsize count)
{
  g_autoptr (GVariant) strings =
      writer->work.error == NULL
          ? gt_gguf_strings_new (writer->stored.items, count, gt_work_error (&writer->work))
          : NULL;

  put (writer, key, strings);
  writer->stored.length = 0;
}

static void
mark_added (Writer *writer, const GtAddedTokens *added, gint32 *types)
{
  for (gsize i = 0; i < added->trie.n_slots; i++)
    if (added->trie.slots[i].value != 0 && added->trie.slots[i].id >= 0)
      {
        gint32 id = added->trie.slots[i].id;
        const GtVocabularyEntry *entry = &writer->vocabulary->entries.items[id];
        const char *text = gt_vocabulary_spell (writer->vocabulary, entry);

        /* Gemma's runs of spaces are pieces too. llama.cpp would print them as they are spelled. */
        if (entry->is_special)
          types[id] = GT_GGUF_TOKEN_CONTROL;
        else if (!entry->is_piece || !g_str_has_prefix (text, SPACE))
          types[id] = GT_GGUF_TOKEN_USER_DEFINED;
      }
}

static void
write_types (Writer *writer)
{
  const GtSubwordModel *model = &writer->tokenizer->model;
  gint32 *types = gt_alloc_n (writer->n_ids, sizeof *types, gt_work_error (&writer->work));
  if (types == NULL)
    return;

  for (gsize id = 0; id < writer->n_tokens; id++)
    types[id] = gt_vocabulary_get (writer->vocabulary, (gint64) id) != NULL ? GT_GGUF_TOKEN_NORMAL
                                                                            : GT_GGUF_TOKEN_UNUSED;
  mark_added (writer, &writer->tokenizer->raw_tokens, types);
  mark_added (writer, &writer->tokenizer->normalized_tokens, types);
  for (gsize byte = 0; model->has_byte_fallback && byte < G_N_ELEMENTS (model->byte_ids); byte++)
    if (model->byte_ids[byte] >= 0)
      types[model->byte_ids[byte]] = GT_GGUF_TOKEN_BYTE;
  if (model->has_byte_fallback && model->unknown_id >= 0)
    types[model->unknown_id] = GT_GGUF_TOKEN_UNKNOWN;
  put_numbers (writer, KEY ("token_type"), "ai", types, sizeof *types);
}

/* An added token that is matched after normalizing has been respelled, as “▁<think>”. GGUF's are
 * matched before, so this undoes the space that was prepended. */
static const char *
spell_token (const Writer *writer, gsize id, gsize *length)
{
  const GtVocabularyEntry *entry = &writer->vocabulary->entries.items[id];
  const char *text = gt_vocabulary_spell (writer->vocabulary, entry);
  gsize n_skipped = g_str_has_prefix (text, SPACE) ? strlen (SPACE) : 0;

  if (gt_vocabulary_find (writer->vocabulary, text + n_skipped, entry->length - n_skipped)
      != (gint32) id)
    n_skipped = 0;
  *length = entry->length - n_skipped;
  return text + n_skipped;
}

static void
write_tokens (Writer *writer)
{
  for (gsize id = 0, length; id < writer->n_tokens && gt_work_continues (&writer->work); id++)
    {
      char filler[32];
      const char *text = filler;

      /* llama.cpp wants a spelling of its own for each row of the embedding. */
      if (gt_vocabulary_get (writer->vocabulary, (gint64) id) != NULL)
        text = spell_token (writer, id, &length);
      else
        length = g_snprintf (filler, sizeof filler, "[PAD%zu]", id);
      store_length (writer, length);
      store (writer, text, length);
    }
  put_stored (writer, KEY ("tokens"), writer->n_tokens);
}

static void
write_merges (Writer *writer)
{
  const GtSubwordModel *model = &writer->tokenizer->model;
  gt_autofree const GtPair **by_rank =
      gt_alloc_n (model->last_rank + 1, sizeof (GtPair *), gt_work_error (&writer->work));
  if (by_rank == NULL)
    return;

  memset (by_rank, 0, (model->last_rank + 1) * sizeof (GtPair *));
  for (gsize i = 0; i < model->merges.n_slots; i++)
    by_rank[model->merges.slots[i].value] = &model->merges.slots[i];
  for (gsize rank = 1; rank <= model->last_rank && gt_work_continues (&writer->work); rank++)
    if (by_rank[rank] != NULL)
      {
        const GtVocabularyEntry *left = &writer->vocabulary->entries.items[by_rank[rank]->left];
        const GtVocabularyEntry *right = &writer->vocabulary->entries.items[by_rank[rank]->right];

        store_length (writer, left->length + 1 + right->length);
        store_spelling (writer, left);
        store (writer, " ", 1);
        store_spelling (writer, right);
      }
  put_stored (writer, KEY ("merges"), model->merges.length);
}

static void
write_byte_level (Writer *writer)
{
  const GtSteps *normalizer = &writer->tokenizer->normalizer;
  const GtGgufPreTokenizer *pre = gt_gguf_pre_tokenizer_identify (writer->tokenizer, &writer->work);
  gboolean composes = normalizer->length == 1
                      && normalizer->items[0].rewrite == gt_rewrite_unicode_form
                      && normalizer->items[0].composes && !normalizer->items[0].is_compatible;

  if (pre == NULL || (normalizer->length > 0 && !composes))
    {
      refuse (writer, pre == NULL ? "pre_tokenizer" : "normalizer");
      return;
    }
  put (writer, KEY ("model"), g_variant_new_string ("gpt2"));
  put (writer, KEY ("pre"), g_variant_new_string (pre->names[0]));
  if (composes || pre->composes)
    put (writer, KEY ("normalizer.nfc"), g_variant_new_boolean (composes));
  write_merges (writer);
}

/* A piece's score follows from the first merge that makes it. */
static void
write_scores (Writer *writer)
{
  const GtPairMap *merges = &writer->tokenizer->model.merges;
  double *scores = gt_alloc_n (writer->n_ids, sizeof *scores, gt_work_error (&writer->work));
  if (scores == NULL)
    return;

  for (gsize id = 0; id < writer->n_ids; id++)
    scores[id] = LOWEST_SCORE;
  for (gsize i = 0; i < merges->n_slots; i++)
    if (merges->slots[i].value != 0)
      scores[merges->slots[i].id] =
          MAX (scores[merges->slots[i].id], -1.0 * merges->slots[i].value);
  put_numbers (writer, KEY ("scores"), "ad", scores, sizeof *scores);
}

/* SentencePiece's steps replace each space, and may prepend one. */
typedef struct
{
  gboolean replaces;
  const GtStep *prepend;
} Spacing;

static void
read_spacing (Writer *writer, const GtSteps *steps, const char *part, Spacing *spacing)
{
  for (int i = 0; i < steps->length; i++)
    {
      const GtStep *step = &steps->items[i];
      gboolean finds_space = g_strcmp0 (step->pattern.literal, " ") == 0;
      gboolean gives_space = g_strcmp0 (step->content, SPACE) == 0;

      if (step->rewrite == gt_rewrite_replace && finds_space && gives_space)
        spacing->replaces = TRUE;
      else if (step->rewrite == gt_rewrite_prepend && gives_space && spacing->prepend == NULL)
        spacing->prepend = step;
      /* Gemma splits at spaces when none is left. */
      else if (step->rewrite != NULL || !finds_space || step->is_inverted || !spacing->replaces)
        refuse (writer, part);
    }
}

static void
write_sentencepiece (Writer *writer)
{
  const GtTokenizer *tokenizer = writer->tokenizer;
  Spacing spacing = { FALSE };

  read_spacing (writer, &tokenizer->normalizer, "normalizer", &spacing);
  read_spacing (writer, &tokenizer->pre_tokenizer, "pre_tokenizer", &spacing);
  if (!spacing.replaces)
    refuse (writer, "pre_tokenizer");
  if (!tokenizer->model.has_byte_fallback || tokenizer->model.ignores_merges)
    refuse (writer, "model");

  put (writer, KEY ("model"), g_variant_new_string ("llama"));
  put (writer, KEY ("pre"), g_variant_new_string ("default"));
  put (writer, KEY ("add_space_prefix"), g_variant_new_boolean (spacing.prepend != NULL));
  if (spacing.prepend != NULL && spacing.prepend->prepends_once)
    put (writer, KEY ("metaspace.prepend_scheme"),
         g_variant_new_string (spacing.prepend->prepends_first_only ? "first" : "always"));
  if (tokenizer->model.unknown_id >= 0)
    put (writer, KEY ("unknown_token_id"), g_variant_new_uint32 (tokenizer->model.unknown_id));
  write_scores (writer);
}

static void
write_template (Writer *writer)
{
  const GtTemplate *template = &writer->tokenizer->single;
  gint32 first = template->length > 0 ? template->items[0].id : -1;
  gint32 last = template->length > 0 ? template->items[template->length - 1].id : -1;

  if (template->length != 1 + (first >= 0) + (last >= 0)
      || template->items[first >= 0].id != GT_TEMPLATE_TEXT)
    refuse (writer, "post_processor");
  put (writer, KEY ("add_bos_token"), g_variant_new_boolean (first >= 0));
  put (writer, KEY ("add_eos_token"), g_variant_new_boolean (last >= 0));
  if (first >= 0)
    put (writer, KEY ("bos_token_id"), g_variant_new_uint32 (first));
  if (last >= 0)
    put (writer, KEY ("eos_token_id"), g_variant_new_uint32 (last));
  if (writer->tokenizer->pad_id >= 0)
    put (writer, KEY ("padding_token_id"), g_variant_new_uint32 (writer->tokenizer->pad_id));
}

gboolean
gt_gguf_write_tokenizer (GtArchive *archive, const GtTokenizer *tokenizer, gint64 n_tokens,
                         const GtProgress *progress, GError **error)
{
  const GtVocabulary *vocabulary = &tokenizer->model.vocabulary;
  Writer writer = { archive,
                    tokenizer,
                    vocabulary,
                    n_tokens,
                    MAX ((gsize) n_tokens, vocabulary->entries.length),
                    { progress } };

  /* Gemma 3's tokenizer has a token for images, which its text models lack. */
  for (gsize id = writer.n_tokens; id < writer.n_ids; id++)
    if (vocabulary->entries.items[id].is_piece)
      gt_work_fail_invalid (&writer.work, _ ("the tokenizer has %zu tokens, and the network %zu"),
                            writer.n_ids, writer.n_tokens);
  if (tokenizer->model.tokenize != gt_bpe_tokenize)
    refuse (&writer, "model");
  else if (tokenizer->decoder.bytes == GT_BYTES_LEVEL)
    write_byte_level (&writer);
  else
    write_sentencepiece (&writer);
  write_template (&writer);
  write_types (&writer);
  write_tokens (&writer);
  gt_free (writer.stored.items);
  return gt_work_finish (&writer.work, error);
}
