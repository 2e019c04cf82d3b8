/* Memory headroom: how much the process can still allocate.
 *
 * GLib, oneDNN and OpenMP abort when an allocation fails. So our allocator fails early, leaving a
 * reserve for them, and work that would make them allocate a lot checks first. */
#pragma once

#include <glib.h>

/* What must be left after any allocation, and after one of 64 KiB or more. */
#define GT_SMALL_RESERVE ((gsize) 4 << 20)
#define GT_LARGE_RESERVE ((gsize) 16 << 20)

/* Whether @n_bytes could be allocated now. This takes two system calls. */
gboolean gt_has_headroom (gsize n_bytes);

/* The same for mmap(), as JIT code needs. Free blocks in malloc's heap do not count. */
gboolean gt_has_headroom_to_map (gsize n_bytes);

gboolean gt_has_headroom_for_thread (void);

/* This counts each thread's malloc arena as well as its stack. */
gboolean gt_has_address_space_for_threads (int n_threads);
