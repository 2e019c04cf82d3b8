/* From tokens back to text, one token at a time. */
#pragma once

#include "gtensor/text/models/vocabulary.h"

/* Of the text that a decoder replaces, and of what it puts there. */
#define GT_MAX_REPLACEMENT_BYTES 16

typedef enum
{
  GT_BYTES_NONE,
  /* Tokens such as <0x0A> are bytes. */
  GT_BYTES_FALLBACK,
  /* Each character of a token is a byte. */
  GT_BYTES_LEVEL,
} GtByteSpelling;

/* The stages in their order. All may be left zeroed. */
typedef struct
{
  /* A space goes between tokens, except before one that starts with the prefix, if there is one. */
  gboolean adds_spaces;
  char *prefix;
  /* Takes the space from before punctuation and English contractions. */
  gboolean cleans_up;

  char *replaced, *replacement;
  /* In the first token, what would be replaced is dropped. */
  gboolean drops_in_first;

  GtByteSpelling bytes;

  /* Up to so many of this character go from the start of the text. */
  gunichar stripped;
  gsize n_stripped;

  /* For a reader, to check the order: the last stage that it set. */
  int last_stage;
} GtDecoder;

void gt_decoder_clear (GtDecoder *decoder);

typedef struct
{
  const GtDecoder *decoder;
  const GtVocabulary *vocabulary;
  gboolean keeps_special_tokens;
  gboolean has_started;
  gsize n_to_strip;
  GString *token;
  /* Bytes whose meaning depends on the tokens to come. */
  GString *held;
  /* Whole characters, with U+FFFD for a NUL and for what is not UTF-8. */
  GString *text;
} GtDecodeStream;

void gt_decode_stream_init (GtDecodeStream *self, const GtDecoder *decoder,
                            const GtVocabulary *vocabulary, gboolean keeps_special_tokens);

/* Accepts a zeroed one. */
void gt_decode_stream_clear (GtDecodeStream *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtDecodeStream, gt_decode_stream_clear)

/* Adds to the text. A failure changes nothing. */
gboolean gt_decode_stream_push (GtDecodeStream *self, gint64 id, GError **error);

/* Sets @bytes to what a token would add, before anything is stripped. They may be parts of
 * characters. There are none for an unknown id, or a special token that the stream leaves out. */
void gt_decode_stream_spell (GtDecodeStream *self, gint64 id, gboolean is_first, GString *bytes);

/* Adds what was held back. The next token starts a new text. */
void gt_decode_stream_flush (GtDecodeStream *self);

/* The text since the last call, for g_free(). */
char *gt_decode_stream_take_text (GtDecodeStream *self);
