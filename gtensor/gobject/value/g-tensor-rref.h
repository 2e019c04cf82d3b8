#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-tensor-future.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_RREF:
 *
 * The #GType of #GTensorRRef.
 */
#define G_TYPE_TENSOR_RREF (g_tensor_rref_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_INTERFACE (GTensorRRef, g_tensor_rref, G, TENSOR_RREF, GObject)

/**
 * GTensorRRefInterface:
 * @get_owner: implements g_tensor_rref_get_owner()
 * @fetch: implements g_tensor_rref_fetch()
 *
 * What an application implements.
 */
struct _GTensorRRefInterface
{
  /*< private >*/
  GTypeInterface parent_iface;

  /*< public >*/
  char *(*get_owner) (GTensorRRef *self);
  GTensorFuture *(*fetch) (GTensorRRef *self, GCancellable *cancellable);
};

G_TENSOR_AVAILABLE_IN_ALL
char *g_tensor_rref_get_owner (GTensorRRef *self);
G_TENSOR_AVAILABLE_IN_ALL
GTensorFuture *g_tensor_rref_fetch (GTensorRRef *self, GCancellable *cancellable);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_rref_fetch_async (GTensorRRef *self, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_tensor_rref_fetch_finish (GTensorRRef *self, GAsyncResult *result, GError **error);

G_END_DECLS
