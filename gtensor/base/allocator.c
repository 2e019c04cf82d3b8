#include "gtensor/base/allocator.h"

#include "gtensor/base/error.h"
#include "gtensor/base/headroom.h"
#include "gtensor/base/quota.h"
#include "gtensor/base/threads.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* The header's macros do nothing without AddressSanitizer. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

/* Below this, malloc recycles well. Above it, malloc returns pages that must fault in again. */
#define MIN_CACHED_SIZE ((gsize) 64 << 10)
/* Zeroing a fresh huge page costs more than it saves until a block spans several. */
#define MIN_HUGE_SIZE ((gsize) 8 << 20)
/* Headroom is checked again each time the total of small blocks grows by this. Each block comes
 * with structs from GLib's allocator, which may be a hundred times its size. */
#define SMALL_BYTES_PER_CHECK ((gsize) 16 << 10)
/* The reserve covers any smaller use of GLib's allocator. */
#define MIN_CHECKED_SIZE ((gsize) 256 << 10)
#define MAX_SIZE ((gsize) G_MAXSSIZE / 2)

/* Sits just before the data. */
typedef struct
{
  gpointer allocation;
  gsize capacity;
} Header;

static _Atomic gsize small_bytes, large_bytes;
/* The total of small blocks up to which the reserve is known to be intact. */
static _Atomic gsize checked_small_bytes;

static _Thread_local gboolean is_frugal;

static struct
{
  GMutex mutex;
  Header *blocks[GT_CACHE_MAX_BLOCKS]; /* oldest first */
  int n_blocks;
  gsize bytes;
} cache;

GT_DEFINE_FORK_SAFE_MUTEX (cache.mutex)

/* Eight size classes per power of two: near sizes share blocks and waste at most an eighth. */
static gsize
capacity_for (gsize size)
{
  if (size < MIN_CACHED_SIZE)
    return size;
  return gt_round_up (size, (gint64) 1 << (g_bit_storage (size) - 4));
}

static _Atomic gsize *
counter_for (gsize capacity)
{
  return capacity < MIN_CACHED_SIZE ? &small_bytes : &large_bytes;
}

/* A loop in steady state makes no system call here: its large blocks come from the cache, and its
 * small ones stay below the total that was already checked. */
static gboolean
leaves_reserve (gsize capacity)
{
  if (capacity >= MIN_CACHED_SIZE)
    return gt_has_headroom (GT_LARGE_RESERVE);

  gsize total = small_bytes + capacity;
  if (total <= checked_small_bytes)
    return TRUE;
  if (!gt_has_headroom (GT_SMALL_RESERVE))
    return FALSE;
  checked_small_bytes = total + SMALL_BYTES_PER_CHECK;
  return TRUE;
}

static Header *
block_new (gsize capacity)
{
  gsize alignment = capacity >= MIN_HUGE_SIZE ? GT_HUGE_PAGE_SIZE : GT_ALIGNMENT;
  gsize size = sizeof (Header) + alignment + capacity;
  char *allocation = g_try_malloc (size);
  if (allocation == NULL || !leaves_reserve (capacity))
    {
      g_free (allocation);
      checked_small_bytes = 0;
      return NULL;
    }

  char *data = allocation + sizeof (Header);
  data += -(guintptr) data & (alignment - 1);
  /* Otherwise the padding would hide small overruns from AddressSanitizer. */
  ASAN_POISON_MEMORY_REGION (data, allocation + size - data);
#ifdef MADV_HUGEPAGE
  if (capacity >= MIN_HUGE_SIZE)
    madvise (data, capacity, MADV_HUGEPAGE);
#endif

  Header *block = (Header *) data - 1;
  *block = (Header){ allocation, capacity };
  return block;
}

static Header *
cache_remove (int index)
{
  Header *block = cache.blocks[index];

  cache.bytes -= block->capacity;
  cache.n_blocks--;
  memmove (&cache.blocks[index], &cache.blocks[index + 1],
           (cache.n_blocks - index) * sizeof (gpointer));
  return block;
}

/* Prefers the block freed last, which the processor's caches may still hold. */
static Header *
cache_take (gsize capacity)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache.mutex);

  for (int i = cache.n_blocks - 1; i >= 0; i--)
    if (cache.blocks[i]->capacity == capacity)
      return cache_remove (i);
  return NULL;
}

static void
cache_put (Header *block)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache.mutex);

  while (cache.n_blocks == GT_CACHE_MAX_BLOCKS
         || cache.bytes + block->capacity > GT_CACHE_MAX_BYTES)
    g_free (cache_remove (0)->allocation);
  ASAN_POISON_MEMORY_REGION (block + 1, block->capacity);
  cache.blocks[cache.n_blocks++] = block;
  cache.bytes += block->capacity;
}

/* For the pages that lie wholly within a range. */
static void
advise (gpointer data, gsize n_bytes, int advice)
{
  gsize page = sysconf (_SC_PAGESIZE), lead = -(guintptr) data % page;

  if (n_bytes > lead)
    madvise ((char *) data + lead, (n_bytes - lead) / page * page, advice);
}

/* free() alone would leave the pages of most blocks in malloc's heap. */
static void
cache_empty (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache.mutex);

  while (cache.n_blocks > 0)
    {
      Header *block = cache_remove (cache.n_blocks - 1);

      advise (block + 1, block->capacity, MADV_DONTNEED);
      g_free (block->allocation);
    }
}

static Header *
block_obtain (gsize capacity)
{
  Header *block = capacity >= MIN_CACHED_SIZE ? cache_take (capacity) : NULL;

  if (block == NULL && capacity >= MIN_CACHED_SIZE && is_frugal)
    cache_empty ();
  if (block == NULL)
    block = block_new (capacity);
  if (block == NULL)
    {
      gt_allocator_trim ();
      block = block_new (capacity);
    }
  return block;
}

gpointer
gt_alloc (gsize size, GError **error)
{
  Header *block =
      size <= MAX_SIZE && gt_quota_take (size) ? block_obtain (capacity_for (size)) : NULL;
  if (block == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, _ ("cannot allocate %zu bytes"), size);

  ASAN_UNPOISON_MEMORY_REGION (block + 1, size);
  atomic_fetch_add_explicit (counter_for (block->capacity), block->capacity, memory_order_relaxed);
  return block + 1;
}

gpointer
gt_alloc_n (gsize count, gsize size, GError **error)
{
  gsize n_bytes;

  return gt_alloc (g_size_checked_mul (&n_bytes, count, size) ? n_bytes : G_MAXSIZE, error);
}

void
gt_prefault (gpointer data, gsize n_bytes)
{
  if (n_bytes >= GT_HUGE_PAGE_SIZE)
    advise (data, n_bytes, MADV_HUGEPAGE);
  /* Otherwise the last huge page would take memory for the block's spare capacity too. */
  if (n_bytes >= MIN_HUGE_SIZE)
    {
      gsize tail = ((guintptr) data + n_bytes) % GT_HUGE_PAGE_SIZE;

      advise ((char *) data + n_bytes - tail, tail, MADV_NOHUGEPAGE);
    }
#ifdef MADV_POPULATE_WRITE
  if (n_bytes >= MIN_CACHED_SIZE && n_bytes < MIN_HUGE_SIZE)
    advise (data, n_bytes, MADV_POPULATE_WRITE);
#endif
}

void
gt_free (gpointer data)
{
  if (data == NULL)
    return;

  Header *block = (Header *) data - 1;
  atomic_fetch_sub_explicit (counter_for (block->capacity), block->capacity, memory_order_relaxed);
  if (block->capacity >= MIN_CACHED_SIZE && block->capacity <= GT_CACHE_MAX_BYTES)
    cache_put (block);
  else
    g_free (block->allocation);
}

gsize
gt_allocator_get_used_bytes (void)
{
  return small_bytes + large_bytes;
}

gsize
gt_allocator_get_cached_bytes (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache.mutex);

  return cache.bytes;
}

void
gt_allocator_trim (void)
{
  cache_empty ();
#ifdef __GLIBC__
  /* glibc would otherwise keep freed blocks of up to 32 MiB in its heap. */
  malloc_trim (0);
#endif
}

static gboolean
check_headroom (gboolean (*has_headroom) (gsize), gsize n_bytes, GError **error)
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
  return n_bytes < MIN_CHECKED_SIZE || check_headroom (gt_has_headroom, n_bytes, error);
}

gboolean
gt_check_headroom_to_map (gsize n_bytes, GError **error)
{
  return check_headroom (gt_has_headroom_to_map, n_bytes, error);
}

GtFrugalScope
gt_frugal_scope_enter (void)
{
  GtFrugalScope scope = { is_frugal };

  is_frugal = TRUE;
  return scope;
}

void
gt_frugal_scope_leave (GtFrugalScope *scope)
{
  is_frugal = scope->was_frugal;
}
