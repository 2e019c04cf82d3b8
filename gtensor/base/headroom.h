/* Whether the process is near its limit of memory.
 *
 * GLib, oneDNN and OpenMP end the process when an allocation of theirs fails. So ours fail while
 * some memory is still left for them, and work that would make them allocate much asks first. */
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
