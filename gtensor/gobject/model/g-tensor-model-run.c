#include "gtensor/gobject/model/g-tensor-model-run.h"

#include "gtensor/base/monitor.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/core/value/container.h"
#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/model/model-private.h"
#include "gtensor/gobject/value/ivalue-private.h"
#include "gtensor/ops/dispatch/snapshot.h"

/**
 * SECTION:g-tensor-model-run
 * @title: Running a model
 * @short_description: From named inputs to outputs
 *
 * A run takes its inputs by name, and gives its outputs in the order of
 * g_tensor_model_get_outputs(). It never writes to an input, and each output is contiguous and has
 * memory of its own. The exception is a decoder's cache that is passed back in: it is extended in
 * place, and comes out as a read-only view. Sizes that the file leaves open may change from run to
 * run. Cancelling and progress also work inside a long node.
 *
 * |[<!-- language="C" -->
 * g_autoptr (GHashTable) inputs = g_hash_table_new (g_str_hash, g_str_equal);
 * g_hash_table_insert (inputs, "pixel_values", images);
 * g_autoptr (GPtrArray) outputs = g_tensor_model_run (model, inputs, NULL, &error);
 * ]|
 */

/* A tensor among the inputs of an asynchronous run, which is None until the thread fetches it. */
typedef struct
{
  GtValue *place;
  GtSnapshot *snapshot;
} Deferred;

/* One run, with a value for each port. */
typedef struct
{
  GtModel *model;
  GArray *inputs;
  GArray *deferred;
  GtPrecision precision;
} Request;

static void
request_free (gpointer data)
{
  Request *request = data;

  gt_unref (request->model);
  g_array_unref (request->inputs);
  for (guint i = 0; i < request->deferred->len; i++)
    gt_unref (g_array_index (request->deferred, Deferred, i).snapshot);
  g_array_unref (request->deferred);
  g_free (request);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_free)

static GArray *
nones_for (const GArray *ports)
{
  GArray *values = gt_value_array_new ();

  for (guint i = 0; i < ports->len; i++)
    gt_value_array_add (values, GT_NONE);
  return values;
}

static gboolean
set_input (Request *request, const char *name, gpointer object, GError **error)
{
  int index = gt_model_find_input (request->model, name != NULL ? name : "", error);
  if (index < 0)
    return FALSE;

  GtValue *value = &g_array_index (request->inputs, GtValue, index);
  if (G_IS_TENSOR (object))
    gt_value_replace (value, gt_value_take (GT_TAG_TENSOR, gt_tensor_unwrap (object)));
  else if (G_IS_IVALUE (object))
    gt_value_replace (value, gt_ivalue_unwrap (object));
  else if (object != NULL)
    return gt_fail (error, GT_ERROR_TYPE, _ ("input “%s” must be a tensor or a value, not a %s"),
                    name, G_OBJECT_TYPE_NAME (object));
  return TRUE;
}

static Request *
request_new (GTensorModel *self, GHashTable *inputs, GError **error)
{
  GtModel *model = gt_model_require (self, error);
  if (model == NULL)
    return NULL;

  g_autoptr (Request) request = g_new (Request, 1);
  GHashTableIter iter;
  gpointer name;
  gpointer object;

  *request =
      (Request){ gt_ref (model), nones_for (model->inputs),
                 g_array_new (FALSE, FALSE, sizeof (Deferred)), gt_model_get_precision (self) };
  if (inputs != NULL)
    for (g_hash_table_iter_init (&iter, inputs); g_hash_table_iter_next (&iter, &name, &object);)
      if (!set_input (request, name, object, error))
        return NULL;
  return g_steal_pointer (&request);
}

/* Takes a snapshot of an input, since a script may change it while the thread reads it. */
static gboolean
defer_tensor (Request *request, GtValue *value, GError **error)
{
  if (value->tag != GT_TAG_TENSOR || gt_value_is_null (value))
    return TRUE;

  Deferred deferred = { value, gt_snapshot_new (value->tensor, error) };
  if (deferred.snapshot == NULL)
    return FALSE;
  g_array_append_val (request->deferred, deferred);
  gt_value_clear (value);
  return TRUE;
}

static gboolean
defer_input (Request *request, GtValue *value, GError **error)
{
  if (value->tag != GT_TAG_LIST && value->tag != GT_TAG_TUPLE)
    return defer_tensor (request, value, error);

  GtValue list;
  if (!gt_value_new_list (GT_TAG_ANY, value->container->items, value->container->n_items, &list,
                          error))
    return FALSE;
  gt_value_replace (value, list);
  for (gsize i = 0; i < list.container->n_items; i++)
    if (!defer_tensor (request, &list.container->items[i], error))
      return FALSE;
  return TRUE;
}

/* A cancel cuts the copies short, and then nothing reads them. */
static gboolean
fetch_deferred (const Request *request, GCancellable *cancellable, GError **error)
{
  GtProgress silent = { cancellable };
  g_auto (GtMonitor) monitor;

  gt_monitor_enter (&monitor, &silent);
  for (guint i = 0; i < request->deferred->len; i++)
    {
      const Deferred *deferred = &g_array_index (request->deferred, Deferred, i);
      GtTensor *tensor = gt_snapshot_get (deferred->snapshot, error);

      if (tensor == NULL)
        return FALSE;
      *deferred->place = gt_value_take (GT_TAG_TENSOR, tensor);
    }
  return gt_monitor_check (&monitor, error);
}

static GArray *
execute (const Request *request, const GtProgress *progress, GArray *profile, GError **error)
{
  g_autoptr (GArray) outputs = nones_for (request->model->outputs);
  g_auto (GtPrecisionScope) scope = gt_precision_enter (request->precision);

  if (!gt_model_run (request->model, (GtValue *) request->inputs->data, (GtValue *) outputs->data,
                     progress, profile, error))
    return NULL;
  return g_steal_pointer (&outputs);
}

static GArray *
run_here (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable, GArray *profile,
          GError **error)
{
  g_autoptr (Request) request = request_new (self, inputs, error);

  return request != NULL ? execute (request, &(GtProgress){ cancellable }, profile, error) : NULL;
}

static gpointer
run_job (gpointer request, const GtProgress *progress, GError **error)
{
  return fetch_deferred (request, progress->cancellable, error)
             ? execute (request, progress, NULL, error)
             : NULL;
}

static const GtJobClass job = {
  .run = run_job,
  .free_data = request_free,
  .free_result = (GDestroyNotify) g_array_unref,
};

static void
run_on_thread (GTensorModel *self, GHashTable *inputs, const GtAsyncCall *call)
{
  GError *error = NULL;
  g_autoptr (Request) request = request_new (self, inputs, &error);

  for (guint i = 0; error == NULL && i < request->inputs->len; i++)
    defer_input (request, &g_array_index (request->inputs, GtValue, i), &error);
  if (error != NULL)
    gt_job_refuse (&job, self, error, call);
  else
    gt_job_start (&job, self, g_steal_pointer (&request), call);
}

/* This and the next two take @taken, and let NULL pass through. */
static GPtrArray *
wrap_values (GArray *taken)
{
  g_autoptr (GArray) outputs = taken;

  return outputs != NULL ? gt_ivalue_wrap_all ((GtValue *) outputs->data, outputs->len, 1) : NULL;
}

static GPtrArray *
wrap_tensors (GTensorModel *self, GArray *taken, GError **error)
{
  if (taken == NULL)
    return NULL;

  g_autoptr (GArray) outputs = taken;
  g_autoptr (GPtrArray) tensors = g_ptr_array_new_full (outputs->len, g_object_unref);
  for (guint i = 0; i < outputs->len; i++)
    {
      const GtValue *output = &g_array_index (outputs, GtValue, i);

      if (output->tag != GT_TAG_TENSOR)
        return gt_fail_null (
            error, GT_ERROR_TYPE,
            _ ("output “%s” is of type %s, not a tensor; run_values() can give it"),
            gt_port_at (gt_model_peek (self)->outputs, i)->name, gt_tag_name (output->tag));
      g_ptr_array_add (tensors, gt_tensor_wrap (gt_ref (output->tensor)));
    }
  return g_steal_pointer (&tensors);
}

static GHashTable *
name_tensors (GTensorModel *self, GPtrArray *taken)
{
  if (taken == NULL)
    return NULL;

  g_autoptr (GPtrArray) tensors = taken;
  GHashTable *named = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, g_object_unref);
  for (guint i = 0; i < tensors->len; i++)
    g_hash_table_insert (named, g_strdup (gt_port_at (gt_model_peek (self)->outputs, i)->name),
                         g_object_ref (tensors->pdata[i]));
  return named;
}

/**
 * g_tensor_model_run:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GTensor): a tensor for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Runs a model whose outputs are all tensors. An unknown or missing name, or a wrong dtype or size,
 * gives an error that says what was expected.
 *
 * Returns: (transfer container) (element-type GTensor): the outputs
 */
GPtrArray *
g_tensor_model_run (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                    GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return wrap_tensors (self, run_here (self, inputs, cancellable, NULL, error), error);
}

/**
 * g_tensor_model_run_async:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GTensor): a tensor for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_model_run() on a thread. It sees the inputs as they are now, so the caller may
 * change or release them at once. It returns without copying them, unless their memory is shared
 * with other code, such as NumPy.
 */
void
g_tensor_model_run_async (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                          GTensorProgressFunc progress, gpointer progress_data,
                          GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                          gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_MODEL (self));

  run_on_thread (self, inputs, GT_ASYNC_CALL);
}

/**
 * g_tensor_model_run_finish:
 * @self: a model
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_model_run_async().
 *
 * Returns: (transfer container) (element-type GTensor): the outputs
 */
GPtrArray *
g_tensor_model_run_finish (GTensorModel *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return wrap_tensors (self, gt_job_finish (&job, self, result, error), error);
}

/**
 * g_tensor_model_run_by_name:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GTensor): a tensor for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_model_run(), and gives the outputs by name.
 *
 * Returns: (transfer container) (element-type utf8 GTensor): the outputs
 *
 * Since: 1.1
 */
GHashTable *
g_tensor_model_run_by_name (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                            GError **error)
{
  return name_tensors (self, g_tensor_model_run (self, inputs, cancellable, error));
}

/**
 * g_tensor_model_run_by_name_async:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GTensor): a tensor for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_model_run_by_name() on a thread, as g_tensor_model_run_async() does.
 *
 * Since: 1.1
 */
void
g_tensor_model_run_by_name_async (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                                  GTensorProgressFunc progress, gpointer progress_data,
                                  GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                  gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_MODEL (self));

  run_on_thread (self, inputs, GT_ASYNC_CALL);
}

/**
 * g_tensor_model_run_by_name_finish:
 * @self: a model
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_model_run_by_name_async().
 *
 * Returns: (transfer container) (element-type utf8 GTensor): the outputs
 *
 * Since: 1.1
 */
GHashTable *
g_tensor_model_run_by_name_finish (GTensorModel *self, GAsyncResult *result, GError **error)
{
  return name_tensors (self, g_tensor_model_run_finish (self, result, error));
}

/**
 * g_tensor_model_run_values:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GObject): a #GTensor or #GIValue for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Runs any model, as g_tensor_model_run() does. A sequence is a list of tensors. An optional is its
 * content, or None if it is empty.
 *
 * Returns: (transfer container) (element-type GIValue): the outputs
 */
GPtrArray *
g_tensor_model_run_values (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                           GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return wrap_values (run_here (self, inputs, cancellable, NULL, error));
}

/**
 * g_tensor_model_run_values_async:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GObject): a #GTensor or #GIValue for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_model_run_values() on a thread, as g_tensor_model_run_async() does.
 */
void
g_tensor_model_run_values_async (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                                 GTensorProgressFunc progress, gpointer progress_data,
                                 GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                 gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_MODEL (self));

  run_on_thread (self, inputs, GT_ASYNC_CALL);
}

/**
 * g_tensor_model_run_values_finish:
 * @self: a model
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_model_run_values_async().
 *
 * Returns: (transfer container) (element-type GIValue): the outputs
 */
GPtrArray *
g_tensor_model_run_values_finish (GTensorModel *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return wrap_values (gt_job_finish (&job, self, result, error));
}

/**
 * g_tensor_model_profile:
 * @self: a model
 * @inputs: (nullable) (element-type utf8 GObject): a #GTensor or #GIValue for each input, by name
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Runs the model, and times each node. The first run with new sizes also plans for them and packs
 * weights, so a later one shows the lasting cost.
 *
 * Returns: (transfer container) (element-type GTensorNodeTiming): the nodes, those in subgraphs
 * too, in the order in which they first ended
 */
GPtrArray *
g_tensor_model_profile (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                        GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  g_autoptr (GArray) profile = g_array_new (FALSE, FALSE, sizeof (GtProfileEntry));
  g_autoptr (GArray) outputs = run_here (self, inputs, cancellable, profile, error);
  return outputs != NULL ? gt_node_timing_wrap_all (profile) : NULL;
}
