/* A counted buffer of bytes, which any number of strided tensors may view. */
#pragma once

#include "gtensor/base/object.h"

typedef enum
{
  GT_STORAGE_READ_ONLY = 1 << 0,
  /* The memory is someone else's, so it cannot grow. */
  GT_STORAGE_BORROWED = 1 << 1,
} GtStorageFlags;

typedef struct
{
  GtObject object;
  char *data; /* never NULL */
  gsize n_bytes;
  GtStorageFlags flags;
  /* Rises with every write, so that what was derived from the bytes can tell that it is stale. */
  _Atomic guint64 version;
  /* A backend's cache of such derived data, freed with the storage. */
  GtObject *_Atomic derived;
  gpointer owner;
  GDestroyNotify release_owner;
} GtStorage;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtStorage, gt_unref)

/* The bytes are not initialised. */
GtStorage *gt_storage_new (gsize n_bytes, GError **error);

/* Takes @owner, which keeps @data alive until @release_owner is called on it. */
GtStorage *gt_storage_new_borrowed (gpointer data, gsize n_bytes, GtStorageFlags flags,
                                    gpointer owner, GDestroyNotify release_owner);

/* Call before changing the bytes of a storage that others may have seen. */
gboolean gt_storage_begin_write (GtStorage *storage, GError **error);

/* Grows to at least @n_bytes, keeping the bytes. The data may move. */
gboolean gt_storage_reserve (GtStorage *storage, gsize n_bytes, GError **error);
