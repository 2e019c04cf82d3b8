#include "gtensor/tasks/predictions.h"

#include "gtensor/base/allocator.h"
#include "gtensor/tasks/labels.h"

#include <math.h>

/* A prediction with its label and its public object takes about this much. */
#define PREDICTION_BYTES 256
/* How far from 1 the sum of probabilities may be, after rounding to 8 or 16 bits. */
#define SUM_TOLERANCE 1e-2

static void
prediction_clear (gpointer prediction)
{
  g_free (((GtPrediction *) prediction)->label);
}

GArray *
gt_predictions_new (gint64 capacity, GError **error)
{
  if (!gt_check_headroom (capacity, PREDICTION_BYTES, error))
    return NULL;

  GArray *predictions = g_array_new (FALSE, FALSE, sizeof (GtPrediction));
  g_array_set_clear_func (predictions, prediction_clear);
  return predictions;
}

static int
compare_scores (gconstpointer left, gconstpointer right)
{
  double a = ((const GtPrediction *) left)->score, b = ((const GtPrediction *) right)->score;

  return isnan (a) || isnan (b) ? !!isnan (a) - !!isnan (b) : (a < b) - (a > b);
}

void
gt_predictions_sort (GArray *predictions)
{
  g_array_sort (predictions, compare_scores);
}

GtScoreFunction
gt_score_function_read (GtConfig *config, gint64 n_classes)
{
  static const char *const problems[] = { "single_label_classification",
                                          "multi_label_classification", "regression", NULL };
  static const GtScoreFunction functions[] = { GT_SCORE_SOFTMAX, GT_SCORE_SIGMOID, GT_SCORE_NONE };
  GtScoreFunction function = functions[gt_config_get_choice (config, "problem_type", problems)];

  if (function != GT_SCORE_SOFTMAX)
    return function;
  if (n_classes <= 0 || config->object == NULL || gt_network_get_name (config->object) == NULL)
    return GT_SCORE_AUTO;
  return n_classes == 1 ? GT_SCORE_SIGMOID : GT_SCORE_SOFTMAX;
}

static GtScoreFunction
guess_function (const float *values, gint64 n_classes)
{
  double sum = 0;

  if (n_classes == 1)
    return GT_SCORE_SIGMOID;
  for (gint64 i = 0; i < n_classes; i++)
    sum += values[i] >= 0 ? values[i] : INFINITY;
  return fabs (sum - 1) < SUM_TOLERANCE ? GT_SCORE_NONE : GT_SCORE_SOFTMAX;
}

void
gt_score (GtScoreFunction function, const float *logits, double *scores, gint64 n_classes)
{
  double highest = -INFINITY, sum = 0;

  if (function == GT_SCORE_AUTO)
    function = guess_function (logits, n_classes);
  for (gint64 i = 0; i < n_classes; i++)
    {
      scores[i] = function == GT_SCORE_SIGMOID ? 1 / (1 + exp (-(double) logits[i])) : logits[i];
      highest = fmax (highest, scores[i]);
    }
  if (function != GT_SCORE_SOFTMAX)
    return;
  for (gint64 i = 0; i < n_classes; i++)
    sum += scores[i] = exp (scores[i] - highest);
  for (gint64 i = 0; i < n_classes; i++)
    scores[i] /= sum;
}

GArray *
gt_predict_classes (GtScoreFunction function, const float *logits, gint64 n_classes,
                    const GPtrArray *labels, gint64 top_k, GError **error)
{
  if (!gt_labels_check (labels, n_classes, error))
    return NULL;

  gt_autofree double *scores = gt_alloc_n (n_classes, sizeof *scores, error);
  GArray *predictions = scores != NULL ? gt_predictions_new (n_classes, error) : NULL;
  if (predictions == NULL)
    return NULL;

  gt_score (function, logits, scores, n_classes);
  for (gint64 i = 0; i < n_classes; i++)
    g_array_append_vals (predictions, &(GtPrediction){ .index = i, .score = scores[i] }, 1);
  gt_predictions_sort (predictions);
  if (top_k > 0 && top_k < n_classes)
    g_array_set_size (predictions, top_k);
  for (guint i = 0; i < predictions->len; i++)
    {
      GtPrediction *prediction = &g_array_index (predictions, GtPrediction, i);

      prediction->label = gt_labels_get (labels, prediction->index);
    }
  return predictions;
}
