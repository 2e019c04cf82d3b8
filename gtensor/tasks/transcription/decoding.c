/* The thresholds and the temperatures are those of Whisper's paper. */
#include "gtensor/tasks/transcription/decoding.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/tasks/transcription/log-mel.h"
#include "gtensor/tasks/transcription/token-rules.h"

#include <math.h>

#define MAX_COMPRESSION 2.4
#define MIN_LOG_PROBABILITY (-1.0)
#define MAX_NO_SPEECH 0.6
#define N_FALLBACKS 5

/* The fraction of a window's progress that the encoder takes. */
#define ENCODER_UNTIL 0.7

static void
add_id (GArray *ids, gint32 id)
{
  g_array_append_val (ids, id);
}

/* Its last tokens, up to half of the context. */
static gboolean
encode_prompt (GtSpeechDecoder *self, const char *prompt, GCancellable *cancellable, GError **error)
{
  const GtTranscriber *transcriber = self->transcriber;
  g_autofree char *stripped = g_strstrip (g_strdup (prompt));
  g_autoptr (GString) text = g_string_append (g_string_new (" "), stripped);
  g_auto (GtEncoding) encoding = { 0 };

  if (stripped[0] == '\0')
    return TRUE;
  /* The tokenizer does not take times for special, and would parse their spelling. */
  g_string_replace (text, "<|", "< |", 0);
  if (!gt_tokenizer_encode (transcriber->tokenizer, text->str, -1, NULL, 0,
                            &(GtEncodeOptions){ .omits_special_tokens = TRUE }, &encoding,
                            &(GtProgress){ cancellable }, error))
    return FALSE;

  gsize count = MIN (encoding.length, (gsize) transcriber->info->max_positions / 2 - 1);
  add_id (self->prompt, transcriber->tokens.previous);
  g_array_append_vals (self->prompt, encoding.ids + encoding.length - count, count);
  return TRUE;
}

gboolean
gt_speech_decoder_init (GtSpeechDecoder *self, const GtTranscriber *transcriber,
                        const char *language, gboolean translates, const char *prompt,
                        GCancellable *cancellable, GError **error)
{
  gint64 n_logits = transcriber->info->vocabulary_size;

  *self = (GtSpeechDecoder){
    .transcriber = transcriber,
    .cache = gt_kv_cache_new (transcriber->model),
    .prompt = g_array_new (FALSE, FALSE, sizeof (gint32)),
    .language = transcriber->is_multilingual ? -1 : 0,
    .translates = translates,
    /* So that the same sound always gives the same text. */
    .random = g_rand_new_with_seed (0),
  };
  if (translates && !transcriber->is_multilingual)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("%s: the model knows only English, and cannot translate"),
                    transcriber->name);
  if (language != NULL && language[0] != '\0'
      && (self->language = gt_transcriber_find_language (transcriber, language, error)) < 0)
    return FALSE;
  return (prompt == NULL || encode_prompt (self, prompt, cancellable, error))
         && gt_sampler_init (&self->sampler, &(GtSampling){ .top_p = 1, .repetition_penalty = 1 },
                             n_logits, error)
         && (self->probabilities = gt_alloc_n (n_logits, sizeof (float), error)) != NULL;
}

void
gt_speech_decoder_clear (GtSpeechDecoder *self)
{
  gt_unref (self->cache);
  g_clear_pointer (&self->prompt, g_array_unref);
  gt_sampler_clear (&self->sampler);
  gt_free (self->probabilities);
  g_clear_pointer (&self->random, g_rand_free);
}

void
gt_hypothesis_clear (GtHypothesis *self)
{
  g_clear_pointer (&self->ids, g_array_unref);
}

char *
gt_speech_decoder_spell (const GtSpeechDecoder *self, const gint32 *ids, gint64 n_ids,
                         GError **error)
{
  g_auto (GtDecodeStream) stream;

  gt_tokenizer_start_decoding (self->transcriber->tokenizer, FALSE, &stream);
  for (gint64 i = 0; i < n_ids; i++)
    if (ids[i] < self->transcriber->tokens.end && !gt_decode_stream_push (&stream, ids[i], error))
      return NULL;
  gt_decode_stream_flush (&stream);
  return gt_decode_stream_take_text (&stream);
}

/* A text that says the same again and again compresses well. */
static gboolean
check_repetition (const GtSpeechDecoder *self, GtHypothesis *hypothesis, GError **error)
{
  g_autofree char *text = gt_speech_decoder_spell (self, (const gint32 *) hypothesis->ids->data,
                                                   hypothesis->ids->len, error);
  if (text == NULL)
    return FALSE;

  g_autoptr (GZlibCompressor) zlib = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB, -1);
  gsize length = strlen (text), limit = (gsize) ((double) length / MAX_COMPRESSION);
  g_autofree char *packed = g_malloc (limit);
  hypothesis->is_repetitive =
      limit > 0
      && g_converter_convert (G_CONVERTER (zlib), text, length, packed, limit,
                              G_CONVERTER_INPUT_AT_END, &(gsize){ 0 }, &(gsize){ 0 }, NULL)
             == G_CONVERTER_FINISHED;
  return TRUE;
}

/* One window. */
typedef struct
{
  GtSpeechDecoder *decoder;
  const GtProgress *progress;
  gboolean has_times;
  int language;
  double no_speech;
  /* The length of the cache before the text, and the logits that follow that. */
  gint64 start;
  GtTensor *first_logits;
} Window;

static void
window_clear (Window *window)
{
  gt_unref (window->first_logits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Window, window_clear)

static GtTensor *
feed (const Window *window, const gint32 *ids, gint64 n_ids, GError **error)
{
  return gt_language_model_run (window->decoder->cache, ids, n_ids, 1, window->progress, error);
}

/* What follows the start token, without a prompt, tells the language and whether there is speech.
 */
static gboolean
detect_language (Window *window, GError **error)
{
  const GtTranscriber *transcriber = window->decoder->transcriber;
  const GtSpeechTokens *tokens = &transcriber->tokens;
  g_autoptr (GtTensor) logits = feed (window, &tokens->start, 1, error);
  float *probabilities = window->decoder->probabilities;
  if (logits == NULL)
    return FALSE;

  gt_find_probabilities (probabilities, gt_tensor_data (logits), logits->numel);
  window->no_speech = probabilities[tokens->no_speech];
  if (window->language >= 0)
    return TRUE;

  const float *scores = (const float *) gt_tensor_data (logits) + tokens->start + 1;
  window->language = 0;
  for (int i = 1; i < (int) transcriber->languages->len; i++)
    if (scores[i] > scores[window->language])
      window->language = i;
  return TRUE;
}

static gboolean
state_task (Window *window, GError **error)
{
  const GtSpeechDecoder *decoder = window->decoder;
  const GtSpeechTokens *tokens = &decoder->transcriber->tokens;
  g_autoptr (GArray) ids = g_array_copy (decoder->prompt);

  add_id (ids, tokens->start);
  if (decoder->transcriber->is_multilingual)
    {
      add_id (ids, tokens->start + 1 + window->language);
      add_id (ids, decoder->translates ? tokens->translate : tokens->transcribe);
    }
  if (!window->has_times)
    add_id (ids, tokens->no_times);
  gt_kv_cache_truncate (decoder->cache, 0);
  window->start = ids->len;
  return gt_replace (&window->first_logits,
                     feed (window, (const gint32 *) ids->data, ids->len, error));
}

/* @result starts zeroed. */
static gboolean
decode (const Window *window, double temperature, GtHypothesis *result, GError **error)
{
  GtSpeechDecoder *decoder = window->decoder;
  const GtTranscriber *transcriber = decoder->transcriber;
  gint64 n_positions = transcriber->info->max_positions;
  g_autoptr (GtTensor) logits = gt_cpu_clone (window->first_logits, GT_FLOAT32, error);
  GArray *ids = result->ids = g_array_new (FALSE, FALSE, sizeof (gint32));
  double sum = 0;

  result->language = window->language;
  decoder->sampler.sampling.temperature = temperature;
  gt_kv_cache_truncate (decoder->cache, window->start);
  while (logits != NULL)
    {
      gt_apply_token_rules (transcriber, ids, window->has_times, gt_tensor_data (logits),
                            decoder->probabilities);

      gint32 id = gt_sampler_choose (&decoder->sampler, gt_tensor_data (logits),
                                     g_rand_double (decoder->random));
      if (id < 0)
        return gt_fail (error, GT_ERROR_INVALID_FILE,
                        _ ("%s: the network gave logits that are not finite"), transcriber->name);
      sum += logf (decoder->probabilities[id]);
      result->log_probability = sum / (ids->len + 1);
      result->is_finished = id == transcriber->tokens.end;
      if (!result->is_finished)
        add_id (ids, id);

      /* Only a few scripts need more than half of the context, so a loop is cut there. */
      gboolean is_over = result->is_finished || window->start + ids->len >= n_positions;
      if ((is_over || ids->len == n_positions / 2) && !check_repetition (decoder, result, error))
        return FALSE;
      if (is_over || result->is_repetitive)
        return TRUE;
      gt_replace (&logits, feed (window, &id, 1, error));
    }
  return FALSE;
}

/* A repetition that ends by itself may have been spoken, so it beats an unlikely text. */
static int
rank (const GtHypothesis *hypothesis)
{
  if (hypothesis->is_repetitive)
    return hypothesis->is_finished ? 2 : 0;
  return hypothesis->log_probability >= MIN_LOG_PROBABILITY ? 3 : 1;
}

/* An unlikely text, whose tokens the model believes in less than in there being no speech. */
static gboolean
is_noise (const Window *window, const GtHypothesis *hypothesis)
{
  return hypothesis->log_probability < MIN (MIN_LOG_PROBABILITY, log (window->no_speech));
}

static gboolean
fall_back (const Window *window, GtHypothesis *best, GError **error)
{
  for (int i = 1; i <= N_FALLBACKS && rank (best) < 3; i++)
    {
      g_auto (GtHypothesis) next = { NULL };

      if (!decode (window, (double) i / N_FALLBACKS, &next, error))
        return FALSE;
      if (rank (&next) > rank (best)
          || (rank (&next) == rank (best) && next.log_probability > best->log_probability))
        {
          gt_hypothesis_clear (best);
          *best = next;
          next.ids = NULL;
        }
    }
  return TRUE;
}

gboolean
gt_speech_decoder_run (GtSpeechDecoder *self, const float *samples, gint64 n_samples,
                       gboolean has_times, GtHypothesis *result, const GtProgress *progress,
                       GError **error)
{
  const GtLanguageModelInfo *info = self->transcriber->info;
  GtProgressPart encoding;
  g_auto (Window) window = { self, &(GtProgress){ gt_progress_get_cancellable (progress) },
                             has_times, self->language };
  g_autoptr (GtTensor) frames =
      gt_log_mel (samples, n_samples, info->n_frames, info->n_mels, error);

  gt_progress_part_init (&encoding, progress, 0, ENCODER_UNTIL);
  if (frames == NULL || !gt_language_model_encode (self->cache, frames, &encoding.progress, error)
      || !detect_language (&window, error) || !state_task (&window, error)
      || !decode (&window, 0, result, error))
    return FALSE;
  if (result->is_repetitive && !is_noise (&window, result) && !fall_back (&window, result, error))
    return FALSE;
  if (is_noise (&window, result) || (result->is_repetitive && window.no_speech > MAX_NO_SPEECH))
    g_array_set_size (result->ids, 0);
  return TRUE;
}
