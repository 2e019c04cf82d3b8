#include "gtensor/base/object.h"

gpointer
gt_object_new (const GtObjectClass *klass, gsize size)
{
  GtObject *object = g_malloc (size);

  object->klass = klass;
  atomic_init (&object->counts, GT_ONE_STRONG + GT_ONE_WEAK);
  atomic_init (&object->wrapper, NULL);
  return object;
}

static void
object_free (GtObject *object)
{
  GWeakRef *wrapper = object->wrapper;

  if (wrapper != NULL)
    {
      g_weak_ref_clear (wrapper);
      g_free (wrapper);
    }
  g_free (object);
}

void
gt_unref (gpointer instance)
{
  GtObject *object = instance;

  if (object == NULL || object->klass->is_immortal)
    return;

  /* No other thread can reach a unique object, so it dies without a locked instruction. */
  gboolean is_unique = gt_is_unique (object);
  if (!is_unique && (guint32) atomic_fetch_sub (&object->counts, GT_ONE_STRONG) != 1)
    return;

  if (object->klass->dispose != NULL)
    object->klass->dispose (object);
  if (is_unique)
    object_free (object);
  else
    gt_weak_unref (object);
}

void
gt_weak_ref (GtObject *object)
{
  if (!object->klass->is_immortal)
    atomic_fetch_add_explicit (&object->counts, GT_ONE_WEAK, memory_order_relaxed);
}

void
gt_weak_unref (GtObject *object)
{
  if (!object->klass->is_immortal && atomic_fetch_sub (&object->counts, GT_ONE_WEAK) == GT_ONE_WEAK)
    object_free (object);
}

gboolean
gt_weak_lock (GtObject *object)
{
  guint64 counts = atomic_load (&object->counts);

  /* A plain increment could revive an object whose last owner is already disposing of it. */
  while ((guint32) counts != 0)
    if (atomic_compare_exchange_weak (&object->counts, &counts, counts + GT_ONE_STRONG))
      return TRUE;
  return FALSE;
}

gpointer
gt_object_new0 (const GtObjectClass *klass, gsize size)
{
  GtObject *object = gt_object_new (klass, size);

  memset (object + 1, 0, size - sizeof *object);
  return object;
}
