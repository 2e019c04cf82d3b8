#include "gtensor/text/files/parts.h"

#include <math.h>

/* Older files leave the type out. */
static const char *
guess_type (JsonObject *part)
{
  if (gt_json_get (part, "merges") != NULL)
    return "BPE";
  return gt_json_holds (gt_json_get (part, "vocab"), JSON_TYPE_ARRAY) ? "Unigram" : "WordPiece";
}

static void
read_vocabulary (GtSubwordModel *model, const GtTable *table, gboolean has_scores, GtWork *work)
{
  /* Ids need not come in order. */
  model->vocabulary.n_expected = table->length;
  model->lowest_score = INFINITY;
  for (gsize i = 0; i < table->length && gt_work_continues (work); i++)
    {
      const GtTableRow *row = &table->items[i];
      if (has_scores ? isnan (row->number)
                     : !(fabs (row->number) <= G_MAXINT32 && row->number == (gint32) row->number))
        {
          gt_work_fail_invalid (work, _ ("the token “%.*s” has no valid id or score"),
                                (int) row->first.length, row->first.bytes);
          return;
        }

      GtVocabularyEntry *entry =
          gt_vocabulary_add (&model->vocabulary, has_scores ? (gint64) i : (gint64) row->number,
                             row->first.bytes, row->first.length, work);
      if (entry == NULL)
        return;
      entry->is_piece = TRUE;
      entry->score = has_scores ? row->number : 0;
      model->lowest_score = MIN (model->lowest_score, entry->score);
    }
}

/* One that the vocabulary lacks is an error only for a text that needs it. */
static gint32
find_unknown (GtSubwordModel *model, JsonObject *part, GtWork *work)
{
  const char *token = gt_field_get_string (part, "unk_token", "", work);

  return gt_vocabulary_find (&model->vocabulary, token, strlen (token));
}

static void
read_bpe (GtSubwordModel *model, JsonObject *part, GtWork *work)
{
  static const char *const affixes[] = { "continuing_subword_prefix", "end_of_word_suffix" };

  model->tokenize = gt_bpe_tokenize;
  model->unknown_id = find_unknown (model, part, work);
  model->fuses_unknown = gt_field_get_bool (part, "fuse_unk", FALSE, work);
  model->ignores_merges = gt_field_get_bool (part, "ignore_merges", FALSE, work);
  for (gsize i = 0; i < G_N_ELEMENTS (affixes); i++)
    if (*gt_field_get_string (part, affixes[i], "", work) != '\0')
      gt_field_refuse (affixes[i], gt_field_need_string (part, affixes[i], work), work);
}

void
gt_read_model (GtSubwordModel *model, const GtDescription *description, GtWork *work)
{
  JsonObject *part = gt_field_get_object (description->root, "model", work);
  const char *type = gt_field_get_string (part, "type", guess_type (part), work);
  gboolean is_unigram = g_str_equal (type, "Unigram");

  if (!is_unigram && !g_str_equal (type, "BPE") && !g_str_equal (type, "WordPiece"))
    gt_field_refuse ("model", type, work);
  gt_field_check (gt_json_get (description->root, "model"), JSON_TYPE_OBJECT, "model", work);
  gt_field_check (gt_json_get (part, "vocab"), is_unigram ? JSON_TYPE_ARRAY : JSON_TYPE_OBJECT,
                  "vocab", work);
  read_vocabulary (model, &description->vocabulary, is_unigram, work);
  if (gt_field_get_bool (part, "byte_fallback", FALSE, work))
    gt_subword_model_enable_byte_fallback (model);

  if (is_unigram)
    {
      gint64 id = gt_field_get_int (part, "unk_id", -1, work);

      model->tokenize = gt_unigram_tokenize;
      model->unknown_id = gt_vocabulary_get (&model->vocabulary, id) != NULL ? id : -1;
    }
  else if (g_str_equal (type, "BPE"))
    read_bpe (model, part, work);
  else
    {
      model->tokenize = gt_wordpiece_tokenize;
      model->unknown_id = find_unknown (model, part, work);
      model->max_word_characters = gt_field_get_int (part, "max_input_chars_per_word", 100, work);
      gt_wordpiece_set_prefix (model,
                               gt_field_get_string (part, "continuing_subword_prefix", "##", work));
    }
}

void
gt_read_merges (GtSubwordModel *model, const GtDescription *description, GtWork *work)
{
  for (gsize i = 0; i < description->merges.length && gt_work_continues (work); i++)
    {
      GtTableText left = description->merges.items[i].first,
                  right = description->merges.items[i].second;

      /* Older files have the two in one string. */
      const char *space = right.bytes == NULL ? memchr (left.bytes, ' ', left.length) : NULL;
      if (space != NULL)
        {
          right = (GtTableText){ space + 1, left.bytes + left.length - space - 1 };
          left.length = space - left.bytes;
        }
      gt_bpe_add_merge (model, left.bytes, left.length, right.bytes != NULL ? right.bytes : "",
                        right.length, work);
    }
}
