#include "gtensor/core/sparse.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"

static gboolean
refuse_index (gint64 index, gint64 entry, int dim, gint64 size, GError **error)
{
  return gt_fail (error, GT_ERROR_INDEX,
                  _ ("index %" PRId64 " of entry %" PRId64
                     " is out of range for dimension %d of size %" PRId64),
                  index, entry, dim, size);
}

static gboolean
read_coo_keys (const GtTensor *tensor, gint64 *keys, GError **error)
{
  const GtTensor *indices = tensor->parts[GT_SPARSE_INDICES];
  const gint64 *data = gt_tensor_data (indices);
  gint64 nnz = gt_sparse_nnz (tensor);
  gint64 step = indices->strides[1];

  if (keys != NULL)
    memset (keys, 0, nnz * sizeof *keys);
  for (int d = 0; d < gt_sparse_dim (tensor); d++)
    {
      gint64 start = d * indices->strides[0];
      gint64 size = tensor->sizes[d];

      for (gint64 i = 0; i < nnz; i++)
        {
          gint64 index = data[start + i * step];

          if (index < 0 || index >= size)
            return refuse_index (index, i, d, size, error);
          if (keys != NULL)
            keys[i] = keys[i] * size + index;
        }
    }
  return TRUE;
}

static gboolean
read_csr_keys (const GtTensor *tensor, gint64 *keys, GError **error)
{
  const gint64 *pointers = gt_tensor_data (tensor->parts[GT_SPARSE_ROW_POINTERS]);
  const gint64 *columns = gt_tensor_data (tensor->parts[GT_SPARSE_INDICES]);
  gint64 pointer_step = tensor->parts[GT_SPARSE_ROW_POINTERS]->strides[0];
  gint64 column_step = tensor->parts[GT_SPARSE_INDICES]->strides[0];
  gint64 n_columns = tensor->sizes[1];
  gint64 nnz = gt_sparse_nnz (tensor);
  gint64 entry = 0;

  for (gint64 row = 0; row < tensor->sizes[0] && pointers[0] == 0; row++)
    {
      gint64 end = pointers[(row + 1) * pointer_step];

      if (end < entry || end > nnz)
        return gt_fail (error, GT_ERROR_INDEX,
                        _ ("row pointer %" PRId64 " is %" PRId64
                           ", which is not between the one before, %" PRId64 ", and the %" PRId64
                           " entries"),
                        row + 1, end, entry, nnz);
      for (; entry < end; entry++)
        {
          gint64 column = columns[entry * column_step];

          if (column < 0 || column >= n_columns)
            return refuse_index (column, entry, 1, n_columns, error);
          if (keys != NULL)
            keys[entry] = row * n_columns + column;
        }
    }
  if (pointers[0] != 0 || entry != nnz)
    return gt_fail (
        error, GT_ERROR_INDEX,
        _ ("the row pointers go from %" PRId64 " to %" PRId64 ", not from 0 to %" PRId64),
        pointers[0], pointers[tensor->sizes[0] * pointer_step], nnz);
  return TRUE;
}

gboolean
gt_sparse_read_keys (const GtTensor *tensor, gint64 *keys, GError **error)
{
  return (tensor->kind == GT_TENSOR_COO ? read_coo_keys : read_csr_keys) (tensor, keys, error);
}

gboolean
gt_sparse_check_order (const GtTensor *tensor, gboolean *is_coalesced, GError **error)
{
  gint64 nnz = gt_sparse_nnz (tensor);
  gt_autofree gint64 *keys = gt_alloc (nnz * sizeof *keys, error);
  if (keys == NULL || !gt_sparse_read_keys (tensor, keys, error))
    return FALSE;

  *is_coalesced = gt_keys_increase (keys, nnz);
  return TRUE;
}

gboolean
gt_sparse_check_sizes (GtTensorKind kind, GtInts sizes, GError **error)
{
  if (kind == GT_TENSOR_CSR && sizes.length != 2)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("a CSR tensor has rank 2, not sizes %s"),
                    GT_TEXT (sizes));
  return gt_sizes_check (sizes, error);
}

static gboolean
check_indices (const GtTensor *indices, const char *name, int rank, GError **error)
{
  if (!gt_tensor_check_strided (indices, error))
    return FALSE;
  if (indices->dtype != GT_INT64)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must be of int64, not %s"), name,
                    gt_dtype_name (indices->dtype));
  if (indices->rank != rank)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” must have rank %d, not sizes %s"), name, rank,
                    GT_SIZES_TEXT (indices));
  return TRUE;
}

static gboolean
check_values (const GtTensor *values, gint64 nnz, GtInts block, GError **error)
{
  if (!gt_tensor_check_strided (values, error))
    return FALSE;
  if (values->rank == 0 || values->sizes[0] != nnz
      || !gt_ints_equal ((GtInts){ values->sizes + 1, values->rank - 1 }, block))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("values of sizes %s are not %" PRId64 " entries of sizes %s"),
                    GT_SIZES_TEXT (values), nnz, GT_TEXT (block));
  return TRUE;
}

static GtTensor *
new_checked (GtTensorKind kind, GtInts sizes, GtTensor *const *parts, GError **error)
{
  if (gt_tensor_requires_grad (parts[GT_SPARSE_VALUES]))
    return gt_fail_null (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("gradients through sparse tensors are not supported; detach the values"));

  g_autoptr (GtTensor) tensor = gt_tensor_new_sparse (kind, sizes, parts, error);
  return tensor != NULL && gt_sparse_read_keys (tensor, NULL, error) ? g_steal_pointer (&tensor)
                                                                     : NULL;
}

GtTensor *
gt_sparse_new_coo (GtTensor *indices, GtTensor *values, GtInts sizes, GError **error)
{
  if (!gt_sizes_check (sizes, error) || !check_indices (indices, "indices", 2, error))
    return NULL;

  gsize sparse_dim = indices->sizes[0];
  if (sparse_dim > sizes.length)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("%zu rows of indices are too many for sizes %s"),
                         sparse_dim, GT_TEXT (sizes));

  GtInts block = sparse_dim < sizes.length
                     ? (GtInts){ sizes.values + sparse_dim, sizes.length - sparse_dim }
                     : GT_NO_INTS;
  if (!check_values (values, indices->sizes[1], block, error))
    return NULL;
  return new_checked (GT_TENSOR_COO, sizes, (GtTensor *[]){ values, indices, NULL }, error);
}

GtTensor *
gt_sparse_new_csr (GtTensor *row_pointers, GtTensor *columns, GtTensor *values, GtInts sizes,
                   GError **error)
{
  if (!gt_sparse_check_sizes (GT_TENSOR_CSR, sizes, error)
      || !check_indices (row_pointers, "row_pointers", 1, error)
      || !check_indices (columns, "columns", 1, error)
      || !check_values (values, columns->numel, GT_NO_INTS, error))
    return NULL;
  if (row_pointers->numel != sizes.values[0] + 1)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("sizes %s need %" PRId64 " row pointers, not %" PRId64),
                         GT_TEXT (sizes), sizes.values[0] + 1, row_pointers->numel);
  return new_checked (GT_TENSOR_CSR, sizes, (GtTensor *[]){ values, columns, row_pointers }, error);
}

GtTensor *
gt_sparse_new_zeros (GtTensorKind kind, GtDType dtype, GtInts sizes, GError **error)
{
  if (!gt_sparse_check_sizes (kind, sizes, error))
    return NULL;

  g_autoptr (GtTensor) pointers = NULL;
  if (kind == GT_TENSOR_CSR)
    {
      if ((pointers = gt_tensor_new (GT_INT64, GT_INTS (sizes.values[0] + 1), error)) == NULL)
        return NULL;
      memset (gt_tensor_data (pointers), 0, gt_tensor_n_bytes (pointers));
    }

  g_autoptr (GtTensor) indices = gt_tensor_new (
      GT_INT64, kind == GT_TENSOR_CSR ? GT_INTS (0) : GT_INTS (sizes.length, 0), error);
  g_autoptr (GtTensor) values = indices != NULL ? gt_tensor_new (dtype, GT_INTS (0), error) : NULL;
  if (values == NULL)
    return NULL;
  return gt_tensor_new_sparse (kind, sizes, (GtTensor *[]){ values, indices, pointers }, error);
}
