/* A model's chat template: the part of Jinja that turns messages into its prompt. One never
 * changes, and any number of threads may use it at once. */
#pragma once

#include "gtensor/text/tokenizer.h"

#include <json-glib/json-glib.h>

typedef struct GtChatTemplate GtChatTemplate;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtChatTemplate, gt_unref)

/* Errors give the line, and do not name the file. */
GtChatTemplate *gt_chat_template_new (const char *source, GError **error);

typedef struct
{
  GString *text;
  /* GtOffsets, in order: the bytes that came from the caller's data, not from the template. */
  GArray *quoted;
} GtPrompt;

/* Accepts a zeroed one, and leaves it so. */
void gt_prompt_clear (GtPrompt *prompt);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtPrompt, gt_prompt_clear)

/* The members of both objects are the template's variables. @trusted has the model's own, such as
 * bos_token and add_generation_prompt. Every string in @data, such as messages, is quoted, except
 * for a message's role if that is system, user, assistant or tool. Either object may be NULL.
 * A failure zeroes @prompt. raise_exception() gives GT_ERROR_ARGUMENT. */
gboolean gt_chat_template_render (const GtChatTemplate *self, JsonObject *trusted, JsonObject *data,
                                  GtPrompt *prompt, GCancellable *cancellable, GError **error);

/* Adds no special tokens. One that is spelled out counts only if none of its bytes is quoted. */
gboolean gt_prompt_encode (const GtPrompt *prompt, const GtTokenizer *tokenizer, GtEncoding *out,
                           const GtProgress *progress, GError **error);
