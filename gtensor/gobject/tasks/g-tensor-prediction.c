#include "gtensor/gobject/tasks/g-tensor-prediction.h"

#include "gtensor/gobject/tasks/task-private.h"

/**
 * SECTION:g-tensor-prediction
 * @title: GTensorPrediction
 * @short_description: A scored class or text
 *
 * A classifier gives predictions, the best first. They never change.
 */

/**
 * GTensorPrediction:
 *
 * A label with its score.
 *
 * Since: 1.1
 */
typedef GtPrediction GTensorPredictionPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorPrediction, g_tensor_prediction, G_TYPE_OBJECT)

G_STATIC_ASSERT ((int) G_TENSOR_SCORE_FUNCTION_NONE == (int) GT_SCORE_NONE);

enum
{
  PROP_LABEL = 1,
  PROP_SCORE,
  PROP_INDEX,
};

GtPrediction *
gt_prediction_peek (gpointer self)
{
  return g_tensor_prediction_get_instance_private (self);
}

GPtrArray *
gt_predictions_wrap (GType type, GArray *taken)
{
  if (taken == NULL)
    return NULL;

  g_autoptr (GArray) predictions = taken;
  GPtrArray *objects = g_ptr_array_new_full (predictions->len, g_object_unref);
  for (guint i = 0; i < predictions->len; i++)
    {
      GtPrediction *prediction = &g_array_index (predictions, GtPrediction, i);

      g_ptr_array_add (objects, g_object_new (type, NULL));
      *gt_prediction_peek (objects->pdata[i]) = *prediction;
      prediction->label = NULL;
    }
  return objects;
}

static void
g_tensor_prediction_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorPrediction *self = G_TENSOR_PREDICTION (object);

  if (id == PROP_LABEL)
    g_value_set_string (value, g_tensor_prediction_get_label (self));
  else if (id == PROP_SCORE)
    g_value_set_double (value, g_tensor_prediction_get_score (self));
  else
    g_value_set_int (value, g_tensor_prediction_get_index (self));
}

static void
g_tensor_prediction_finalize (GObject *object)
{
  g_free (gt_prediction_peek (object)->label);
  G_OBJECT_CLASS (g_tensor_prediction_parent_class)->finalize (object);
}

static void
g_tensor_prediction_class_init (GTensorPredictionClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_prediction_get_property;
  object_class->finalize = g_tensor_prediction_finalize;

  /**
   * GTensorPrediction:label:
   *
   * The name of the class. In a ranking it is the text.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, PROP_LABEL,
                                   g_param_spec_string ("label", NULL, NULL, "", GT_RESULT_FLAGS));

  /**
   * GTensorPrediction:score:
   *
   * A probability, unless the task's score function is %G_TENSOR_SCORE_FUNCTION_NONE.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_SCORE,
      g_param_spec_double ("score", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));

  /**
   * GTensorPrediction:index:
   *
   * The number of the class. In a ranking it is the text's place in the list that was given.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_INDEX,
      g_param_spec_int ("index", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_prediction_init (GTensorPrediction *self)
{
}

/**
 * g_tensor_prediction_get_label:
 * @self: a prediction
 *
 * Gets #GTensorPrediction:label.
 *
 * Returns: the label
 *
 * Since: 1.1
 */
const char *
g_tensor_prediction_get_label (GTensorPrediction *self)
{
  g_return_val_if_fail (G_IS_TENSOR_PREDICTION (self), NULL);

  return gt_prediction_peek (self)->label ?: "";
}

/**
 * g_tensor_prediction_get_score:
 * @self: a prediction
 *
 * Gets #GTensorPrediction:score.
 *
 * Returns: the score
 *
 * Since: 1.1
 */
double
g_tensor_prediction_get_score (GTensorPrediction *self)
{
  g_return_val_if_fail (G_IS_TENSOR_PREDICTION (self), 0);

  return gt_prediction_peek (self)->score;
}

/**
 * g_tensor_prediction_get_index:
 * @self: a prediction
 *
 * Gets #GTensorPrediction:index.
 *
 * Returns: the index
 *
 * Since: 1.1
 */
int
g_tensor_prediction_get_index (GTensorPrediction *self)
{
  g_return_val_if_fail (G_IS_TENSOR_PREDICTION (self), 0);

  return (int) gt_prediction_peek (self)->index;
}
