#include "gtensor/gobject/tasks/g-tensor-text-task.h"

#include "gtensor/base/allocator.h"
#include "gtensor/gobject/tasks/g-tensor-prediction.h"
#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/gobject/text/tokenizer-private.h"

/**
 * SECTION:g-tensor-text-task
 * @title: GTensorTextTask
 * @short_description: What the tasks on text share
 *
 * Texts run in batches of similar length, so pass many in one call. Any number of threads may use a
 * task at once. Each call takes the properties as they are when it starts.
 */

/**
 * GTensorTextTask:
 *
 * The base of #GTensorTextEmbedder and #GTensorTextClassifier. One that was constructed bare gives
 * errors.
 *
 * Since: 1.1
 */
typedef struct
{
  GtTextTask *core;
  GtTextOptions options;
  /* The wrapper of the options' tokenizer. */
  GTensorTokenizer *tokenizer;
  GtLock lock;
} GTensorTextTaskPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GTensorTextTask, g_tensor_text_task, G_TYPE_OBJECT)

static guint truncated_signal;

static GTensorTextTaskPrivate *
private_of (gpointer self)
{
  return g_tensor_text_task_get_instance_private (self);
}

static void
g_tensor_text_task_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorTextTaskPrivate *priv = private_of (object);
  g_autoptr (GtLock) lock = gt_lock (&priv->lock);

  if (id == GT_TEXT_OPTION (tokenizer))
    g_value_set_object (value, priv->tokenizer);
  else
    gt_option_get (&priv->options, id, value);
}

static void
g_tensor_text_task_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GTensorTextTaskPrivate *priv = private_of (object);
  /* Finalizing the old one may run the application's code, so that waits until the lock is free. */
  g_autoptr (GTensorTokenizer) old = NULL;
  g_autoptr (GtLock) lock = gt_lock (&priv->lock);

  if (id != GT_TEXT_OPTION (tokenizer))
    {
      gt_option_set (&priv->options, id, value);
      return;
    }
  old = priv->tokenizer;
  priv->tokenizer = g_value_dup_object (value);

  GtTokenizer *core = priv->tokenizer != NULL ? gt_tokenizer_peek (priv->tokenizer, 0, NULL) : NULL;
  gt_unref (priv->options.tokenizer);
  priv->options.tokenizer = core != NULL ? gt_ref (core) : NULL;
}

static void
g_tensor_text_task_finalize (GObject *object)
{
  gt_unref (private_of (object)->core);
  gt_text_options_clear (&private_of (object)->options);
  g_clear_object (&private_of (object)->tokenizer);
  G_OBJECT_CLASS (g_tensor_text_task_parent_class)->finalize (object);
}

void
gt_text_task_install (gpointer klass, guint option, GParamSpec *spec)
{
  G_OBJECT_CLASS (klass)->get_property = g_tensor_text_task_get_property;
  G_OBJECT_CLASS (klass)->set_property = g_tensor_text_task_set_property;
  g_object_class_install_property (klass, option, spec);
}

static void
g_tensor_text_task_class_init (GTensorTextTaskClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_text_task_finalize;

  /**
   * GTensorTextTask:tokenizer:
   *
   * The folder's tokenizer. It is %NULL for an ONNX file that has none beside it, and must then be
   * set.
   *
   * Since: 1.1
   */
  gt_text_task_install (
      klass, GT_TEXT_OPTION (tokenizer),
      g_param_spec_object ("tokenizer", NULL, NULL, G_TYPE_TENSOR_TOKENIZER, GT_OPTION_FLAGS));

  /**
   * GTensorTextTask:max-length:
   *
   * The most tokens of a text or pair that are read, special tokens included. At first it is the
   * model's own limit, or 512 if its files give none. A value past what the network has positions
   * for counts as that.
   *
   * Since: 1.1
   */
  gt_text_task_install (
      klass, GT_TEXT_OPTION (max_length),
      g_param_spec_int ("max-length", NULL, NULL, 1, G_MAXINT, 512, GT_OPTION_FLAGS));

  /**
   * GTensorTextTask:precision:
   *
   * How exactly it computes. The first call at a lower one rounds the weights, and keeps that copy
   * too.
   *
   * Since: 1.1
   */
  gt_text_task_install (klass, GT_TEXT_OPTION (precision), gt_precision_spec_new (GT_OPTION_FLAGS));

  /**
   * GTensorTextTask::truncated:
   * @self: the task
   * @index: its place among the texts of the call
   * @text: the text
   *
   * Emitted for each text that was cut to #GTensorTextTask:max-length, just before the call or its
   * finish function returns.
   *
   * Since: 1.1
   */
  truncated_signal =
      g_signal_new ("truncated", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                    G_TYPE_NONE, 2, G_TYPE_UINT, G_TYPE_STRING | G_SIGNAL_TYPE_STATIC_SCOPE);
}

static void
g_tensor_text_task_init (GTensorTextTask *self)
{
  private_of (self)->options =
      (GtTextOptions){ .max_length = GT_DEFAULT_MAX_LENGTH, .labels = g_ptr_array_new () };
}

gpointer
gt_text_task_wrap (GType type, GtTextTask *core)
{
  if (core == NULL)
    return NULL;

  gpointer self = g_object_new (type, NULL);
  GTensorTextTaskPrivate *priv = private_of (self);
  priv->core = core;
  gt_text_options_clear (&priv->options);
  gt_text_options_copy (&core->options, &priv->options);
  if (core->options.tokenizer != NULL)
    priv->tokenizer = gt_tokenizer_wrap (gt_ref (core->options.tokenizer));
  return self;
}

/* Reference-counted, since it is the result of its job as well as the data. */
typedef struct
{
  GtTextCall call;
  GtTextMethod method;
  GtTensor *tensor;
  GArray *predictions;
} Request;

static void
request_clear (gpointer data)
{
  Request *request = data;

  gt_unref (request->call.task);
  gt_text_options_clear (&request->call.options);
  g_free (request->call.first);
  g_strfreev (request->call.texts);
  g_array_unref (request->call.truncated);
  gt_unref (request->tensor);
  g_clear_pointer (&request->predictions, g_array_unref);
}

static void
request_unref (gpointer request)
{
  g_atomic_rc_box_release_full (request, request_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_unref)

static gboolean
check_texts (GtTexts texts, GError **error)
{
  gsize n_bytes = texts.first != NULL ? strlen (texts.first) : 0;

  for (gsize i = 0; i < texts.length; i++)
    {
      if (texts.items == NULL || texts.items[i] == NULL)
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("text %zu is missing"), i);
      n_bytes += strlen (texts.items[i]) + 8 * sizeof (char *);
    }
  return gt_check_headroom (n_bytes, 1, error);
}

static Request *
request_new (gpointer self, GtTextMethod method, GtTexts texts, GError **error)
{
  GTensorTextTaskPrivate *priv = private_of (self);

  if (priv->core == NULL)
    return gt_fail_null (error, GT_ERROR_UNDEFINED, _ ("the model was not loaded from anywhere"));
  if (!check_texts (texts, error))
    return NULL;

  Request *request = g_atomic_rc_box_new0 (Request);
  request->method = method;
  request->call = (GtTextCall){ gt_ref (priv->core), .first = g_strdup (texts.first),
                                .texts = g_new0 (char *, texts.length + 1),
                                .truncated = g_array_new (FALSE, FALSE, sizeof (guint)) };
  for (gsize i = 0; i < texts.length; i++)
    request->call.texts[i] = g_strdup (texts.items[i]);

  g_autoptr (GtLock) lock = gt_lock (&priv->lock);
  gt_text_options_copy (&priv->options, &request->call.options);
  return request;
}

static gpointer
run_request (gpointer data, const GtProgress *progress, GError **error)
{
  Request *request = data;
  GtTextMethod method = request->method;
  g_auto (GtPrecisionScope) scope = gt_precision_enter (request->call.options.precision);

  if (method == GT_TEXT_EMBED || method == GT_TEXT_SCORE)
    request->tensor =
        (method == GT_TEXT_EMBED ? gt_text_embed : gt_text_score) (&request->call, progress, error);
  else
    request->predictions = (method == GT_TEXT_RANK ? gt_text_rank : gt_text_classify) (
        &request->call, progress, error);
  return request->tensor != NULL || request->predictions != NULL ? g_atomic_rc_box_acquire (request)
                                                                 : NULL;
}

#define JOB                                                                                        \
  {                                                                                                \
    .run = run_request, .free_data = request_unref, .free_result = request_unref                   \
  }

/* One for each method, so that a finish call takes only its own results. */
static const GtJobClass jobs[GT_N_TEXT_METHODS] = { JOB, JOB, JOB, JOB };

/* Takes @taken. NULL gives NULL. */
static gpointer
deliver (gpointer self, Request *taken)
{
  g_autoptr (Request) request = taken;

  if (request == NULL)
    return NULL;
  for (guint i = 0; i < request->call.truncated->len; i++)
    {
      guint index = g_array_index (request->call.truncated, guint, i);

      g_signal_emit (self, truncated_signal, 0, index, request->call.texts[index]);
    }
  if (request->tensor != NULL)
    return gt_tensor_wrap (g_steal_pointer (&request->tensor));
  return gt_predictions_wrap (G_TYPE_TENSOR_PREDICTION, g_steal_pointer (&request->predictions));
}

gpointer
gt_text_task_call (gpointer self, GtTextMethod method, GtTexts texts, GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (Request) request = request_new (self, method, texts, error);

  return request != NULL
             ? deliver (self, run_request (request, &(GtProgress){ cancellable }, error))
             : NULL;
}

void
gt_text_task_start (gpointer self, GtTextMethod method, GtTexts texts, const GtAsyncCall *call)
{
  GError *error = NULL;
  Request *request = request_new (self, method, texts, &error);

  if (request != NULL)
    gt_job_start (&jobs[method], self, request, call);
  else
    gt_job_refuse (&jobs[method], self, error, call);
}

gpointer
gt_text_task_finish (gpointer self, GtTextMethod method, GAsyncResult *result, GError **error)
{
  return deliver (self, gt_job_finish (&jobs[method], self, result, error));
}
