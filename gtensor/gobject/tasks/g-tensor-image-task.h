#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tasks/g-tensor-prediction.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * GTensorImageFit:
 * @G_TENSOR_IMAGE_FIT_CROP: it keeps its proportions and covers the input, which takes its centre
 * @G_TENSOR_IMAGE_FIT_STRETCH: it is stretched
 * @G_TENSOR_IMAGE_FIT_PAD: it keeps its proportions and lies within the input, on grey
 * @G_TENSOR_IMAGE_FIT_SCALE: it keeps its proportions, and is the whole input. Its shorter side
 *   becomes the smaller of the input's two sizes, unless its longer side would then pass the
 *   larger.
 *
 * How an image is brought to the size of a network's input.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_IMAGE_FIT_CROP,
  G_TENSOR_IMAGE_FIT_STRETCH,
  G_TENSOR_IMAGE_FIT_PAD,
  G_TENSOR_IMAGE_FIT_SCALE,
} GTensorImageFit;

/**
 * G_TYPE_TENSOR_IMAGE_TASK:
 *
 * The #GType of #GTensorImageTask.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_IMAGE_TASK (g_tensor_image_task_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_DERIVABLE_TYPE (GTensorImageTask, g_tensor_image_task, G, TENSOR_IMAGE_TASK, GObject)

/**
 * GTensorImageTaskClass:
 *
 * It has nothing to override.
 *
 * Since: 1.1
 */
struct _GTensorImageTaskClass
{
  /*< private >*/
  GObjectClass parent_class;
  gpointer padding[4];
};

G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_task_set_normalization (GTensorImageTask *self, const double *mean,
                                            gsize n_means, const double *std, gsize n_stds);

G_END_DECLS
