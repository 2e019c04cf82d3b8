#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_SEGMENT:
 *
 * The #GType of #GTensorSegment.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_SEGMENT (g_tensor_segment_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorSegment, g_tensor_segment, G, TENSOR_SEGMENT, GObject)

G_TENSOR_AVAILABLE_IN_1_1
const char *g_tensor_segment_get_text (GTensorSegment *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_segment_get_start (GTensorSegment *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_segment_get_end (GTensorSegment *self);

G_END_DECLS
