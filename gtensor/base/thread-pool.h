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

/* Stops the helpers' spinning, before another library's threads want the cores. */
void gt_thread_pool_rest (void);

/* Tells that another library's idle threads may spin for so long, yielding to ours. */
void gt_thread_pool_expect_crowding (gint64 duration_us);

/* Either runs the chunks on another pool's threads, or stops those and returns FALSE. */
typedef gboolean (*GtOtherPoolFunc) (int n_chunks, GtChunkFunc func, gpointer data);

/* Leaves the cores to another pool, whose idle threads spin. Ours stop spinning now, and the
 * calling thread's loops go to @run_on_other_pool until that declines one. */
void gt_thread_pool_yield (GtOtherPoolFunc run_on_other_pool);
