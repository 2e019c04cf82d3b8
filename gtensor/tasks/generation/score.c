#include "gtensor/cpu/normalization/softmax.h"
#include "gtensor/tasks/generation/generation.h"

#include <math.h>

/* Of the logits that are held at once. */
#define PIECE_BYTES (32 << 20)

/* Runs @n_ids tokens, and scores the one after each. */
static gboolean
score_piece (const GtGeneration *self, GtKvCache *cache, const gint32 *ids, gint64 n_ids,
             float *scores, const GtProgress *progress, GError **error)
{
  gint64 n_logits = gt_language_model_get_info (self->generator->model)->vocabulary_size;
  g_autoptr (GtTensor) logits = gt_language_model_run (cache, ids, n_ids, n_ids, progress, error);
  g_autoptr (GtTensor) logs =
      logits != NULL ? gt_tensor_new (GT_FLOAT32, GT_INTS (n_ids, n_logits), error) : NULL;

  if (logs == NULL || !gt_softmax_run (logs, logits, 1, TRUE, error))
    return FALSE;
  for (gint64 i = 0; i < n_ids; i++)
    {
      if (ids[i + 1] >= n_logits)
        return gt_fail (error, GT_ERROR_INDEX,
                        _ ("the tokenizer gave token %d, but the model knows only %" PRId64),
                        ids[i + 1], n_logits);
      scores[i] = ((const float *) gt_tensor_data (logs))[i * n_logits + ids[i + 1]];
      if (isnan (scores[i]))
        return gt_generation_refuse_logits (self, error);
    }
  return TRUE;
}

GtTensor *
gt_generation_score (const GtGeneration *self, const GtProgress *progress, GError **error)
{
  g_auto (GtPrecisionScope) scope = gt_precision_enter (self->options.precision);
  GtLanguageModel *model = self->generator->model;
  gint64 row_bytes = gt_language_model_get_info (model)->vocabulary_size * (gint64) sizeof (float);
  gint64 n_rows = MAX (PIECE_BYTES / row_bytes, 1);
  g_auto (GtEncoding) text = { 0 };

  if (!gt_generation_encode (self, gt_generation_get_context_length (self), &text,
                             gt_progress_get_cancellable (progress), error))
    return NULL;

  gint64 count = MAX ((gint64) text.length - 1, 0);
  g_autoptr (GtTensor) scores = gt_tensor_new (GT_FLOAT32, GT_INTS (count), error);
  g_autoptr (GtKvCache) cache = gt_kv_cache_new (model);
  for (gint64 start = 0; scores != NULL && start < count; start += n_rows)
    {
      gint64 end = MIN (start + n_rows, count);
      GtProgressPart part;

      gt_progress_part_init (&part, progress, (double) start / (double) count,
                             (double) end / (double) count);
      if (!score_piece (self, cache, text.ids + start, end - start,
                        (float *) gt_tensor_data (scores) + start, &part.progress, error))
        return NULL;
    }
  return g_steal_pointer (&scores);
}
