#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/tasks/text/batches.h"

/* In float64, where a sigmoid still tells large logits apart. */
static GtTensor *
score_all (const GtTextCall *call, const GtProgress *progress, GError **error)
{
  g_autoptr (GtTensor) logits = gt_text_run (call, progress, error);
  GtTensor *scores =
      logits != NULL ? gt_tensor_new (GT_FLOAT64, gt_tensor_sizes (logits), error) : NULL;

  for (gint64 start = 0; scores != NULL && start < scores->numel; start += scores->sizes[1])
    gt_score (call->options.score_function, (float *) gt_tensor_data (logits) + start,
              (double *) gt_tensor_data (scores) + start, scores->sizes[1]);
  return scores;
}

GtTensor *
gt_text_score (const GtTextCall *call, const GtProgress *progress, GError **error)
{
  g_autoptr (GtTensor) scores = score_all (call, progress, error);

  return scores != NULL ? gt_cpu_clone (scores, GT_FLOAT32, error) : NULL;
}

GArray *
gt_text_classify (const GtTextCall *call, const GtProgress *progress, GError **error)
{
  g_autoptr (GtTensor) logits = gt_text_run (call, progress, error);

  return logits != NULL ? gt_predict_classes (call->options.score_function, gt_tensor_data (logits),
                                              logits->numel, call->options.labels, 0, error)
                        : NULL;
}

GArray *
gt_text_rank (const GtTextCall *call, const GtProgress *progress, GError **error)
{
  g_autoptr (GtTensor) scores = score_all (call, progress, error);
  if (scores == NULL)
    return NULL;

  gint64 n_texts = scores->sizes[0], n_classes = scores->sizes[1];
  if (n_classes > 2)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("ranking needs a network of one or two classes, not %" PRId64),
                         n_classes);

  GArray *ranking = gt_predictions_new (n_texts, error);
  for (gint64 i = 0; ranking != NULL && i < n_texts; i++)
    {
      GtPrediction text = { g_strdup (call->texts[i]), i,
                            ((double *) gt_tensor_data (scores))[(i + 1) * n_classes - 1] };

      g_array_append_val (ranking, text);
    }
  if (ranking != NULL)
    gt_predictions_sort (ranking);
  return ranking;
}
