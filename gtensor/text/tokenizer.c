#include "gtensor/text/pipeline.h"

static void
dispose (GtObject *object)
{
  GtTokenizer *self = (GtTokenizer *) object;

  gt_free (self->raw_tokens.trie.slots);
  gt_free (self->normalized_tokens.trie.slots);
  gt_steps_clear (&self->normalizer);
  gt_steps_clear (&self->pre_tokenizer);
  gt_subword_model_clear (&self->model);
  gt_decoder_clear (&self->decoder);
}

GtTokenizer *
gt_tokenizer_new (void)
{
  static const GtObjectClass klass = { dispose };
  GtTokenizer *self = gt_object_new0 (&klass, sizeof *self);

  self->single = (GtTemplate){ { { GT_TEMPLATE_TEXT } }, 1 };
  self->pair = (GtTemplate){ { { GT_TEMPLATE_TEXT }, { GT_TEMPLATE_PAIR, 1 } }, 2 };
  self->decoder.adds_spaces = TRUE;
  self->model.unknown_id = -1;
  self->pad_id = -1;
  return self;
}

void
gt_tokenizer_add_token (GtTokenizer *self, const GtAddedToken *token, GtWork *work)
{
  GtVocabulary *vocabulary = &self->model.vocabulary;
  GtSlice spelling = { token->content, .length = strlen (token->content) };
  gint64 id = gt_tokenizer_token_to_id (self, token->content);

  if (id < 0 && gt_vocabulary_get (vocabulary, id = token->id) != NULL)
    gt_work_fail_invalid (work, _ ("the added token “%s” has the id %" PRId64 " of another"),
                          token->content, id);

  GtVocabularyEntry *entry =
      spelling.length > 0
          ? gt_vocabulary_add (vocabulary, id, spelling.bytes, spelling.length, work)
          : NULL;
  if (entry == NULL)
    return;
  entry->is_special |= token->is_special;
  entry->is_piece &= !token->is_special;
  entry->is_single_word = token->is_single_word;
  entry->strips_left = token->strips_left;
  entry->strips_right = token->strips_right;

  GtAlignedText buffers[3];
  for (gsize i = 0; i < G_N_ELEMENTS (buffers); i++)
    buffers[i] = gt_aligned_text_for (spelling.length);
  if (token->is_normalized && self->normalizer.length > 0)
    {
      gt_aligned_text_set (&buffers[2], spelling.bytes, spelling.length, work);
      spelling =
          gt_steps_normalize (&self->normalizer, gt_aligned_text_view (&buffers[2]), buffers, work);

      /* It decodes to what it matched, such as the space that Llama's normalizer prepends. */
      if (!entry->is_piece && !entry->is_special && spelling.length > 0)
        gt_vocabulary_respell (vocabulary, id, spelling.bytes, spelling.length, work);
    }

  GtAddedTokens *added = token->is_normalized ? &self->normalized_tokens : &self->raw_tokens;
  if (spelling.length > 0)
    {
      gt_trie_insert (&added->trie, spelling.bytes, spelling.length, id, work);
      added->can_start[(guchar) spelling.bytes[0]] = TRUE;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (buffers); i++)
    gt_aligned_text_clear (&buffers[i]);
}

void
gt_tokenizer_start_decoding (const GtTokenizer *self, gboolean keeps_special_tokens,
                             GtDecodeStream *stream)
{
  gt_decode_stream_init (stream, &self->decoder, &self->model.vocabulary, keeps_special_tokens);
}

gint32
gt_tokenizer_get_pad_id (const GtTokenizer *self)
{
  return self->pad_id;
}

gint64
gt_tokenizer_get_vocabulary_size (const GtTokenizer *self)
{
  return self->model.vocabulary.entries.length;
}

gint64
gt_tokenizer_get_max_length (const GtTokenizer *self)
{
  return self->max_length;
}

gint32
gt_tokenizer_token_to_id (const GtTokenizer *self, const char *token)
{
  return g_utf8_validate (token, -1, NULL)
             ? gt_vocabulary_find (&self->model.vocabulary, token, strlen (token))
             : -1;
}

const char *
gt_tokenizer_id_to_token (const GtTokenizer *self, gint64 id)
{
  const GtVocabularyEntry *entry = gt_vocabulary_get (&self->model.vocabulary, id);

  return entry != NULL ? gt_vocabulary_spell (&self->model.vocabulary, entry) : NULL;
}
