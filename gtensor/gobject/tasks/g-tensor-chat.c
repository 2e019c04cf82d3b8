#include "gtensor/gobject/tasks/g-tensor-chat.h"

#include "gtensor/base/allocator.h"
#include "gtensor/gobject/tasks/generation-private.h"

/**
 * SECTION:g-tensor-chat
 * @title: GTensorChat
 * @short_description: A conversation with a language model
 *
 * A chat is a #GListModel of #GTensorMessage objects. The model's template turns them into a
 * prompt, in which no message's text can become a special token. The chat caches what the model has
 * read, and runs only the part of the next prompt that differs.
 *
 * While a reply is written, any other call that would change the list fails with
 * %G_TENSOR_ERROR_STATE. Chats that share a generator may run at once, each on its own thread.
 */

/**
 * GTensorChat:
 *
 * A list of messages that a model replies to.
 *
 * Since: 1.1
 */
struct _GTensorChat
{
  GTensorGenerationTask parent_instance;
  /* The base class holds the reference. */
  GTensorTextGenerator *generator;
  /* Only the call that made the chat busy uses it. NULL without a model. */
  GtSequence *sequence;

  /* Guards the rest. */
  GtLock lock;
  GPtrArray *messages;
  _Atomic gboolean is_busy;
  /* As in GtGeneration, and the context that it was chosen for. */
  _Atomic guint n_dropped;
  gint64 context_length;
};

static void list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GTensorChat, g_tensor_chat, G_TYPE_TENSOR_GENERATION_TASK,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

enum
{
  PROP_GENERATOR = GT_AFTER_GENERATION_OPTIONS,
  PROP_BUSY,
  PROP_DROPPED_MESSAGES,
};

static GType
get_item_type (GListModel *list)
{
  return G_TYPE_TENSOR_MESSAGE;
}

static guint
get_n_items (GListModel *list)
{
  g_autoptr (GtLock) lock = gt_lock (&G_TENSOR_CHAT (list)->lock);

  return G_TENSOR_CHAT (list)->messages->len;
}

static gpointer
get_item (GListModel *list, guint position)
{
  GTensorChat *self = G_TENSOR_CHAT (list);
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  return position < self->messages->len ? g_object_ref (self->messages->pdata[position]) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static void
g_tensor_chat_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorChat *self = G_TENSOR_CHAT (object);

  if (id == PROP_GENERATOR)
    g_value_set_object (value, self->generator);
  else if (id == PROP_BUSY)
    g_value_set_boolean (value, self->is_busy);
  else if (id == PROP_DROPPED_MESSAGES)
    g_value_set_int (value, (int) self->n_dropped);
  else
    gt_generation_task_get_option (object, id, value, spec);
}

static void
g_tensor_chat_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GTensorChat *self = G_TENSOR_CHAT (object);

  if (id != PROP_GENERATOR)
    gt_generation_task_set_option (object, id, value, spec);
  else if ((self->generator = g_value_get_object (value)) != NULL)
    {
      GtTextGenerator *core = gt_generation_task_peek (self->generator);

      gt_generation_task_follow (self, self->generator);
      self->sequence = core != NULL ? gt_sequence_new (core->model) : NULL;
    }
}

static void
g_tensor_chat_finalize (GObject *object)
{
  gt_unref (G_TENSOR_CHAT (object)->sequence);
  g_ptr_array_unref (G_TENSOR_CHAT (object)->messages);
  G_OBJECT_CLASS (g_tensor_chat_parent_class)->finalize (object);
}

static void
g_tensor_chat_class_init (GTensorChatClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_chat_get_property;
  object_class->set_property = g_tensor_chat_set_property;
  object_class->finalize = g_tensor_chat_finalize;

  /**
   * GTensorChat:generator:
   *
   * The model that replies.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, PROP_GENERATOR,
                                   g_param_spec_object ("generator", NULL, NULL,
                                                        G_TYPE_TENSOR_TEXT_GENERATOR,
                                                        GT_OPTION_FLAGS | G_PARAM_CONSTRUCT_ONLY));

  /**
   * GTensorChat:system-prompt:
   *
   * Instructions that come before the messages. They are not in the list. If this is %NULL, some
   * templates put in their own.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (system_prompt),
      g_param_spec_string ("system-prompt", NULL, NULL, NULL, GT_OPTION_FLAGS));

  /**
   * GTensorChat:chat-template:
   *
   * A template in Jinja to use, or %NULL for the model's own.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (chat_template),
      g_param_spec_string ("chat-template", NULL, NULL, NULL, GT_OPTION_FLAGS));

  /**
   * GTensorChat:template-variables:
   *
   * A JSON object, as text, whose members the template gets as variables, such as
   * `enable_thinking`.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (template_variables),
      g_param_spec_string ("template-variables", NULL, NULL, NULL, GT_OPTION_FLAGS));

  /**
   * GTensorChat:busy:
   *
   * Whether a reply is being written.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_BUSY, g_param_spec_boolean ("busy", NULL, NULL, FALSE, GT_RESULT_FLAGS));

  /**
   * GTensorChat:dropped-messages:
   *
   * How many messages at the start of the list the model no longer sees, since the context was
   * full. It still sees those whose role is `system`. After a message is removed or the context's
   * length changes, the next send works it out anew.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_DROPPED_MESSAGES,
      g_param_spec_int ("dropped-messages", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_chat_init (GTensorChat *self)
{
  self->messages = g_ptr_array_new_with_free_func (g_object_unref);
}

/**
 * g_tensor_chat_new:
 * @generator: the model that replies
 *
 * Makes a chat with no messages.
 *
 * Returns: (transfer full): the chat
 *
 * Since: 1.1
 */
GTensorChat *
g_tensor_chat_new (GTensorTextGenerator *generator)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (generator), NULL);

  return g_object_new (G_TYPE_TENSOR_CHAT, "generator", generator, NULL);
}

static gboolean
check_text (const char *text, GError **error)
{
  const char *end;

  if (!g_utf8_validate (text, -1, &end))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the text is not valid UTF-8 at byte %zu"),
                    (gsize) (end - text));
  return gt_check_headroom (end - text, 4, error);
}

/* Takes the lock, unless it fails. */
static gboolean
lock_if_idle (GTensorChat *self, GError **error)
{
  gt_lock (&self->lock);
  if (!self->is_busy)
    return TRUE;
  gt_unlock (&self->lock);
  return gt_fail (error, GT_ERROR_STATE, _ ("the chat is still writing a reply"));
}

/* These two release the lock, and only then run the application's code. */
static void
add_and_unlock (GTensorChat *self, GTensorMessage *const *messages, guint count)
{
  guint position = self->messages->len;

  for (guint i = 0; i < count; i++)
    g_ptr_array_add (self->messages, g_object_ref (messages[i]));
  gt_unlock (&self->lock);
  g_list_model_items_changed (G_LIST_MODEL (self), position, 0, count);
}

static void
remove_and_unlock (GTensorChat *self, guint position, guint count)
{
  g_autoptr (GPtrArray) removed = g_ptr_array_new_full (count, g_object_unref);
  guint n_dropped = self->n_dropped;

  for (guint i = position; i < position + count; i++)
    g_ptr_array_add (removed, g_object_ref (self->messages->pdata[i]));
  g_ptr_array_remove_range (self->messages, position, count);
  if (position < n_dropped)
    self->n_dropped -= MIN (count, n_dropped - position);
  gt_unlock (&self->lock);
  if (count > 0)
    g_list_model_items_changed (G_LIST_MODEL (self), position, count, 0);
  if (position < n_dropped)
    g_object_notify (G_OBJECT (self), "dropped-messages");
}

/* Gives @call the messages, and then @text as the user's. The lock is held. */
static gboolean
copy_messages (GTensorChat *self, const char *text, GtGeneration *call, GError **error)
{
  gsize n_bytes = 0;

  for (guint i = 0; i < self->messages->len; i++)
    n_bytes += gt_message_get_size (self->messages->pdata[i]);
  if (!gt_check_headroom (n_bytes, 1, error))
    return FALSE;

  call->messages = gt_messages_new ();
  if (self->context_length == gt_generation_get_context_length (call))
    call->n_dropped = self->n_dropped;
  for (guint i = 0; i < self->messages->len; i++)
    {
      GtMessage message = { g_strdup (g_tensor_message_get_role (self->messages->pdata[i])),
                            g_tensor_message_dup_text (self->messages->pdata[i]) };

      g_array_append_val (call->messages, message);
    }
  g_array_append_vals (call->messages, &(GtMessage){ g_strdup ("user"), g_strdup (text) }, 1);
  return TRUE;
}

static void
settle (GtReplyRequest *request)
{
  GTensorChat *self = request->task;
  GtStopReason reason = request->call.info.stop_reason;
  g_autofree char *text = g_tensor_message_dup_text (request->reply);
  guint n_dropped = self->n_dropped;

  gt_lock (&self->lock);
  if (reason == GT_STOP_NONE || (reason == GT_STOP_CANCELLED && text[0] == '\0'))
    remove_and_unlock (self, self->messages->len - 2, 2);
  else
    {
      self->n_dropped = request->call.n_dropped;
      self->context_length = gt_generation_get_context_length (&request->call);
      gt_unlock (&self->lock);
    }
  if (self->n_dropped != n_dropped)
    g_object_notify (G_OBJECT (self), "dropped-messages");
  self->is_busy = FALSE;
  g_object_notify (G_OBJECT (self), "busy");
}

/* Makes the chat busy, and adds the question and its empty reply. */
static GtReplyRequest *
request_reply (GTensorChat *self, const char *text, GError **error)
{
  g_autoptr (GtReplyRequest) request = gt_reply_request_new (self, error);
  if (request == NULL || !check_text (text, error))
    return NULL;

  g_autoptr (GTensorMessage) question = gt_message_new ("user", text);
  if (!lock_if_idle (self, error))
    return NULL;
  if (!copy_messages (self, text, &request->call, error))
    {
      gt_unlock (&self->lock);
      return NULL;
    }
  self->is_busy = TRUE;
  request->call.sequence = gt_ref (self->sequence);
  request->run = gt_generation_chat;
  request->settle = settle;
  add_and_unlock (self, (GTensorMessage *[]){ question, request->reply }, 2);
  g_object_notify (G_OBJECT (self), "busy");
  return g_steal_pointer (&request);
}

/**
 * g_tensor_chat_send:
 * @self: a chat
 * @text: what the user says
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Adds the user's message and an empty reply to the list. The reply then grows, and
 * #GTensorGenerationTask::text-added tells of each piece.
 *
 * A cancel fails with %G_IO_ERROR_CANCELLED. If the reply has any text by then, both messages stay.
 * Otherwise, and after any other error, both are removed.
 *
 * If the prompt would not leave enough of the context to the reply, the oldest turns are left out
 * of it, as #GTensorChat:dropped-messages shows. A message that does not fit by itself is an error.
 *
 * Returns: (transfer full): the text of the reply
 *
 * Since: 1.1
 */
char *
g_tensor_chat_send (GTensorChat *self, const char *text, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CHAT (self), NULL);
  g_return_val_if_fail (text != NULL, NULL);

  return gt_message_to_text (
      gt_reply_request_run (request_reply (self, text, error), cancellable, error));
}

/**
 * g_tensor_chat_send_async:
 * @self: a chat
 * @text: what the user says
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_chat_send() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_chat_send_async (GTensorChat *self, const char *text, GCancellable *cancellable,
                          GTensorProgressFunc progress, gpointer progress_data,
                          GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                          gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_CHAT (self));
  g_return_if_fail (text != NULL);

  GError *error = NULL;
  GtReplyRequest *request = request_reply (self, text, &error);
  gt_reply_request_start (self, request, error, GT_ASYNC_CALL);
}

/**
 * g_tensor_chat_send_finish:
 * @self: a chat
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_chat_send_async().
 *
 * Returns: (transfer full): the text of the reply
 *
 * Since: 1.1
 */
char *
g_tensor_chat_send_finish (GTensorChat *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CHAT (self), NULL);

  return gt_message_to_text (gt_reply_request_finish (self, result, error));
}

/**
 * g_tensor_chat_append:
 * @self: a chat
 * @role: `user`, `assistant`, `system`, or another that the template knows
 * @text: the message
 * @error: return location for an error
 *
 * Adds a message, and asks for no reply. This restores a saved chat, or gives the model examples.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_chat_append (GTensorChat *self, const char *role, const char *text, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CHAT (self), FALSE);
  g_return_val_if_fail (role != NULL && text != NULL, FALSE);

  if (!check_text (role, error) || !check_text (text, error))
    return FALSE;

  g_autoptr (GTensorMessage) message = gt_message_new (role, text);
  if (!lock_if_idle (self, error))
    return FALSE;
  add_and_unlock (self, &message, 1);
  return TRUE;
}

/**
 * g_tensor_chat_remove:
 * @self: a chat
 * @position: the message's place in the list. A negative one counts from the end.
 * @error: return location for an error
 *
 * Removes a message. To have a reply written again, remove the last two and send the same text.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_chat_remove (GTensorChat *self, int position, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CHAT (self), FALSE);

  if (!lock_if_idle (self, error))
    return FALSE;

  gint64 length = self->messages->len, index = position < 0 ? length + position : position;
  if (index < 0 || index >= length)
    {
      gt_unlock (&self->lock);
      return gt_fail (error, GT_ERROR_INDEX, _ ("the chat has no message %d"), position);
    }
  /* Older messages may fit again. */
  self->context_length = 0;
  remove_and_unlock (self, index, 1);
  return TRUE;
}

/**
 * g_tensor_chat_clear:
 * @self: a chat
 * @error: return location for an error
 *
 * Removes all messages. The cache stays, so the system prompt need not run again.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_chat_clear (GTensorChat *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CHAT (self), FALSE);

  if (!lock_if_idle (self, error))
    return FALSE;
  remove_and_unlock (self, 0, self->messages->len);
  return TRUE;
}

/**
 * g_tensor_chat_render_prompt:
 * @self: a chat
 * @text: what the user would say
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Shows what the model would read if @text were sent now. It changes nothing.
 *
 * Returns: (transfer full): the prompt, with its special tokens spelled out
 *
 * Since: 1.1
 */
char *
g_tensor_chat_render_prompt (GTensorChat *self, const char *text, GCancellable *cancellable,
                             GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CHAT (self), NULL);
  g_return_val_if_fail (text != NULL, NULL);

  g_auto (GtGeneration) call = { NULL };
  if (!gt_generation_task_prepare (self, &call, error) || !check_text (text, error))
    return NULL;
  gt_lock (&self->lock);
  gboolean is_copied = copy_messages (self, text, &call, error);
  gt_unlock (&self->lock);
  return is_copied ? gt_generation_render_chat (&call, cancellable, error) : NULL;
}
