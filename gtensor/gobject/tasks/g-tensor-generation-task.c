#include "gtensor/gobject/tasks/g-tensor-generation-task.h"

#include "gtensor/gobject/tasks/generation-private.h"

/**
 * SECTION:g-tensor-generation-task
 * @title: GTensorGenerationTask
 * @short_description: What a text generator and a chat share
 *
 * The options start as the model's files set them. A chat follows those of its generator, except
 * for the ones that are set on the chat itself. Each call takes them as they are when it starts.
 *
 * They apply in transformers' order: the repetition penalty, the temperature, top-k, top-p, and
 * min-p.
 */

/**
 * GTensorGenerationTask:
 *
 * The base of #GTensorTextGenerator and #GTensorChat. One that was constructed bare gives errors.
 *
 * Since: 1.1
 */
typedef struct
{
  GtTextGenerator *core;
  /* A chat's generator. */
  GTensorGenerationTask *leader;
  /* The options that were set on this object: a GValue for each id. */
  GHashTable *options;
  GtLock lock;
} GTensorGenerationTaskPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GTensorGenerationTask, g_tensor_generation_task, G_TYPE_OBJECT)

static guint text_added_signal;

static GTensorGenerationTaskPrivate *
private_of (gpointer self)
{
  return g_tensor_generation_task_get_instance_private (self);
}

static void
apply_options (gpointer self, GtGenerationOptions *options)
{
  g_autoptr (GtLock) lock = gt_lock (&private_of (self)->lock);
  GHashTableIter each;
  gpointer id, value;

  g_hash_table_iter_init (&each, private_of (self)->options);
  while (g_hash_table_iter_next (&each, &id, &value))
    gt_option_set (options, GPOINTER_TO_UINT (id), value);
}

static void
copy_options (gpointer self, GtGenerationOptions *options)
{
  const GTensorGenerationTaskPrivate *priv = private_of (self);

  if (priv->core != NULL)
    gt_generation_options_copy (&priv->core->options, options);
  else
    gt_generation_options_init (options);
  if (priv->leader != NULL)
    apply_options (priv->leader, options);
  apply_options (self, options);
}

void
gt_generation_task_get_option (GObject *self, guint id, GValue *value, GParamSpec *spec)
{
  g_auto (GtGenerationOptions) options;

  copy_options (self, &options);
  gt_option_get (&options, id, value);
}

void
gt_generation_task_set_option (GObject *self, guint id, const GValue *value, GParamSpec *spec)
{
  g_autoptr (GtLock) lock = gt_lock (&private_of (self)->lock);

  g_hash_table_insert (private_of (self)->options, GUINT_TO_POINTER (id),
                       g_boxed_copy (G_TYPE_VALUE, value));
}

static void
g_tensor_generation_task_finalize (GObject *object)
{
  gt_unref (private_of (object)->core);
  g_clear_object (&private_of (object)->leader);
  g_hash_table_unref (private_of (object)->options);
  G_OBJECT_CLASS (g_tensor_generation_task_parent_class)->finalize (object);
}

static void
install_sampling_options (GObjectClass *object_class)
{
  /**
   * GTensorGenerationTask:temperature:
   *
   * What the logits are divided by. At 0 the likeliest token is always taken, and that is the
   * default unless the model sets `do_sample`.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (sampling.temperature),
      g_param_spec_double ("temperature", NULL, NULL, 0, GT_MAX_TEMPERATURE, 0, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:top-k:
   *
   * Samples only from so many of the likeliest tokens. 0 turns it off.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (sampling.top_k),
      g_param_spec_int ("top-k", NULL, NULL, 0, G_MAXINT, GT_DEFAULT_TOP_K, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:top-p:
   *
   * Samples only from the likeliest tokens whose probabilities add up to this. 1 turns it off.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (sampling.top_p),
      g_param_spec_double ("top-p", NULL, NULL, 0, 1, 1, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:min-p:
   *
   * Samples only from tokens with at least this fraction of the best one's probability.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (sampling.min_p),
      g_param_spec_double ("min-p", NULL, NULL, 0, 1, 0, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:repetition-penalty:
   *
   * Above 1, it makes each token of the prompt and the reply less likely to come again.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, GT_GENERATION_OPTION (sampling.repetition_penalty),
                                   g_param_spec_double ("repetition-penalty", NULL, NULL,
                                                        GT_MIN_PENALTY, GT_MAX_PENALTY, 1,
                                                        GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:seed:
   *
   * With a seed, the same call gives the same reply. At -1 it draws from the default
   * #GTensorGenerator.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (seed),
      g_param_spec_int ("seed", NULL, NULL, -1, G_MAXINT, -1, GT_OPTION_FLAGS));
}

static void
install_stopping_options (GObjectClass *object_class)
{
  /**
   * GTensorGenerationTask:max-tokens:
   *
   * The most tokens of a reply.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, GT_GENERATION_OPTION (max_tokens),
                                   g_param_spec_int ("max-tokens", NULL, NULL, 1, G_MAXINT,
                                                     GT_DEFAULT_MAX_TOKENS, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:min-tokens:
   *
   * The model may not end a reply that has fewer tokens. It does not count with a schema.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (min_tokens),
      g_param_spec_int ("min-tokens", NULL, NULL, 0, G_MAXINT, 0, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:context-length:
   *
   * The most tokens of a prompt and its reply together. At first it is the model's own limit, and a
   * value past that counts as that. Memory is taken only for the tokens in use.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (context_length),
      g_param_spec_int ("context-length", NULL, NULL, 2, G_MAXINT, G_MAXINT, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:stop-strings:
   *
   * A reply ends before the first of these, and has no part of it. They do not count with a schema.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (stop_strings),
      g_param_spec_boxed ("stop-strings", NULL, NULL, G_TYPE_STRV, GT_OPTION_FLAGS));

  /**
   * GTensorGenerationTask:json-schema:
   *
   * A JSON schema, as text. A reply is then JSON that it accepts, and is finished within
   * #GTensorGenerationTask:max-tokens. A call fails if the schema cannot be enforced, or if no such
   * reply fits.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (json_schema),
      g_param_spec_string ("json-schema", NULL, NULL, NULL, GT_OPTION_FLAGS));
}

static void
g_tensor_generation_task_class_init (GTensorGenerationTaskClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gt_generation_task_get_option;
  object_class->set_property = gt_generation_task_set_option;
  object_class->finalize = g_tensor_generation_task_finalize;
  install_sampling_options (object_class);
  install_stopping_options (object_class);

  /**
   * GTensorGenerationTask::text-added:
   * @self: the generator or the chat whose method was called
   * @text: the next piece of the reply, in whole characters
   * @reply: the reply so far, which tells calls apart that overlap
   *
   * Emitted as a reply grows. The pieces add up to the call's result. An asynchronous call emits it
   * on the caller's main context before it ends, and merges pieces that come faster than that
   * turns.
   *
   * Since: 1.1
   */
  text_added_signal = g_signal_new (
      "text-added", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
      2, G_TYPE_STRING | G_SIGNAL_TYPE_STATIC_SCOPE, G_TYPE_TENSOR_MESSAGE);

  /**
   * GTensorGenerationTask:precision:
   *
   * How exactly it computes. The first call at a lower one rounds the weights, and keeps that copy
   * too.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, GT_GENERATION_OPTION (precision),
                                   gt_precision_spec_new (GT_OPTION_FLAGS));
}

static void
free_value (gpointer value)
{
  g_boxed_free (G_TYPE_VALUE, value);
}

static void
g_tensor_generation_task_init (GTensorGenerationTask *self)
{
  private_of (self)->options = g_hash_table_new_full (NULL, NULL, NULL, free_value);
}

void
gt_generation_task_take_core (gpointer self, GtTextGenerator *core)
{
  private_of (self)->core = core;
}

void
gt_generation_task_follow (gpointer self, gpointer leader)
{
  GtTextGenerator *core = gt_generation_task_peek (leader);

  private_of (self)->leader = g_object_ref (leader);
  private_of (self)->core = core != NULL ? gt_ref (core) : NULL;
}

GtTextGenerator *
gt_generation_task_peek (gpointer self)
{
  return private_of (self)->core;
}

gboolean
gt_generation_task_prepare (gpointer self, GtGeneration *call, GError **error)
{
  if (private_of (self)->core == NULL)
    return gt_fail (error, GT_ERROR_UNDEFINED, _ ("the model was not loaded from anywhere"));
  call->generator = gt_ref (private_of (self)->core);
  copy_options (self, &call->options);
  return TRUE;
}

void
gt_generation_task_emit_text (gpointer self, const char *text, GTensorMessage *reply)
{
  g_signal_emit (self, text_added_signal, 0, text, reply);
}
