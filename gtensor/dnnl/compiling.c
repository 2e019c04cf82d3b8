#include "gtensor/dnnl/compiling.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

/* A kernel's buffer takes 256 KiB, and a primitive may have dozens. */
#define CODE_BYTES ((gsize) 12 << 20)

static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

gboolean
gt_dnnl_begin_compiling (GError **error)
{
  if (!gt_check_headroom_to_map (CODE_BYTES, error))
    return FALSE;
  g_mutex_lock (&mutex);
  return TRUE;
}

void
gt_dnnl_end_compiling (void)
{
  g_mutex_unlock (&mutex);
}
