/* Intrusive strong and weak reference counts, like c10::intrusive_ptr's, for the core's structs. */
#pragma once

#include <glib-object.h>
#include <stdatomic.h>

typedef struct GtObject GtObject;

typedef struct
{
  /* Releases what the object holds, when the last strong reference goes. May be NULL. */
  void (*dispose) (GtObject *object);
  /* Static objects are never counted: both of their counts read 0. */
  gboolean is_immortal;
} GtObjectClass;

struct GtObject
{
  const GtObjectClass *klass;
  /* The strong count in the low half and the weak count in the high half, so that one load sees
   * both. The weak count is the weak handles, plus 1 while the strong count is above 0. Resources
   * go at strong zero, the struct at weak zero, and the strong count never rises from zero. */
  _Atomic guint64 counts;
  /* The public wrapper, recorded only once the object can come back to a caller. */
  GWeakRef *_Atomic wrapper;
};

#define GT_ONE_STRONG ((guint64) 1)
#define GT_ONE_WEAK ((guint64) 1 << 32)

/* Allocates @size bytes that start with a GtObject. The rest is not initialised. */
gpointer gt_object_new (const GtObjectClass *klass, gsize size);

/* The same with the rest zeroed. */
gpointer gt_object_new0 (const GtObjectClass *klass, gsize size);

static inline gpointer
gt_ref (gpointer instance)
{
  GtObject *object = instance;

  if (!object->klass->is_immortal)
    atomic_fetch_add_explicit (&object->counts, GT_ONE_STRONG, memory_order_relaxed);
  return object;
}

/* Accepts NULL. */
void gt_unref (gpointer instance);

void gt_weak_ref (GtObject *object);
void gt_weak_unref (GtObject *object);

/* Takes a strong reference through a weak one. FALSE once the object has expired. */
gboolean gt_weak_lock (GtObject *object);

static inline guint
gt_use_count (gconstpointer instance)
{
  return (guint32) atomic_load (&((const GtObject *) instance)->counts);
}

static inline guint
gt_weak_count (const GtObject *object)
{
  return atomic_load (&object->counts) / GT_ONE_WEAK;
}

/* Whether the caller's reference is the only one of either kind. */
static inline gboolean
gt_is_unique (gconstpointer instance)
{
  return atomic_load (&((const GtObject *) instance)->counts) == GT_ONE_STRONG + GT_ONE_WEAK;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtObject, gt_unref)
