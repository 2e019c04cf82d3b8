/* The threads on which all our parallel loops run.
 *
 * A loop has no barrier, which would stall for a time slice whenever another program holds one of
 * the cores. The caller runs every chunk that no helper has started, and waits only for those under
 * way. Helpers spin briefly after a loop, so that the next one finds them awake, and then sleep. */
#pragma once

#include <glib.h>

typedef void (*GtChunkFunc) (int chunk, gpointer data);

/* Runs each of @n_chunks once. The pool serves one caller at a time; others work alone. */
void gt_thread_pool_run (int n_chunks, GtChunkFunc func, gpointer data);

/* Whether the calling thread is inside such a loop. */
gboolean gt_thread_pool_is_nested (void);

/* Leaves the cores to another pool: idle helpers stop spinning now, and the calling thread's next
 * loop first calls @stop_other_pool. */
void gt_thread_pool_yield (void (*stop_other_pool) (void));
