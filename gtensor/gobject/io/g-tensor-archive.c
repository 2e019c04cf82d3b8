#include "gtensor/gobject/io/g-tensor-archive.h"

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-archive
 * @title: GTensorArchive
 * @short_description: Named tensors in safetensors, GGUF, .npy and .npz files
 *
 * The content of a file decides its format. Opening a local file reads only its header, and each
 * tensor is read when it is first asked for. A tensor owns its data, so nothing that is done to the
 * file afterwards affects it. The file may be replaced or deleted while its archive is open; once
 * it is written to in place, the tensors that were not read yet give an error.
 *
 * Saving is atomic: if it fails, is cancelled or is killed, the old file is whole. An archive may
 * be saved over the file that it came from.
 */

G_STATIC_ASSERT ((int) G_TENSOR_ARCHIVE_FORMAT_GGUF_SPLIT == (int) GT_FORMAT_GGUF_SPLIT);

/**
 * GTensorArchive:
 *
 * Named tensors and metadata, from a file or for one.
 */
struct _GTensorArchive
{
  GObject parent_instance;
  GtArchive *core;
};

G_DEFINE_FINAL_TYPE (GTensorArchive, g_tensor_archive, G_TYPE_OBJECT)

static void
g_tensor_archive_finalize (GObject *object)
{
  gt_unref (G_TENSOR_ARCHIVE (object)->core);
  G_OBJECT_CLASS (g_tensor_archive_parent_class)->finalize (object);
}

static void
g_tensor_archive_class_init (GTensorArchiveClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_archive_finalize;
}

static void
g_tensor_archive_init (GTensorArchive *self)
{
  self->core = gt_archive_new (_ ("the archive"));
}

/* Takes @core. NULL gives NULL. */
static GTensorArchive *
wrap (GtArchive *core)
{
  if (core == NULL)
    return NULL;

  GTensorArchive *self = g_tensor_archive_new ();
  gt_unref (self->core);
  self->core = core;
  return self;
}

/**
 * g_tensor_archive_new:
 *
 * Makes an empty archive, to fill and save.
 *
 * Returns: (transfer full): the archive
 */
GTensorArchive *
g_tensor_archive_new (void)
{
  return g_object_new (G_TYPE_TENSOR_ARCHIVE, NULL);
}

/**
 * g_tensor_archive_new_from_file:
 * @path: (type filename): a safetensors, GGUF, .npy or .npz file, or an index of shards
 * @error: return location for an error
 *
 * Opens a file, and checks that every tensor's shape, dtype and bytes agree.
 *
 * Returns: (transfer full): the archive
 */
GTensorArchive *
g_tensor_archive_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_archive_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_archive_new_mapped:
 * @path: (type filename): a safetensors, GGUF, .npy or .npz file, or an index of shards
 * @error: return location for an error
 *
 * Opens a file whose tensors share a mapping of it, so that only the pages which are used take
 * memory. They can be written, which never changes the file, but cannot grow. One that is
 * quantized, compressed, big-endian or not aligned is copied.
 *
 * While any of them lives the file may be replaced or deleted. Writing to it in place changes them,
 * and truncating it kills the process.
 *
 * Returns: (transfer full): the archive
 *
 * Since: 1.1
 */
GTensorArchive *
g_tensor_archive_new_mapped (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? wrap (gt_archive_open (file, GT_OPEN_MAPPED, NULL, error)) : NULL;
}

/**
 * g_tensor_archive_new_from_gfile:
 * @file: a safetensors, GGUF, .npy or .npz file, or an index of shards
 * @cancellable: (nullable): a way to cancel
 * @error: return location for an error
 *
 * Opens any file that GIO can read. One that is not local is read into memory.
 *
 * Returns: (transfer full): the archive
 */
GTensorArchive *
g_tensor_archive_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return wrap (gt_archive_open (file, GT_OPEN_LAZY, &(GtProgress){ cancellable }, error));
}

static gpointer
run_open (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_archive_open (file, GT_OPEN_EAGER, progress, error);
}

static const GtJobClass open_job = {
  .run = run_open,
  .free_data = g_object_unref,
  .free_result = gt_unref,
};

/**
 * g_tensor_archive_new_from_gfile_async:
 * @file: a safetensors, GGUF, .npy or .npz file, or an index of shards
 * @cancellable: (nullable): a way to cancel
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far the call is
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: data for @callback
 *
 * Opens a file on a thread. It also reads all the tensors there, so that
 * g_tensor_archive_get_tensor() has no work left.
 */
void
g_tensor_archive_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                       GTensorProgressFunc progress, gpointer progress_data,
                                       GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&open_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_archive_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_archive_new_from_gfile_async().
 *
 * Returns: (transfer full): the archive
 */
GTensorArchive *
g_tensor_archive_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&open_job, NULL, result, error));
}

/**
 * g_tensor_archive_new_from_bytes:
 * @bytes: the contents of a safetensors, GGUF, .npy or .npz file
 * @error: return location for an error
 *
 * Opens a file that is in memory. The tensors share @bytes where they can, so treat them as
 * read-only.
 *
 * Returns: (transfer full): the archive
 */
GTensorArchive *
g_tensor_archive_new_from_bytes (GBytes *bytes, GError **error)
{
  g_return_val_if_fail (bytes != NULL, NULL);

  return wrap (gt_archive_open_bytes (bytes, error));
}

/**
 * g_tensor_archive_get_format:
 * @self: an archive
 *
 * Gets the format that the archive was read from.
 *
 * Returns: the format, or %G_TENSOR_ARCHIVE_FORMAT_AUTO if it was not read
 */
GTensorArchiveFormat
g_tensor_archive_get_format (GTensorArchive *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self), G_TENSOR_ARCHIVE_FORMAT_AUTO);

  return (GTensorArchiveFormat) self->core->format;
}

/**
 * g_tensor_archive_get_names:
 * @self: an archive
 *
 * Lists the tensors, in the order in which the file lists them or they were added.
 *
 * Returns: (transfer full): their names
 */
char **
g_tensor_archive_get_names (GTensorArchive *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self), NULL);

  GPtrArray *entries = self->core->entries;
  char **names = g_new0 (char *, entries->len + 1);
  for (guint i = 0; i < entries->len; i++)
    names[i] = g_strdup (((GtArchiveEntry *) entries->pdata[i])->name);
  return names;
}

/**
 * g_tensor_archive_contains:
 * @self: an archive
 * @name: a name
 *
 * Checks whether there is a tensor of that name.
 *
 * Returns: whether there is
 */
gboolean
g_tensor_archive_contains (GTensorArchive *self, const char *name)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && name != NULL, FALSE);

  return g_hash_table_contains (self->core->entries_by_name, name);
}

/**
 * g_tensor_archive_get_tensor:
 * @self: an archive
 * @name: a name
 * @error: return location for an error
 *
 * Gets a tensor. The first call for a name reads it, and every later one gives the same tensor.
 * This fails if the file has been written to since it was opened. It also fails for a dtype that
 * GTensor lacks, such as an 8-bit float; the file's other tensors can still be read.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_tensor_archive_get_tensor (GTensorArchive *self, const char *name, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && name != NULL, NULL);

  return gt_tensor_wrap (gt_archive_get_tensor (self->core, name, error));
}

/**
 * g_tensor_archive_get_sizes:
 * @self: an archive
 * @name: a name
 * @n_sizes: (out): the rank
 * @error: return location for an error
 *
 * Gets the sizes of a tensor without reading its elements.
 *
 * Returns: (transfer full) (array length=n_sizes): the sizes
 */
gint64 *
g_tensor_archive_get_sizes (GTensorArchive *self, const char *name, gsize *n_sizes, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && name != NULL && n_sizes != NULL, NULL);

  GtShape shape = { 0 };
  gboolean is_found = gt_archive_describe (self->core, name, &shape, error) != NULL;
  *n_sizes = shape.rank;
  return is_found ? g_memdup2 (shape.sizes, sizeof shape.sizes) : NULL;
}

/**
 * g_tensor_archive_get_dtype_name:
 * @self: an archive
 * @name: a name
 * @error: return location for an error
 *
 * Names the dtype of a tensor without reading its elements.
 *
 * Returns: (transfer none): a name such as “float32”, one such as “Q4_K” for a quantized tensor, or
 *   the file’s own word for a dtype that GTensor lacks
 */
const char *
g_tensor_archive_get_dtype_name (GTensorArchive *self, const char *name, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && name != NULL, NULL);

  return gt_archive_describe (self->core, name, &(GtShape){ 0 }, error);
}

/**
 * g_tensor_archive_get_metadata:
 * @self: an archive
 *
 * Gets the free text that the file carries. Of a GGUF file’s metadata, it has the strings.
 *
 * Returns: (transfer none) (element-type utf8 utf8): the values by key
 */
GHashTable *
g_tensor_archive_get_metadata (GTensorArchive *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self), NULL);

  return self->core->metadata;
}

/**
 * g_tensor_archive_get_metadata_keys:
 * @self: an archive
 *
 * Lists the metadata of all types.
 *
 * Returns: (transfer full): the keys, sorted
 *
 * Since: 1.1
 */
char **
g_tensor_archive_get_metadata_keys (GTensorArchive *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self), NULL);

  return gt_archive_list_keys (self->core);
}

/**
 * g_tensor_archive_get_metadata_value:
 * @self: an archive
 * @key: a key
 *
 * Gets an item of the metadata, in one of the types of g_tensor_archive_set_metadata_value().
 *
 * Returns: (transfer full) (nullable): the value, or %NULL if there is none
 *
 * Since: 1.1
 */
GVariant *
g_tensor_archive_get_metadata_value (GTensorArchive *self, const char *key)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && key != NULL, NULL);

  return gt_archive_get_value (self->core, key);
}

/**
 * g_tensor_archive_set_tensor:
 * @self: an archive
 * @name: a name, which may be any text
 * @tensor: a tensor that is not sparse
 * @error: return location for an error
 *
 * Adds a tensor, or replaces the one of that name. It is not copied: a save writes the elements
 * that it has then.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_archive_set_tensor (GTensorArchive *self, const char *name, GTensor *tensor,
                             GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && name != NULL && G_IS_TENSOR (tensor), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap_to_keep (tensor);
  return gt_checked (gt_archive_set_tensor (self->core, name, core, error), "set_tensor", error);
}

/**
 * g_tensor_archive_set_metadata:
 * @self: an archive
 * @key: any text
 * @value: (nullable): any text, or %NULL to remove @key
 * @error: return location for an error
 *
 * Sets an item of the free text. Only safetensors and GGUF files can carry it.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_archive_set_metadata (GTensorArchive *self, const char *key, const char *value,
                               GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && key != NULL, FALSE);

  return gt_checked (gt_archive_set_metadata (self->core, key, value, error), "set_metadata",
                     error);
}

/**
 * g_tensor_archive_set_metadata_value:
 * @self: an archive
 * @key: any text
 * @value: (nullable): a value, or %NULL to remove @key. A floating one is consumed.
 * @error: return location for an error
 *
 * Sets an item of the metadata. Saving one that is not a string fails in any format but GGUF.
 *
 * The types `b`, `y`, `n`, `q`, `i`, `u`, `x`, `t` and `s` are saved as they are. `d` is saved as
 * float32, which is GGUF’s usual real number; `(d)` stands for float64, and `(n)` for int8. An
 * array may have any of these. `aay` is an array of strings that need not be text, and `av` is one
 * of arrays.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_archive_set_metadata_value (GTensorArchive *self, const char *key, GVariant *value,
                                     GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && key != NULL, FALSE);

  return gt_checked (gt_archive_set_value (self->core, key, value, error), "set_metadata_value",
                     error);
}

/**
 * g_tensor_archive_set_shard_size:
 * @self: an archive
 * @n_bytes: the most bytes of elements in a shard, or 0 for the default of 5 GB
 *
 * Sets how %G_TENSOR_ARCHIVE_FORMAT_SHARDED and %G_TENSOR_ARCHIVE_FORMAT_GGUF_SPLIT divide the
 * tensors. A larger tensor gets a shard of its own.
 */
void
g_tensor_archive_set_shard_size (GTensorArchive *self, guint64 n_bytes)
{
  g_return_if_fail (G_IS_TENSOR_ARCHIVE (self));

  self->core->shard_bytes = n_bytes > 0 ? n_bytes : GT_DEFAULT_SHARD_BYTES;
}

/**
 * g_tensor_archive_save_to_file:
 * @self: an archive
 * @path: (type filename): the file to make or replace; for shards, their index
 * @format: the format
 * @error: return location for an error
 *
 * Saves the tensors and the metadata atomically. It fails if @format cannot hold them all.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_archive_save_to_file (GTensorArchive *self, const char *path, GTensorArchiveFormat format,
                               GError **error)
{
  g_return_val_if_fail (path != NULL, FALSE);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL && g_tensor_archive_save_to_gfile (self, file, format, NULL, error);
}

/**
 * g_tensor_archive_save_to_gfile:
 * @self: an archive
 * @file: the file to make or replace; for shards, their index
 * @format: the format
 * @cancellable: (nullable): a way to cancel
 * @error: return location for an error
 *
 * Saves to any place where GIO can make and rename a file.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_archive_save_to_gfile (GTensorArchive *self, GFile *file, GTensorArchiveFormat format,
                                GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self) && G_IS_FILE (file), FALSE);

  g_autoptr (GtArchive) snapshot = gt_archive_snapshot (self->core, FALSE, error);
  return snapshot != NULL
         && gt_archive_save (snapshot, file, (GtFormat) format, &(GtProgress){ cancellable },
                             error);
}

typedef struct
{
  GtArchive *snapshot;
  GFile *file;
  GtFormat format;
} Save;

static gpointer
run_save (gpointer data, const GtProgress *progress, GError **error)
{
  Save *save = data;

  return gt_archive_save (save->snapshot, save->file, save->format, progress, error)
             ? GINT_TO_POINTER (TRUE)
             : NULL;
}

static void
save_free (gpointer data)
{
  Save *save = data;

  gt_unref (save->snapshot);
  g_object_unref (save->file);
  g_free (save);
}

static const GtJobClass save_job = {
  .run = run_save,
  .free_data = save_free,
  .is_irreversible = TRUE,
};

/**
 * g_tensor_archive_save_to_gfile_async:
 * @self: an archive
 * @file: the file to make or replace; for shards, their index
 * @format: the format
 * @cancellable: (nullable): a way to cancel
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far the call is
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: data for @callback
 *
 * Saves on a thread. It writes the archive and its tensors as they are now, so the caller may
 * change or release them at once.
 */
void
g_tensor_archive_save_to_gfile_async (GTensorArchive *self, GFile *file,
                                      GTensorArchiveFormat format, GCancellable *cancellable,
                                      GTensorProgressFunc progress, gpointer progress_data,
                                      GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                      gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_ARCHIVE (self) && G_IS_FILE (file));

  GError *error = NULL;
  GtArchive *snapshot = gt_archive_snapshot (self->core, TRUE, &error);
  if (snapshot == NULL)
    {
      gt_job_refuse (&save_job, self, error, GT_ASYNC_CALL);
      return;
    }

  Save save = { snapshot, g_object_ref (file), (GtFormat) format };
  gt_job_start (&save_job, self, g_memdup2 (&save, sizeof save), GT_ASYNC_CALL);
}

/**
 * g_tensor_archive_save_to_gfile_finish:
 * @self: an archive
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_archive_save_to_gfile_async(). If it fails, also by a cancel, the old file stands.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_archive_save_to_gfile_finish (GTensorArchive *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&save_job, self, result, error) != NULL;
}

/**
 * g_tensor_archive_to_bytes:
 * @self: an archive
 * @format: any format but shards and split GGUF
 * @error: return location for an error
 *
 * Saves to memory.
 *
 * Returns: (transfer full): the contents of a file
 */
GBytes *
g_tensor_archive_to_bytes (GTensorArchive *self, GTensorArchiveFormat format, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self), NULL);

  g_autoptr (GtArchive) snapshot = gt_archive_snapshot (self->core, FALSE, error);
  return snapshot != NULL ? gt_archive_to_bytes (snapshot, (GtFormat) format, error) : NULL;
}
