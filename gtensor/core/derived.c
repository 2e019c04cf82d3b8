#include "gtensor/core/derived.h"

#include "gtensor/base/monitor.h"

#include <string.h>

/* For one storage: views of it may be different weights, and input shapes may want new layouts. */
#define MAX_ENTRIES 8

typedef struct
{
  GtObject object;
  /* The source. A reference to the tensor would keep its storage alive for ever. */
  GtDType dtype;
  GtGeometry geometry;
  guint64 version;
  const GtDerivation *derivation;
  GtObject *derived;
} Entry;

/* The derived data of a storage. */
typedef struct
{
  GtObject object;
  Entry *entries[MAX_ENTRIES]; /* newest first */
} EntryList;

static GMutex mutex;

GT_DEFINE_FORK_SAFE_MUTEX (mutex)

static void
entry_dispose (GtObject *object)
{
  gt_unref (((Entry *) object)->derived);
}

static void
list_dispose (GtObject *object)
{
  for (int i = 0; i < MAX_ENTRIES; i++)
    gt_unref (((EntryList *) object)->entries[i]);
}

static const GtObjectClass entry_class = { .dispose = entry_dispose };
static const GtObjectClass list_class = { .dispose = list_dispose };

static gboolean
entry_matches (const Entry *entry, const GtTensor *source)
{
  const GtGeometry *geometry = &entry->geometry;

  return entry->version == source->storage->version && entry->dtype == source->dtype
         && geometry->offset == source->offset
         && gt_ints_equal ((GtInts){ geometry->sizes, geometry->rank }, gt_tensor_sizes (source))
         && gt_ints_equal ((GtInts){ geometry->strides, geometry->rank },
                           (GtInts){ source->strides, source->rank });
}

static gpointer
find (const GtDerivation *derivation, const GtTensor *source, gconstpointer recipe)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  EntryList *list = (EntryList *) source->storage->derived;

  for (int i = 0; list != NULL && i < MAX_ENTRIES && list->entries[i] != NULL; i++)
    if (list->entries[i]->derivation == derivation && entry_matches (list->entries[i], source)
        && derivation->matches (list->entries[i]->derived, recipe))
      return gt_ref (list->entries[i]->derived);
  return NULL;
}

static void
remember (const GtDerivation *derivation, const GtTensor *source, guint64 version, gpointer derived)
{
  Entry *entry = gt_object_new (&entry_class, sizeof *entry);
  EntryList *list = gt_object_new (&list_class, sizeof *list);
  int length = 1;

  entry->dtype = source->dtype;
  gt_tensor_get_geometry (source, &entry->geometry);
  entry->version = version;
  entry->derivation = derivation;
  entry->derived = gt_ref (derived);
  memset (list->entries, 0, sizeof list->entries);
  list->entries[0] = entry;

  g_mutex_lock (&mutex);
  EntryList *old = (EntryList *) source->storage->derived;
  for (int i = 0; old != NULL && i < MAX_ENTRIES && length < MAX_ENTRIES; i++)
    if (old->entries[i] != NULL && old->entries[i]->version == version)
      list->entries[length++] = gt_ref (old->entries[i]);
  source->storage->derived = &list->object;
  g_mutex_unlock (&mutex);

  /* Freeing takes the allocator's lock, so it waits until ours is released. */
  gt_unref (old);
}

static void
forget_all (GtStorage *storage)
{
  g_mutex_lock (&mutex);
  GtObject *old = atomic_exchange (&storage->derived, NULL);
  g_mutex_unlock (&mutex);
  gt_unref (old);
}

gpointer
gt_derive (const GtDerivation *derivation, const GtTensor *source, gconstpointer recipe,
           GError **error)
{
  gboolean can_keep = gt_storage_sees_all_writes (source->storage);
  guint64 version = source->storage->version;
  gpointer derived = can_keep ? find (derivation, source, recipe) : NULL;

  if (derived != NULL)
    return derived;
  if (!can_keep)
    forget_all (source->storage);
  derived = derivation->make (recipe, error);
  /* A cancel may have cut short a copy of the source. */
  if (derived != NULL && can_keep && !gt_monitor_is_cancelled (gt_monitor_get ()))
    remember (derivation, source, version, derived);
  return derived;
}
