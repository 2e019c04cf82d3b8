/* The element gtensorcaptions. The streaming thread only collects sound, so a live source never
 * waits for the model, which runs in the source pad's task. */
#include "gtensor/gtensor.h"
#include "gtensor/modules/gstreamer/utterances.h"

#include <gst/audio/audio.h>

/* In samples: the task looks again after so many, and upstream waits while there are so many. */
#define STEP (GT_SPEECH_RATE / 10)
#define MAX_BACKLOG (60 * GT_SPEECH_RATE)
/* A timestamp that is further off than this starts anew. */
#define MAX_DRIFT (500 * GST_MSECOND)
#define PROVISIONAL_INTERVAL (700 * GST_MSECOND)
/* The longest utterance, and some time for the model. */
#define LATENCY (GT_MAX_UTTERANCE_FRAMES * GST_SECOND / GT_FRAMES_PER_SECOND + 2 * GST_SECOND)

G_DECLARE_FINAL_TYPE (GstGTensorCaptions, gst_gtensor_captions, GST, GTENSOR_CAPTIONS, GstElement)

enum
{
  /* These three are passed on to the transcriber. */
  PROP_LANGUAGE = 1,
  PROP_TRANSLATE,
  PROP_PROMPT,
  PROP_MODEL,
  PROP_PRECISION,
  PROP_PUSH_PROVISIONAL,
  N_PROPS
};

static GParamSpec *properties[N_PROPS];

struct _GstGTensorCaptions
{
  GstElement parent_instance;
  GstPad *sink, *source;

  /* The task's own. The times are the earliest for the next output, and for a provisional text. */
  GTensorTranscriber *transcriber;
  GstClockTime position, next_provisional;
  gboolean shows_provisional;

  GMutex mutex;
  GCond changed;
  /* The mutex guards the rest. */
  GValue values[N_PROPS];
  GCancellable *cancellable;
  GstFlowReturn flow;
  /* Of float: some frames that are done, and then those that are not. */
  GArray *samples;
  gint64 n_done;
  /* How many samples make the task look, and the time after the last. */
  gint64 n_awaited;
  GstClockTime end_time;
  gboolean is_draining;
};

G_DEFINE_FINAL_TYPE (GstGTensorCaptions, gst_gtensor_captions, GST_TYPE_ELEMENT)

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS ("audio/x-raw, format=F32LE, layout=interleaved, rate=16000, channels=1"));
static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("text/x-raw, format=utf8"));

static GstClockTime
duration_of (gint64 n_samples)
{
  return GST_FRAMES_TO_CLOCK_TIME (n_samples, GT_SPEECH_RATE);
}

/* What the task works on while the mutex is free. */
typedef struct
{
  GtUtterance utterance;
  GstClockTime start, end;
  /* NULL unless it is to be transcribed. */
  GBytes *sound;
  gboolean pushes;
} Work;

static GstFlowReturn
report_error (GstGTensorCaptions *self, const GError *error)
{
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return GST_FLOW_FLUSHING;
  GST_ELEMENT_ERROR (self, LIBRARY, FAILED, ("%s", error->message), (NULL));
  return GST_FLOW_ERROR;
}

static GstFlowReturn
load_model (GstGTensorCaptions *self)
{
  g_autofree char *path = NULL;
  g_autoptr (GError) error = NULL;
  GTensorPrecision precision;

  g_object_get (self, "model", &path, "precision", &precision, NULL);
  if (path == NULL)
    {
      GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND, (NULL), ("the property “model” is not set"));
      return GST_FLOW_ERROR;
    }

  g_autoptr (GFile) file = g_file_new_for_path (path);
  self->transcriber =
      g_tensor_transcriber_new_from_gfile (file, precision, self->cancellable, &error);
  return self->transcriber != NULL ? GST_FLOW_OK : report_error (self, error);
}

static void
post_caption (GstGTensorCaptions *self, const char *text, GstClockTime start, GstClockTime end,
              gboolean is_final)
{
  GstStructure *fields = gst_structure_new (
      "gtensor-caption", "text", G_TYPE_STRING, text, "final", G_TYPE_BOOLEAN, is_final,
      "timestamp", GST_TYPE_CLOCK_TIME, start, "duration", GST_TYPE_CLOCK_TIME, end - start, NULL);

  self->shows_provisional = !is_final;
  gst_element_post_message (GST_ELEMENT (self),
                            gst_message_new_element (GST_OBJECT (self), fields));
}

static GstFlowReturn
push_text (GstGTensorCaptions *self, const char *text, GstClockTime start, GstClockTime end,
           GstBufferFlags flags)
{
  GstBuffer *buffer = gst_buffer_new_memdup (text, strlen (text));

  GST_BUFFER_PTS (buffer) = start;
  GST_BUFFER_DURATION (buffer) = end - start;
  GST_BUFFER_FLAG_SET (buffer, flags);
  return gst_pad_push (self->source, buffer);
}

/* Lets muxers, overlays and a sink that waits to preroll go on. */
static void
push_gap (GstGTensorCaptions *self, GstClockTime start, GstClockTime end)
{
  start = MAX (start, self->position);
  if (end > start)
    gst_pad_push_event (self->source, gst_event_new_gap (start, end - start));
  self->position = MAX (start, end);
}

static GstFlowReturn
give_final (GstGTensorCaptions *self, const Work *work, GListModel *transcript)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (guint i = 0; flow == GST_FLOW_OK && i < g_list_model_get_n_items (transcript); i++)
    {
      g_autoptr (GTensorSegment) segment = g_list_model_get_item (transcript, i);
      GstClockTime start =
          work->start + (GstClockTime) (g_tensor_segment_get_start (segment) * GST_SECOND);
      GstClockTime end =
          work->start + (GstClockTime) (g_tensor_segment_get_end (segment) * GST_SECOND);

      push_gap (self, work->start, start);
      start = self->position;
      self->position = end = MAX (start, end);
      post_caption (self, g_tensor_segment_get_text (segment), start, end, TRUE);
      flow = push_text (self, g_tensor_segment_get_text (segment), start, end, 0);
    }
  return flow;
}

static GstFlowReturn
transcribe (GstGTensorCaptions *self, const Work *work)
{
  g_autoptr (GError) error = NULL;
  gint64 length = (gint64) (g_bytes_get_size (work->sound) / sizeof (float));
  g_autoptr (GTensor) samples =
      g_tensor_new_from_bytes (work->sound, &length, 1, G_TENSOR_DTYPE_FLOAT32, &error);
  GstClockTime began = gst_util_get_timestamp ();
  g_autoptr (GTensorTranscript) transcript =
      samples != NULL ? g_tensor_transcriber_transcribe (self->transcriber, samples, 0,
                                                         self->cancellable, &error)
                      : NULL;
  if (transcript == NULL)
    return report_error (self, error);

  /* Provisional texts take at most half of the time. */
  self->next_provisional =
      work->end + MAX (PROVISIONAL_INTERVAL, 2 * (gst_util_get_timestamp () - began));
  if (work->utterance.state == GT_UTTERANCE_CLOSED)
    return give_final (self, work, G_LIST_MODEL (transcript));

  const char *text = g_tensor_transcript_get_text (transcript);
  if (text[0] == '\0')
    return GST_FLOW_OK;
  post_caption (self, text, work->start, work->end, FALSE);
  return work->pushes ? push_text (self, text, work->start, work->end, GST_BUFFER_FLAG_DROPPABLE)
                      : GST_FLOW_OK;
}

static gboolean
is_settled (const Work *work)
{
  return work->utterance.state == GT_UTTERANCE_NONE || work->utterance.state == GT_UTTERANCE_CLOSED;
}

static GstFlowReturn
do_work (GstGTensorCaptions *self, const Work *work)
{
  GstFlowReturn flow = work->sound != NULL ? transcribe (self, work) : GST_FLOW_OK;

  if (flow == GST_FLOW_OK && is_settled (work))
    {
      /* A provisional text that came to nothing is taken back. */
      if (self->shows_provisional)
        post_caption (self, "", work->start, work->end, TRUE);
      push_gap (self, work->start, work->end);
    }
  /* The messages alone may be what is wanted. */
  return flow == GST_FLOW_NOT_LINKED ? GST_FLOW_OK : flow;
}

/* With the mutex. */
static Work
take_work (GstGTensorCaptions *self)
{
  const float *samples = (const float *) self->samples->data;
  gint64 n_samples = self->samples->len;
  GstClockTime origin = self->end_time - MIN (duration_of (n_samples), self->end_time);
  Work work = { gt_find_utterance (samples, self->n_done, n_samples / GT_FRAME_SAMPLES,
                                   self->is_draining),
                .pushes = g_value_get_boolean (&self->values[PROP_PUSH_PROVISIONAL]) };
  gint64 first = work.utterance.start * GT_FRAME_SAMPLES,
         last = work.utterance.end * GT_FRAME_SAMPLES;

  work.start = origin + duration_of (first);
  work.end = origin + duration_of (last);
  if (work.utterance.state == GT_UTTERANCE_CLOSED
      || (work.utterance.state == GT_UTTERANCE_OPEN
          && work.end >= MAX (self->next_provisional, work.start + PROVISIONAL_INTERVAL)))
    work.sound = g_bytes_new (samples + first, (last - first) * sizeof (float));
  for (int id = PROP_LANGUAGE; work.sound != NULL && id <= PROP_PROMPT; id++)
    g_object_set_property (G_OBJECT (self->transcriber), properties[id]->name, &self->values[id]);
  self->n_awaited = n_samples + STEP;
  return work;
}

/* With the mutex. */
static void
drop_until (GstGTensorCaptions *self, gint64 frame)
{
  self->n_done = MIN (frame, GT_CONTEXT_FRAMES);
  g_array_remove_range (self->samples, 0, (frame - self->n_done) * GT_FRAME_SAMPLES);
  self->n_awaited = 0;
}

/* With the mutex. */
static void
forget_sound (GstGTensorCaptions *self)
{
  g_array_set_size (self->samples, 0);
  self->n_done = 0;
  self->n_awaited = STEP;
  self->position = self->next_provisional = 0;
  self->is_draining = FALSE;
}

static void
loop (gpointer data)
{
  GstGTensorCaptions *self = data;
  GstFlowReturn flow = self->transcriber == NULL ? load_model (self) : GST_FLOW_OK;

  g_mutex_lock (&self->mutex);
  while (flow == GST_FLOW_OK && self->flow == GST_FLOW_OK && !self->is_draining
         && self->samples->len < self->n_awaited)
    g_cond_wait (&self->changed, &self->mutex);
  if (flow == GST_FLOW_OK && self->flow == GST_FLOW_OK)
    {
      Work work = take_work (self);
      gboolean is_last =
          self->is_draining && work.utterance.end == self->samples->len / GT_FRAME_SAMPLES;

      g_mutex_unlock (&self->mutex);
      flow = do_work (self, &work);
      g_clear_pointer (&work.sound, g_bytes_unref);
      g_mutex_lock (&self->mutex);
      if (is_last)
        forget_sound (self);
      else if (is_settled (&work) && work.utterance.end > self->n_done)
        drop_until (self, work.utterance.end);
    }
  if (self->flow == GST_FLOW_OK)
    self->flow = flow;
  if (self->flow != GST_FLOW_OK)
    gst_pad_pause_task (self->source);
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->mutex);
}

/* With the mutex. It returns when all that was said has been given. */
static void
drain (GstGTensorCaptions *self)
{
  self->is_draining = self->samples->len > 0;
  g_cond_broadcast (&self->changed);
  while (self->is_draining && self->flow == GST_FLOW_OK)
    g_cond_wait (&self->changed, &self->mutex);
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *taken)
{
  GstGTensorCaptions *self = GST_GTENSOR_CAPTIONS (parent);
  g_autoptr (GstBuffer) buffer = taken;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  GstClockTime start = GST_BUFFER_PTS_IS_VALID (buffer) ? GST_BUFFER_PTS (buffer) : self->end_time;
  guint count = gst_buffer_get_size (buffer) / sizeof (float);

  if ((GstClockTime) ABS (GST_CLOCK_DIFF (start, self->end_time)) > MAX_DRIFT)
    drain (self);
  while (self->samples->len > MAX_BACKLOG && self->flow == GST_FLOW_OK)
    g_cond_wait (&self->changed, &self->mutex);
  if (self->flow != GST_FLOW_OK || count == 0)
    return self->flow;

  g_array_set_size (self->samples, self->samples->len + count);
  gst_buffer_extract (buffer, 0, &g_array_index (self->samples, float, self->samples->len - count),
                      count * sizeof (float));
  self->end_time = start + duration_of (count);
  g_cond_broadcast (&self->changed);
  return GST_FLOW_OK;
}

static gboolean
start_task (GstGTensorCaptions *self)
{
  g_mutex_lock (&self->mutex);
  forget_sound (self);
  self->end_time = 0;
  self->flow = GST_FLOW_OK;
  g_cancellable_reset (self->cancellable);
  g_mutex_unlock (&self->mutex);
  return gst_pad_start_task (self->source, loop, self, NULL);
}

static gboolean
stop_task (GstGTensorCaptions *self)
{
  g_mutex_lock (&self->mutex);
  self->flow = GST_FLOW_FLUSHING;
  g_cancellable_cancel (self->cancellable);
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->mutex);
  return gst_pad_stop_task (self->source);
}

static gboolean
activate_source (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean is_active)
{
  GstGTensorCaptions *self = GST_GTENSOR_CAPTIONS (parent);

  if (is_active)
    return mode == GST_PAD_MODE_PUSH && start_task (self);

  gboolean is_stopped = stop_task (self);
  g_clear_object (&self->transcriber);
  return is_stopped;
}

static gboolean
handle_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstGTensorCaptions *self = GST_GTENSOR_CAPTIONS (parent);
  g_autoptr (GstCaps) caps = NULL;

  switch (GST_EVENT_TYPE (event))
    {
    case GST_EVENT_FLUSH_START:
      gst_pad_push_event (self->source, event);
      return stop_task (self);
    case GST_EVENT_FLUSH_STOP:
      gst_pad_push_event (self->source, event);
      return stop_task (self) && start_task (self);
    case GST_EVENT_CAPS:
      gst_event_unref (event);
      caps = gst_pad_get_pad_template_caps (self->source);
      return gst_pad_set_caps (self->source, caps);
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:
      g_mutex_lock (&self->mutex);
      drain (self);
      g_mutex_unlock (&self->mutex);
      break;
    default:
      break;
    }
  return gst_pad_event_default (pad, parent, event);
}

static gboolean
answer_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstClockTime least, most;
  gboolean is_live;

  if (!gst_pad_query_default (pad, parent, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    {
      gst_query_parse_latency (query, &is_live, &least, &most);
      gst_query_set_latency (query, is_live, least + LATENCY,
                             GST_CLOCK_TIME_IS_VALID (most) ? most + LATENCY : most);
    }
  return TRUE;
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstGTensorCaptions *self = GST_GTENSOR_CAPTIONS (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_value_copy (&self->values[id], value);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstGTensorCaptions *self = GST_GTENSOR_CAPTIONS (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_value_copy (value, &self->values[id]);
}

static void
finalize (GObject *object)
{
  GstGTensorCaptions *self = GST_GTENSOR_CAPTIONS (object);

  for (int id = 1; id < N_PROPS; id++)
    g_value_unset (&self->values[id]);
  g_array_unref (self->samples);
  g_object_unref (self->cancellable);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (gst_gtensor_captions_parent_class)->finalize (object);
}

static void
gst_gtensor_captions_class_init (GstGTensorCaptionsClass *klass)
{
  const GParamFlags usual = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  const GParamFlags live = usual | GST_PARAM_MUTABLE_PLAYING,
                    early = usual | GST_PARAM_MUTABLE_READY;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  object_class->get_property = get_property;
  object_class->set_property = set_property;
  object_class->finalize = finalize;
  properties[PROP_LANGUAGE] = g_param_spec_string (
      "language", NULL, "The code of the spoken language; by default it is detected", NULL, live);
  properties[PROP_TRANSLATE] =
      g_param_spec_boolean ("translate", NULL, "Write English, whatever is spoken", FALSE, live);
  properties[PROP_PROMPT] =
      g_param_spec_string ("prompt", NULL, "A text whose names and spelling to follow", NULL, live);
  properties[PROP_MODEL] =
      g_param_spec_string ("model", NULL, "The folder of a Whisper model", NULL, early);
  properties[PROP_PRECISION] =
      g_param_spec_enum ("precision", NULL, "How exactly the model computes",
                         G_TYPE_TENSOR_PRECISION, G_TENSOR_PRECISION_EXACT, early);
  properties[PROP_PUSH_PROVISIONAL] = g_param_spec_boolean (
      "push-provisional", NULL, "Push provisional text too, in droppable buffers", FALSE, live);
  g_object_class_install_properties (object_class, N_PROPS, properties);

  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &source_template);
  gst_element_class_set_static_metadata (element_class, "Live captions", "Filter/Audio/Text",
                                         "Turns speech into timed text with Whisper", "GTensor");
}

static void
gst_gtensor_captions_init (GstGTensorCaptions *self)
{
  for (int id = 1; id < N_PROPS; id++)
    g_value_init (&self->values[id], properties[id]->value_type);
  self->samples = g_array_new (FALSE, FALSE, sizeof (float));
  self->cancellable = g_cancellable_new ();
  g_mutex_init (&self->mutex);
  g_cond_init (&self->changed);

  self->sink = gst_pad_new_from_static_template (&sink_template, "sink");
  gst_pad_set_chain_function (self->sink, chain);
  gst_pad_set_event_function (self->sink, handle_event);
  gst_element_add_pad (GST_ELEMENT (self), self->sink);

  self->source = gst_pad_new_from_static_template (&source_template, "src");
  gst_pad_use_fixed_caps (self->source);
  gst_pad_set_activatemode_function (self->source, activate_source);
  gst_pad_set_query_function (self->source, answer_query);
  gst_element_add_pad (GST_ELEMENT (self), self->source);
}

static gboolean
register_element (GstPlugin *plugin)
{
  return gst_element_register (plugin, "gtensorcaptions", GST_RANK_NONE,
                               gst_gtensor_captions_get_type ());
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, gtensor, "Speech to text with GTensor",
                   register_element, VERSION, "MIT/X11", "GTensor", "GTensor")
