#include "gtensor/gobject/tasks/g-tensor-message.h"

#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/tasks/generation-private.h"

/**
 * SECTION:g-tensor-message
 * @title: GTensorMessage
 * @short_description: A chat's message, or a model's reply
 *
 * A reply's text grows while a model writes it. The stop reason, the counts and the times are set
 * when it ends, and are 0 for any other message. Each change is notified on the caller's main
 * context.
 */

/**
 * GTensorMessage:
 *
 * A text, and who wrote it.
 *
 * Since: 1.1
 */
struct _GTensorMessage
{
  GObject parent_instance;
  char *role;
  GString *text;
  GtReplyInfo info;
  GtLock lock;
};

G_DEFINE_FINAL_TYPE (GTensorMessage, g_tensor_message, G_TYPE_OBJECT)

G_STATIC_ASSERT ((int) G_TENSOR_STOP_REASON_CANCELLED == (int) GT_STOP_CANCELLED);

enum
{
  PROP_ROLE = 1,
  PROP_TEXT,
  PROP_STOP_REASON,
  PROP_PROMPT_TOKENS,
  PROP_CACHED_TOKENS,
  PROP_REPLY_TOKENS,
  PROP_PROMPT_SECONDS,
  PROP_REPLY_SECONDS,
  N_PROPS
};

static GParamSpec *props[N_PROPS];

static void
g_tensor_message_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  static const gsize offsets[N_PROPS] = {
    [PROP_STOP_REASON] = offsetof (GtReplyInfo, stop_reason),
    [PROP_PROMPT_TOKENS] = offsetof (GtReplyInfo, prompt_tokens),
    [PROP_CACHED_TOKENS] = offsetof (GtReplyInfo, cached_tokens),
    [PROP_REPLY_TOKENS] = offsetof (GtReplyInfo, reply_tokens),
    [PROP_PROMPT_SECONDS] = offsetof (GtReplyInfo, prompt_seconds),
    [PROP_REPLY_SECONDS] = offsetof (GtReplyInfo, reply_seconds),
  };
  GTensorMessage *self = G_TENSOR_MESSAGE (object);
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  if (id == PROP_ROLE)
    g_value_set_string (value, g_tensor_message_get_role (self));
  else if (id == PROP_TEXT)
    g_value_set_string (value, self->text->str);
  else
    gt_option_get (&self->info, 1 + offsets[id], value);
}

static void
g_tensor_message_finalize (GObject *object)
{
  g_free (G_TENSOR_MESSAGE (object)->role);
  g_string_free (G_TENSOR_MESSAGE (object)->text, TRUE);
  G_OBJECT_CLASS (g_tensor_message_parent_class)->finalize (object);
}

static void
declare_statistics (void)
{
  /**
   * GTensorMessage:prompt-tokens:
   *
   * The length of the prompt that it replies to.
   *
   * Since: 1.1
   */
  props[PROP_PROMPT_TOKENS] =
      g_param_spec_int ("prompt-tokens", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS);

  /**
   * GTensorMessage:cached-tokens:
   *
   * How many of the prompt's tokens were in the chat's cache, and did not run again.
   *
   * Since: 1.1
   */
  props[PROP_CACHED_TOKENS] =
      g_param_spec_int ("cached-tokens", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS);

  /**
   * GTensorMessage:reply-tokens:
   *
   * The length of the reply, with any stop string, and without the token that ends a text.
   *
   * Since: 1.1
   */
  props[PROP_REPLY_TOKENS] =
      g_param_spec_int ("reply-tokens", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS);

  /**
   * GTensorMessage:prompt-seconds:
   *
   * The time until the first token of the reply.
   *
   * Since: 1.1
   */
  props[PROP_PROMPT_SECONDS] =
      g_param_spec_double ("prompt-seconds", NULL, NULL, 0, G_MAXDOUBLE, 0, GT_RESULT_FLAGS);

  /**
   * GTensorMessage:reply-seconds:
   *
   * The time from then to the end.
   *
   * Since: 1.1
   */
  props[PROP_REPLY_SECONDS] =
      g_param_spec_double ("reply-seconds", NULL, NULL, 0, G_MAXDOUBLE, 0, GT_RESULT_FLAGS);
}

static void
g_tensor_message_class_init (GTensorMessageClass *klass)
{
  G_OBJECT_CLASS (klass)->get_property = g_tensor_message_get_property;
  G_OBJECT_CLASS (klass)->finalize = g_tensor_message_finalize;

  /**
   * GTensorMessage:role:
   *
   * Who wrote it: `user`, `assistant`, `system`, or another that the chat template knows.
   *
   * Since: 1.1
   */
  props[PROP_ROLE] = g_param_spec_string ("role", NULL, NULL, "", GT_RESULT_FLAGS);

  /**
   * GTensorMessage:text:
   *
   * The text so far.
   *
   * Since: 1.1
   */
  props[PROP_TEXT] = g_param_spec_string ("text", NULL, NULL, "", GT_RESULT_FLAGS);

  /**
   * GTensorMessage:stop-reason:
   *
   * Why the reply ended.
   *
   * Since: 1.1
   */
  props[PROP_STOP_REASON] = g_param_spec_enum ("stop-reason", NULL, NULL, G_TYPE_TENSOR_STOP_REASON,
                                               G_TENSOR_STOP_REASON_NONE, GT_RESULT_FLAGS);

  declare_statistics ();
  g_object_class_install_properties (G_OBJECT_CLASS (klass), N_PROPS, props);
}

static void
g_tensor_message_init (GTensorMessage *self)
{
  self->text = g_string_new (NULL);
}

GTensorMessage *
gt_message_new (const char *role, const char *text)
{
  GTensorMessage *self = g_object_new (G_TYPE_TENSOR_MESSAGE, NULL);

  self->role = g_strdup (role);
  g_string_append (self->text, text);
  return self;
}

gsize
gt_message_get_size (GTensorMessage *self)
{
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  return sizeof *self + strlen (self->role) + self->text->len;
}

void
gt_message_add_text (GTensorMessage *self, const char *text)
{
  gt_lock (&self->lock);
  g_string_append (self->text, text);
  gt_unlock (&self->lock);
  g_object_notify_by_pspec (G_OBJECT (self), props[PROP_TEXT]);
}

void
gt_message_end (GTensorMessage *self, const GtReplyInfo *info)
{
  gt_lock (&self->lock);
  self->info = *info;
  gt_unlock (&self->lock);
  for (int id = PROP_STOP_REASON; id < N_PROPS; id++)
    g_object_notify_by_pspec (G_OBJECT (self), props[id]);
}

char *
gt_message_to_text (GTensorMessage *taken)
{
  g_autoptr (GTensorMessage) reply = taken;

  return reply != NULL ? g_tensor_message_dup_text (reply) : NULL;
}

/**
 * g_tensor_message_get_role:
 * @self: a message
 *
 * Gets #GTensorMessage:role.
 *
 * Returns: who wrote it
 *
 * Since: 1.1
 */
const char *
g_tensor_message_get_role (GTensorMessage *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MESSAGE (self), NULL);

  return self->role ?: "";
}

/**
 * g_tensor_message_dup_text:
 * @self: a message
 *
 * Gets #GTensorMessage:text.
 *
 * Returns: (transfer full): a copy of the text so far
 *
 * Since: 1.1
 */
char *
g_tensor_message_dup_text (GTensorMessage *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MESSAGE (self), NULL);

  g_autoptr (GtLock) lock = gt_lock (&self->lock);
  return g_strdup (self->text->str);
}

/**
 * g_tensor_message_get_stop_reason:
 * @self: a message
 *
 * Gets #GTensorMessage:stop-reason.
 *
 * Returns: why the reply ended
 *
 * Since: 1.1
 */
GTensorStopReason
g_tensor_message_get_stop_reason (GTensorMessage *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MESSAGE (self), G_TENSOR_STOP_REASON_NONE);

  g_autoptr (GtLock) lock = gt_lock (&self->lock);
  return (GTensorStopReason) self->info.stop_reason;
}
