/* A call that writes a transcript, and streams it to the caller. */
#include "gtensor/gobject/relay-private.h"
#include "gtensor/gobject/speech/transcriber-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/ops/dispatch/snapshot.h"

typedef struct
{
  GTensorTranscriber *transcriber;
  GTensorTranscript *transcript;
  /* Its data is the relay. */
  GtTranscription call;
  /* One of these two is the sound. */
  GFile *file;
  GtSnapshot *samples;
  int sample_rate;
} Request;

static void
send_segment (const GtSegment *segment, gpointer relay)
{
  GtSegment copy = { segment->start, segment->end, g_strdup (segment->text) };

  gt_relay_send (relay, g_memdup2 (&copy, sizeof copy));
}

static void
deliver (GtRelay *relay, gpointer request)
{
  g_autoptr (GTensorTranscriber) transcriber = g_object_ref (((Request *) request)->transcriber);
  g_autoptr (GTensorTranscript) transcript = g_object_ref (((Request *) request)->transcript);

  for (GtSegment *segment; (segment = gt_relay_take (relay)) != NULL; g_free (segment))
    {
      gt_transcriber_emit_segment (transcriber, gt_transcript_add (transcript, segment),
                                   transcript);
      g_free (segment->text);
    }
}

/* On the caller's side. */
static void
request_end (gpointer data)
{
  g_autofree Request *request = data;

  gt_relay_end (request->call.data);
  gt_transcript_end (request->transcript, request->call.language, request->call.duration);
  g_free (request->call.options.language);
  g_free (request->call.options.prompt);
  gt_unref (request->samples);
  g_clear_object (&request->file);
  g_object_unref (request->transcript);
  g_object_unref (request->transcriber);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_end)

static Request *
request_new (GTensorTranscriber *self, gpointer sound, int sample_rate, GError **error)
{
  g_autoptr (Request) request = g_new0 (Request, 1);

  request->transcriber = g_object_ref (self);
  request->transcript = g_object_new (G_TYPE_TENSOR_TRANSCRIPT, NULL);
  request->call.write = send_segment;
  request->call.data = gt_relay_new (deliver, request);
  request->sample_rate = sample_rate ?: GT_SPEECH_RATE;
  if (!gt_transcriber_prepare (self, &request->call, error))
    return NULL;
  if (G_IS_FILE (sound))
    {
      request->file = g_object_ref (sound);
      return g_steal_pointer (&request);
    }

  g_autoptr (GtTensor) core = gt_tensor_unwrap (sound);
  if (gt_sound_check (core, request->sample_rate, error))
    request->samples = gt_snapshot_new (core, error);
  return gt_checked (request->samples != NULL, "transcribe", error) ? g_steal_pointer (&request)
                                                                    : NULL;
}

static GtAudioReader *
open_sound (const Request *request, GCancellable *cancellable, GError **error)
{
  if (request->file != NULL)
    return gt_audio_reader_open (request->file, GT_SPEECH_FORMAT, cancellable, error);

  g_autoptr (GtTensor) samples = gt_snapshot_get (request->samples, error);
  return samples != NULL
             ? gt_audio_reader_new (samples, request->sample_rate, GT_SPEECH_FORMAT, error)
             : NULL;
}

static gpointer
run (gpointer data, const GtProgress *progress, GError **error)
{
  Request *request = data;
  g_autoptr (GtAudioReader) reader = open_sound (request, progress->cancellable, error);

  return reader != NULL && gt_transcription_run (&request->call, reader, progress, error)
             ? g_object_ref (request->transcript)
             : NULL;
}

static const GtJobClass job = { .run = run,
                                .free_data = request_end,
                                .free_result = g_object_unref };

GTensorTranscript *
gt_transcriber_call (GTensorTranscriber *self, gpointer sound, int sample_rate,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (Request) request = request_new (self, sound, sample_rate, error);

  return request != NULL ? run (request, &(GtProgress){ cancellable }, error) : NULL;
}

void
gt_transcriber_start (GTensorTranscriber *self, gpointer sound, int sample_rate,
                      const GtAsyncCall *call)
{
  GError *error = NULL;
  Request *request = request_new (self, sound, sample_rate, &error);

  if (request == NULL)
    {
      gt_job_refuse (&job, self, error, call);
      return;
    }
  gt_relay_attach (request->call.data);
  gt_job_start (&job, self, request, call);
}

GTensorTranscript *
gt_transcriber_finish (GTensorTranscriber *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&job, self, result, error);
}
