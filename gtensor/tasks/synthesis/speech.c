#include "gtensor/tasks/synthesis/speech.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/operators.h"
#include "gtensor/tasks/synthesis/clauses.h"
#include "gtensor/tasks/synthesis/espeak.h"
#include "gtensor/text/characters.h"

/* A sentence with more phonemes ends at its next clause. The network's memory grows with their
 * square, and it never learnt much longer ones. */
#define LONG_SENTENCE 300
/* In seconds. The network leaves next to none. */
#define SENTENCE_PAUSE 0.2

typedef struct
{
  const GtSpeech *call;
  GtEspeak espeak;
  gint64 speaker;
  /* The text that is left. */
  const char *rest;
} Run;

static void
run_clear (Run *run)
{
  gt_espeak_clear (&run->espeak);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static gboolean
find_speaker (Run *run, GError **error)
{
  const GtVoice *voice = run->call->voice;
  const char *name = run->call->options.speaker;
  guint index = voice->default_speaker;

  if (name == NULL || g_ptr_array_find_with_equal_func (voice->speakers, name, g_str_equal, &index))
    run->speaker = index;
  else if (!g_ascii_string_to_signed (name, 10, 0, voice->speakers->len - 1, &run->speaker, NULL))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("%s: “%s” is neither a speaker’s name nor a number below %u"),
                    voice->network.name, name, voice->speakers->len);
  return TRUE;
}

static gboolean
add_clause (Run *run, const GtClause *clause, GString *phonemes, GCancellable *cancellable,
            GError **error)
{
  if (run->call->voice->espeak_voice == NULL)
    {
      g_autofree char *letters = gt_utf8_to_lower (clause->start, clause->end - clause->start);

      g_string_append (phonemes, g_strdelimit (letters, "\t\r\n", ' '));
      return TRUE;
    }
  if (!gt_espeak_phonemize (&run->espeak, clause->start, clause->end, phonemes, cancellable, error))
    return FALSE;
  if (clause->mark != 0)
    g_string_append_c (phonemes, clause->mark);
  return TRUE;
}

/* Takes the next sentence off the text. @start is where that began, or NULL after the last. */
static gboolean
read_sentence (Run *run, GString *phonemes, const char **start, GCancellable *cancellable,
               GError **error)
{
  gboolean has_dotted_ordinals = !g_str_has_prefix (run->call->voice->espeak_voice ?: "", "en");
  GtClause clause = { NULL };

  while (!clause.ends_sentence && g_utf8_strlen (phonemes->str, -1) < LONG_SENTENCE
         && gt_find_clause (run->rest, has_dotted_ordinals, &clause))
    {
      if (*start == NULL)
        *start = clause.start;
      else
        g_string_append_c (phonemes, ' ');
      run->rest = clause.end;
      if (!add_clause (run, &clause, phonemes, cancellable, error))
        return FALSE;
    }
  return TRUE;
}

static GtTensor *
gt_copy_array (GtDType dtype, gconstpointer values, GtInts sizes, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);

  if (tensor != NULL)
    memcpy (gt_tensor_data (tensor), values, gt_tensor_n_bytes (tensor));
  return tensor;
}

static GtTensor *
synthesize (const Run *run, const GArray *ids, const GtProgress *progress, GError **error)
{
  const GtVoice *voice = run->call->voice;
  const GtSpeechOptions *options = &run->call->options;
  const float scales[] = { (float) (voice->noise_scale * options->variation),
                           (float) (voice->length_scale / options->speed),
                           (float) (voice->duration_noise * options->variation) };
  GtSteps *steps = &(GtSteps){ NULL };
  GtTensor *inputs[GT_N_VOICE_INPUTS] = {
    [GT_VOICE_IDS] = DO (copy_array, GT_INT64, ids->data, GT_INTS (1, ids->len)),
    [GT_VOICE_LENGTH] = DO (copy_array, GT_INT64, &(gint64){ ids->len }, GT_INTS (1)),
    [GT_VOICE_SCALES] = DO (copy_array, GT_FLOAT32, scales, GT_INTS (G_N_ELEMENTS (scales))),
    [GT_VOICE_SPEAKER] = DO (copy_array, GT_INT64, &run->speaker, GT_INTS (1)),
  };
  GtTensor *sound = NULL;

  if (steps->first_error == NULL)
    gt_task_network_run (&voice->network, voice->inputs, inputs, GT_N_VOICE_INPUTS, &sound,
                         progress, &steps->latest_error);
  sound = gt_steps_keep (steps, sound);
  sound = DO (pad, DO (reshape, sound, GT_INTS (-1)),
              GT_INTS (0, (gint64) (SENTENCE_PAUSE * voice->sample_rate / options->speed)),
              GT_PAD_MODE_CONSTANT, NULL);
  return gt_steps_return (steps, sound, error);
}

static gboolean
write_sentence (const Run *run, GtTensor *samples, const char *start, GError **error)
{
  g_autofree char *text = g_strndup (start, run->rest - start);
  g_autoptr (GtTensor) copy = gt_cpu_clone (samples, GT_FLOAT32, error);

  if (copy != NULL)
    run->call->write (copy, text, run->call->data);
  return copy != NULL;
}

GtTensor *
gt_speech_run (const GtSpeech *self, const GtProgress *progress, GError **error)
{
  g_auto (GtPrecisionScope) scope = gt_precision_enter (self->options.precision);
  g_auto (Run) run = { self, .rest = self->text };
  g_autoptr (GPtrArray) sentences = g_ptr_array_new_with_free_func (gt_unref);
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  double length = (double) strlen (self->text);
  const char *invalid;

  if (!g_utf8_validate (self->text, -1, &invalid))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the text is not valid UTF-8 at byte %zu"),
                         (gsize) (invalid - self->text));
  if (!find_speaker (&run, error)
      || (self->voice->espeak_voice != NULL
          && !gt_espeak_start (&run.espeak, self->voice->espeak_voice, error)))
    return NULL;

  while (!g_cancellable_set_error_if_cancelled (cancellable, error))
    {
      g_autoptr (GString) phonemes = g_string_new (NULL);
      const char *start = NULL;
      GtProgressPart part;

      if (!read_sentence (&run, phonemes, &start, cancellable, error))
        return NULL;
      if (start == NULL)
        return sentences->len > 0 ? gt_cat (
                   (GtTensors){ (GtTensor **) sentences->pdata, sentences->len }, 0, error)
                                  : gt_tensor_new (GT_FLOAT32, GT_INTS (0), error);

      g_autoptr (GArray) ids = gt_voice_encode (self->voice, phonemes->str);
      if (ids->len == 0)
        continue;
      gt_progress_part_init (&part, progress, (double) (start - self->text) / length,
                             (double) (run.rest - self->text) / length);

      GtTensor *samples = synthesize (&run, ids, &part.progress, error);
      g_ptr_array_add (sentences, samples);
      if (samples == NULL || !write_sentence (&run, samples, start, error))
        return NULL;
    }
  return NULL;
}
