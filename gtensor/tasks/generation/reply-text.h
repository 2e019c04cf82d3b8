/* The text of a reply as its tokens come. What may be the start of a stop string is held back. */
#pragma once

#include "gtensor/text/tokenizer.h"

/* @text is whole characters, and not empty. */
typedef void (*GtTextFunc) (const char *text, gpointer data);

typedef struct
{
  const GtTokenizer *tokenizer;
  /* May be NULL. */
  const GPtrArray *stop_strings;
  GtTextFunc write;
  gpointer data;
  /* Its text is what has not been written yet. */
  GtDecodeStream stream;
  gboolean is_stopped;
} GtReplyText;

/* Set the first four fields before. If the reply @continues a text, it keeps a leading space. */
void gt_reply_text_start (GtReplyText *self, gboolean continues);

/* Accepts a zeroed one. */
void gt_reply_text_clear (GtReplyText *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtReplyText, gt_reply_text_clear)

gboolean gt_reply_text_push (GtReplyText *self, gint32 id, GError **error);

/* Writes the rest. That too may hold a stop string. */
void gt_reply_text_end (GtReplyText *self);
