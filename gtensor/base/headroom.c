#include "gtensor/base/headroom.h"

#include <pthread.h>
#include <sys/mman.h>

/* The address space that glibc reserves for a thread when it first calls malloc(). */
#define ARENA_BYTES ((gsize) 64 << 20)

/* The pages are never touched, so they cost nothing. */
static gboolean
can_map (gsize n_bytes, int protection)
{
  gpointer pages = mmap (NULL, n_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  return pages != MAP_FAILED && munmap (pages, n_bytes) == 0;
}

gboolean
gt_has_headroom_to_map (gsize n_bytes)
{
  return can_map (n_bytes, PROT_READ | PROT_WRITE);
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

static gsize
get_stack_bytes (void)
{
  pthread_attr_t defaults;
  gsize stack_bytes = 0;

  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (&defaults, &stack_bytes);
  pthread_attr_destroy (&defaults);
  return stack_bytes;
}

gboolean
gt_has_headroom_for_thread (void)
{
  return gt_has_headroom_to_map (get_stack_bytes () + GT_SMALL_RESERVE);
}

gboolean
gt_has_address_space_for_threads (int n_threads)
{
  return can_map (n_threads * (get_stack_bytes () + ARENA_BYTES), PROT_NONE);
}
