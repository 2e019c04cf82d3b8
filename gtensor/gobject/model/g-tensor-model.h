#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * GTensorPrecision:
 * @G_TENSOR_PRECISION_EXACT: the weights as the file has them, and float32 for all else
 * @G_TENSOR_PRECISION_BFLOAT16: convolutions, linear layers and attention round their factors to
 *   bfloat16, if the processor multiplies that faster. Otherwise they stay exact.
 * @G_TENSOR_PRECISION_INT8: linear layers round their weights and inputs to 8 bits
 *
 * How exactly a model computes. A lower precision is faster, and changes the results a little.
 * Narrow layers stay exact, and so do those that the file has quantized already.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_PRECISION_EXACT,
  G_TENSOR_PRECISION_BFLOAT16,
  G_TENSOR_PRECISION_INT8,
} GTensorPrecision;

/**
 * G_TYPE_TENSOR_MODEL:
 *
 * The #GType of #GTensorModel.
 */
#define G_TYPE_TENSOR_MODEL (g_tensor_model_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorModel, g_tensor_model, G, TENSOR_MODEL, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorModel *g_tensor_model_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorModel *g_tensor_model_new_from_resource (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorModel *g_tensor_model_new_from_gfile (GFile *file, GCancellable *cancellable,
                                             GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_model_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                          GTensorProgressFunc progress, gpointer progress_data,
                                          GDestroyNotify progress_destroy,
                                          GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GTensorModel *g_tensor_model_new_from_gfile_finish (GAsyncResult *result, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorModel *g_tensor_model_new_from_bytes (GBytes *bytes, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_model_new_from_bytes_async (GBytes *bytes, GCancellable *cancellable,
                                          GTensorProgressFunc progress, gpointer progress_data,
                                          GDestroyNotify progress_destroy,
                                          GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GTensorModel *g_tensor_model_new_from_bytes_finish (GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensorModel *g_tensor_model_describe_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorModel *g_tensor_model_select_outputs (GTensorModel *self, const char *const *names,
                                             gsize n_names, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_get_inputs (GTensorModel *self);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_model_get_overridable_inputs (GTensorModel *self);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_get_outputs (GTensorModel *self);
G_TENSOR_AVAILABLE_IN_ALL
char *g_tensor_model_get_producer (GTensorModel *self);
G_TENSOR_AVAILABLE_IN_ALL
const char *g_tensor_model_get_description (GTensorModel *self);
G_TENSOR_AVAILABLE_IN_ALL
int g_tensor_model_get_opset (GTensorModel *self);
G_TENSOR_AVAILABLE_IN_ALL
GHashTable *g_tensor_model_get_metadata (GTensorModel *self);

G_END_DECLS
