#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * GTensorScoreFunction:
 * @G_TENSOR_SCORE_FUNCTION_AUTO: a softmax, or a sigmoid for one class, but none if the outputs are
 *   probabilities already
 * @G_TENSOR_SCORE_FUNCTION_SOFTMAX: for classes that exclude each other
 * @G_TENSOR_SCORE_FUNCTION_SIGMOID: for classes that may hold together
 * @G_TENSOR_SCORE_FUNCTION_NONE: the network's outputs as they are
 *
 * How a network's outputs become scores.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_SCORE_FUNCTION_AUTO,
  G_TENSOR_SCORE_FUNCTION_SOFTMAX,
  G_TENSOR_SCORE_FUNCTION_SIGMOID,
  G_TENSOR_SCORE_FUNCTION_NONE,
} GTensorScoreFunction;

/**
 * G_TYPE_TENSOR_PREDICTION:
 *
 * The #GType of #GTensorPrediction.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_PREDICTION (g_tensor_prediction_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_DERIVABLE_TYPE (GTensorPrediction, g_tensor_prediction, G, TENSOR_PREDICTION, GObject)

/**
 * GTensorPredictionClass:
 *
 * It has nothing to override.
 *
 * Since: 1.1
 */
struct _GTensorPredictionClass
{
  /*< private >*/
  GObjectClass parent_class;
  gpointer padding[4];
};

G_TENSOR_AVAILABLE_IN_1_1
const char *g_tensor_prediction_get_label (GTensorPrediction *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_prediction_get_score (GTensorPrediction *self);
G_TENSOR_AVAILABLE_IN_1_1
int g_tensor_prediction_get_index (GTensorPrediction *self);

G_END_DECLS
