#include "gtensor/cpu/sparse/sparse.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sparse/entries.h"

/* Parts that are being put together. */
typedef struct
{
  GtTensor *tensors[GT_N_SPARSE_PARTS];
} Parts;

static void
parts_clear (Parts *parts)
{
  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    gt_unref (parts->tensors[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Parts, parts_clear)

static Parts
parts_of (const GtTensor *tensor)
{
  Parts parts = { 0 };

  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    if (i != GT_SPARSE_ROW_POINTERS || tensor->kind == GT_TENSOR_CSR)
      parts.tensors[i] = gt_ref (tensor->parts[i]);
  return parts;
}

GtTensor *
gt_cpu_densify (GtTensor *tensor, GError **error)
{
  g_auto (GtEntries) entries = { 0 };

  if (!gt_tensor_is_sparse (tensor))
    return gt_tensor_to_dense (tensor, error);
  if (!gt_entries_read (&entries, tensor, 0, error))
    return NULL;
  return gt_entries_to_dense (&entries, error);
}

static GtTensor *
clone_parts (const GtTensor *tensor, GError **error)
{
  g_auto (Parts) parts = parts_of (tensor);

  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    {
      GtTensor *part = parts.tensors[i];

      if (part != NULL && !gt_replace (&parts.tensors[i], gt_cpu_clone (part, part->dtype, error)))
        return NULL;
    }
  return gt_tensor_new_sparse (tensor->kind, gt_tensor_sizes (tensor), parts.tensors, error);
}

GtTensor *
gt_sparse_copy (GtTensor *tensor, GtTensorKind kind, GtDType dtype, GError **error)
{
  g_auto (GtEntries) entries = { 0 };

  if (tensor->kind == kind && tensor->dtype == dtype)
    return clone_parts (tensor, error);
  if (!gt_sparse_check_sizes (kind, gt_tensor_sizes (tensor), error))
    return NULL;

  gboolean is_read = gt_tensor_is_sparse (tensor)
                         ? gt_entries_read (&entries, tensor, kind == GT_TENSOR_CSR ? 2 : 0, error)
                         : gt_entries_find (&entries, tensor, error);
  if (!is_read || !gt_entries_merge (&entries, error) || !gt_entries_cast (&entries, dtype, error))
    return NULL;
  return gt_entries_to_sparse (&entries, kind, error);
}

/* The view of @tensor that starts at its first element and has @sizes. */
static GtTensor *
corner_of (const GtTensor *tensor, GtInts sizes, GError **error)
{
  GtGeometry corner;

  gt_tensor_get_geometry (tensor, &corner);
  memcpy (corner.sizes, sizes.values, sizes.length * sizeof *corner.sizes);
  return gt_tensor_new_view (tensor, &corner, error);
}

/* Gives @part @sizes, which are all smaller or all larger. It stays on its memory unless it grows,
 * and then new elements are @filler. */
static gboolean
resize_part (GtTensor **part, GtInts sizes, gint64 filler, GError **error)
{
  if (!gt_sizes_check (sizes, error))
    return FALSE;
  if (gt_ints_product (sizes) <= (*part)->numel)
    return gt_replace (part, corner_of (*part, sizes, error));

  g_autoptr (GtTensor) grown = gt_tensor_new ((*part)->dtype, sizes, error);
  g_autoptr (GtTensor) corner =
      grown != NULL ? corner_of (grown, gt_tensor_sizes (*part), error) : NULL;
  if (corner == NULL)
    return FALSE;
  gt_cpu_fill_int (grown, filler);
  gt_cpu_copy (corner, *part);
  return gt_replace (part, g_steal_pointer (&grown));
}

static GtTensor *
resized_coo (const GtTensor *tensor, GtInts sizes, GError **error)
{
  gint64 nnz = gt_sparse_nnz (tensor);
  gboolean fits = sizes.length == (gsize) tensor->rank;

  if (!fits && nnz == 0)
    return gt_sparse_new_zeros (GT_TENSOR_COO, tensor->dtype, sizes, error);
  for (int d = 0; d < tensor->rank && fits; d++)
    fits = nnz == 0 || sizes.values[d] >= tensor->sizes[d];
  if (!fits)
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("a COO tensor with entries can neither shrink nor change its rank, as from %s to %s"),
        GT_SIZES_TEXT (tensor), GT_TEXT (sizes));

  g_auto (Parts) parts = parts_of (tensor);
  GtShape values = { .rank = tensor->parts[GT_SPARSE_VALUES]->rank, .sizes = { nnz } };
  for (int d = 1; d < values.rank; d++)
    values.sizes[d] = sizes.values[gt_sparse_dim (tensor) + d - 1];
  if (!resize_part (&parts.tensors[GT_SPARSE_VALUES], gt_shape_sizes (&values), 0, error))
    return NULL;
  return gt_tensor_new_sparse (GT_TENSOR_COO, sizes, parts.tensors, error);
}

static GtTensor *
resized_csr (const GtTensor *tensor, GtInts sizes, GError **error)
{
  if (sizes.values[1] < tensor->sizes[1])
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a CSR tensor cannot lose columns, as from %s to %s"),
                         GT_SIZES_TEXT (tensor), GT_TEXT (sizes));
  if (!gt_sparse_read_keys (tensor, NULL, error))
    return NULL;

  const GtTensor *pointers = tensor->parts[GT_SPARSE_ROW_POINTERS];
  gint64 kept_rows = MIN (sizes.values[0], tensor->sizes[0]);
  gint64 nnz = ((const gint64 *) gt_tensor_data (pointers))[kept_rows * pointers->strides[0]];
  g_auto (Parts) parts = parts_of (tensor);
  if (!resize_part (&parts.tensors[GT_SPARSE_ROW_POINTERS], GT_INTS (sizes.values[0] + 1), nnz,
                    error)
      || !resize_part (&parts.tensors[GT_SPARSE_INDICES], GT_INTS (nnz), 0, error)
      || !resize_part (&parts.tensors[GT_SPARSE_VALUES], GT_INTS (nnz), 0, error))
    return NULL;
  return gt_tensor_new_sparse (GT_TENSOR_CSR, sizes, parts.tensors, error);
}

gboolean
gt_sparse_resize (GtTensor *tensor, GtInts sizes, GError **error)
{
  if (!gt_sparse_check_sizes (tensor->kind, sizes, error))
    return FALSE;
  if (gt_ints_equal (sizes, gt_tensor_sizes (tensor)))
    return TRUE;

  g_autoptr (GtTensor) resized =
      (tensor->kind == GT_TENSOR_CSR ? resized_csr : resized_coo) (tensor, sizes, error);
  return resized != NULL && gt_tensor_set_data (tensor, resized, error);
}
