#include "gtensor/base/headroom.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"

#include <pthread.h>
#include <sys/mman.h>

/* The reserve covers less than this. */
#define MIN_CHECKED_SIZE ((gsize) 256 << 10)

/* The pages are never touched, so they cost nothing. */
static gboolean
can_map (gsize n_bytes)
{
  gpointer pages = mmap (NULL, n_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  return pages != MAP_FAILED && munmap (pages, n_bytes) == 0;
}

/* Mapping comes first, since freeing a large block changes malloc's thresholds for the host too. */
gboolean
gt_has_headroom (gsize n_bytes)
{
  if (can_map (n_bytes))
    return TRUE;

  g_autofree gpointer gap = g_try_malloc (n_bytes);
  return gap != NULL;
}

gboolean
gt_has_headroom_for_thread (void)
{
  pthread_attr_t defaults;
  gsize stack_bytes = 0;

  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (&defaults, &stack_bytes);
  pthread_attr_destroy (&defaults);
  return can_map (stack_bytes + GT_SMALL_RESERVE);
}

static gboolean
check (gboolean (*has_headroom) (gsize), gsize n_bytes, GError **error)
{
  gsize needed = MIN (n_bytes, G_MAXSSIZE / 2) + GT_SMALL_RESERVE;

  if (has_headroom (needed))
    return TRUE;
  gt_allocator_trim ();
  return has_headroom (needed)
         || gt_fail (error, GT_ERROR_NO_MEMORY, _ ("cannot allocate %zu bytes"), n_bytes);
}

gboolean
gt_check_headroom (gsize count, gsize size, GError **error)
{
  gsize n_bytes;

  if (!g_size_checked_mul (&n_bytes, count, size))
    n_bytes = G_MAXSIZE;
  return n_bytes < MIN_CHECKED_SIZE || check (gt_has_headroom, n_bytes, error);
}

gboolean
gt_check_headroom_to_map (gsize n_bytes, GError **error)
{
  return check (can_map, n_bytes, error);
}
