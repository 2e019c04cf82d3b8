#include "gtensor/base/threads.h"
#include "gtensor/gobject/wrapper-private.h"

/* Two threads must not each make a wrapper for one core. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

/* With the lock held. */
static GWeakRef *
ensure_slot (GtObject *core)
{
  if (core->wrapper == NULL)
    core->wrapper = g_new0 (GWeakRef, 1);
  return core->wrapper;
}

gpointer
gt_wrapper_obtain (gpointer core, GtWrapFunc wrap)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  GWeakRef *slot = ensure_slot (core);
  GObject *wrapper = g_weak_ref_get (slot);

  if (wrapper == NULL)
    g_weak_ref_set (slot, wrapper = wrap (core));
  return wrapper;
}

void
gt_wrapper_record (gpointer core, gpointer wrapper)
{
  /* Declared first, so that a last reference is dropped after the lock is. */
  g_autoptr (GObject) recorded = NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  GWeakRef *slot = ensure_slot (core);

  recorded = g_weak_ref_get (slot);
  if (recorded == NULL)
    g_weak_ref_set (slot, wrapper);
}

GtTensor *
gt_tensor_unwrap_to_keep (GTensor *self)
{
  GtTensor *core = gt_tensor_unwrap (self);
  if (core->kind == GT_TENSOR_UNDEFINED)
    return core;

  gt_wrapper_record (core, self);
  /* Another thread may have released it just before it was recorded. */
  if (!g_tensor_is_defined (self))
    gt_wrapper_forget (core, self);
  return core;
}

void
gt_wrapper_forget (gpointer core, gpointer wrapper)
{
  GWeakRef *slot = ((GtObject *) core)->wrapper;
  if (slot == NULL)
    return;

  g_autoptr (GObject) recorded = NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  recorded = g_weak_ref_get (slot);
  if ((gpointer) recorded == wrapper)
    g_weak_ref_set (slot, NULL);
}
