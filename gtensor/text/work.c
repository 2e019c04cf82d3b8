#include "gtensor/text/work.h"

#define CHECKS_PER_POLL 16384
#define MIN_CAPACITY 32

gboolean
gt_work_poll (GtWork *work)
{
  gboolean continues =
      work->error == NULL && gt_progress_step (work->progress, work->fraction, &work->error);

  work->countdown = continues ? CHECKS_PER_POLL : 0;
  return continues;
}

gboolean
gt_work_finish (GtWork *work, GError **error)
{
  if (work->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&work->error));
  return FALSE;
}

gpointer
gt_array_grow (gpointer items, gsize *capacity, gsize count, gsize size, GtWork *work)
{
  count = MAX (count, MAX (2 * *capacity, MIN_CAPACITY));

  gpointer grown = work->error == NULL ? gt_alloc_n (count, size, gt_work_error (work)) : NULL;
  if (grown == NULL)
    return items;
  if (items != NULL)
    memcpy (grown, items, *capacity * size);
  gt_free (items);
  *capacity = count;
  return grown;
}
