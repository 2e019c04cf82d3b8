/* From a network's logits to scored and labelled results. */
#pragma once

#include "gtensor/io/config-file.h"

/* GTensorScoreFunction documents these and shares their values. */
typedef enum
{
  GT_SCORE_AUTO,
  GT_SCORE_SOFTMAX,
  GT_SCORE_SIGMOID,
  GT_SCORE_NONE,
} GtScoreFunction;

typedef struct
{
  double left, top, right, bottom;
} GtBox;

typedef struct
{
  char *label;
  gint64 index;
  double score;
  /* Only an object detector sets it. */
  GtBox box;
} GtPrediction;

/* An empty array that frees the labels of its predictions. NULL if @capacity cannot be had. */
GArray *gt_predictions_new (gint64 capacity, GError **error);

/* Puts the highest score first, and NaN last. Ties keep their order. */
void gt_predictions_sort (GArray *predictions);

/* What transformers' pipelines choose for a classifier. It is left at AUTO only for an ONNX file
 * that has no such configuration, and so may end with a softmax of its own. */
GtScoreFunction gt_score_function_read (GtConfig *config, gint64 n_classes);

void gt_score (GtScoreFunction function, const float *logits, double *scores, gint64 n_classes);

/* The @top_k likeliest classes, or all for 0. */
GArray *gt_predict_classes (GtScoreFunction function, const float *logits, gint64 n_classes,
                            const GPtrArray *labels, gint64 top_k, GError **error);
