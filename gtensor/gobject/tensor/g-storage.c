#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-storage
 * @title: GStorage
 * @short_description: The bytes under strided tensors
 *
 * Views of a tensor share its storage. Asking any of them for it gives the same object.
 */

/**
 * GStorage:
 *
 * A buffer of bytes. One that was constructed bare is empty.
 */
struct _GStorage
{
  GObject parent_instance;
  GtStorage *core;
};

G_DEFINE_FINAL_TYPE (GStorage, g_storage, G_TYPE_OBJECT)

static void
g_storage_finalize (GObject *object)
{
  gt_unref (G_STORAGE (object)->core);
  G_OBJECT_CLASS (g_storage_parent_class)->finalize (object);
}

static void
g_storage_class_init (GStorageClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_storage_finalize;
}

static void
g_storage_init (GStorage *self)
{
  self->core = gt_storage_new_borrowed (NULL, 0, 0, NULL, NULL);
}

static GObject *
new_wrapper (gpointer core)
{
  GStorage *self = g_object_new (G_TYPE_STORAGE, NULL);

  gt_unref (self->core);
  self->core = gt_ref (core);
  return G_OBJECT (self);
}

GStorage *
gt_storage_wrap (GtStorage *core)
{
  g_autoptr (GtStorage) taken = core;

  return taken != NULL ? gt_wrapper_obtain (taken, new_wrapper) : NULL;
}

GtStorage *
gt_storage_peek (GStorage *self)
{
  return self->core;
}

/**
 * g_storage_get_n_bytes:
 * @self: a storage
 *
 * Gets the size. It grows when a tensor on the storage is resized, and never shrinks.
 *
 * Returns: the size in bytes
 */
gsize
g_storage_get_n_bytes (GStorage *self)
{
  g_return_val_if_fail (G_IS_STORAGE (self), 0);

  return self->core->n_bytes;
}

/**
 * g_storage_is_writable:
 * @self: a storage
 *
 * Checks whether operators may write to the bytes. Those borrowed from a #GBytes are read-only.
 *
 * Returns: whether the storage can be written
 */
gboolean
g_storage_is_writable (GStorage *self)
{
  g_return_val_if_fail (G_IS_STORAGE (self), FALSE);

  return !(self->core->flags & GT_STORAGE_READ_ONLY);
}
