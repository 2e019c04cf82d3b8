#include "gtensor/gobject/tasks/g-tensor-detection.h"

#include "gtensor/gobject/tasks/task-private.h"

/**
 * SECTION:g-tensor-detection
 * @title: GTensorDetection
 * @short_description: An object in an image
 *
 * Its box is in the image's own pixels, counted from the top left corner, and lies within the
 * image.
 */

/**
 * GTensorDetection:
 *
 * A prediction with a box.
 *
 * Since: 1.1
 */
struct _GTensorDetection
{
  GTensorPrediction parent_instance;
};

G_DEFINE_FINAL_TYPE (GTensorDetection, g_tensor_detection, G_TYPE_TENSOR_PREDICTION)

enum
{
  PROP_X = 1,
  PROP_Y,
  PROP_WIDTH,
  PROP_HEIGHT,
};

static double
measure (gpointer self, guint id)
{
  GtBox box = gt_prediction_peek (self)->box;
  const double values[] = { [PROP_X] = box.left,
                            [PROP_Y] = box.top,
                            [PROP_WIDTH] = MAX (box.right - box.left, 0),
                            [PROP_HEIGHT] = MAX (box.bottom - box.top, 0) };

  return values[id];
}

static void
g_tensor_detection_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_double (value, measure (object, id));
}

static void
g_tensor_detection_class_init (GTensorDetectionClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_detection_get_property;

  /**
   * GTensorDetection:x:
   *
   * The box's left edge.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_X,
      g_param_spec_double ("x", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));

  /**
   * GTensorDetection:y:
   *
   * The box's top edge.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_Y,
      g_param_spec_double ("y", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));

  /**
   * GTensorDetection:width:
   *
   * The box's width.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_WIDTH,
      g_param_spec_double ("width", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));

  /**
   * GTensorDetection:height:
   *
   * The box's height.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_HEIGHT,
      g_param_spec_double ("height", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_detection_init (GTensorDetection *self)
{
}

/**
 * g_tensor_detection_get_x:
 * @self: a detection
 *
 * Gets #GTensorDetection:x.
 *
 * Returns: pixels
 *
 * Since: 1.1
 */
double
g_tensor_detection_get_x (GTensorDetection *self)
{
  g_return_val_if_fail (G_IS_TENSOR_DETECTION (self), 0);

  return measure (self, PROP_X);
}

/**
 * g_tensor_detection_get_y:
 * @self: a detection
 *
 * Gets #GTensorDetection:y.
 *
 * Returns: pixels
 *
 * Since: 1.1
 */
double
g_tensor_detection_get_y (GTensorDetection *self)
{
  g_return_val_if_fail (G_IS_TENSOR_DETECTION (self), 0);

  return measure (self, PROP_Y);
}

/**
 * g_tensor_detection_get_width:
 * @self: a detection
 *
 * Gets #GTensorDetection:width.
 *
 * Returns: pixels
 *
 * Since: 1.1
 */
double
g_tensor_detection_get_width (GTensorDetection *self)
{
  g_return_val_if_fail (G_IS_TENSOR_DETECTION (self), 0);

  return measure (self, PROP_WIDTH);
}

/**
 * g_tensor_detection_get_height:
 * @self: a detection
 *
 * Gets #GTensorDetection:height.
 *
 * Returns: pixels
 *
 * Since: 1.1
 */
double
g_tensor_detection_get_height (GTensorDetection *self)
{
  g_return_val_if_fail (G_IS_TENSOR_DETECTION (self), 0);

  return measure (self, PROP_HEIGHT);
}
