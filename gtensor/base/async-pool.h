/* The threads of asynchronous calls. GTask's pool would not do: it never runs a task for which it
 * can start no thread, nor any in a forked child. */
#pragma once

#include <glib.h>

/* Further calls wait for their turn. */
#define GT_MAX_ASYNC_THREADS 16

/* Has @func called on another thread. Fails only if there is none and none can be started. */
gboolean gt_async_pool_push (void (*func) (gpointer data), gpointer data, GError **error);
