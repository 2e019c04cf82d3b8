#include "gtensor/gobject/tensor/g-tensor-opaque-buffer.h"

#include "gtensor/gobject/vfunc-private.h"

/**
 * SECTION:g-tensor-opaque-buffer
 * @title: GTensorOpaqueBuffer
 * @short_description: The elements of an application's opaque tensor
 *
 * An object given to g_opaque_tensor_new() implements this so that operators can read and write its
 * elements. The library calls it on the thread that called the operator, and checks what it gives.
 */

/**
 * GTensorOpaqueBuffer:
 *
 * An object that holds the elements of a tensor in a layout of its own.
 */

G_DEFINE_INTERFACE (GTensorOpaqueBuffer, g_tensor_opaque_buffer, G_TYPE_OBJECT)

static void
g_tensor_opaque_buffer_default_init (GTensorOpaqueBufferInterface *iface)
{
}

/**
 * g_tensor_opaque_buffer_to_dense:
 * @self: a buffer
 * @error: return location for an error
 *
 * Gives the elements as a strided tensor with the sizes and dtype of the opaque one. It may be a
 * tensor that @self keeps: the library then copies it.
 *
 * Returns: (transfer full): the elements
 */
GTensor *
g_tensor_opaque_buffer_to_dense (GTensorOpaqueBuffer *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPAQUE_BUFFER (self), NULL);

  GTensorOpaqueBufferInterface *iface = G_TENSOR_OPAQUE_BUFFER_GET_IFACE (self);
  if (!gt_vfunc_check_implemented (self, iface->to_dense != NULL, "to_dense", error))
    return NULL;

  GError *failure = NULL;
  g_autoptr (GTensor) dense = iface->to_dense (self, &failure);
  return gt_vfunc_check_outcome (self, G_IS_TENSOR (dense), failure, "to_dense", error)
             ? g_steal_pointer (&dense)
             : NULL;
}

/**
 * g_tensor_opaque_buffer_clone:
 * @self: a buffer
 * @error: return location for an error
 *
 * Makes another object with the same elements, which later writes to @self do not reach.
 *
 * Returns: (transfer full): the copy
 */
GObject *
g_tensor_opaque_buffer_clone (GTensorOpaqueBuffer *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPAQUE_BUFFER (self), NULL);

  GTensorOpaqueBufferInterface *iface = G_TENSOR_OPAQUE_BUFFER_GET_IFACE (self);
  if (!gt_vfunc_check_implemented (self, iface->clone != NULL, "clone", error))
    return NULL;

  GError *failure = NULL;
  g_autoptr (GObject) clone = iface->clone (self, &failure);
  return gt_vfunc_check_outcome (self, clone != NULL, failure, "clone", error)
             ? g_steal_pointer (&clone)
             : NULL;
}

/**
 * g_tensor_opaque_buffer_assign:
 * @self: a buffer
 * @dense: a contiguous tensor with the sizes and dtype of the opaque one, which @self may keep
 * @error: return location for an error
 *
 * Replaces the elements with those of @dense.
 *
 * Returns: whether it worked; in Python and JavaScript too, an implementation must return true
 */
gboolean
g_tensor_opaque_buffer_assign (GTensorOpaqueBuffer *self, GTensor *dense, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPAQUE_BUFFER (self) && G_IS_TENSOR (dense), FALSE);

  GTensorOpaqueBufferInterface *iface = G_TENSOR_OPAQUE_BUFFER_GET_IFACE (self);
  if (!gt_vfunc_check_implemented (self, iface->assign != NULL, "assign", error))
    return FALSE;

  GError *failure = NULL;
  gboolean has_worked = iface->assign (self, dense, &failure);
  return gt_vfunc_check_outcome (self, has_worked, failure, "assign", error);
}
