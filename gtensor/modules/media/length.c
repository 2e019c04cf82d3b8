#include "gtensor/modules/media/length.h"

/* In seconds, for a last frame that has no duration, and for rounding. */
#define SLACK 1.0
/* Some writers count the header too. */
#define RIFF_SLACK 128
/* A writer that cannot seek back leaves a size of about 2 GB or more. */
#define RIFF_UNKNOWN_SIZE 0x7fff0000

/* Those whose header states the duration. That of others is a guess, or comes from their end. */
static const char *const exact_types[] = {
  "audio/x-flac",     "audio/webm",  "video/webm",      "audio/x-matroska",
  "video/x-matroska", "audio/x-m4a", "video/quicktime", NULL,
};

static GstPadProbeReturn
note_time (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GtLengthCheck *self = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);

  if (GST_BUFFER_PTS_IS_VALID (buffer))
    {
      guint64 end = GST_BUFFER_PTS (buffer)
                    + (GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0);

      for (guint64 seen = self->reached;
           seen < end && !atomic_compare_exchange_weak (&self->reached, &seen, end);)
        continue;
    }
  return GST_PAD_PROBE_OK;
}

void
gt_length_check_watch (GtLengthCheck *self, GstPad *stream)
{
  gst_pad_add_probe (stream, GST_PAD_PROBE_TYPE_BUFFER, note_time, self, NULL);
}

/* The parser of WAV corrects the header's length to the file's, so it is read here. */
static gboolean
is_cut_wav (GFile *file, GCancellable *cancellable)
{
  g_autoptr (GFileInputStream) input = g_file_read (file, cancellable, NULL);
  struct
  {
    char magic[4];
    guint32 size;
  } header = { 0 };

  return input != NULL
         && g_input_stream_read_all (G_INPUT_STREAM (input), &header, sizeof header, NULL,
                                     cancellable, NULL)
         && memcmp (header.magic, "RIFF", 4) == 0 && header.size < RIFF_UNKNOWN_SIZE
         && g_seekable_seek (G_SEEKABLE (input), 0, G_SEEK_END, cancellable, NULL)
         && g_seekable_tell (G_SEEKABLE (input)) + RIFF_SLACK < header.size;
}

gboolean
gt_length_check_finish (const GtLengthCheck *self, GFile *file, double duration,
                        GCancellable *cancellable, GError **error)
{
  const char *type = g_quark_to_string (self->type) ?: "";
  double reached = (double) self->reached / GST_SECOND;
  gboolean is_cut = g_str_equal (type, "audio/x-wav")
                        ? is_cut_wav (file, cancellable)
                        : g_strv_contains (exact_types, type) && reached + SLACK < duration;

  return !is_cut
         || gt_media_fail (error, G_IO_ERROR_INVALID_DATA,
                           _ ("the file is cut short, and its sound ends after %.1f s"), reached);
}
