/* A reference-counted buffer of bytes, which any number of strided tensors may view. */
#pragma once

#include "gtensor/base/object.h"

typedef enum
{
  GT_STORAGE_READ_ONLY = 1 << 0,
  /* The memory is someone else's, so it cannot grow. */
  GT_STORAGE_BORROWED = 1 << 1,
  /* Its owner may write to it at any time, and the version does not show that. */
  GT_STORAGE_VOLATILE = 1 << 2,
} GtStorageFlags;

typedef struct GtWatcher GtWatcher;

typedef enum
{
  /* The next export, since writes through it would not change the version. */
  GT_WATCH_EXPORTS,
  /* The next export, write or reallocation. */
  GT_WATCH_WRITES,
  GT_N_WATCHES
} GtWatch;

/* The base of an object that must be told before a storage's bytes change. */
struct GtWatcher
{
  GtObject object;
  /* Called just before the watched event, by each thread that is about to cause it, until one of
   * those calls has returned. */
  void (*notify) (GtWatcher *watcher);
  GtWatcher *_Atomic next;
  GtWatcher *_Atomic *link; /* what points to it, or NULL once it is off the list */
};

typedef struct
{
  GtObject object;
  char *data; /* never NULL */
  gsize n_bytes;
  GtStorageFlags flags;
  /* A model gave it as a cache of keys or values, so it may come back to be extended. */
  gboolean holds_cache;
  /* How many exports hold the address of the bytes. */
  _Atomic guint n_pins;
  /* The version counter. Every write increments it, so derived data can tell that it is stale. */
  _Atomic guint64 version;
  /* A backend's cache of such derived data, freed with the storage. */
  GtObject *_Atomic derived;
  GtWatcher *_Atomic watchers[GT_N_WATCHES];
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

/* Takes a reference, and keeps the bytes where they are until gt_storage_unpin() drops it. The
 * holder may write to them meanwhile, so unpinning counts as a write. */
GtStorage *gt_storage_pin (GtStorage *storage);
void gt_storage_unpin (GtStorage *storage);

/* Shares a range of the bytes, and pins @storage for as long as the result lives. */
GBytes *gt_storage_export_bytes (GtStorage *storage, gsize offset, gsize n_bytes);

/* The watcher must keep @storage alive until it is notified, or unwatches in its dispose. */
void gt_storage_watch (GtStorage *storage, GtWatcher *watcher, GtWatch watch);
void gt_storage_unwatch (GtWatcher *watcher);

/* Whether every write shows in the version. Only then may derived data be used or kept. */
static inline gboolean
gt_storage_sees_all_writes (const GtStorage *storage)
{
  return storage->n_pins == 0 && !(storage->flags & GT_STORAGE_VOLATILE);
}

/* Whether the bytes never change. */
static inline gboolean
gt_storage_is_constant (const GtStorage *storage)
{
  return (storage->flags & (GT_STORAGE_READ_ONLY | GT_STORAGE_VOLATILE)) == GT_STORAGE_READ_ONLY;
}
