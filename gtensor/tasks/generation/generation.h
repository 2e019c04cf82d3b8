/* What a language model does: it completes a text, replies in a chat, and scores a text. */
#pragma once

#include "gtensor/tasks/generation/reply-text.h"
#include "gtensor/tasks/generation/sequence.h"
#include "gtensor/tasks/generation/text-generator.h"

/* GTensorStopReason documents these and shares their values. */
typedef enum
{
  GT_STOP_NONE,
  GT_STOP_END_OF_TEXT,
  GT_STOP_STRING,
  GT_STOP_MAX_TOKENS,
  GT_STOP_CONTEXT_FULL,
  GT_STOP_CANCELLED,
} GtStopReason;

typedef struct
{
  /* An error, a cancel included, leaves it GT_STOP_NONE. */
  GtStopReason stop_reason;
  /* The cached tokens are some of the prompt's. */
  int prompt_tokens, cached_tokens, reply_tokens;
  /* Until the logits of the reply's first token, and from then on. */
  double prompt_seconds, reply_seconds;
} GtReplyInfo;

/* One call. It owns its references. */
typedef struct
{
  GtTextGenerator *generator;
  GtGenerationOptions options;
  /* The text, outside a chat. */
  char *text;

  /* A chat's cache, and its GtMessages. The last of those is the user's new one. */
  GtSequence *sequence;
  GArray *messages;
  /* The prompt leaves out the messages before this one, but for the system's. A call may raise it.
   */
  guint n_dropped;

  /* Gets the reply, piece by piece, on the working thread. */
  GtTextFunc write;
  gpointer data;
  GtReplyInfo info;
} GtGeneration;

typedef struct
{
  char *role, *text;
} GtMessage;

/* An array of GtMessages, which frees their strings. */
GArray *gt_messages_new (void);

/* Accepts a zeroed one. */
void gt_generation_clear (GtGeneration *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtGeneration, gt_generation_clear)

/* The options' length, within the model's. */
gint64 gt_generation_get_context_length (const GtGeneration *self);

/* The tokens of the text. Fails if there are more than @limit. */
gboolean gt_generation_encode (const GtGeneration *self, gint64 limit, GtEncoding *out,
                               GCancellable *cancellable, GError **error);

/* Writes what follows a prompt, which is not empty and is shorter than the context. If the reply
 * @continues the prompt's text, it keeps a leading space. The call began at @start_time. */
gboolean gt_generation_reply (GtGeneration *self, const gint32 *ids, gint64 n_ids,
                              gboolean continues, gint64 start_time, const GtProgress *progress,
                              GError **error);

gboolean gt_generation_complete (GtGeneration *self, const GtProgress *progress, GError **error);

/* The log-probability of each token of the text after the first. */
GtTensor *gt_generation_score (const GtGeneration *self, const GtProgress *progress,
                               GError **error);

/* Replies to the messages. */
gboolean gt_generation_chat (GtGeneration *self, const GtProgress *progress, GError **error);

/* The text that it would reply to, for g_free(). */
char *gt_generation_render_chat (GtGeneration *self, GCancellable *cancellable, GError **error);

/* For logits that are not finite. Returns FALSE. */
gboolean gt_generation_refuse_logits (const GtGeneration *self, GError **error);
