#include "gtensor/gobject/wrapper-private.h"

/* Two threads must not each make a wrapper for one core. */
static GMutex mutex;

gpointer
gt_wrapper_obtain (gpointer core, GtWrapFunc wrap)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  GtObject *object = core;

  if (object->wrapper == NULL)
    object->wrapper = g_new0 (GWeakRef, 1);

  GObject *wrapper = g_weak_ref_get (object->wrapper);
  if (wrapper == NULL)
    g_weak_ref_set (object->wrapper, wrapper = wrap (core));
  return wrapper;
}

void
gt_wrapper_forget (gpointer core, gpointer wrapper)
{
  GWeakRef *slot = ((GtObject *) core)->wrapper;
  if (slot == NULL)
    return;

  /* Declared first, so that a last reference is dropped after the lock is. */
  g_autoptr (GObject) recorded = NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  recorded = g_weak_ref_get (slot);
  if ((gpointer) recorded == wrapper)
    g_weak_ref_set (slot, NULL);
}
