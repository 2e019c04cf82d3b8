#include "gtensor/base/quota.h"

_Atomic int gt_n_quotas;

static _Thread_local gsize bytes_left = GT_NO_QUOTA;

gsize
gt_quota_exchange (gsize n_bytes)
{
  gsize old = bytes_left;

  gt_n_quotas += (n_bytes != GT_NO_QUOTA) - (old != GT_NO_QUOTA);
  bytes_left = n_bytes;
  return old;
}

gsize
gt_quota_get_left (void)
{
  return bytes_left;
}

void
gt_quota_add (gsize n_bytes)
{
  if (bytes_left != GT_NO_QUOTA)
    bytes_left += n_bytes;
}

gboolean
gt_quota_take_own (gsize n_bytes)
{
  gboolean fits = n_bytes <= bytes_left;

  if (bytes_left != GT_NO_QUOTA)
    bytes_left = fits ? bytes_left - n_bytes : 0;
  return fits;
}
