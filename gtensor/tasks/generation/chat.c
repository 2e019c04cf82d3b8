/* From a chat's messages to a prompt that fits in the context. */
#include "gtensor/base/allocator.h"
#include "gtensor/tasks/generation/generation.h"
#include "gtensor/text/templates/chat-template.h"

/* A prompt leaves this part of the context to the reply, unless that may not be so long. */
#define REPLY_SHARE 4
/* What json-glib takes for a message, apart from its text. */
#define MESSAGE_BYTES 1536

static void
message_clear (gpointer data)
{
  GtMessage *message = data;

  g_free (message->role);
  g_free (message->text);
}

GArray *
gt_messages_new (void)
{
  GArray *messages = g_array_new (FALSE, FALSE, sizeof (GtMessage));

  g_array_set_clear_func (messages, message_clear);
  return messages;
}

typedef struct
{
  GtGeneration *call;
  GCancellable *cancellable;
  GtChatTemplate *template;
  /* What errors call it. */
  const char *template_name;
  JsonObject *trusted, *data;
  /* Where the prompt may start: guint indices of messages, from the newest turn back. */
  GArray *turns;
  /* The latest rendering, and how many turns it has. */
  guint n_turns;
  GtPrompt prompt;
  GtEncoding encoding;
} Prompter;

static void
prompter_clear (Prompter *self)
{
  gt_unref (self->template);
  g_clear_pointer (&self->trusted, json_object_unref);
  g_clear_pointer (&self->data, json_object_unref);
  g_clear_pointer (&self->turns, g_array_unref);
  gt_prompt_clear (&self->prompt);
  gt_encoding_clear (&self->encoding);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Prompter, prompter_clear)

static gboolean
compile_template (Prompter *self, GError **error)
{
  const GtChatSettings *settings = &self->call->generator->chat;
  const char *own = self->call->options.chat_template;

  if (own == NULL && settings->error != NULL)
    {
      g_propagate_error (error, g_error_copy (settings->error));
      return FALSE;
    }
  self->template_name = own != NULL ? "chat-template" : settings->file_name;
  self->template = gt_chat_template_new (own != NULL ? own : settings->source, error);
  if (self->template == NULL)
    gt_error_name_operation (error, self->template_name);
  return self->template != NULL;
}

/* Those that transformers gives a template. The caller's own replace them. */
static gboolean
set_variables (Prompter *self, GError **error)
{
  const char *json = self->call->options.template_variables ?: "{}";
  g_autoptr (GBytes) bytes = g_bytes_new_static (json, strlen (json));
  g_autoptr (GError) cause = NULL;

  self->data = gt_json_parse_bytes (bytes, &cause);
  if (g_error_matches (cause, gt_error_quark (), GT_ERROR_INVALID_FILE))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%s is not a JSON object"), "template-variables");
  if (self->data == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }

  GHashTableIter special_tokens;
  gpointer name, spelling;
  self->trusted = json_object_new ();
  g_hash_table_iter_init (&special_tokens, self->call->generator->chat.special_tokens);
  while (g_hash_table_iter_next (&special_tokens, &name, &spelling))
    json_object_set_string_member (self->trusted, name, spelling);
  json_object_set_boolean_member (self->trusted, "add_generation_prompt", TRUE);
  json_object_set_null_member (self->trusted, "tools");
  json_object_set_null_member (self->trusted, "documents");

  g_autoptr (GList) replaced = json_object_get_members (self->data);
  for (GList *each = replaced; each != NULL; each = each->next)
    json_object_remove_member (self->trusted, each->data);
  return TRUE;
}

/* A turn starts with a message of the user's. */
static void
find_turns (Prompter *self)
{
  const GArray *messages = self->call->messages;
  guint first = self->call->n_dropped, oldest = first;

  /* The system's messages are no turn of their own. */
  while (g_str_equal (g_array_index (messages, GtMessage, oldest).role, "system"))
    oldest++;
  self->turns = g_array_new (FALSE, FALSE, sizeof (guint));
  for (guint i = messages->len - 1; i > oldest; i--)
    if (g_str_equal (g_array_index (messages, GtMessage, i).role, "user"))
      g_array_append_val (self->turns, i);
  g_array_append_val (self->turns, first);
}

static gboolean
add_message (JsonArray *list, const char *role, const char *text, GError **error)
{
  if (!gt_check_headroom (strlen (text) + MESSAGE_BYTES, 1, error))
    return FALSE;

  JsonObject *message = json_object_new ();
  json_object_set_string_member (message, "role", role);
  json_object_set_string_member (message, "content", text);
  json_array_add_object_element (list, message);
  return TRUE;
}

static gboolean
list_messages (Prompter *self, guint first, GError **error)
{
  const char *system_prompt = self->call->options.system_prompt;
  JsonArray *list = json_array_new ();

  json_object_set_array_member (self->data, "messages", list);
  if (system_prompt != NULL && !add_message (list, "system", system_prompt, error))
    return FALSE;
  for (guint i = 0; i < self->call->messages->len; i++)
    {
      const GtMessage *message = &g_array_index (self->call->messages, GtMessage, i);

      if ((i >= first || g_str_equal (message->role, "system"))
          && !add_message (list, message->role, message->text, error))
        return FALSE;
    }
  return TRUE;
}

/* Makes the prompt of the latest @n_turns, and its tokens. */
static gboolean
render (Prompter *self, guint n_turns, GError **error)
{
  if (n_turns == self->n_turns)
    return TRUE;

  self->n_turns = n_turns;
  gt_prompt_clear (&self->prompt);
  gt_encoding_clear (&self->encoding);
  if (!list_messages (self, g_array_index (self->turns, guint, n_turns - 1), error))
    return FALSE;
  if (!gt_chat_template_render (self->template, self->trusted, self->data, &self->prompt,
                                self->cancellable, error))
    {
      gt_error_name_operation (error, self->template_name);
      return FALSE;
    }
  return gt_prompt_encode (&self->prompt, self->call->generator->tokenizer, &self->encoding,
                           &(GtProgress){ self->cancellable }, error);
}

/* Renders as many turns as fit in @limit tokens, or else one. The count doubles until it is too
 * large, so the work is bounded by the context and not by the history. */
static gboolean
render_within (Prompter *self, gint64 limit, GError **error)
{
  guint n_all = self->turns->len, fitting = 1, too_many = n_all + 1;

  while (too_many - fitting > 1)
    {
      guint n_turns = too_many > n_all ? MIN (2 * fitting, n_all) : (fitting + too_many) / 2;

      if (!render (self, n_turns, error))
        return FALSE;
      if ((gint64) self->encoding.length <= limit)
        fitting = n_turns;
      else
        too_many = n_turns;
    }
  return render (self, fitting, error);
}

static gboolean
make_prompt (Prompter *self, GError **error)
{
  gint64 context = gt_generation_get_context_length (self->call);
  gint64 limit = context - CLAMP (context / REPLY_SHARE, 1, self->call->options.max_tokens);

  if (!compile_template (self, error) || !set_variables (self, error))
    return FALSE;
  find_turns (self);
  if (!render (self, 1, error))
    return FALSE;

  gint64 least = (gint64) self->encoding.length;
  if (least >= context)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the message makes a prompt of %" PRId64
                       " tokens, which is too long for the context of %" PRId64),
                    least, context);
  if (!render_within (self, limit, error))
    return FALSE;

  /* Dropping a turn spoils the cache, so half of the room for older turns is freed at once. */
  if (self->n_turns < self->turns->len && !render_within (self, (least + limit) / 2, error))
    return FALSE;
  self->call->n_dropped = g_array_index (self->turns, guint, self->n_turns - 1);
  return TRUE;
}

char *
gt_generation_render_chat (GtGeneration *self, GCancellable *cancellable, GError **error)
{
  g_auto (Prompter) prompter = { self, cancellable };

  return make_prompt (&prompter, error) && gt_check_headroom (prompter.prompt.text->len, 1, error)
             ? g_strdup (prompter.prompt.text->str)
             : NULL;
}

gboolean
gt_generation_chat (GtGeneration *self, const GtProgress *progress, GError **error)
{
  gint64 start_time = g_get_monotonic_time ();
  g_auto (Prompter) prompter = { self, gt_progress_get_cancellable (progress) };
  const GtEncoding *prompt = &prompter.encoding;

  return make_prompt (&prompter, error)
         && (prompt->length > 0 || gt_fail (error, GT_ERROR_ARGUMENT, _ ("the prompt is empty")))
         && gt_generation_reply (self, prompt->ids, (gint64) prompt->length, FALSE, start_time,
                                 progress, error);
}
