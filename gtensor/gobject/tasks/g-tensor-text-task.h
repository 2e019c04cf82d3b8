#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/gobject/text/g-tensor-tokenizer.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_TEXT_TASK:
 *
 * The #GType of #GTensorTextTask.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TEXT_TASK (g_tensor_text_task_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_DERIVABLE_TYPE (GTensorTextTask, g_tensor_text_task, G, TENSOR_TEXT_TASK, GObject)

/**
 * GTensorTextTaskClass:
 *
 * It has nothing to override.
 *
 * Since: 1.1
 */
struct _GTensorTextTaskClass
{
  /*< private >*/
  GObjectClass parent_class;
  gpointer padding[4];
};

G_END_DECLS
