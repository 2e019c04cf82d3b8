#include "gtensor/tasks/generation/generation.h"

#include "gtensor/cpu/random/random.h"

#include <math.h>

/* The fraction of a reply's progress that its prompt takes. */
#define PROMPT_UNTIL 0.5
/* More than any tokenizer puts around a text. */
#define SPECIAL_TOKENS_ROOM 256

void
gt_generation_clear (GtGeneration *self)
{
  gt_unref (self->generator);
  gt_generation_options_clear (&self->options);
  g_free (self->text);
  gt_unref (self->sequence);
  g_clear_pointer (&self->messages, g_array_unref);
}

gint64
gt_generation_get_context_length (const GtGeneration *self)
{
  return MIN (self->options.context_length, self->generator->options.context_length);
}

gboolean
gt_generation_refuse_logits (const GtGeneration *self, GError **error)
{
  return gt_fail (error, GT_ERROR_INVALID_FILE,
                  _ ("%s: the network gave logits that are not finite"), self->generator->name);
}

gboolean
gt_generation_encode (const GtGeneration *self, gint64 limit, GtEncoding *out,
                      GCancellable *cancellable, GError **error)
{
  /* The cut only saves reading a long text to its end. */
  GtEncodeOptions options = { .parses_special_tokens = self->options.parses_special_tokens,
                              .max_length = limit + SPECIAL_TOKENS_ROOM };

  return gt_tokenizer_encode (self->generator->tokenizer, self->text, -1, NULL, 0, &options, out,
                              &(GtProgress){ cancellable }, error)
         && ((gint64) out->length <= limit
             || gt_fail (error, GT_ERROR_ARGUMENT,
                         _ ("the text is too long for the context of %" PRId64 " tokens"),
                         gt_generation_get_context_length (self)));
}

/* The state of one reply. */
typedef struct
{
  GtGeneration *call;
  GtSampler sampler;
  GtReplyText text;
  /* NULL without a schema. */
  GtConstraint *constraint;
  GtRandomState random;
  /* The most tokens that it may have. */
  gint64 limit;
} Reply;

static void
reply_clear (Reply *reply)
{
  gt_sampler_clear (&reply->sampler);
  gt_reply_text_clear (&reply->text);
  gt_unref (reply->constraint);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reply, reply_clear)

static GtConstraint *
constraint_new (GtTextGenerator *generator, const char *json, GError **error)
{
  g_autoptr (GtSchema) schema = gt_schema_new (json, error);

  if (schema == NULL)
    {
      gt_error_name_operation (error, "json-schema");
      return NULL;
    }

  GtTokenTrie *tokens = gt_text_generator_get_token_trie (generator, error);
  return tokens != NULL ? gt_constraint_new (schema, tokens) : NULL;
}

static gboolean
reply_init (Reply *reply, GtGeneration *call, gint64 n_prompt, gboolean continues, GError **error)
{
  const GtGenerationOptions *options = &call->options;
  GtTextGenerator *generator = call->generator;

  *reply = (Reply){
    .call = call,
    /* A stop string could cut JSON short. */
    .text = { generator->tokenizer, options->json_schema == NULL ? options->stop_strings : NULL,
              call->write, call->data },
    .random = { (guint64) options->seed },
    .limit = MIN (options->max_tokens, gt_generation_get_context_length (call) - n_prompt),
  };
  if (options->seed < 0 && options->sampling.temperature > 0)
    reply->random = gt_generator_advance (
        gt_generator_get_default (), gt_random_count_blocks (GT_FLOAT64, n_prompt + reply->limit));
  gt_reply_text_start (&reply->text, continues);
  return gt_sampler_init (&reply->sampler, &options->sampling,
                          gt_language_model_get_info (generator->model)->vocabulary_size, error)
         && (options->json_schema == NULL
             || (reply->constraint = constraint_new (generator, options->json_schema, error))
                    != NULL);
}

/* Rules out the tokens that may not come next. Returns FALSE if only the end may, or nothing. */
static gboolean
mask (Reply *reply, float *logits)
{
  const GtTextGenerator *generator = reply->call->generator;
  int n_tokens = reply->call->info.reply_tokens;
  gboolean may_end = reply->constraint != NULL ? gt_constraint_is_complete (reply->constraint)
                                               : n_tokens >= reply->call->options.min_tokens;
  float ends[GT_MAX_END_IDS];

  for (guint i = 0; i < generator->n_end_ids; i++)
    ends[i] = may_end ? logits[generator->end_ids[i]] : -INFINITY;
  if (reply->constraint != NULL
      && gt_constraint_mask (reply->constraint, logits, reply->sampler.n_logits,
                             reply->limit - n_tokens)
             == 0)
    return FALSE;
  for (guint i = 0; i < generator->n_end_ids; i++)
    logits[generator->end_ids[i]] = ends[i];
  return TRUE;
}

static gboolean
is_end (const GtTextGenerator *generator, gint32 id)
{
  for (guint i = 0; i < generator->n_end_ids; i++)
    if (generator->end_ids[i] == id)
      return TRUE;
  return FALSE;
}

/* Chooses the next token and writes its text, unless it is the end. Sets any @reason to stop. */
static gboolean
step (Reply *reply, float *logits, gint32 *id, GtStopReason *reason, GError **error)
{
  GtGeneration *call = reply->call;
  double draw = 0;

  *reason = GT_STOP_END_OF_TEXT;
  if (!mask (reply, logits))
    return TRUE;

  /* By position, so that the turns of a chat differ under one seed. */
  if (call->options.sampling.temperature > 0)
    gt_random_read_uniform (&draw, reply->random, call->sequence->ids->len, 1);
  *id = gt_sampler_choose (&reply->sampler, logits, draw);
  if (*id < 0)
    return gt_generation_refuse_logits (call, error);
  if (is_end (call->generator, *id))
    return TRUE;

  gt_sampler_see (&reply->sampler, id, 1);
  if (reply->constraint != NULL)
    gt_constraint_accept (reply->constraint, *id);
  if (!gt_reply_text_push (&reply->text, *id, error))
    return FALSE;

  int n_tokens = ++call->info.reply_tokens;
  *reason = reply->text.is_stopped                 ? GT_STOP_STRING
            : n_tokens < reply->limit              ? GT_STOP_NONE
            : n_tokens == call->options.max_tokens ? GT_STOP_MAX_TOKENS
                                                   : GT_STOP_CONTEXT_FULL;
  return TRUE;
}

/* Takes @first_logits. */
static gboolean
write_reply (Reply *reply, GtTensor *first_logits, const GtProgress *progress, GError **error)
{
  GtProgress silent = { gt_progress_get_cancellable (progress) };
  GtProgressRange range = { PROMPT_UNTIL, 1 };
  GtReplyInfo *info = &reply->call->info;
  g_autoptr (GtTensor) logits = first_logits;
  GtStopReason reason;
  gint32 id;

  for (;;)
    {
      if (!step (reply, gt_tensor_data (logits), &id, &reason, error)
          || (reply->constraint != NULL && !gt_constraint_check (reply->constraint, error)))
        return FALSE;
      if (reason != GT_STOP_NONE)
        break;

      double fraction = info->reply_tokens / (double) reply->limit;
      g_clear_pointer (&logits, gt_unref);
      if (!gt_progress_step (progress, gt_progress_range_at (range, fraction), error)
          || (logits = gt_sequence_extend (reply->call->sequence, &id, 1, &silent, error)) == NULL)
        return FALSE;
    }

  if (reply->constraint != NULL && !gt_constraint_is_complete (reply->constraint))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("no reply that the schema accepts fits in %" PRId64 " tokens"),
                    reply->limit);
  gt_reply_text_end (&reply->text);
  info->stop_reason = reply->text.is_stopped ? GT_STOP_STRING : reason;
  return TRUE;
}

static double
seconds_since (gint64 time)
{
  return (double) (g_get_monotonic_time () - time) / G_TIME_SPAN_SECOND;
}

gboolean
gt_generation_reply (GtGeneration *self, const gint32 *ids, gint64 n_ids, gboolean continues,
                     gint64 start_time, const GtProgress *progress, GError **error)
{
  g_auto (GtPrecisionScope) scope = gt_precision_enter (self->options.precision);
  g_auto (Reply) reply = { NULL };
  GtProgressPart reading;

  if (!reply_init (&reply, self, n_ids, continues, error))
    return FALSE;

  /* The cache has no logits, so at least the last token runs again. */
  gint64 n_cached = gt_sequence_keep_prefix (self->sequence, ids, n_ids - 1);
  self->info.prompt_tokens = (int) n_ids;
  self->info.cached_tokens = (int) n_cached;
  gt_progress_part_init (&reading, progress, 0, PROMPT_UNTIL);

  GtTensor *logits = gt_sequence_extend (self->sequence, ids + n_cached, n_ids - n_cached,
                                         &reading.progress, error);
  if (logits == NULL)
    return FALSE;
  gt_sampler_see (&reply.sampler, ids, n_ids);
  self->info.prompt_seconds = seconds_since (start_time);

  gint64 reply_time = g_get_monotonic_time ();
  gboolean ok = write_reply (&reply, logits, progress, error);
  self->info.reply_seconds = seconds_since (reply_time);
  return ok;
}

gboolean
gt_generation_complete (GtGeneration *self, const GtProgress *progress, GError **error)
{
  gint64 start_time = g_get_monotonic_time ();
  const gint32 *start_id = &self->generator->start_id;
  gint64 limit = gt_generation_get_context_length (self) - 1;
  g_auto (GtEncoding) prompt = { 0 };

  if (!gt_generation_encode (self, limit, &prompt, gt_progress_get_cancellable (progress), error))
    return FALSE;
  if (prompt.length == 0 && *start_id < 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the prompt is empty"));

  self->sequence = gt_sequence_new (self->generator->model);
  gboolean ok = gt_generation_reply (self, prompt.length > 0 ? prompt.ids : start_id,
                                     MAX ((gint64) prompt.length, 1), self->text[0] != '\0',
                                     start_time, progress, error);
  g_clear_pointer (&self->sequence, gt_unref);
  return ok;
}
