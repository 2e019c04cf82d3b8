#include "gtensor/base/headroom.h"

#include <pthread.h>
#include <sys/mman.h>

/* The pages are never touched, so they cost nothing. */
gboolean
gt_has_headroom_to_map (gsize n_bytes)
{
  gpointer pages = mmap (NULL, n_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  return pages != MAP_FAILED && munmap (pages, n_bytes) == 0;
}

/* mmap() is tried first, since freeing a large block changes malloc's thresholds for the whole
 * process. */
gboolean
gt_has_headroom (gsize n_bytes)
{
  if (gt_has_headroom_to_map (n_bytes))
    return TRUE;

  g_autofree gpointer block = g_try_malloc (n_bytes);
  return block != NULL;
}

gboolean
gt_has_headroom_for_thread (void)
{
  pthread_attr_t defaults;
  gsize stack_bytes = 0;

  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (&defaults, &stack_bytes);
  pthread_attr_destroy (&defaults);
  return gt_has_headroom_to_map (stack_bytes + GT_SMALL_RESERVE);
}
