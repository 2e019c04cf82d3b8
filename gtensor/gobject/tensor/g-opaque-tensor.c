#include "gtensor/gobject/tensor/g-opaque-tensor.h"

#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/gobject/tensor/g-tensor-opaque-buffer.h"
#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-opaque-tensor
 * @title: GOpaqueTensor
 * @short_description: A tensor in a private layout
 *
 * An opaque tensor has sizes, a dtype and a buffer, but no storage, strides or views. An operator
 * that cannot work on its layout converts it, and gives what the dense tensor would.
 *
 * The buffer is oneDNN's in a #GDnnlTensor, and blocks of a few bits in a #GQuantizedTensor. With
 * g_opaque_tensor_new() it is any object of the application's.
 */

/**
 * GOpaqueTensor:
 *
 * A tensor without a storage.
 */

G_DEFINE_TYPE (GOpaqueTensor, g_opaque_tensor, G_TYPE_TENSOR)

static void
g_opaque_tensor_class_init (GOpaqueTensorClass *klass)
{
}

static void
g_opaque_tensor_init (GOpaqueTensor *self)
{
}

/* The buffer's identity is the application's object, of which it holds a reference. */
static GObject *
object_of (const GtOpaque *opaque)
{
  return (GObject *) opaque->identity;
}

static GtTensor *tensor_around (GObject *object, GtDType dtype, GtInts sizes, GError **error);

/* A reference, since the application's code could make the tensor let go of the object. */
static GTensorOpaqueBuffer *
hold_buffer (const GtTensor *tensor, GError **error)
{
  GObject *object = object_of (tensor->opaque);

  if (!G_IS_TENSOR_OPAQUE_BUFFER (object))
    return gt_fail_null (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("the elements are out of reach, since %s does not implement GTensorOpaqueBuffer"),
        G_OBJECT_TYPE_NAME (object));
  return G_TENSOR_OPAQUE_BUFFER (g_object_ref (object));
}

static GtTensor *
object_to_dense (const GtTensor *tensor, GError **error)
{
  g_autoptr (GTensorOpaqueBuffer) buffer = hold_buffer (tensor, error);
  GTensor *result = buffer != NULL ? g_tensor_opaque_buffer_to_dense (buffer, error) : NULL;
  if (result == NULL)
    return NULL;

  g_autoptr (GtTensor) dense = gt_tensor_unwrap (result);
  g_object_unref (result);
  if (!gt_tensor_has_storage (dense))
    return gt_fail_null (error, GT_ERROR_LAYOUT,
                         _ ("to_dense of %s gave a tensor that is not strided"),
                         G_OBJECT_TYPE_NAME (buffer));
  if (dense->dtype != tensor->dtype)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("to_dense of %s gave %s, not %s"),
                         G_OBJECT_TYPE_NAME (buffer), gt_dtype_name (dense->dtype),
                         gt_dtype_name (tensor->dtype));
  if (!gt_ints_equal (gt_tensor_sizes (dense), gt_tensor_sizes (tensor)))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("to_dense of %s gave sizes %s, not %s"),
                         G_OBJECT_TYPE_NAME (buffer), GT_SIZES_TEXT (dense),
                         GT_SIZES_TEXT (tensor));

  /* The application may have returned a tensor that it keeps. */
  if (dense->is_contiguous && gt_tensor_is_private (dense))
    return gt_tensor_detach (dense);
  return gt_cpu_clone (dense, dense->dtype, error);
}

static GtTensor *
object_clone (const GtTensor *tensor, GError **error)
{
  g_autoptr (GTensorOpaqueBuffer) buffer = hold_buffer (tensor, error);
  g_autoptr (GObject) clone = buffer != NULL ? g_tensor_opaque_buffer_clone (buffer, error) : NULL;

  if (clone == NULL)
    return NULL;
  if (clone == G_OBJECT (buffer))
    return gt_fail_null (error, GT_ERROR_STATE,
                         _ ("clone of %s gave the object itself, not a copy"),
                         G_OBJECT_TYPE_NAME (buffer));
  return tensor_around (clone, tensor->dtype, gt_tensor_sizes (tensor), error);
}

static gboolean
object_assign (GtTensor *tensor, GtTensor *dense, GError **error)
{
  g_autoptr (GTensorOpaqueBuffer) buffer = hold_buffer (tensor, error);
  /* A copy, which the application may keep. */
  g_autoptr (GTensor) copy =
      buffer != NULL ? gt_tensor_wrap (gt_cpu_clone (dense, dense->dtype, error)) : NULL;

  return copy != NULL && g_tensor_opaque_buffer_assign (buffer, copy, error);
}

static void
object_release (GtObject *opaque)
{
  g_object_unref (object_of ((GtOpaque *) opaque));
}

static const GtOpaqueClass object_class = {
  .parent.dispose = object_release,
  .to_dense = object_to_dense,
  .clone = object_clone,
  .assign = object_assign,
};

static GtTensor *
tensor_around (GObject *object, GtDType dtype, GtInts sizes, GError **error)
{
  if (!gt_dtype_resolve (&dtype, GT_FLOAT32, error))
    return NULL;

  g_autoptr (GtObject) opaque = gt_object_new (&object_class.parent, sizeof (GtOpaque));
  ((GtOpaque *) opaque)->identity = g_object_ref (object);
  return gt_tensor_new_opaque ((GtOpaque *) opaque, dtype, sizes, error);
}

/**
 * g_opaque_tensor_new:
 * @object: what holds the elements
 * @sizes: (array length=n_sizes): the size of each dimension
 * @n_sizes: the length of @sizes
 * @dtype: the element type; float32 by default
 * @error: return location for an error
 *
 * Makes a tensor around @object, which it keeps alive. Tensors around one object alias each other.
 * Any object will do, but only one that implements #GTensorOpaqueBuffer can be computed with,
 * cloned or written to.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_opaque_tensor_new (GObject *object, const gint64 *sizes, gsize n_sizes, GTensorDType dtype,
                     GError **error)
{
  g_return_val_if_fail (G_IS_OBJECT (object) && (sizes != NULL || n_sizes == 0), NULL);

  return gt_tensor_wrap_result (
      tensor_around (object, (GtDType) dtype, (GtInts){ sizes, n_sizes }, error),
      "opaque_tensor_new", error);
}

/**
 * g_opaque_tensor_get_object:
 * @self: a tensor around an application's object
 * @error: return location for an error
 *
 * Gets the object that holds the elements. The library's own kinds have none.
 *
 * Returns: (transfer full): the object
 */
GObject *
g_opaque_tensor_get_object (GOpaqueTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_OPAQUE_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (G_TENSOR (self));
  if (!gt_checked (gt_tensor_check_defined (core, error), "get_object", error))
    return NULL;
  if (gt_opaque_class (core) != &object_class)
    return gt_fail_null (error, GT_ERROR_LAYOUT,
                         _ ("%s: the buffer is not an application's object"), "get_object");
  return g_object_ref (object_of (core->opaque));
}
