#include "gtensor/gobject/g-tensor-archive.h"

#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/archive.h"

/**
 * SECTION:g-tensor-archive
 * @title: GTensorArchive
 * @short_description: Named tensors in a safetensors file
 *
 * The file is mapped, so opening it reads only its header. Its tensors outlive the archive. They
 * can be written, which never changes the file. While any is alive the file may be replaced or
 * deleted, but must not be truncated in place.
 */

/**
 * GTensorArchive:
 *
 * A file of named tensors. One that was constructed bare is empty.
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

/**
 * g_tensor_archive_new_from_file:
 * @path: (type filename): a safetensors file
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

  GtArchive *core = gt_archive_open (path, error);
  if (core == NULL)
    return NULL;

  GTensorArchive *self = g_object_new (G_TYPE_TENSOR_ARCHIVE, NULL);
  gt_unref (self->core);
  self->core = core;
  return self;
}

/**
 * g_tensor_archive_get_names:
 * @self: an archive
 *
 * Lists the tensors, in the order in which they are stored.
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
 * Gets a tensor without copying it. Every call for one name gives the same tensor. This fails for a
 * dtype that GTensor lacks, such as an 8-bit float; the file's other tensors can still be read.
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
 * g_tensor_archive_get_metadata:
 * @self: an archive
 *
 * Gets the free text that the file carries.
 *
 * Returns: (transfer none) (element-type utf8 utf8): the values by key
 */
GHashTable *
g_tensor_archive_get_metadata (GTensorArchive *self)
{
  g_return_val_if_fail (G_IS_TENSOR_ARCHIVE (self), NULL);

  return self->core->metadata;
}
