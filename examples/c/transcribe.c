/* Writes down what is said in an audio or video file: transcribe-c MODEL FILE
 *
 * MODEL is the folder of a Whisper model. */
#include <gtensor/gtensor.h>
#include <locale.h>

static void
on_segment_added (GTensorTranscriber *transcriber, GTensorSegment *segment,
                  GTensorTranscript *transcript, gpointer data)
{
  g_print ("%.0f s: %s\n", g_tensor_segment_get_start (segment),
           g_tensor_segment_get_text (segment));
}

static gboolean
transcribe (const char *model, const char *path, GError **error)
{
  g_autoptr (GTensorTranscriber) transcriber =
      g_tensor_transcriber_new_from_file (model, G_TENSOR_PRECISION_EXACT, error);
  if (transcriber == NULL)
    return FALSE;
  g_signal_connect (transcriber, "segment-added", G_CALLBACK (on_segment_added), NULL);

  g_autoptr (GTensorTranscript) transcript =
      g_tensor_transcriber_transcribe_file (transcriber, path, error);
  return transcript != NULL;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  if (argc != 3)
    {
      g_printerr ("Usage: %s MODEL FILE\n", argv[0]);
      return EXIT_FAILURE;
    }
  if (transcribe (argv[1], argv[2], &error))
    return EXIT_SUCCESS;
  g_printerr ("%s\n", error->message);
  return EXIT_FAILURE;
}
