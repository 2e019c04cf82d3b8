#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"

G_BEGIN_DECLS

/**
 * GTensorStopReason:
 * @G_TENSOR_STOP_REASON_NONE: it has not stopped, it failed, or no model wrote it
 * @G_TENSOR_STOP_REASON_END_OF_TEXT: the model ended it, or its JSON value was whole
 * @G_TENSOR_STOP_REASON_STOP_STRING: one of the stop strings came next
 * @G_TENSOR_STOP_REASON_MAX_TOKENS: it has as many tokens as it may
 * @G_TENSOR_STOP_REASON_CONTEXT_FULL: with its prompt, it fills the context
 * @G_TENSOR_STOP_REASON_CANCELLED: the call was cancelled
 *
 * Why a reply ends where it does.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_STOP_REASON_NONE,
  G_TENSOR_STOP_REASON_END_OF_TEXT,
  G_TENSOR_STOP_REASON_STOP_STRING,
  G_TENSOR_STOP_REASON_MAX_TOKENS,
  G_TENSOR_STOP_REASON_CONTEXT_FULL,
  G_TENSOR_STOP_REASON_CANCELLED,
} GTensorStopReason;

/**
 * G_TYPE_TENSOR_MESSAGE:
 *
 * The #GType of #GTensorMessage.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_MESSAGE (g_tensor_message_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorMessage, g_tensor_message, G, TENSOR_MESSAGE, GObject)

G_TENSOR_AVAILABLE_IN_1_1
const char *g_tensor_message_get_role (GTensorMessage *self);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_message_dup_text (GTensorMessage *self);
G_TENSOR_AVAILABLE_IN_1_1
GTensorStopReason g_tensor_message_get_stop_reason (GTensorMessage *self);

G_END_DECLS
