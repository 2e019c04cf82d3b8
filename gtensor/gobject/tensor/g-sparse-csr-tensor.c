#include "gtensor/gobject/tensor/g-sparse-csr-tensor.h"

#include "gtensor/gobject/tensor/sparse-private.h"

/**
 * SECTION:g-sparse-csr-tensor
 * @title: GSparseCsrTensor
 * @short_description: A sparse matrix in compressed rows
 *
 * A CSR tensor keeps each row's entries together, which makes it the faster layout for
 * g_tensor_matmul(). Within a row the columns may be in any order, and duplicates add up. It takes
 * the same operators as a #GSparseCooTensor.
 */

/**
 * GSparseCsrTensor:
 *
 * A sparse tensor of rank 2.
 */
struct _GSparseCsrTensor
{
  GTensor parent_instance;
};

G_DEFINE_FINAL_TYPE (GSparseCsrTensor, g_sparse_csr_tensor, G_TYPE_TENSOR)

static void
g_sparse_csr_tensor_class_init (GSparseCsrTensorClass *klass)
{
}

static void
g_sparse_csr_tensor_init (GSparseCsrTensor *self)
{
}

/**
 * g_sparse_csr_tensor_new:
 * @row_pointers: int64, one longer than there are rows: where each row's entries start, from 0, and
 *   then the number of entries
 * @columns: the int64 column of each entry
 * @values: the value of each entry
 * @sizes: (array length=n_sizes): the number of rows and of columns
 * @n_sizes: the length of @sizes
 * @error: return location for an error
 *
 * Makes a matrix that shares the memory of the three tensors.
 *
 * The row pointers and columns are checked now. If they are later written to and become invalid,
 * the operator that reads them fails.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_sparse_csr_tensor_new (GTensor *row_pointers, GTensor *columns, GTensor *values,
                         const gint64 *sizes, gsize n_sizes, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (row_pointers) && G_IS_TENSOR (columns) && G_IS_TENSOR (values),
                        NULL);
  g_return_val_if_fail (sizes != NULL || n_sizes == 0, NULL);

  g_autoptr (GtTensor) pointers_core = gt_tensor_unwrap (row_pointers);
  g_autoptr (GtTensor) columns_core = gt_tensor_unwrap (columns);
  g_autoptr (GtTensor) values_core = gt_tensor_unwrap (values);
  return gt_tensor_wrap_result (gt_sparse_new_csr (pointers_core, columns_core, values_core,
                                                   (GtInts){ sizes, n_sizes }, error),
                                "sparse_csr_tensor_new", error);
}

/**
 * g_sparse_csr_tensor_get_row_pointers:
 * @self: a CSR tensor
 * @error: return location for an error
 *
 * Gets where each row's entries start, followed by the number of entries.
 *
 * Returns: (transfer full): a view of the row pointers
 */
GTensor *
g_sparse_csr_tensor_get_row_pointers (GSparseCsrTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_CSR_TENSOR (self), NULL);

  return gt_sparse_wrap_part (G_TENSOR (self), GT_SPARSE_ROW_POINTERS, "get_row_pointers", error);
}

/**
 * g_sparse_csr_tensor_get_columns:
 * @self: a CSR tensor
 * @error: return location for an error
 *
 * Gets the column of each entry.
 *
 * Returns: (transfer full): a view of the columns
 */
GTensor *
g_sparse_csr_tensor_get_columns (GSparseCsrTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_CSR_TENSOR (self), NULL);

  return gt_sparse_wrap_part (G_TENSOR (self), GT_SPARSE_INDICES, "get_columns", error);
}

/**
 * g_sparse_csr_tensor_get_values:
 * @self: a CSR tensor
 * @error: return location for an error
 *
 * Gets the value of each entry.
 *
 * Returns: (transfer full): a view of the values
 */
GTensor *
g_sparse_csr_tensor_get_values (GSparseCsrTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_CSR_TENSOR (self), NULL);

  return gt_sparse_wrap_part (G_TENSOR (self), GT_SPARSE_VALUES, "get_values", error);
}

/**
 * g_sparse_csr_tensor_get_nnz:
 * @self: a CSR tensor
 *
 * Gets the number of entries, which includes duplicates and stored zeros.
 *
 * Returns: the number, or 0 if @self is undefined
 */
gint64
g_sparse_csr_tensor_get_nnz (GSparseCsrTensor *self)
{
  g_return_val_if_fail (G_IS_SPARSE_CSR_TENSOR (self), 0);

  return gt_sparse_wrapper_nnz (G_TENSOR (self));
}

/**
 * g_sparse_csr_tensor_is_coalesced:
 * @self: a CSR tensor
 * @error: return location for an error
 *
 * Checks whether the entries are in row-major order with no duplicates, as g_tensor_coalesce()
 * leaves them. It reads all the indices, since they may have changed.
 *
 * Returns: whether it is coalesced; %FALSE on failure too
 */
gboolean
g_sparse_csr_tensor_is_coalesced (GSparseCsrTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_CSR_TENSOR (self), FALSE);

  return gt_sparse_wrapper_is_coalesced (G_TENSOR (self), error);
}
