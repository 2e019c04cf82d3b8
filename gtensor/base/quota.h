/* A bound on what one thread may still get from gt_alloc(), for work that a file decides.
 *
 * Freeing gives nothing back, so it bounds the time spent on filling memory too. */
#pragma once

#include <glib.h>

#define GT_NO_QUOTA G_MAXSIZE

/* Sets the thread's quota, and returns what was left of the last: 0 if that was exceeded. */
gsize gt_quota_exchange (gsize n_bytes);

gsize gt_quota_get_left (void);

/* Does nothing on a thread without a quota. */
void gt_quota_add (gsize n_bytes);

/* How many threads have one. Reading it is cheaper than finding a thread's own variable. */
extern _Atomic int gt_n_quotas;

gboolean gt_quota_take_own (gsize n_bytes);

/* For the allocator. FALSE if this exceeds the quota. */
static inline gboolean
gt_quota_take (gsize n_bytes)
{
  return G_LIKELY (gt_n_quotas == 0) || gt_quota_take_own (n_bytes);
}
