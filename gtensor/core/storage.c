#include "gtensor/core/storage.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/exports.h"

/* Guards the lists of watchers. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

static void
storage_dispose (GtObject *object)
{
  GtStorage *storage = (GtStorage *) object;

  gt_unref (storage->derived);
  if (storage->release_owner != NULL)
    storage->release_owner (storage->owner);
}

static const GtObjectClass storage_class = { .dispose = storage_dispose };

static GtStorage *
storage_new (gpointer data, gsize n_bytes, GtStorageFlags flags, gpointer owner,
             GDestroyNotify release_owner)
{
  GtStorage *storage = gt_object_new (&storage_class, sizeof *storage);

  storage->data = data;
  storage->n_bytes = n_bytes;
  storage->flags = flags;
  storage->holds_cache = FALSE;
  atomic_init (&storage->n_pins, 0);
  atomic_init (&storage->version, 0);
  atomic_init (&storage->derived, NULL);
  for (int watch = 0; watch < GT_N_WATCHES; watch++)
    atomic_init (&storage->watchers[watch], NULL);
  storage->owner = owner;
  storage->release_owner = release_owner;
  return storage;
}

GtStorage *
gt_storage_new (gsize n_bytes, GError **error)
{
  gpointer data = gt_alloc (n_bytes, error);

  return data != NULL ? storage_new (data, n_bytes, 0, data, gt_free) : NULL;
}

GtStorage *
gt_storage_new_borrowed (gpointer data, gsize n_bytes, GtStorageFlags flags, gpointer owner,
                         GDestroyNotify release_owner)
{
  static _Alignas(GT_ALIGNMENT) char no_bytes[1];

  /* A GBytes is normally constant, but not one that a tensor exported. */
  if (flags == GT_STORAGE_READ_ONLY && gt_is_exported (data))
    flags |= GT_STORAGE_VOLATILE;
  return storage_new (n_bytes > 0 ? data : no_bytes, n_bytes, flags | GT_STORAGE_BORROWED, owner,
                      release_owner);
}

void
gt_storage_watch (GtStorage *storage, GtWatcher *watcher, GtWatch watch)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  GtWatcher *first = storage->watchers[watch];

  gt_weak_ref (&watcher->object);
  atomic_init (&watcher->next, first);
  if (first != NULL)
    first->link = &watcher->next;
  watcher->link = &storage->watchers[watch];
  storage->watchers[watch] = watcher;
}

/* With the lock held. */
static void
unlink_watcher (GtWatcher *watcher)
{
  if (watcher->link == NULL)
    return;
  if (watcher->next != NULL)
    watcher->next->link = watcher->link;
  *watcher->link = watcher->next;
  watcher->link = NULL;
}

void
gt_storage_unwatch (GtWatcher *watcher)
{
  g_mutex_lock (&mutex);
  unlink_watcher (watcher);
  g_mutex_unlock (&mutex);
  gt_weak_unref (&watcher->object);
}

/* The first live watcher, with a reference. */
static GtWatcher *
first_watcher (GtStorage *storage, GtWatch watch)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  for (GtWatcher *watcher; (watcher = storage->watchers[watch]) != NULL; unlink_watcher (watcher))
    if (gt_weak_lock (&watcher->object))
      return watcher;
  return NULL;
}

/* A watcher stays listed while it is called, so that a thread which is about to write another part
 * of the bytes waits for it too. */
static void
notify_watchers (GtStorage *storage, GtWatch watch)
{
  for (GtWatcher *watcher;
       storage->watchers[watch] != NULL && (watcher = first_watcher (storage, watch)) != NULL;)
    {
      watcher->notify (watcher);
      g_mutex_lock (&mutex);
      unlink_watcher (watcher);
      g_mutex_unlock (&mutex);
      gt_unref (watcher);
    }
}

gboolean
gt_storage_begin_write (GtStorage *storage, GError **error)
{
  if (storage->flags & GT_STORAGE_READ_ONLY)
    return gt_fail (error, GT_ERROR_NOT_WRITABLE, _ ("the memory is read-only; write to a clone"));
  notify_watchers (storage, GT_WATCH_WRITES);
  atomic_fetch_add_explicit (&storage->version, 1, memory_order_relaxed);
  return TRUE;
}

gboolean
gt_storage_reserve (GtStorage *storage, gsize n_bytes, GError **error)
{
  if (n_bytes <= storage->n_bytes)
    return TRUE;
  if (storage->flags & GT_STORAGE_BORROWED)
    return gt_fail (error, GT_ERROR_NOT_WRITABLE,
                    _ ("borrowed or mapped memory cannot grow from %zu to %zu bytes"),
                    storage->n_bytes, n_bytes);
  if (storage->n_pins > 0)
    return gt_fail (error, GT_ERROR_NOT_WRITABLE,
                    _ ("exported memory cannot grow from %zu to %zu bytes"), storage->n_bytes,
                    n_bytes);

  char *data = gt_alloc (n_bytes, error);
  if (data == NULL)
    return FALSE;
  notify_watchers (storage, GT_WATCH_WRITES);
  memcpy (data, storage->data, storage->n_bytes);
  gt_free (storage->data);
  storage->data = storage->owner = data;
  storage->n_bytes = n_bytes;
  return TRUE;
}

GtStorage *
gt_storage_pin (GtStorage *storage)
{
  notify_watchers (storage, GT_WATCH_EXPORTS);
  notify_watchers (storage, GT_WATCH_WRITES);
  atomic_fetch_add (&storage->n_pins, 1);
  return gt_ref (storage);
}

void
gt_storage_unpin (GtStorage *storage)
{
  /* In this order, so that whoever finds no pin also finds the new version. */
  atomic_fetch_add (&storage->version, 1);
  atomic_fetch_sub (&storage->n_pins, 1);
  gt_unref (storage);
}

GBytes *
gt_storage_export_bytes (GtStorage *storage, gsize offset, gsize n_bytes)
{
  char *data = gt_storage_pin (storage)->data + offset;
  GDestroyNotify unpin = (GDestroyNotify) gt_storage_unpin;

  return gt_storage_is_constant (storage)
             ? g_bytes_new_with_free_func (data, n_bytes, unpin, storage)
             : gt_export_bytes (data, n_bytes, unpin, storage);
}
