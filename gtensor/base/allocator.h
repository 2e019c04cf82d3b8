/* Memory for tensor data: aligned, fallible, and recycled through a bounded cache. */
#pragma once

#include <glib.h>

#define GT_ALIGNMENT 64
#define GT_HUGE_PAGE_SIZE ((gsize) 2 << 20)

/* The most that the cache keeps of freed blocks. */
#define GT_CACHE_MAX_BYTES ((gsize) 256 << 20)
#define GT_CACHE_MAX_BLOCKS 64

/* The bytes are not initialised. A size of 0 gives a valid block. */
gpointer gt_alloc (gsize size, GError **error);

/* The same for @count items. A product that overflows fails like any size that is too large. */
gpointer gt_alloc_n (gsize count, gsize size, GError **error);

/* Maps the pages of a block that is about to be filled, which is cheaper than a fault for each. */
void gt_prefault (gpointer data, gsize n_bytes);

/* Accepts NULL. */
void gt_free (gpointer data);

/* For variables of any pointer type. */
#define gt_autofree __attribute__ ((cleanup (gt_free_variable)))

static inline void
gt_free_variable (gpointer variable)
{
  gt_free (*(gpointer *) variable);
}

gsize gt_allocator_get_used_bytes (void);
gsize gt_allocator_get_cached_bytes (void);

/* Returns the cached blocks to the system. */
void gt_allocator_trim (void);

/* Call this before allocating @count items of about @size bytes with GLib, which aborts on failure.
 * It trims the cache if memory is short, and costs nothing if the total is small. */
gboolean gt_check_headroom (gsize count, gsize size, GError **error);

/* The same for mmap(), and for any size. */
gboolean gt_check_headroom_to_map (gsize n_bytes, GError **error);

/* Inside this scope, a cache miss on the thread empties the cache before it allocates. That lowers
 * the peak memory of work that replaces blocks with others of new sizes. Scopes may nest. */
typedef struct
{
  gboolean was_frugal;
} GtFrugalScope;

GtFrugalScope gt_frugal_scope_enter (void);
void gt_frugal_scope_leave (GtFrugalScope *scope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtFrugalScope, gt_frugal_scope_leave)

static inline gint64
gt_ceil_div (gint64 value, gint64 divisor)
{
  return value / divisor + (value % divisor != 0);
}

static inline gint64
gt_round_up (gint64 value, gint64 multiple)
{
  return gt_ceil_div (value, multiple) * multiple;
}
