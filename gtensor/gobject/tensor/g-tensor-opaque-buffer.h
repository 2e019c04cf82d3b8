#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_OPAQUE_BUFFER:
 *
 * The #GType of #GTensorOpaqueBuffer.
 */
#define G_TYPE_TENSOR_OPAQUE_BUFFER (g_tensor_opaque_buffer_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_INTERFACE (GTensorOpaqueBuffer, g_tensor_opaque_buffer, G, TENSOR_OPAQUE_BUFFER, GObject)

/**
 * GTensorOpaqueBufferInterface:
 * @to_dense: see g_tensor_opaque_buffer_to_dense()
 * @clone: see g_tensor_opaque_buffer_clone()
 * @assign: see g_tensor_opaque_buffer_assign()
 *
 * The functions that reach the elements. One that is left out fails with
 * %G_TENSOR_ERROR_NOT_SUPPORTED.
 */
struct _GTensorOpaqueBufferInterface
{
  /*< private >*/
  GTypeInterface parent_iface;

  /*< public >*/
  GTensor *(*to_dense) (GTensorOpaqueBuffer *self, GError **error);
  GObject *(*clone) (GTensorOpaqueBuffer *self, GError **error);
  gboolean (*assign) (GTensorOpaqueBuffer *self, GTensor *dense, GError **error);
};

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_opaque_buffer_to_dense (GTensorOpaqueBuffer *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GObject *g_tensor_opaque_buffer_clone (GTensorOpaqueBuffer *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_opaque_buffer_assign (GTensorOpaqueBuffer *self, GTensor *dense, GError **error);

G_END_DECLS
