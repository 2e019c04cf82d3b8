#include "gtensor/gobject/tensor/g-tensor-mutation.h"

#include "gtensor/autograd/history.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-tensor-mutation
 * @title: Resizing
 * @short_description: Changing a tensor's sizes, strides and data
 *
 * These change the tensor itself, as every holder of it sees, but not its views. A change after
 * which an element would lie outside the storage fails. No other thread may be using the tensor,
 * nor, if the storage grows, any view of it.
 *
 * A tensor that requires a gradient refuses these changes, except that a leaf may take other data
 * of its own sizes and dtype.
 */

static gboolean
begin_change (const GtTensor *core, GtGeometry *geometry, GError **error)
{
  gt_tensor_get_geometry (core, geometry);
  return gt_tensor_check_strided (core, error);
}

/* Sets one of @entries, which are the sizes or the strides of @geometry. */
static gboolean
set_entry (GTensor *self, GtGeometry *geometry, gint64 *entries, gint64 dim, gint64 value,
           GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);

  if (!begin_change (core, geometry, error) || !gt_dim_resolve (&dim, core->rank, error))
    return FALSE;
  entries[dim] = value;
  return gt_tensor_set_geometry (core, geometry, error);
}

/**
 * g_tensor_set_size:
 * @self: a strided tensor
 * @dim: a dimension
 * @size: its new size
 * @error: return location for an error
 *
 * Changes one size, and neither the strides nor the storage.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_set_size (GTensor *self, gint64 dim, gint64 size, GError **error)
{
  GtGeometry geometry;

  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  return gt_checked (set_entry (self, &geometry, geometry.sizes, dim, size, error), "set_size",
                     error);
}

/**
 * g_tensor_set_stride:
 * @self: a strided tensor
 * @dim: a dimension
 * @stride: its new step in elements, of either sign
 * @error: return location for an error
 *
 * Changes one stride.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_set_stride (GTensor *self, gint64 dim, gint64 stride, GError **error)
{
  GtGeometry geometry;

  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  return gt_checked (set_entry (self, &geometry, geometry.strides, dim, stride, error),
                     "set_stride", error);
}

/**
 * g_tensor_set_storage_offset:
 * @self: a strided tensor
 * @offset: the place of the first element in the storage, in elements
 * @error: return location for an error
 *
 * Moves the tensor within its storage.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_set_storage_offset (GTensor *self, gint64 offset, GError **error)
{
  GtGeometry geometry;

  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  gt_tensor_get_geometry (core, &geometry);
  geometry.offset = offset;
  return gt_checked (gt_tensor_set_geometry (core, &geometry, error), "set_storage_offset", error);
}

/**
 * g_tensor_resize:
 * @self: a strided or sparse tensor
 * @sizes: (array length=n_sizes): the new size of each dimension
 * @n_sizes: the length of @sizes
 * @error: return location for an error
 *
 * Gives @self new sizes. If they are the ones it has, nothing changes.
 *
 * A strided tensor becomes contiguous and keeps its offset. Its storage never shrinks. If it must
 * grow it keeps its bytes and its views, and the new bytes are not initialised; borrowed, mapped
 * and exported memory cannot grow.
 *
 * A COO tensor with entries can only grow, at the same rank. A CSR tensor can gain rows and
 * columns, and lose rows with their entries.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_resize (GTensor *self, const gint64 *sizes, gsize n_sizes, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && (sizes != NULL || n_sizes == 0), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  GtInts new_sizes = { sizes, n_sizes };
  return gt_checked (
      (gt_tensor_is_sparse (core) ? gt_sparse_resize : gt_tensor_resize) (core, new_sizes, error),
      "resize", error);
}

static gboolean
resize_dim (GtTensor *core, gint64 rank, GError **error)
{
  GtGeometry geometry;

  if (!begin_change (core, &geometry, error))
    return FALSE;
  if (rank < 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("rank %" PRId64 " is negative"), rank);
  if (!gt_rank_check (rank, error))
    return FALSE;

  for (int d = geometry.rank; d < rank; d++)
    geometry.sizes[d] = geometry.strides[d] = 1;
  geometry.rank = (int) rank;
  return gt_tensor_set_geometry (core, &geometry, error);
}

/**
 * g_tensor_resize_dim:
 * @self: a strided tensor
 * @rank: the new number of dimensions
 * @error: return location for an error
 *
 * Drops or adds dimensions at the end. The leading ones keep their sizes and strides, and new ones
 * have size 1 and stride 1.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_resize_dim (GTensor *self, gint64 rank, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_checked (resize_dim (core, rank, error), "resize_dim", error);
}

/**
 * g_tensor_set_data:
 * @self: a tensor
 * @source: a tensor of the same layout
 * @error: return location for an error
 *
 * Makes @self share the data of @source, with its dtype, sizes, strides and offset. It stays the
 * same tensor. In the bindings this hides g_object_set_data().
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_set_data (GTensor *self, GTensor *source, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && G_IS_TENSOR (source), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) source_core = gt_tensor_unwrap (source);
  if (gt_tensor_requires_grad (core) && !gt_history_is_leaf (core))
    return gt_fail (
        error, GT_ERROR_STATE,
        _ ("set_data: the tensor is the result of recorded operators; detach it first"));
  return gt_checked (gt_tensor_set_data (core, source_core, error), "set_data", error);
}
