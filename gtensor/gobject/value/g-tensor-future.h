#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_FUTURE:
 *
 * The #GType of #GTensorFuture.
 */
#define G_TYPE_TENSOR_FUTURE (g_tensor_future_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorFuture, g_tensor_future, G, TENSOR_FUTURE, GObject)

/**
 * GTensorFutureFunc:
 * @future: the future, which is done
 * @user_data: the data that was given with the function
 *
 * What g_tensor_future_add_callback() calls.
 */
typedef void (*GTensorFutureFunc) (GTensorFuture *future, gpointer user_data);

/**
 * GTensorThenFunc:
 * @value: the value of the earlier future
 * @user_data: the data that was given with the function
 * @error: return location for an error
 *
 * What g_tensor_future_then() calls.
 *
 * Returns: (transfer full): the value of the later future, or %NULL to make it fail
 */
typedef GIValue *(*GTensorThenFunc) (GIValue *value, gpointer user_data, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GTensorFuture *g_tensor_future_new (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_future_complete (GTensorFuture *self, GIValue *value, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_future_fail (GTensorFuture *self, const GError *failure, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_future_is_done (GTensorFuture *self);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_future_add_callback (GTensorFuture *self, GTensorFutureFunc func, gpointer user_data,
                                   GDestroyNotify destroy);
G_TENSOR_AVAILABLE_IN_ALL
GTensorFuture *g_tensor_future_then (GTensorFuture *self, GTensorThenFunc func, gpointer user_data,
                                     GDestroyNotify destroy);
G_TENSOR_AVAILABLE_IN_ALL
GTensorFuture *g_tensor_future_collect_all (GTensorFuture **futures, gsize n_futures,
                                            GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorFuture *g_tensor_future_collect_any (GTensorFuture **futures, gsize n_futures,
                                            GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_tensor_future_wait (GTensorFuture *self, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_future_wait_async (GTensorFuture *self, GCancellable *cancellable,
                                 GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_tensor_future_wait_finish (GTensorFuture *self, GAsyncResult *result, GError **error);

G_END_DECLS
