#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"

G_BEGIN_DECLS

/**
 * GTensorWeightType:
 * @G_TENSOR_WEIGHT_TYPE_Q8_0: 8.5 bits for each weight
 * @G_TENSOR_WEIGHT_TYPE_Q4_0: 4.5 bits, but Q8_0 for the matrix that gives the logits
 * @G_TENSOR_WEIGHT_TYPE_F16: float16, for other quantizers to start from
 *
 * How gtensor_quantize_model() stores a network’s matrices.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_WEIGHT_TYPE_Q8_0,
  G_TENSOR_WEIGHT_TYPE_Q4_0,
  G_TENSOR_WEIGHT_TYPE_F16,
} GTensorWeightType;

G_TENSOR_AVAILABLE_IN_1_1
gboolean gtensor_quantize_model (GFile *folder, GFile *file, GTensorWeightType type,
                                 GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void gtensor_quantize_model_async (GFile *folder, GFile *file, GTensorWeightType type,
                                   GCancellable *cancellable, GTensorProgressFunc progress,
                                   gpointer progress_data, GDestroyNotify progress_destroy,
                                   GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
gboolean gtensor_quantize_model_finish (GAsyncResult *result, GError **error);

G_END_DECLS
