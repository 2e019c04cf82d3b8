#include "gtensor/gobject/tensor/g-sparse-coo-tensor.h"

#include "gtensor/gobject/tensor/sparse-private.h"

/**
 * SECTION:g-sparse-coo-tensor
 * @title: GSparseCooTensor
 * @short_description: A sparse tensor as coordinates and values
 *
 * A COO tensor lists its entries in any order. Duplicates add up, and all other elements are zero.
 * It has no storage or strides. g_tensor_to_sparse_coo() lists the operators that take it; the
 * others refuse it rather than make a dense copy unasked.
 */

/**
 * GSparseCooTensor:
 *
 * A sparse tensor of any rank.
 */
struct _GSparseCooTensor
{
  GTensor parent_instance;
};

G_DEFINE_FINAL_TYPE (GSparseCooTensor, g_sparse_coo_tensor, G_TYPE_TENSOR)

static void
g_sparse_coo_tensor_class_init (GSparseCooTensorClass *klass)
{
}

static void
g_sparse_coo_tensor_init (GSparseCooTensor *self)
{
}

/**
 * g_sparse_coo_tensor_new:
 * @indices: int64 coordinates, with a row for each sparse dimension and a column for each entry
 * @values: a value for each entry
 * @sizes: (array length=n_sizes): the size of each dimension
 * @n_sizes: the length of @sizes
 * @error: return location for an error
 *
 * Makes a tensor that shares the memory of @indices and @values. If @indices has fewer rows than
 * @sizes has dimensions, the remaining ones are dense: each value is a block of those sizes.
 *
 * The indices are checked now. If they are later written to and go out of range, the operator that
 * reads them fails.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_sparse_coo_tensor_new (GTensor *indices, GTensor *values, const gint64 *sizes, gsize n_sizes,
                         GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (indices) && G_IS_TENSOR (values), NULL);
  g_return_val_if_fail (sizes != NULL || n_sizes == 0, NULL);

  g_autoptr (GtTensor) indices_core = gt_tensor_unwrap (indices);
  g_autoptr (GtTensor) values_core = gt_tensor_unwrap (values);
  return gt_tensor_wrap_result (
      gt_sparse_new_coo (indices_core, values_core, (GtInts){ sizes, n_sizes }, error),
      "sparse_coo_tensor_new", error);
}

/**
 * g_sparse_coo_tensor_get_indices:
 * @self: a COO tensor
 * @error: return location for an error
 *
 * Gets the coordinates: a row for each sparse dimension, and a column for each entry.
 *
 * Returns: (transfer full): a view of the indices
 */
GTensor *
g_sparse_coo_tensor_get_indices (GSparseCooTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_COO_TENSOR (self), NULL);

  return gt_sparse_wrap_part (G_TENSOR (self), GT_SPARSE_INDICES, "get_indices", error);
}

/**
 * g_sparse_coo_tensor_get_values:
 * @self: a COO tensor
 * @error: return location for an error
 *
 * Gets the value of each entry.
 *
 * Returns: (transfer full): a view of the values
 */
GTensor *
g_sparse_coo_tensor_get_values (GSparseCooTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_COO_TENSOR (self), NULL);

  return gt_sparse_wrap_part (G_TENSOR (self), GT_SPARSE_VALUES, "get_values", error);
}

/**
 * g_sparse_coo_tensor_get_nnz:
 * @self: a COO tensor
 *
 * Gets the number of entries, which includes duplicates and stored zeros.
 *
 * Returns: the number, or 0 if @self is undefined
 */
gint64
g_sparse_coo_tensor_get_nnz (GSparseCooTensor *self)
{
  g_return_val_if_fail (G_IS_SPARSE_COO_TENSOR (self), 0);

  return gt_sparse_wrapper_nnz (G_TENSOR (self));
}

/**
 * g_sparse_coo_tensor_is_coalesced:
 * @self: a COO tensor
 * @error: return location for an error
 *
 * Checks whether the entries are in row-major order with no duplicates, as g_tensor_coalesce()
 * leaves them. It reads all the indices, since they may have changed.
 *
 * Returns: whether it is coalesced; %FALSE on failure too
 */
gboolean
g_sparse_coo_tensor_is_coalesced (GSparseCooTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_SPARSE_COO_TENSOR (self), FALSE);

  return gt_sparse_wrapper_is_coalesced (G_TENSOR (self), error);
}
