#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-prediction.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_DETECTION:
 *
 * The #GType of #GTensorDetection.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_DETECTION (g_tensor_detection_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorDetection, g_tensor_detection, G, TENSOR_DETECTION, GTensorPrediction)

G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_detection_get_x (GTensorDetection *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_detection_get_y (GTensorDetection *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_detection_get_width (GTensorDetection *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_detection_get_height (GTensorDetection *self);

G_END_DECLS
