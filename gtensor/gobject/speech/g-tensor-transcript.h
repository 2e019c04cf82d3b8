#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/speech/g-tensor-segment.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_TRANSCRIPT:
 *
 * The #GType of #GTensorTranscript.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TRANSCRIPT (g_tensor_transcript_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorTranscript, g_tensor_transcript, G, TENSOR_TRANSCRIPT, GObject)

G_TENSOR_AVAILABLE_IN_1_1
const char *g_tensor_transcript_get_text (GTensorTranscript *self);
G_TENSOR_AVAILABLE_IN_1_1
const char *g_tensor_transcript_get_language (GTensorTranscript *self);
G_TENSOR_AVAILABLE_IN_1_1
double g_tensor_transcript_get_duration (GTensorTranscript *self);

G_END_DECLS
