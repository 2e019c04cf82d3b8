#include "gtensor/gobject/value/g-tensor-rref.h"

#include "gtensor/gobject/job-private.h"

/**
 * SECTION:g-tensor-rref
 * @title: GTensorRRef
 * @short_description: A value that lives elsewhere
 *
 * The library has no transport of its own. An application implements this interface, in any
 * language, over whatever it uses: D-Bus, a socket, a worker thread or a file. It says who owns the
 * value, and starts a fetch that it finishes through a #GTensorFuture.
 */

/**
 * GTensorRRef:
 *
 * A reference to a value that another party owns.
 */

G_DEFINE_INTERFACE (GTensorRRef, g_tensor_rref, G_TYPE_OBJECT)

static void
g_tensor_rref_default_init (GTensorRRefInterface *iface)
{
}

/**
 * g_tensor_rref_get_owner: (virtual get_owner)
 * @self: a remote reference
 *
 * Gets the name of the party that has the value.
 *
 * Returns: (transfer full): the name, which is empty if the implementation gives none
 */
char *
g_tensor_rref_get_owner (GTensorRRef *self)
{
  g_return_val_if_fail (G_IS_TENSOR_RREF (self), NULL);

  GTensorRRefInterface *iface = G_TENSOR_RREF_GET_IFACE (self);
  char *owner = iface->get_owner != NULL ? iface->get_owner (self) : NULL;
  return owner != NULL ? owner : g_strdup ("");
}

/**
 * g_tensor_rref_fetch: (virtual fetch)
 * @self: a remote reference
 * @cancellable: (nullable): a way to ask the implementation to give up
 *
 * Starts to bring the value here, without blocking.
 *
 * Returns: (transfer full): the future of the value, which has failed if the implementation gives
 *   none
 */
GTensorFuture *
g_tensor_rref_fetch (GTensorRRef *self, GCancellable *cancellable)
{
  g_return_val_if_fail (G_IS_TENSOR_RREF (self), NULL);

  GTensorRRefInterface *iface = G_TENSOR_RREF_GET_IFACE (self);
  GTensorFuture *future = iface->fetch != NULL ? iface->fetch (self, cancellable) : NULL;
  if (future != NULL)
    return future;

  g_autoptr (GError) failure =
      g_error_new (gt_error_quark (), GT_ERROR_STATE, _ ("%s: %s gave no future"), "fetch",
                   G_OBJECT_TYPE_NAME (self));
  future = g_tensor_future_new ();
  g_tensor_future_fail (future, failure, NULL);
  return future;
}

static void
on_fetched (GObject *future, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  GError *error = NULL;
  GIValue *value = g_tensor_future_wait_finish (G_TENSOR_FUTURE (future), result, &error);

  if (value != NULL)
    g_task_return_pointer (task, value, g_object_unref);
  else
    g_task_return_error (task, error);
}

/**
 * g_tensor_rref_fetch_async:
 * @self: a remote reference
 * @cancellable: (nullable): a way to stop waiting, which the implementation gets too
 * @callback: (scope async) (closure user_data): what to call when the value is here
 * @user_data: data for @callback
 *
 * Fetches the value. @callback runs in the caller’s thread-default main context.
 */
void
g_tensor_rref_fetch_async (GTensorRRef *self, GCancellable *cancellable,
                           GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_RREF (self));

  GTask *task = g_task_new (self, cancellable, callback, user_data);
  g_autoptr (GTensorFuture) future = g_tensor_rref_fetch (self, cancellable);

  g_task_set_source_tag (task, g_tensor_rref_fetch_async);
  g_tensor_future_wait_async (future, cancellable, on_fetched, task);
}

/**
 * g_tensor_rref_fetch_finish:
 * @self: a remote reference
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Gets the outcome of g_tensor_rref_fetch_async().
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_tensor_rref_fetch_finish (GTensorRRef *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_RREF (self), NULL);

  if (!gt_task_claim (result, self, g_tensor_rref_fetch_async, error))
    return NULL;
  return g_task_propagate_pointer (G_TASK (result), error);
}
