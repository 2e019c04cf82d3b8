/* The thread pool of asynchronous calls. GTask's pool would not do: it never runs a task for which
 * it cannot start a thread, and runs none in a forked child. */
#pragma once

#include <glib.h>

/* Further calls wait for their turn. */
#define GT_MAX_ASYNC_THREADS 16

/* Queues @func. Fails only if the pool has no thread and cannot start one. */
gboolean gt_async_pool_push (void (*func) (gpointer data), gpointer data, GError **error);
