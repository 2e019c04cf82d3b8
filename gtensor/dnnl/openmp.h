/* oneDNN's threads, which are OpenMP's. Each calling thread has a team of its own.
 *
 * An idle team spins for milliseconds, and OpenMP has no call that puts it to sleep. So that it
 * does not compete with our pool, it runs the caller's loops for a short while after a primitive,
 * and is then ended. */
#pragma once

#include <glib.h>

/* Starts the caller's team, and gives its size: @n_threads, or less if the system refuses that
 * many. Ask OpenMP for no more than this, since it exits when it cannot start a thread. */
int gt_openmp_start_team (int n_threads);

/* Sets oneDNN's thread count on the calling thread, until the scope ends and the host's own
 * setting returns. */
typedef struct
{
  int n_threads, host_threads;
} GtOpenmpScope;

GtOpenmpScope gt_openmp_scope_enter (int n_threads);
void gt_openmp_scope_leave (GtOpenmpScope *scope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtOpenmpScope, gt_openmp_scope_leave)
