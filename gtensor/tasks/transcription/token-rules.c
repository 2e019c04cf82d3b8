#include "gtensor/tasks/transcription/token-rules.h"

#include "gtensor/cpu/normalization/softmax.h"

#include <math.h>

GT_ISA_DECLARE (GtReductionKernel, gt_kernel_max);
GT_ISA_DECLARE (GtReductionKernel, gt_kernel_sum);

void
gt_find_probabilities (float *probabilities, const float *logits, gint64 count)
{
  GT_ISA_SELECT (gt_kernel_softmax)
      ->loops[GT_FLOAT32]((char *[]){ (char *) probabilities, (char *) logits },
                          (gint64[]){ count, count }, NULL, NULL);
}

static void
forbid (float *logits, gint64 start, gint64 end)
{
  for (gint64 id = start; id < end; id++)
    logits[id] = -INFINITY;
}

static void
forbid_each (float *logits, gint64 n_logits, const GArray *ids)
{
  for (guint i = 0; i < ids->len; i++)
    if (g_array_index (ids, gint64, i) < n_logits)
      logits[g_array_index (ids, gint64, i)] = -INFINITY;
}

static void
order_times (const GtTranscriber *transcriber, const gint32 *ids, gint64 n_ids, float *logits)
{
  gint64 first_time = transcriber->tokens.first_time, n_logits = transcriber->info->vocabulary_size;

  if (n_ids == 0)
    {
      forbid (logits, 0, first_time);
      forbid (logits, first_time + transcriber->max_first_time + 1, n_logits);
      return;
    }

  gint64 latest = n_ids - 1;
  while (ids[latest] < first_time)
    latest--;

  if (latest < n_ids - 1)
    forbid (logits, first_time, ids[latest] + 1);
  else if (n_ids == 1 || ids[n_ids - 2] >= first_time)
    forbid (logits, first_time, n_logits);
  else
    {
      /* A segment has just ended. The next may start at the same time. */
      forbid (logits, 0, transcriber->tokens.end);
      forbid (logits, first_time, ids[latest]);
    }
}

void
gt_apply_token_rules (const GtTranscriber *transcriber, const GArray *ids, gboolean has_times,
                      float *logits, float *probabilities)
{
  gint64 first_time = transcriber->tokens.first_time, n_logits = transcriber->info->vocabulary_size;
  float of_best_text, of_any_time;

  forbid (logits, transcriber->tokens.end + 1, has_times ? first_time : n_logits);
  forbid_each (logits, n_logits, transcriber->suppressed);
  if (ids->len == 0)
    forbid_each (logits, n_logits, transcriber->suppressed_first);
  if (has_times)
    order_times (transcriber, (const gint32 *) ids->data, ids->len, logits);
  gt_find_probabilities (probabilities, logits, n_logits);

  /* Neighbouring times share the probability of one event, so they count together. */
  GT_ISA_SELECT (gt_kernel_max)->folds[GT_FLOAT32](&of_best_text, probabilities, first_time);
  GT_ISA_SELECT (gt_kernel_sum)
      ->folds[GT_FLOAT32](&of_any_time, probabilities + first_time, n_logits - first_time);
  if (of_any_time > of_best_text)
    {
      forbid (logits, 0, first_time);
      gt_find_probabilities (probabilities, logits, n_logits);
    }
}
