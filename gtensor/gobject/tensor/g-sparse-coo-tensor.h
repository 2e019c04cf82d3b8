#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_SPARSE_COO_TENSOR:
 *
 * The #GType of #GSparseCooTensor.
 */
#define G_TYPE_SPARSE_COO_TENSOR (g_sparse_coo_tensor_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GSparseCooTensor, g_sparse_coo_tensor, G, SPARSE_COO_TENSOR, GTensor)

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_coo_tensor_new (GTensor *indices, GTensor *values, const gint64 *sizes,
                                  gsize n_sizes, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_coo_tensor_get_indices (GSparseCooTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_coo_tensor_get_values (GSparseCooTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_sparse_coo_tensor_get_nnz (GSparseCooTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_sparse_coo_tensor_is_coalesced (GSparseCooTensor *self, GError **error);

G_END_DECLS
