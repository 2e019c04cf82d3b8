/* From the tokens of a text or a pair to what a model takes: cut, in a template, and padded. */
#include "gtensor/text/pipeline.h"

/* Offsets have 32 bits. */
#define MAX_TEXT_BYTES (256 << 20)

/* A text that will be cut is read only this far past its last token. */
#define LOOKAHEAD_BYTES 2048
#define USUAL_TOKEN_BYTES 6

typedef struct
{
  const char *text;
  gsize length;
  GtTokens tokens;
} Sequence;

void
gt_encoding_clear (GtEncoding *encoding)
{
  gt_free (encoding->ids);
  gt_free (encoding->type_ids);
  gt_free (encoding->byte_offsets);
  gt_free (encoding->character_offsets);
  *encoding = (GtEncoding){ 0 };
}

static gboolean
check_text (const Sequence *sequence, GError **error)
{
  if (sequence->length > MAX_TEXT_BYTES)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the text of %zu bytes is above the limit of %d"),
                    sequence->length, MAX_TEXT_BYTES);

  gsize n_valid = gt_utf8_measure_valid (sequence->text, sequence->length);
  return n_valid == sequence->length
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("the text is not valid UTF-8 at byte %zu"),
                     n_valid);
}

/* Finds all the tokens, or else more than @n_needed, in ever longer starts of the text. */
static void
tokenize (const GtTokenizer *self, Sequence *sequence, gsize n_needed,
          const GtEncodeOptions *options, GtProgressRange range, GtWork *work)
{
  GtTokens *tokens = &sequence->tokens;

  for (guint64 size = (guint64) n_needed * USUAL_TOKEN_BYTES + LOOKAHEAD_BYTES; work->error == NULL;
       size *= 2)
    {
      gsize length =
          size < sequence->length ? gt_utf8_align (sequence->text, size) : sequence->length;

      gt_tokenizer_tokenize (self, sequence->text, length, options, range, tokens, work);
      if (length == sequence->length
          || (tokens->length > n_needed && tokens->items[n_needed].end + LOOKAHEAD_BYTES <= length))
        break;
    }
}

/* The shorter text keeps up to half of @room, and the longer one the rest. */
static gboolean
truncate_longest_first (GtTokens *first, GtTokens *second, gsize room)
{
  if (first->length + second->length <= room)
    return FALSE;

  GtTokens *longer = first->length > second->length ? first : second;
  GtTokens *shorter = longer == first ? second : first;
  shorter->length = MIN (shorter->length, room / 2);
  longer->length = room - shorter->length;
  return TRUE;
}

/* Offsets mostly rise, so counting on from the last one takes linear time. */
static void
count_characters (const char *text, const GtOffsets *bytes, GtOffsets *characters, gsize length)
{
  guint32 byte = 0, character = 0;

  for (gsize i = 0; i < 2 * length; i++)
    {
      guint32 target = i < length ? bytes[i].start : bytes[i - length].end;

      if (target >= byte)
        character += gt_utf8_count (text + byte, target - byte);
      else
        character -= gt_utf8_count (text + target, byte - target);
      byte = target;
      *(i < length ? &characters[i].start : &characters[i - length].end) = character;
    }
}

static void
append (GtEncoding *out, const char *text, const GtToken *tokens, gsize count, guint8 type_id)
{
  memset (out->type_ids + out->length, type_id, count);
  for (gsize i = 0; i < count; i++)
    out->ids[out->length + i] = tokens[i].id;
  if (out->byte_offsets != NULL)
    {
      for (gsize i = 0; i < count; i++)
        out->byte_offsets[out->length + i] = (GtOffsets){ tokens[i].start, tokens[i].end };
      count_characters (text, out->byte_offsets + out->length, out->character_offsets + out->length,
                        count);
    }
  out->length += count;
}

static gboolean
fill_template (const GtTemplate *template, const Sequence *sequences,
               const GtEncodeOptions *options, GtEncoding *out, GError **error)
{
  gsize most = template->length + sequences[0].tokens.length + sequences[1].tokens.length;

  if ((out->ids = gt_alloc_n (most, sizeof *out->ids, error)) == NULL
      || (out->type_ids = gt_alloc (most, error)) == NULL)
    return FALSE;
  if (options->wants_offsets
      && ((out->byte_offsets = gt_alloc_n (most, sizeof (GtOffsets), error)) == NULL
          || (out->character_offsets = gt_alloc_n (most, sizeof (GtOffsets), error)) == NULL))
    return FALSE;

  for (int i = 0; i < template->length; i++)
    {
      GtTemplateItem item = template->items[i];
      const Sequence *sequence = &sequences[item.id == GT_TEMPLATE_PAIR];

      if (item.id < 0)
        append (out, sequence->text, sequence->tokens.items, sequence->tokens.length, item.type_id);
      else if (!options->omits_special_tokens)
        append (out, "", &(GtToken){ item.id }, 1, item.type_id);
    }
  return TRUE;
}

gboolean
gt_tokenizer_encode (const GtTokenizer *self, const char *text, gssize length, const char *pair,
                     gssize pair_length, const GtEncodeOptions *options, GtEncoding *out,
                     const GtProgress *progress, GError **error)
{
  static const GtEncodeOptions defaults;
  const GtTemplate *template = pair != NULL ? &self->pair : &self->single;
  Sequence sequences[] = { { text, length < 0 ? strlen (text) : (gsize) length }, { "" } };
  int n_special = 0;

  *out = (GtEncoding){ 0 };
  options = options != NULL ? options : &defaults;
  if (pair != NULL)
    sequences[1] = (Sequence){ pair, pair_length < 0 ? strlen (pair) : (gsize) pair_length };
  for (int i = 0; i < template->length && !options->omits_special_tokens; i++)
    n_special += template->items[i].id >= 0;

  if (options->max_length != 0 && options->max_length < n_special)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the maximum length must be 0 or at least %d, not %" PRId64),
                    MAX (n_special, 1), options->max_length);
  if (!check_text (&sequences[0], error) || !check_text (&sequences[1], error))
    return FALSE;

  GtWork work = { progress };
  gsize room =
      options->max_length > 0 ? MIN (options->max_length - n_special, G_MAXINT32) : G_MAXINT32;
  double middle = (double) sequences[0].length / MAX (sequences[0].length + sequences[1].length, 1);

  gt_work_poll (&work);
  tokenize (self, &sequences[0], room, options, (GtProgressRange){ 0, middle }, &work);
  if (pair != NULL)
    tokenize (self, &sequences[1], room, options, (GtProgressRange){ middle, 1 }, &work);
  out->is_truncated = truncate_longest_first (&sequences[0].tokens, &sequences[1].tokens, room);

  gboolean is_done = gt_work_finish (&work, error)
                     && fill_template (template, sequences, options, out, error)
                     && gt_progress_step (progress, 1, error);
  gt_free (sequences[0].tokens.items);
  gt_free (sequences[1].tokens.items);
  if (!is_done)
    gt_encoding_clear (out);
  return is_done;
}

gboolean
gt_tokenizer_pad (const GtTokenizer *self, const GtEncoding *const *encodings, gsize n,
                  GtTensor **ids, GtTensor **mask, GtTensor **type_ids, GError **error)
{
  gsize longest = 0;

  for (gsize row = 0; row < n; row++)
    longest = MAX (longest, encodings[row]->length);

  GtInts sizes = GT_INTS (n, longest);
  g_autoptr (GtTensor) all_ids = gt_tensor_new (GT_INT64, sizes, error);
  g_autoptr (GtTensor) all_masks = all_ids != NULL ? gt_tensor_new (GT_INT64, sizes, error) : NULL;
  g_autoptr (GtTensor) all_types =
      all_masks != NULL ? gt_tensor_new (GT_INT64, sizes, error) : NULL;
  if (all_types == NULL)
    return FALSE;

  gint64 *id = (gint64 *) gt_tensor_data (all_ids);
  gint64 *is_token = (gint64 *) gt_tensor_data (all_masks);
  gint64 *type_id = (gint64 *) gt_tensor_data (all_types);
  for (gsize row = 0; row < n; row++)
    for (gsize i = 0, length = encodings[row]->length; i < longest; i++)
      {
        *id++ = i < length ? encodings[row]->ids[i] : MAX (self->pad_id, 0);
        *is_token++ = i < length;
        *type_id++ = i < length ? encodings[row]->type_ids[i] : 0;
      }

  if (ids != NULL)
    *ids = g_steal_pointer (&all_ids);
  if (mask != NULL)
    *mask = g_steal_pointer (&all_masks);
  if (type_ids != NULL)
    *type_ids = g_steal_pointer (&all_types);
  return TRUE;
}
