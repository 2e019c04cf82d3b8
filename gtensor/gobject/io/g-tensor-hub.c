#include "gtensor/gobject/io/g-tensor-hub.h"

#include "gtensor/base/lock.h"
#include "gtensor/gobject/job-private.h"
#include "gtensor/tasks/needs.h"

/**
 * SECTION:g-tensor-hub
 * @title: GTensorHub
 * @short_description: Downloads models from Hugging Face
 *
 * A hub turns a repository's name into a folder of the cache that it shares with huggingface_hub.
 * Only files that are missing there are downloaded, so a model that was fetched once needs no
 * network. A download that is cancelled or fails resumes at the next call.
 *
 * A failure of the network, the server or the disk is a #G_IO_ERROR. Each call uses the properties
 * as they were when it started.
 */

/**
 * GTensorHub:
 *
 * Where models come from, and where they are kept.
 *
 * Since: 1.1
 */
struct _GTensorHub
{
  GObject parent_instance;
  GtHubOptions options;
  GtLock lock;
};

G_DEFINE_FINAL_TYPE (GTensorHub, g_tensor_hub, G_TYPE_OBJECT)

enum
{
  PROP_ENDPOINT = 1,
  PROP_TOKEN,
  PROP_CACHE_FOLDER,
  PROP_REVISION,
  PROP_OFFLINE,
  PROP_UPDATE,
  N_PROPS,
};

/* A string or a boolean, as the property is. */
static gpointer
find_field (GObject *object, guint id)
{
  GtHubOptions *options = &G_TENSOR_HUB (object)->options;
  gpointer fields[N_PROPS] = {
    [PROP_ENDPOINT] = &options->endpoint,         [PROP_TOKEN] = &options->token,
    [PROP_CACHE_FOLDER] = &options->cache_folder, [PROP_REVISION] = &options->revision,
    [PROP_OFFLINE] = &options->offline,           [PROP_UPDATE] = &options->update,
  };

  return fields[id];
}

static void
g_tensor_hub_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_autoptr (GtLock) lock = gt_lock (&G_TENSOR_HUB (object)->lock);

  if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, *(char **) find_field (object, id));
  else
    g_value_set_boolean (value, *(gboolean *) find_field (object, id));
}

static void
g_tensor_hub_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  g_autoptr (GtLock) lock = gt_lock (&G_TENSOR_HUB (object)->lock);

  if (G_VALUE_HOLDS_STRING (value))
    {
      char **field = find_field (object, id);

      g_free (*field);
      *field = g_value_dup_string (value);
      gt_hub_options_complete (&G_TENSOR_HUB (object)->options);
    }
  else
    *(gboolean *) find_field (object, id) = g_value_get_boolean (value);
}

static void
g_tensor_hub_finalize (GObject *object)
{
  gt_hub_options_clear (&G_TENSOR_HUB (object)->options);
  G_OBJECT_CLASS (g_tensor_hub_parent_class)->finalize (object);
}

static void
g_tensor_hub_class_init (GTensorHubClass *klass)
{
  static GParamSpec *props[N_PROPS];
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;

  object_class->finalize = g_tensor_hub_finalize;
  object_class->get_property = g_tensor_hub_get_property;
  object_class->set_property = g_tensor_hub_set_property;

  /**
   * GTensorHub:endpoint:
   *
   * The server's address. The default, which %NULL restores, is `$HF_ENDPOINT` or else
   * `https://huggingface.co`.
   *
   * Since: 1.1
   */
  props[PROP_ENDPOINT] = g_param_spec_string ("endpoint", NULL, NULL, NULL, flags);

  /**
   * GTensorHub:token:
   *
   * The access token, or %NULL for none. It is sent only to the endpoint. The default is
   * `$HF_TOKEN`, or else the one that `hf auth login` saved.
   *
   * Since: 1.1
   */
  props[PROP_TOKEN] = g_param_spec_string ("token", NULL, NULL, NULL, flags);

  /**
   * GTensorHub:cache-folder:
   *
   * The cache. The default, which %NULL restores, is `$HF_HUB_CACHE`, or `$HF_HOME/hub`, or
   * `huggingface/hub` in the user's cache.
   *
   * Since: 1.1
   */
  props[PROP_CACHE_FOLDER] = g_param_spec_string ("cache-folder", NULL, NULL, NULL, flags);

  /**
   * GTensorHub:revision:
   *
   * A branch, a tag, or a commit's 40 digits.
   *
   * Since: 1.1
   */
  props[PROP_REVISION] = g_param_spec_string ("revision", NULL, NULL, "main", flags);

  /**
   * GTensorHub:offline:
   *
   * Whether to fail rather than make a request. `$HF_HUB_OFFLINE` gives the default.
   *
   * Since: 1.1
   */
  props[PROP_OFFLINE] = g_param_spec_boolean ("offline", NULL, NULL, FALSE, flags);

  /**
   * GTensorHub:update:
   *
   * Whether to ask for the revision's newest commit even if the cache has an earlier one.
   *
   * Since: 1.1
   */
  props[PROP_UPDATE] = g_param_spec_boolean ("update", NULL, NULL, FALSE, flags);

  g_object_class_install_properties (object_class, N_PROPS, props);
}

static void
g_tensor_hub_init (GTensorHub *self)
{
  gt_hub_options_init (&self->options);
}

/**
 * g_tensor_hub_new:
 *
 * Makes a hub with the settings of the environment. It makes no request.
 *
 * Returns: (transfer full): the hub
 *
 * Since: 1.1
 */
GTensorHub *
g_tensor_hub_new (void)
{
  return g_object_new (G_TYPE_TENSOR_HUB, NULL);
}

typedef struct
{
  GtHubOptions options;
  GtHubNeedsFunc needs;
  char *name;
  /* NULL unless one file is asked for. */
  char *path;
} Request;

static Request *
request_new (GTensorHub *self, GtHubNeedsFunc needs, const char *name, const char *path)
{
  g_autoptr (GtLock) lock = gt_lock (&self->lock);
  Request *request = g_new (Request, 1);

  *request = (Request){ .needs = needs, .name = g_strdup (name), .path = g_strdup (path) };
  gt_hub_options_copy (&self->options, &request->options);
  return request;
}

static void
request_free (gpointer data)
{
  Request *request = data;

  gt_hub_options_clear (&request->options);
  g_free (request->name);
  g_free (request->path);
  g_free (request);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_free)

static gpointer
run_request (gpointer data, const GtProgress *progress, GError **error)
{
  Request *request = data;
  g_autofree char *folder = gt_hub_fetch (&request->options, request->name, request->needs,
                                          request->path, progress, error);

  if (folder != NULL)
    return g_build_filename (folder, request->path, NULL);
  gt_error_name_operation (error, request->name);
  return NULL;
}

/* Three, so that each finish call takes only its own results. */
static const GtJobClass model_job = { run_request, request_free, g_free };
static const GtJobClass tokenizer_job = { run_request, request_free, g_free };
static const GtJobClass file_job = { run_request, request_free, g_free };

/**
 * g_tensor_hub_fetch:
 * @self: a hub
 * @name: a repository, as ORG/NAME
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Gets the files that a task needs to load a model: its settings, its tokenizer, and one form of
 * its weights. It fails before any large download if GTensor can run no form of them.
 *
 * Returns: (transfer full) (type filename): the path of the model's folder
 *
 * Since: 1.1
 */
char *
g_tensor_hub_fetch (GTensorHub *self, const char *name, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_HUB (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  g_autoptr (Request) request = request_new (self, gt_need_model, name, NULL);
  return run_request (request, &(GtProgress){ cancellable }, error);
}

/**
 * g_tensor_hub_fetch_async:
 * @self: a hub
 * @name: a repository, as ORG/NAME
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   what part of the missing bytes has come, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_hub_fetch() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_hub_fetch_async (GTensorHub *self, const char *name, GCancellable *cancellable,
                          GTensorProgressFunc progress, gpointer progress_data,
                          GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                          gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_HUB (self));
  g_return_if_fail (name != NULL);

  gt_job_start (&model_job, self, request_new (self, gt_need_model, name, NULL), GT_ASYNC_CALL);
}

/**
 * g_tensor_hub_fetch_finish:
 * @self: a hub
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_hub_fetch_async().
 *
 * Returns: (transfer full) (type filename): the path of the model's folder
 *
 * Since: 1.1
 */
char *
g_tensor_hub_fetch_finish (GTensorHub *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&model_job, self, result, error);
}

/**
 * g_tensor_hub_fetch_tokenizer:
 * @self: a hub
 * @name: a repository, as ORG/NAME
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Gets only the files of a model's tokenizer.
 *
 * Returns: (transfer full) (type filename): the path of the model's folder
 *
 * Since: 1.1
 */
char *
g_tensor_hub_fetch_tokenizer (GTensorHub *self, const char *name, GCancellable *cancellable,
                              GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_HUB (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  g_autoptr (Request) request = request_new (self, gt_need_tokenizer, name, NULL);
  return run_request (request, &(GtProgress){ cancellable }, error);
}

/**
 * g_tensor_hub_fetch_tokenizer_async:
 * @self: a hub
 * @name: a repository, as ORG/NAME
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   what part of the missing bytes has come, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_hub_fetch_tokenizer() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_hub_fetch_tokenizer_async (GTensorHub *self, const char *name, GCancellable *cancellable,
                                    GTensorProgressFunc progress, gpointer progress_data,
                                    GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                    gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_HUB (self));
  g_return_if_fail (name != NULL);

  gt_job_start (&tokenizer_job, self, request_new (self, gt_need_tokenizer, name, NULL),
                GT_ASYNC_CALL);
}

/**
 * g_tensor_hub_fetch_tokenizer_finish:
 * @self: a hub
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_hub_fetch_tokenizer_async().
 *
 * Returns: (transfer full) (type filename): the path of the model's folder
 *
 * Since: 1.1
 */
char *
g_tensor_hub_fetch_tokenizer_finish (GTensorHub *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&tokenizer_job, self, result, error);
}

/**
 * g_tensor_hub_fetch_file:
 * @self: a hub
 * @name: a repository, as ORG/NAME
 * @path: a file in it, such as `onnx/model.onnx`
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Gets one file. An ONNX file comes with its external data, and the model's settings and tokenizer.
 * A part of a split GGUF file comes with the other parts.
 *
 * Returns: (transfer full) (type filename): the path of the file
 *
 * Since: 1.1
 */
char *
g_tensor_hub_fetch_file (GTensorHub *self, const char *name, const char *path,
                         GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_HUB (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (Request) request = request_new (self, gt_need_file, name, path);
  return run_request (request, &(GtProgress){ cancellable }, error);
}

/**
 * g_tensor_hub_fetch_file_async:
 * @self: a hub
 * @name: a repository, as ORG/NAME
 * @path: a file in it, such as `onnx/model.onnx`
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   what part of the missing bytes has come, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_hub_fetch_file() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_hub_fetch_file_async (GTensorHub *self, const char *name, const char *path,
                               GCancellable *cancellable, GTensorProgressFunc progress,
                               gpointer progress_data, GDestroyNotify progress_destroy,
                               GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_HUB (self));
  g_return_if_fail (name != NULL);
  g_return_if_fail (path != NULL);

  gt_job_start (&file_job, self, request_new (self, gt_need_file, name, path), GT_ASYNC_CALL);
}

/**
 * g_tensor_hub_fetch_file_finish:
 * @self: a hub
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_hub_fetch_file_async().
 *
 * Returns: (transfer full) (type filename): the path of the file
 *
 * Since: 1.1
 */
char *
g_tensor_hub_fetch_file_finish (GTensorHub *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&file_job, self, result, error);
}
