/* A spin lock to embed in an object. A forked child finds it unlocked, whoever held it in the
 * parent.
 *
 * Zeroing initialises it. A waiter yields and then sleeps between tries, so it suits data that is
 * seldom contended. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

/* 0, or the generation of the process in which it was taken. */
typedef _Atomic guint GtLock;

/* 1, and one more in each forked child than in its parent. */
extern guint gt_process_generation;

void gt_lock_wait (GtLock *lock);

static inline gboolean
gt_try_lock (GtLock *lock)
{
  return atomic_exchange_explicit (lock, gt_process_generation, memory_order_acquire)
         != gt_process_generation;
}

static inline GtLock *
gt_lock (GtLock *lock)
{
  if (!gt_try_lock (lock))
    gt_lock_wait (lock);
  return lock;
}

static inline void
gt_unlock (GtLock *lock)
{
  atomic_store_explicit (lock, 0, memory_order_release);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtLock, gt_unlock)
