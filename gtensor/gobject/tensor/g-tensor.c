#include "gtensor/base/lock.h"
#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/gobject/tensor/g-dnnl-tensor.h"
#include "gtensor/gobject/tensor/g-quantized-tensor.h"
#include "gtensor/gobject/tensor/g-sparse-coo-tensor.h"
#include "gtensor/gobject/tensor/g-sparse-csr-tensor.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/ops/value/equal.h"

/**
 * SECTION:g-tensor
 * @title: GTensor
 * @short_description: An array of any rank
 *
 * A tensor has sizes, a dtype and elements. A strided one, the usual kind, finds its elements in a
 * #GStorage that its views share. A #GSparseCooTensor or #GSparseCsrTensor lists those that are not
 * zero, and a #GOpaqueTensor keeps them in a private layout.
 *
 * Any number of threads may read a tensor at once. Writing to data that others use needs the
 * caller's own lock.
 */

/**
 * GTensor:
 *
 * A tensor. One that was constructed bare or released is undefined, and operators refuse it.
 */

typedef struct
{
  /* Never NULL. */
  GtTensor *core;
  /* Held between loading core and taking a reference, or a release could free it in between. */
  GtLock lock;
} GTensorPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensor, g_tensor, G_TYPE_OBJECT)

G_STATIC_ASSERT ((int) G_TENSOR_DTYPE_COMPLEX128 == (int) GT_COMPLEX128);

static void
g_tensor_finalize (GObject *object)
{
  GTensorPrivate *priv = g_tensor_get_instance_private ((GTensor *) object);

  gt_unref (priv->core);
  G_OBJECT_CLASS (g_tensor_parent_class)->finalize (object);
}

static void
g_tensor_class_init (GTensorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_finalize;
}

static void
g_tensor_init (GTensor *self)
{
  GTensorPrivate *priv = g_tensor_get_instance_private (self);

  priv->core = &gt_undefined_tensor;
}

static GTensorPrivate *
lock (GTensor *self)
{
  GTensorPrivate *priv = g_tensor_get_instance_private (self);

  gt_lock (&priv->lock);
  return priv;
}

GtTensor *
gt_tensor_unwrap (GTensor *self)
{
  GTensorPrivate *priv = lock (self);
  GtTensor *core = gt_ref (priv->core);

  gt_unlock (&priv->lock);
  gt_tensor_assert_cache (core);
  return core;
}

static GType
class_for (const GtTensor *core)
{
  switch (core->kind)
    {
    case GT_TENSOR_OPAQUE:
      if (gt_tensor_is_quantized (core))
        return G_TYPE_QUANTIZED_TENSOR;
      return gt_dnnl_is_tensor (core) ? G_TYPE_DNNL_TENSOR : G_TYPE_OPAQUE_TENSOR;
    case GT_TENSOR_COO:
      return G_TYPE_SPARSE_COO_TENSOR;
    case GT_TENSOR_CSR:
      return G_TYPE_SPARSE_CSR_TENSOR;
    default:
      return G_TYPE_TENSOR;
    }
}

static GTensor *
new_taking (GtTensor *core)
{
  GTensor *self = (GTensor *) g_object_new_with_properties (class_for (core), 0, NULL, NULL);
  GTensorPrivate *priv = g_tensor_get_instance_private (self);

  priv->core = core;
  return self;
}

static GObject *
new_wrapper (gpointer core)
{
  return G_OBJECT (new_taking (gt_ref (core)));
}

GTensor *
gt_tensor_wrap (GtTensor *core)
{
  if (core == NULL)
    return NULL;
  if (gt_is_unique (core) || core->kind == GT_TENSOR_UNDEFINED)
    return new_taking (core);

  g_autoptr (GtTensor) taken = core;
  return gt_wrapper_obtain (taken, new_wrapper);
}

/**
 * g_tensor_release:
 * @self: a tensor
 *
 * Lets go of the data now, and leaves @self undefined. This is for languages whose garbage
 * collector cannot see how large a tensor is. Views and running operations are not disturbed.
 */
void
g_tensor_release (GTensor *self)
{
  g_return_if_fail (G_IS_TENSOR (self));

  GTensorPrivate *priv = lock (self);
  g_autoptr (GtTensor) core = priv->core;
  priv->core = &gt_undefined_tensor;
  gt_unlock (&priv->lock);
  gt_wrapper_forget (core, self);
}

/**
 * g_tensor_is_defined:
 * @self: a tensor
 *
 * Checks that @self was neither constructed bare nor released.
 *
 * Returns: whether it is defined
 */
gboolean
g_tensor_is_defined (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return core->kind != GT_TENSOR_UNDEFINED;
}

/**
 * g_tensor_is_same:
 * @self: a tensor
 * @other: a tensor
 *
 * Checks whether the two are one tensor. A view is another tensor, even of all the elements. All
 * undefined tensors are the same.
 *
 * Returns: whether they are the same
 */
gboolean
g_tensor_is_same (GTensor *self, GTensor *other)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && G_IS_TENSOR (other), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) other_core = gt_tensor_unwrap (other);
  return core == other_core;
}

/**
 * g_tensor_equal:
 * @self: a tensor
 * @other: a tensor
 * @error: return location for an error
 *
 * Checks whether the two have the same sizes and, as g_tensor_eq() compares them, the same values.
 * Their layouts and dtypes may differ. A tensor with a NaN equals none, not even itself.
 *
 * Returns: whether they are equal; %FALSE on failure too
 */
gboolean
g_tensor_equal (GTensor *self, GTensor *other, GError **error)
{
  gboolean is_equal;

  g_return_val_if_fail (G_IS_TENSOR (self) && G_IS_TENSOR (other), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) other_core = gt_tensor_unwrap (other);
  return gt_checked (gt_tensor_equal (core, other_core, &is_equal, error), "equal", error)
         && is_equal;
}

/**
 * g_tensor_get_use_count:
 * @self: a tensor
 *
 * Counts the holders of the tensor: this object, however many references it has, and each value
 * or running operation. Views hold the storage, not the tensor.
 *
 * Returns: the count, or 0 if @self is undefined
 */
guint
g_tensor_get_use_count (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), 0);

  GTensorPrivate *priv = lock (self);
  guint count = gt_use_count (priv->core);
  gt_unlock (&priv->lock);
  return count;
}

/**
 * g_tensor_get_dtype:
 * @self: a tensor
 *
 * Gets the type of the elements.
 *
 * Returns: the dtype, or %G_TENSOR_DTYPE_DEFAULT if @self is undefined
 */
GTensorDType
g_tensor_get_dtype (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), G_TENSOR_DTYPE_DEFAULT);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return (GTensorDType) core->dtype;
}

/**
 * g_tensor_get_layout:
 * @self: a tensor
 *
 * Gets how the elements are arranged.
 *
 * Returns: the layout, or %G_TENSOR_LAYOUT_STRIDED if @self is undefined
 */
GTensorLayout
g_tensor_get_layout (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), G_TENSOR_LAYOUT_STRIDED);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  switch (core->kind)
    {
    case GT_TENSOR_OPAQUE:
      return gt_dnnl_is_tensor (core) ? G_TENSOR_LAYOUT_DNNL : G_TENSOR_LAYOUT_OPAQUE;
    case GT_TENSOR_COO:
      return G_TENSOR_LAYOUT_SPARSE_COO;
    case GT_TENSOR_CSR:
      return G_TENSOR_LAYOUT_SPARSE_CSR;
    default:
      return G_TENSOR_LAYOUT_STRIDED;
    }
}

/**
 * g_tensor_get_numel:
 * @self: a tensor
 *
 * Gets the product of the sizes, in constant time.
 *
 * Returns: the number of elements, or 0 if @self is undefined
 */
gint64
g_tensor_get_numel (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), 0);

  GTensorPrivate *priv = lock (self);
  gint64 numel = priv->core->numel;
  gt_unlock (&priv->lock);
  return numel;
}

/**
 * g_tensor_get_rank:
 * @self: a tensor
 * @error: return location for an error
 *
 * Gets the number of dimensions, which is at most 16.
 *
 * Returns: the rank, or -1 on failure
 */
int
g_tensor_get_rank (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), -1);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_checked (gt_tensor_check_defined (core, error), "get_rank", error) ? core->rank : -1;
}

/**
 * g_tensor_get_size:
 * @self: a tensor
 * @dim: a dimension; here as everywhere, a negative one counts from the end
 * @error: return location for an error
 *
 * Gets the size of one dimension.
 *
 * Returns: the size, or -1 on failure
 */
gint64
g_tensor_get_size (GTensor *self, gint64 dim, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), -1);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  if (!gt_checked (gt_tensor_check_defined (core, error)
                       && gt_dim_resolve (&dim, core->rank, error),
                   "get_size", error))
    return -1;
  return core->sizes[dim];
}

/* Not NULL even at rank 0, so that NULL always means failure. */
static gint64 *
copy_dimensions (const GtTensor *core, const gint64 *values, gsize *rank)
{
  *rank = core->rank;
  return g_memdup2 (values, MAX (*rank, 1) * sizeof *values);
}

/**
 * g_tensor_get_sizes:
 * @self: a tensor
 * @rank: (out): the length of the result
 * @error: return location for an error
 *
 * Gets the size of every dimension.
 *
 * Returns: (array length=rank) (transfer full): the sizes
 */
gint64 *
g_tensor_get_sizes (GTensor *self, gsize *rank, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && rank != NULL, NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  *rank = 0;
  if (!gt_checked (gt_tensor_check_defined (core, error), "get_sizes", error))
    return NULL;
  return copy_dimensions (core, core->sizes, rank);
}

/**
 * g_tensor_has_storage:
 * @self: a tensor
 *
 * Checks whether @self is strided. Only then has it a storage, strides, an offset and views.
 *
 * Returns: whether it has a storage
 */
gboolean
g_tensor_has_storage (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_tensor_has_storage (core);
}

/**
 * g_tensor_get_storage:
 * @self: a strided tensor
 * @error: return location for an error
 *
 * Gets the bytes that @self views.
 *
 * Returns: (transfer full): the storage
 */
GStorage *
g_tensor_get_storage (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  if (!gt_checked (gt_tensor_check_strided (core, error), "get_storage", error))
    return NULL;
  return gt_storage_wrap (gt_ref (core->storage));
}

/**
 * g_tensor_get_strides:
 * @self: a strided tensor
 * @rank: (out): the length of the result
 * @error: return location for an error
 *
 * Gets the step of every dimension, in elements. A stride may be 0 or negative.
 *
 * Returns: (array length=rank) (transfer full): the strides
 */
gint64 *
g_tensor_get_strides (GTensor *self, gsize *rank, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && rank != NULL, NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  *rank = 0;
  if (!gt_checked (gt_tensor_check_strided (core, error), "get_strides", error))
    return NULL;
  return copy_dimensions (core, core->strides, rank);
}

/**
 * g_tensor_get_storage_offset:
 * @self: a strided tensor
 * @error: return location for an error
 *
 * Gets the place of the first element in the storage.
 *
 * Returns: the offset in elements, or -1 on failure
 */
gint64
g_tensor_get_storage_offset (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), -1);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  if (!gt_checked (gt_tensor_check_strided (core, error), "get_storage_offset", error))
    return -1;
  return core->offset;
}

/**
 * g_tensor_is_contiguous:
 * @self: a strided tensor
 * @error: return location for an error
 *
 * Checks, in constant time, whether the elements lie in row-major order with no gaps. Dimensions of
 * size 1 play no part, and an empty tensor is contiguous.
 *
 * Returns: whether it is contiguous; %FALSE on failure too
 */
gboolean
g_tensor_is_contiguous (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_checked (gt_tensor_check_strided (core, error), "is_contiguous", error)
         && core->is_contiguous;
}

/**
 * g_tensor_is_channels_last:
 * @self: a strided tensor
 * @error: return location for an error
 *
 * Checks, in constant time, whether @self has rank 4 or 5 and would be contiguous with dimension 1
 * moved to the end. g_tensor_to_channels_last() gives such a tensor.
 *
 * Returns: whether it is channels-last; %FALSE on failure too
 */
gboolean
g_tensor_is_channels_last (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_checked (gt_tensor_check_strided (core, error), "is_channels_last", error)
         && core->is_channels_last;
}
