/* speech-driver mel N_MELS SAMPLES OUTPUT
 * speech-driver exact|int8 MODEL SAMPLES OUTPUT ID...
 * speech-driver transcribe|translate MODEL SAMPLES times|plain PROMPT
 *
 * Shows what a transcript hides: the log-mel input, the logits after each id, or the language and
 * the ids of one window. The files are raw float32. */
#include "gtensor/tasks/transcription/decoding.h"
#include "gtensor/tasks/transcription/log-mel.h"

#include <stdio.h>

#define N_FRAMES 3000

static gboolean
append (FILE *file, GtTensor *taken)
{
  g_autoptr (GtTensor) tensor = taken;

  return tensor != NULL
         && fwrite (gt_tensor_data (tensor), gt_tensor_n_bytes (tensor), 1, file) == 1;
}

/* The first ids go in together, and the rest one by one. */
static gboolean
write_logits (const GtTranscriber *whisper, const float *samples, gint64 n_samples, char **words,
              FILE *file, GError **error)
{
  g_autoptr (GtKvCache) cache = gt_kv_cache_new (whisper->model);
  g_autoptr (GtTensor) frames =
      gt_log_mel (samples, n_samples, whisper->info->n_frames, whisper->info->n_mels, error);
  guint n_ids = g_strv_length (words);
  g_autofree gint32 *ids = g_new0 (gint32, n_ids);
  gboolean ok = frames != NULL && gt_language_model_encode (cache, frames, NULL, error);

  for (guint i = 0; i < n_ids; i++)
    ids[i] = (gint32) g_ascii_strtoll (words[i], NULL, 10);
  for (guint first = 0, count = n_ids / 2; ok && first < n_ids; first += count, count = 1)
    ok = append (file, gt_language_model_run (cache, ids + first, count, count, NULL, error));
  return ok;
}

static gboolean
print_ids (const GtTranscriber *whisper, const float *samples, gint64 n_samples, char **argv,
           GError **error)
{
  g_auto (GtSpeechDecoder) decoder = { NULL };
  g_auto (GtHypothesis) result = { NULL };

  if (!gt_speech_decoder_init (&decoder, whisper, NULL, g_str_equal (argv[1], "translate"), argv[5],
                               NULL, error)
      || !gt_speech_decoder_run (&decoder, samples, n_samples, g_str_equal (argv[4], "times"),
                                 &result, NULL, error))
    return FALSE;
  puts (whisper->languages->pdata[result.language]);
  for (guint i = 0; i < result.ids->len; i++)
    printf ("%d\n", g_array_index (result.ids, gint32, i));
  return TRUE;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

static gboolean
run (char **argv, GError **error)
{
  g_autoptr (GMappedFile) input = g_mapped_file_new (argv[3], FALSE, error);
  if (input == NULL)
    return FALSE;

  const float *samples = (const float *) g_mapped_file_get_contents (input);
  gint64 n_samples = (gint64) (g_mapped_file_get_length (input) / sizeof (float));
  g_autoptr (FILE) output = g_str_has_prefix (argv[1], "trans") ? NULL : fopen (argv[4], "wb");
  if (g_str_equal (argv[1], "mel"))
    return append (output, gt_log_mel (samples, n_samples, N_FRAMES,
                                       g_ascii_strtoll (argv[2], NULL, 10), error));

  g_autoptr (GFile) model = g_file_new_for_path (argv[2]);
  g_autoptr (GtTranscriber) whisper = gt_transcriber_load (
      model, g_str_equal (argv[1], "int8") ? GT_PRECISION_INT8 : GT_PRECISION_EXACT, NULL, error);
  return whisper != NULL
         && (output != NULL ? write_logits (whisper, samples, n_samples, argv + 5, output, error)
                            : print_ids (whisper, samples, n_samples, argv, error));
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (run (argv, &error))
    return EXIT_SUCCESS;
  fprintf (stderr, "%s\n", error != NULL ? error->message : "cannot write");
  return EXIT_FAILURE;
}
