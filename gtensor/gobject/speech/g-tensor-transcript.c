#include "gtensor/gobject/speech/g-tensor-transcript.h"

#include "gtensor/gobject/speech/transcript-private.h"
#include "gtensor/gobject/tasks/options-private.h"

/**
 * SECTION:g-tensor-transcript
 * @title: GTensorTranscript
 * @short_description: What was said in a sound
 *
 * A transcript is a #GListModel of #GTensorSegment objects. It grows on the caller's side while its
 * call runs, and never changes after that.
 */

/**
 * GTensorTranscript:
 *
 * The result of a #GTensorTranscriber.
 *
 * Since: 1.1
 */
struct _GTensorTranscript
{
  GObject parent_instance;
  GPtrArray *segments;
  GString *text;
  char *language;
  double duration;
};

static GType
get_item_type (GListModel *list)
{
  return G_TYPE_TENSOR_SEGMENT;
}

static guint
get_n_items (GListModel *list)
{
  return G_TENSOR_TRANSCRIPT (list)->segments->len;
}

static gpointer
get_item (GListModel *list, guint position)
{
  const GPtrArray *segments = G_TENSOR_TRANSCRIPT (list)->segments;

  return position < segments->len ? g_object_ref (segments->pdata[position]) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (GTensorTranscript, g_tensor_transcript, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

enum
{
  PROP_TEXT = 1,
  PROP_LANGUAGE,
  PROP_DURATION,
};

GTensorSegment *
gt_transcript_add (GTensorTranscript *self, const GtSegment *core)
{
  GTensorSegment *segment = gt_segment_wrap (core);

  /* The model's own spacing stays, since some scripts have none. */
  g_string_append (self->text,
                   self->text->len > 0 ? core->text : core->text + strspn (core->text, " "));
  g_ptr_array_add (self->segments, segment);
  g_list_model_items_changed (G_LIST_MODEL (self), self->segments->len - 1, 0, 1);
  g_object_notify (G_OBJECT (self), "text");
  return segment;
}

void
gt_transcript_end (GTensorTranscript *self, const char *language, double duration)
{
  self->language = g_strdup (language);
  self->duration = duration;
  g_object_notify (G_OBJECT (self), "language");
  g_object_notify (G_OBJECT (self), "duration");
}

static void
g_tensor_transcript_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorTranscript *self = G_TENSOR_TRANSCRIPT (object);

  if (id == PROP_DURATION)
    g_value_set_double (value, self->duration);
  else
    g_value_set_string (value, id == PROP_TEXT ? self->text->str : self->language);
}

static void
g_tensor_transcript_finalize (GObject *object)
{
  GTensorTranscript *self = G_TENSOR_TRANSCRIPT (object);

  g_ptr_array_unref (self->segments);
  g_string_free (self->text, TRUE);
  g_free (self->language);
  G_OBJECT_CLASS (g_tensor_transcript_parent_class)->finalize (object);
}

static void
g_tensor_transcript_class_init (GTensorTranscriptClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_transcript_get_property;
  object_class->finalize = g_tensor_transcript_finalize;

  /**
   * GTensorTranscript:text:
   *
   * The text of all segments, as one paragraph.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, PROP_TEXT,
                                   g_param_spec_string ("text", NULL, NULL, "", GT_RESULT_FLAGS));

  /**
   * GTensorTranscript:language:
   *
   * The code of the spoken language, once the call has ended. It is %NULL if it was to be detected
   * and nobody spoke.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_LANGUAGE,
      g_param_spec_string ("language", NULL, NULL, NULL, GT_RESULT_FLAGS));

  /**
   * GTensorTranscript:duration:
   *
   * The seconds of sound, once the call has ended.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_DURATION,
      g_param_spec_double ("duration", NULL, NULL, 0, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_transcript_init (GTensorTranscript *self)
{
  self->segments = g_ptr_array_new_with_free_func (g_object_unref);
  self->text = g_string_new (NULL);
}

/**
 * g_tensor_transcript_get_text:
 * @self: a transcript
 *
 * Gets #GTensorTranscript:text.
 *
 * Returns: the text, which is valid until a segment is added
 *
 * Since: 1.1
 */
const char *
g_tensor_transcript_get_text (GTensorTranscript *self)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIPT (self), NULL);

  return self->text->str;
}

/**
 * g_tensor_transcript_get_language:
 * @self: a transcript
 *
 * Gets #GTensorTranscript:language.
 *
 * Returns: (nullable): a code such as `en`
 *
 * Since: 1.1
 */
const char *
g_tensor_transcript_get_language (GTensorTranscript *self)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIPT (self), NULL);

  return self->language;
}

/**
 * g_tensor_transcript_get_duration:
 * @self: a transcript
 *
 * Gets #GTensorTranscript:duration.
 *
 * Returns: the seconds
 *
 * Since: 1.1
 */
double
g_tensor_transcript_get_duration (GTensorTranscript *self)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIPT (self), 0);

  return self->duration;
}
