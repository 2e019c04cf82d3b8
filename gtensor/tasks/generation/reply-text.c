#include "gtensor/tasks/generation/reply-text.h"

void
gt_reply_text_start (GtReplyText *self, gboolean continues)
{
  gt_tokenizer_start_decoding (self->tokenizer, FALSE, &self->stream);
  if (continues)
    {
      self->stream.has_started = TRUE;
      self->stream.n_to_strip = 0;
    }
}

void
gt_reply_text_clear (GtReplyText *self)
{
  gt_decode_stream_clear (&self->stream);
}

/* The bytes before the first stop string, or else before what more text could make into one. */
static gsize
measure_settled (GtReplyText *self, gboolean is_last)
{
  const GString *text = self->stream.text;
  guint n_stops = self->stop_strings != NULL ? self->stop_strings->len : 0;
  gsize n_settled = text->len;

  for (gsize start = 0; start < text->len; start++)
    for (guint i = 0; i < n_stops; i++)
      {
        const char *stop = self->stop_strings->pdata[i];
        gsize n_same = 0;

        while (stop[n_same] != '\0' && stop[n_same] == text->str[start + n_same])
          n_same++;
        if (n_same > 0 && stop[n_same] == '\0')
          {
            self->is_stopped = TRUE;
            return start;
          }
        if (!is_last && start + n_same == text->len)
          n_settled = MIN (n_settled, start);
      }
  return n_settled;
}

static void
write_settled (GtReplyText *self, gboolean is_last)
{
  gsize length = measure_settled (self, is_last);

  if (length == 0)
    return;

  g_autofree char *piece = g_strndup (self->stream.text->str, length);
  g_string_erase (self->stream.text, 0, (gssize) length);
  self->write (piece, self->data);
}

gboolean
gt_reply_text_push (GtReplyText *self, gint32 id, GError **error)
{
  /* A network often has more logits than its tokenizer has tokens. */
  if (gt_tokenizer_id_to_token (self->tokenizer, id) == NULL)
    return TRUE;
  if (!gt_decode_stream_push (&self->stream, id, error))
    return FALSE;
  write_settled (self, FALSE);
  return TRUE;
}

void
gt_reply_text_end (GtReplyText *self)
{
  if (self->is_stopped)
    return;
  gt_decode_stream_flush (&self->stream);
  write_settled (self, TRUE);
}
