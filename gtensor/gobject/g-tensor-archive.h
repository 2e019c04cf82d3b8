#pragma once

#include "gtensor/gobject/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_ARCHIVE:
 *
 * The #GType of #GTensorArchive.
 */
#define G_TYPE_TENSOR_ARCHIVE (g_tensor_archive_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorArchive, g_tensor_archive, G, TENSOR_ARCHIVE, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorArchive *g_tensor_archive_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
char **g_tensor_archive_get_names (GTensorArchive *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_archive_contains (GTensorArchive *self, const char *name);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_archive_get_tensor (GTensorArchive *self, const char *name, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GHashTable *g_tensor_archive_get_metadata (GTensorArchive *self);

G_END_DECLS
