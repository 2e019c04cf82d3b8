/* A per-thread budget for gt_alloc(), for work whose size an untrusted file controls.
 *
 * Freeing does not refund it, so it also bounds the time spent on filling memory. */
#pragma once

#include <glib.h>

#define GT_NO_QUOTA G_MAXSIZE

/* Sets the thread's quota, and returns what was left of the last: 0 if that was exceeded. */
gsize gt_quota_exchange (gsize n_bytes);

gsize gt_quota_get_left (void);

/* Does nothing on a thread without a quota. */
void gt_quota_add (gsize n_bytes);

/* How many threads have a quota. Reading this is cheaper than a thread-local lookup. */
extern _Atomic int gt_n_quotas;

gboolean gt_quota_take_own (gsize n_bytes);

/* For the allocator. FALSE if this exceeds the quota. */
static inline gboolean
gt_quota_take (gsize n_bytes)
{
  return G_LIKELY (gt_n_quotas == 0) || gt_quota_take_own (n_bytes);
}
