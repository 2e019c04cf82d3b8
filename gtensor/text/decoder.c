#include "gtensor/text/decoder.h"

#include "gtensor/text/characters.h"

#define REPLACEMENT_CHARACTER 0xfffd

void
gt_decoder_clear (GtDecoder *decoder)
{
  g_free (decoder->prefix);
  g_free (decoder->replaced);
  g_free (decoder->replacement);
}

void
gt_decode_stream_init (GtDecodeStream *self, const GtDecoder *decoder,
                       const GtVocabulary *vocabulary, gboolean keeps_special_tokens)
{
  *self = (GtDecodeStream){
    .decoder = decoder,
    .vocabulary = vocabulary,
    .keeps_special_tokens = keeps_special_tokens,
    .n_to_strip = decoder->n_stripped,
    .token = g_string_new (NULL),
    .held = g_string_new (NULL),
    .text = g_string_new (NULL),
  };
}

void
gt_decode_stream_clear (GtDecodeStream *self)
{
  GString *strings[] = { self->token, self->held, self->text };

  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    if (strings[i] != NULL)
      g_string_free (strings[i], TRUE);
}

static void
write_unichar (GtDecodeStream *self, gunichar c)
{
  if (self->n_to_strip > 0 && c == self->decoder->stripped)
    self->n_to_strip--;
  else
    {
      self->n_to_strip = 0;
      g_string_append_unichar (self->text, c != 0 ? c : REPLACEMENT_CHARACTER);
    }
}

static void
write_valid (GtDecodeStream *self, const char *text, gsize length)
{
  for (const char *at = text; at < text + length;)
    write_unichar (self, gt_utf8_read (&at));
}

/* How many of these bytes, which are no whole character, could be the start of one. */
static gsize
measure_partial (const char *bytes, gsize length)
{
  guchar lead = bytes[0];
  guchar low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  guchar high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

  if (lead < 0xc2 || lead > 0xf4)
    return 0;
  if (length < 2 || (guchar) bytes[1] < low || (guchar) bytes[1] > high)
    return 1;
  return length > 2 && gt_utf8_is_continuation (bytes[2]) ? 3 : 2;
}

/* Each broken character becomes one U+FFFD. An unfinished one at the end may stay held. */
static void
release_byte_level (GtDecodeStream *self, gboolean is_last)
{
  const char *at = self->held->str, *end = at + self->held->len;

  while (at < end)
    {
      gsize n_valid = gt_utf8_measure_valid (at, end - at);
      write_valid (self, at, n_valid);
      at += n_valid;

      gsize n_partial = at < end ? measure_partial (at, end - at) : 0;
      if (at == end || (at + n_partial == end && !is_last))
        break;
      write_unichar (self, REPLACEMENT_CHARACTER);
      at += MAX (n_partial, 1);
    }
  g_string_erase (self->held, 0, at - self->held->str);
}

/* One bad byte makes a U+FFFD of every byte in its run, so a run is held until it ends. */
static void
release_fallback (GtDecodeStream *self)
{
  if (gt_utf8_measure_valid (self->held->str, self->held->len) == self->held->len)
    write_valid (self, self->held->str, self->held->len);
  else
    for (gsize i = 0; i < self->held->len; i++)
      write_unichar (self, REPLACEMENT_CHARACTER);
  g_string_truncate (self->held, 0);
}

/* An added token may have characters from outside the alphabet, and then stands for itself. */
static void
hold_byte_level (GString *held, const GString *token)
{
  gsize start = held->len;

  for (const char *at = token->str; at < token->str + token->len;)
    {
      int byte = gt_unichar_to_byte (gt_utf8_read (&at));

      if (byte < 0)
        {
          g_string_append_len (g_string_truncate (held, start), token->str, token->len);
          return;
        }
      g_string_append_c (held, byte);
    }
}

/* The byte that a token such as <0x0A> stands for, or -1. */
static int
parse_byte (const GString *token)
{
  const char *text = token->str;

  return token->len == strlen ("<0x0A>") && g_str_has_prefix (text, "<0x")
                 && g_ascii_isxdigit (text[3]) && g_ascii_isxdigit (text[4]) && text[5] == '>'
             ? g_ascii_xdigit_value (text[3]) << 4 | g_ascii_xdigit_value (text[4])
             : -1;
}

static void
edit_token (const GtDecoder *decoder, GString *token, gboolean is_first)
{
  static const char *const cleanups[][2] = {
    { " .", "." },   { " ?", "?" },     { " !", "!" },     { " ,", "," },
    { " ' ", "'" },  { " n't", "n't" }, { " 'm", "'m" },   { " do not", " don't" },
    { " 's", "'s" }, { " 've", "'ve" }, { " 're", "'re" },
  };

  if (decoder->adds_spaces && !is_first)
    {
      if (decoder->prefix != NULL && g_str_has_prefix (token->str, decoder->prefix))
        g_string_erase (token, 0, strlen (decoder->prefix));
      else
        g_string_prepend_c (token, ' ');
    }
  for (gsize i = 0; decoder->cleans_up && i < G_N_ELEMENTS (cleanups); i++)
    g_string_replace (token, cleanups[i][0], cleanups[i][1], 0);
  if (decoder->replaced != NULL)
    g_string_replace (token, decoder->replaced,
                      is_first && decoder->drops_in_first ? "" : decoder->replacement, 0);
}

static const GString *
load_token (GtDecodeStream *self, const GtVocabularyEntry *entry, gboolean is_first)
{
  g_string_append_len (g_string_truncate (self->token, 0),
                       gt_vocabulary_spell (self->vocabulary, entry), entry->length);
  edit_token (self->decoder, self->token, is_first);
  return self->token;
}

static gboolean
reserve (GString *string, gsize count, GError **error)
{
  gsize length = string->len;

  if (length + count < string->allocated_len)
    return TRUE;
  if (!gt_check_headroom (length + count, 2, error))
    return FALSE;
  g_string_truncate (g_string_set_size (string, length + count), length);
  return TRUE;
}

gboolean
gt_decode_stream_push (GtDecodeStream *self, gint64 id, GError **error)
{
  const GtVocabularyEntry *entry = gt_vocabulary_get (self->vocabulary, id);

  if (entry == NULL)
    return gt_fail (error, GT_ERROR_INDEX, _ ("no token has the id %" PRId64), id);
  if (entry->is_special && !self->keeps_special_tokens)
    return TRUE;

  const GString *token = load_token (self, entry, !self->has_started);

  /* Each byte may become a U+FFFD of three. */
  if (!reserve (self->held, token->len, error)
      || !reserve (self->text, 3 * (self->held->len + token->len), error))
    return FALSE;

  self->has_started = TRUE;
  if (self->decoder->bytes == GT_BYTES_LEVEL)
    {
      hold_byte_level (self->held, token);
      release_byte_level (self, FALSE);
    }
  else if (self->decoder->bytes == GT_BYTES_FALLBACK && parse_byte (token) >= 0)
    g_string_append_c (self->held, parse_byte (token));
  else
    {
      release_fallback (self);
      write_valid (self, token->str, token->len);
    }
  return TRUE;
}

void
gt_decode_stream_spell (GtDecodeStream *self, gint64 id, gboolean is_first, GString *bytes)
{
  const GtVocabularyEntry *entry = gt_vocabulary_get (self->vocabulary, id);

  g_string_truncate (bytes, 0);
  if (entry == NULL || (entry->is_special && !self->keeps_special_tokens))
    return;

  const GString *token = load_token (self, entry, is_first);
  if (self->decoder->bytes == GT_BYTES_LEVEL)
    hold_byte_level (bytes, token);
  else if (self->decoder->bytes == GT_BYTES_FALLBACK && parse_byte (token) >= 0)
    g_string_append_c (bytes, parse_byte (token));
  else
    g_string_append_len (bytes, token->str, token->len);
}

void
gt_decode_stream_flush (GtDecodeStream *self)
{
  if (self->decoder->bytes == GT_BYTES_LEVEL)
    release_byte_level (self, TRUE);
  else
    release_fallback (self);
  self->has_started = FALSE;
  self->n_to_strip = self->decoder->n_stripped;
}

char *
gt_decode_stream_take_text (GtDecodeStream *self)
{
  char *text = g_string_free (self->text, FALSE);

  self->text = g_string_new (NULL);
  return text;
}
