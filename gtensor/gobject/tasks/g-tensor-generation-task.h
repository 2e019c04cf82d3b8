#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-message.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_GENERATION_TASK:
 *
 * The #GType of #GTensorGenerationTask.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_GENERATION_TASK (g_tensor_generation_task_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_DERIVABLE_TYPE (GTensorGenerationTask, g_tensor_generation_task, G,
                          TENSOR_GENERATION_TASK, GObject)

/**
 * GTensorGenerationTaskClass:
 *
 * It has nothing to override.
 *
 * Since: 1.1
 */
struct _GTensorGenerationTaskClass
{
  /*< private >*/
  GObjectClass parent_class;
  gpointer padding[4];
};

G_END_DECLS
