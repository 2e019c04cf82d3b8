#include "gtensor/gobject/speech/g-tensor-segment.h"

#include "gtensor/gobject/speech/transcript-private.h"
#include "gtensor/gobject/tasks/options-private.h"

/**
 * SECTION:g-tensor-segment
 * @title: GTensorSegment
 * @short_description: A timed piece of a transcript
 *
 * A segment is about a sentence long. It never changes.
 */

/**
 * GTensorSegment:
 *
 * Some text, and when it was spoken.
 *
 * Since: 1.1
 */
struct _GTensorSegment
{
  GObject parent_instance;
  GtSegment core;
};

G_DEFINE_FINAL_TYPE (GTensorSegment, g_tensor_segment, G_TYPE_OBJECT)

#define FIELD(name) (1 + offsetof (GtSegment, name))

GTensorSegment *
gt_segment_wrap (const GtSegment *core)
{
  GTensorSegment *self = g_object_new (G_TYPE_TENSOR_SEGMENT, NULL);

  g_free (self->core.text);
  self->core = (GtSegment){ core->start, core->end, g_strstrip (g_strdup (core->text)) };
  return self;
}

static void
g_tensor_segment_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  gt_option_get (&G_TENSOR_SEGMENT (object)->core, id, value);
}

static void
g_tensor_segment_finalize (GObject *object)
{
  g_free (G_TENSOR_SEGMENT (object)->core.text);
  G_OBJECT_CLASS (g_tensor_segment_parent_class)->finalize (object);
}

static void
g_tensor_segment_class_init (GTensorSegmentClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_segment_get_property;
  object_class->finalize = g_tensor_segment_finalize;

  /**
   * GTensorSegment:text:
   *
   * What was said, without spaces around it.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, FIELD (text),
                                   g_param_spec_string ("text", NULL, NULL, "", GT_RESULT_FLAGS));

  /**
   * GTensorSegment:start:
   *
   * In seconds from the start of the sound. It is not before the end of the previous segment.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, FIELD (start),
      g_param_spec_double ("start", NULL, NULL, 0, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));

  /**
   * GTensorSegment:end:
   *
   * In seconds from the start of the sound.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, FIELD (end),
      g_param_spec_double ("end", NULL, NULL, 0, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_segment_init (GTensorSegment *self)
{
  self->core.text = g_strdup ("");
}

/**
 * g_tensor_segment_get_text:
 * @self: a segment
 *
 * Gets #GTensorSegment:text.
 *
 * Returns: the text
 *
 * Since: 1.1
 */
const char *
g_tensor_segment_get_text (GTensorSegment *self)
{
  g_return_val_if_fail (G_IS_TENSOR_SEGMENT (self), NULL);

  return self->core.text;
}

/**
 * g_tensor_segment_get_start:
 * @self: a segment
 *
 * Gets #GTensorSegment:start.
 *
 * Returns: the time in seconds
 *
 * Since: 1.1
 */
double
g_tensor_segment_get_start (GTensorSegment *self)
{
  g_return_val_if_fail (G_IS_TENSOR_SEGMENT (self), 0);

  return self->core.start;
}

/**
 * g_tensor_segment_get_end:
 * @self: a segment
 *
 * Gets #GTensorSegment:end.
 *
 * Returns: the time in seconds
 *
 * Since: 1.1
 */
double
g_tensor_segment_get_end (GTensorSegment *self)
{
  g_return_val_if_fail (G_IS_TENSOR_SEGMENT (self), 0);

  return self->core.end;
}
