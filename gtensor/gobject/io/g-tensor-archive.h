#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * GTensorArchiveFormat:
 * @G_TENSOR_ARCHIVE_FORMAT_AUTO: by the end of the file’s name: `.npy`, `.npz`, `.gguf`, or `.json`
 *   for shards; safetensors for any other, and for bytes
 * @G_TENSOR_ARCHIVE_FORMAT_SAFETENSORS: one safetensors file
 * @G_TENSOR_ARCHIVE_FORMAT_SHARDED: a JSON index, and safetensors files beside it
 * @G_TENSOR_ARCHIVE_FORMAT_NPY: NumPy’s file of one array, whose name is read as “arr_0”
 * @G_TENSOR_ARCHIVE_FORMAT_NPZ: NumPy’s ZIP file of arrays
 * @G_TENSOR_ARCHIVE_FORMAT_NPZ_DEFLATED: the same, compressed
 * @G_TENSOR_ARCHIVE_FORMAT_GGUF: one GGUF file, which keeps quantized tensors and typed metadata.
 *   Since: 1.1
 * @G_TENSOR_ARCHIVE_FORMAT_GGUF_SPLIT: GGUF in parts, such as `model-00001-of-00003.gguf` for the
 *   name `model.gguf`. Since: 1.1
 *
 * How tensors are kept in a file.
 */
typedef enum
{
  G_TENSOR_ARCHIVE_FORMAT_AUTO,
  G_TENSOR_ARCHIVE_FORMAT_SAFETENSORS,
  G_TENSOR_ARCHIVE_FORMAT_SHARDED,
  G_TENSOR_ARCHIVE_FORMAT_NPY,
  G_TENSOR_ARCHIVE_FORMAT_NPZ,
  G_TENSOR_ARCHIVE_FORMAT_NPZ_DEFLATED,
  G_TENSOR_ARCHIVE_FORMAT_GGUF,
  G_TENSOR_ARCHIVE_FORMAT_GGUF_SPLIT,
} GTensorArchiveFormat;

/**
 * G_TYPE_TENSOR_ARCHIVE:
 *
 * The #GType of #GTensorArchive.
 */
#define G_TYPE_TENSOR_ARCHIVE (g_tensor_archive_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorArchive, g_tensor_archive, G, TENSOR_ARCHIVE, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorArchive *g_tensor_archive_new (void);
G_TENSOR_AVAILABLE_IN_ALL
GTensorArchive *g_tensor_archive_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorArchive *g_tensor_archive_new_mapped (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorArchive *g_tensor_archive_new_from_gfile (GFile *file, GCancellable *cancellable,
                                                 GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_archive_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                            GTensorProgressFunc progress, gpointer progress_data,
                                            GDestroyNotify progress_destroy,
                                            GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GTensorArchive *g_tensor_archive_new_from_gfile_finish (GAsyncResult *result, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorArchive *g_tensor_archive_new_from_bytes (GBytes *bytes, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GTensorArchiveFormat g_tensor_archive_get_format (GTensorArchive *self);
G_TENSOR_AVAILABLE_IN_ALL
char **g_tensor_archive_get_names (GTensorArchive *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_contains (GTensorArchive *self, const char *name);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_archive_get_tensor (GTensorArchive *self, const char *name, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gint64 *g_tensor_archive_get_sizes (GTensorArchive *self, const char *name, gsize *n_sizes,
                                    GError **error);
G_TENSOR_AVAILABLE_IN_ALL
const char *g_tensor_archive_get_dtype_name (GTensorArchive *self, const char *name,
                                             GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GHashTable *g_tensor_archive_get_metadata (GTensorArchive *self);
G_TENSOR_AVAILABLE_IN_1_1
char **g_tensor_archive_get_metadata_keys (GTensorArchive *self);
G_TENSOR_AVAILABLE_IN_1_1
GVariant *g_tensor_archive_get_metadata_value (GTensorArchive *self, const char *key);

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_set_tensor (GTensorArchive *self, const char *name, GTensor *tensor,
                                      GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_set_metadata (GTensorArchive *self, const char *key, const char *value,
                                        GError **error);
G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_archive_set_metadata_value (GTensorArchive *self, const char *key,
                                              GVariant *value, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_archive_set_shard_size (GTensorArchive *self, guint64 n_bytes);

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_save_to_file (GTensorArchive *self, const char *path,
                                        GTensorArchiveFormat format, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_save_to_gfile (GTensorArchive *self, GFile *file,
                                         GTensorArchiveFormat format, GCancellable *cancellable,
                                         GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_archive_save_to_gfile_async (GTensorArchive *self, GFile *file,
                                           GTensorArchiveFormat format, GCancellable *cancellable,
                                           GTensorProgressFunc progress, gpointer progress_data,
                                           GDestroyNotify progress_destroy,
                                           GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_save_to_gfile_finish (GTensorArchive *self, GAsyncResult *result,
                                                GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GBytes *g_tensor_archive_to_bytes (GTensorArchive *self, GTensorArchiveFormat format,
                                   GError **error);

G_END_DECLS
