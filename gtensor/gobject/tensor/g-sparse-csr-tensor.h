#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_SPARSE_CSR_TENSOR:
 *
 * The #GType of #GSparseCsrTensor.
 */
#define G_TYPE_SPARSE_CSR_TENSOR (g_sparse_csr_tensor_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GSparseCsrTensor, g_sparse_csr_tensor, G, SPARSE_CSR_TENSOR, GTensor)

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_csr_tensor_new (GTensor *row_pointers, GTensor *columns, GTensor *values,
                                  const gint64 *sizes, gsize n_sizes, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_csr_tensor_get_row_pointers (GSparseCsrTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_csr_tensor_get_columns (GSparseCsrTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_sparse_csr_tensor_get_values (GSparseCsrTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_sparse_csr_tensor_get_nnz (GSparseCsrTensor *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_sparse_csr_tensor_is_coalesced (GSparseCsrTensor *self, GError **error);

G_END_DECLS
