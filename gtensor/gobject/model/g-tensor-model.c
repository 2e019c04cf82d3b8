#include "gtensor/gobject/model/g-tensor-model.h"

#include "gtensor/base/error.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/model/model-private.h"
#include "gtensor/gobject/tasks/options-private.h"

/**
 * SECTION:g-tensor-model
 * @title: GTensorModel
 * @short_description: A network from an ONNX file
 *
 * Loading checks and compiles the whole graph. A model that needs an operator which GTensor lacks
 * is refused then, with every such operator named.
 *
 * A model's weights never change, and any number of threads may run one at once, sharing its
 * weights. See g_tensor_model_run().
 */

/**
 * GTensorModel:
 *
 * A network that is ready to run. One that was constructed bare has no inputs or outputs, and
 * running it is an error.
 */
struct _GTensorModel
{
  GObject parent_instance;
  GtModel *core;
  /* Its strings are the core's. */
  GHashTable *metadata;
  _Atomic GTensorPrecision precision;
};

enum
{
  PROP_PRECISION = 1,
};

G_DEFINE_FINAL_TYPE (GTensorModel, g_tensor_model, G_TYPE_OBJECT)

static void
g_tensor_model_finalize (GObject *object)
{
  g_hash_table_unref (G_TENSOR_MODEL (object)->metadata);
  gt_unref (G_TENSOR_MODEL (object)->core);
  G_OBJECT_CLASS (g_tensor_model_parent_class)->finalize (object);
}

static void
g_tensor_model_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_enum (value, G_TENSOR_MODEL (object)->precision);
}

static void
g_tensor_model_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  G_TENSOR_MODEL (object)->precision = g_value_get_enum (value);
}

static void
g_tensor_model_class_init (GTensorModelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_model_finalize;
  G_OBJECT_CLASS (klass)->get_property = g_tensor_model_get_property;
  G_OBJECT_CLASS (klass)->set_property = g_tensor_model_set_property;

  /**
   * GTensorModel:precision:
   *
   * How exactly it computes. A run takes this as it is when the run starts. The first run at a
   * lower one rounds the weights, and keeps that copy too.
   *
   * Since: 1.1
   */
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_PRECISION,
                                   gt_precision_spec_new (GT_OPTION_FLAGS));
}

static void
g_tensor_model_init (GTensorModel *self)
{
  self->metadata = g_hash_table_new (gt_text_hash, g_str_equal);
}

GtModel *
gt_model_peek (GTensorModel *self)
{
  return self->core;
}

GtPrecision
gt_model_get_precision (GTensorModel *self)
{
  return (GtPrecision) self->precision;
}

GtModel *
gt_model_require (GTensorModel *self, GError **error)
{
  return self->core != NULL ? self->core
                            : gt_fail_null (error, GT_ERROR_UNDEFINED,
                                            _ ("the model was not loaded from anywhere"));
}

/* Takes @core. NULL gives NULL. */
static GTensorModel *
wrap (GtModel *core)
{
  if (core == NULL)
    return NULL;

  GTensorModel *self = g_object_new (G_TYPE_TENSOR_MODEL, NULL);
  self->core = core;
  for (char **pair = core->metadata; *pair != NULL; pair += 2)
    g_hash_table_insert (self->metadata, pair[0], pair[1]);
  return self;
}

static GtModel *
name_file_on_failure (GtModel *core, GFile *file, GError **error)
{
  if (core == NULL)
    {
      g_autofree char *name = g_file_get_parse_name (file);
      g_prefix_error (error, "%s: ", name);
    }
  return core;
}

static gpointer
load_file (gpointer file, const GtProgress *progress, GError **error)
{
  return name_file_on_failure (gt_model_new_from_file (file, progress, error), file, error);
}

static gpointer
load_bytes (gpointer bytes, const GtProgress *progress, GError **error)
{
  return gt_model_new_from_bytes (bytes, progress, error);
}

static const GtJobClass file_job = {
  .run = load_file,
  .free_data = g_object_unref,
  .free_result = gt_unref,
};
static const GtJobClass bytes_job = {
  .run = load_bytes,
  .free_data = (GDestroyNotify) g_bytes_unref,
  .free_result = gt_unref,
};

/**
 * g_tensor_model_new_from_file:
 * @path: (type filename): an ONNX file
 * @error: return location for an error
 *
 * Loads a model. Weights that the file keeps in other files are read only from its own folder and
 * the folders inside that.
 *
 * Returns: (transfer full): the model
 */
GTensorModel *
g_tensor_model_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = g_file_new_for_path (path);
  return wrap (load_file (file, NULL, error));
}

/**
 * g_tensor_model_new_from_resource:
 * @path: the path of an ONNX file in a registered #GResource
 * @error: return location for an error
 *
 * Loads a model as g_tensor_model_new_from_file() does. To load it asynchronously, pass its
 * `resource://` URI to g_tensor_model_new_from_gfile_async().
 *
 * Returns: (transfer full): the model
 */
GTensorModel *
g_tensor_model_new_from_resource (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autofree char *escaped = g_uri_escape_string (path, "/", FALSE);
  g_autofree char *uri = g_strconcat ("resource://", escaped, NULL);
  g_autoptr (GFile) file = g_file_new_for_uri (uri);
  return wrap (load_file (file, NULL, error));
}

/**
 * g_tensor_model_new_from_gfile:
 * @file: an ONNX file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Loads a model as g_tensor_model_new_from_file() does, from anywhere that GIO can read.
 *
 * Returns: (transfer full): the model
 */
GTensorModel *
g_tensor_model_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return wrap (load_file (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_model_new_from_gfile_async:
 * @file: an ONNX file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_model_new_from_gfile() on a thread.
 */
void
g_tensor_model_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                     GTensorProgressFunc progress, gpointer progress_data,
                                     GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                     gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&file_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_model_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_model_new_from_gfile_async().
 *
 * Returns: (transfer full): the model
 */
GTensorModel *
g_tensor_model_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&file_job, NULL, result, error));
}

/**
 * g_tensor_model_new_from_bytes:
 * @bytes: the contents of an ONNX file
 * @error: return location for an error
 *
 * Loads a model that has all its weights inside it. The model keeps nothing of @bytes.
 *
 * Returns: (transfer full): the model
 */
GTensorModel *
g_tensor_model_new_from_bytes (GBytes *bytes, GError **error)
{
  g_return_val_if_fail (bytes != NULL, NULL);

  return wrap (load_bytes (bytes, NULL, error));
}

/**
 * g_tensor_model_new_from_bytes_async:
 * @bytes: the contents of an ONNX file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_model_new_from_bytes() on a thread.
 */
void
g_tensor_model_new_from_bytes_async (GBytes *bytes, GCancellable *cancellable,
                                     GTensorProgressFunc progress, gpointer progress_data,
                                     GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                     gpointer user_data)
{
  g_return_if_fail (bytes != NULL);

  gt_job_start (&bytes_job, NULL, g_bytes_ref (bytes), GT_ASYNC_CALL);
}

/**
 * g_tensor_model_new_from_bytes_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_model_new_from_bytes_async().
 *
 * Returns: (transfer full): the model
 */
GTensorModel *
g_tensor_model_new_from_bytes_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&bytes_job, NULL, result, error));
}

/**
 * g_tensor_model_describe_file:
 * @path: (type filename): an ONNX file
 * @error: return location for an error
 *
 * Reads only what a file declares: its inputs, outputs and metadata. That is quick, and works even
 * if GTensor lacks the model's operators or dtypes. Inputs that have a default are left out.
 *
 * Returns: (transfer full): a model that cannot run
 *
 * Since: 1.1
 */
GTensorModel *
g_tensor_model_describe_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = g_file_new_for_path (path);
  return wrap (name_file_on_failure (gt_model_describe_file (file, error), file, error));
}

/**
 * g_tensor_model_select_outputs:
 * @self: a model
 * @names: (array length=n_names): some of its outputs
 * @n_names: how many
 * @error: return location for an error
 *
 * Makes a model that takes the same inputs, but gives only these outputs, in this order. It skips
 * the nodes that they do not need, and shares the weights of @self.
 *
 * Returns: (transfer full): the model
 *
 * Since: 1.1
 */
GTensorModel *
g_tensor_model_select_outputs (GTensorModel *self, const char *const *names, gsize n_names,
                               GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self) && (names != NULL || n_names == 0), NULL);

  GtModel *core = gt_model_require (self, error);
  GTensorModel *part =
      core != NULL ? wrap (gt_model_select_outputs (core, names, n_names, error)) : NULL;

  if (part != NULL)
    part->precision = self->precision;
  return part;
}

static GPtrArray *
port_array_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_tensor_port_unref);
}

static GPtrArray *
list_inputs (GTensorModel *self, gboolean with_defaults)
{
  GPtrArray *ports = port_array_new ();
  if (self->core == NULL)
    return ports;

  g_autoptr (GPtrArray) all = gt_port_wrap_all (self->core, self->core->inputs);
  for (guint i = 0; i < all->len; i++)
    if ((gt_port_at (self->core->inputs, i)->default_value != NULL) == with_defaults)
      g_ptr_array_add (ports, g_tensor_port_ref (all->pdata[i]));
  return ports;
}

/**
 * g_tensor_model_get_inputs:
 * @self: a model
 *
 * Describes what a run needs. g_tensor_model_get_overridable_inputs() has the inputs for which the
 * file holds a value.
 *
 * Returns: (transfer container) (element-type GTensorPort): the inputs
 */
GPtrArray *
g_tensor_model_get_inputs (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return list_inputs (self, FALSE);
}

/**
 * g_tensor_model_get_overridable_inputs:
 * @self: a model
 *
 * Describes the inputs that have a default value in the file. A run that gives one replaces the
 * default, for that run alone.
 *
 * Returns: (transfer container) (element-type GTensorPort): the inputs
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_model_get_overridable_inputs (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return list_inputs (self, TRUE);
}

/**
 * g_tensor_model_get_outputs:
 * @self: a model
 *
 * Describes what a run gives, in the order in which it gives them.
 *
 * Returns: (transfer container) (element-type GTensorPort): the outputs
 */
GPtrArray *
g_tensor_model_get_outputs (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return self->core != NULL ? gt_port_wrap_all (self->core, self->core->outputs)
                            : port_array_new ();
}

/**
 * g_tensor_model_get_producer:
 * @self: a model
 *
 * Names the program that wrote the file, as in “pytorch 2.10.0”.
 *
 * Returns: (transfer full): its name and version, or an empty string
 */
char *
g_tensor_model_get_producer (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  if (self->core == NULL)
    return g_strdup ("");
  char *text = g_strjoin (" ", self->core->producer_name, self->core->producer_version, NULL);
  return g_strstrip (text);
}

/**
 * g_tensor_model_get_description:
 * @self: a model
 *
 * Gets what the file says about itself.
 *
 * Returns: the text, which may be empty
 */
const char *
g_tensor_model_get_description (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return self->core != NULL ? self->core->description : "";
}

/**
 * g_tensor_model_get_opset:
 * @self: a model
 *
 * Gets the version of ONNX's default operator set that the file was written for.
 *
 * Returns: the version
 */
int
g_tensor_model_get_opset (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), 0);

  return self->core != NULL ? self->core->opset : 0;
}

/**
 * g_tensor_model_get_metadata:
 * @self: a model
 *
 * Gets the free text that the file carries. Of two entries with one key, the later counts.
 *
 * Returns: (transfer none) (element-type utf8 utf8): the values by key
 */
GHashTable *
g_tensor_model_get_metadata (GTensorModel *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODEL (self), NULL);

  return self->metadata;
}
