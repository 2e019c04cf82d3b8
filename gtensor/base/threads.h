/* Parallel loops: on OpenMP, the pool that oneDNN uses too, or within a scope of crew.h on that. */
#pragma once

#include <glib.h>
#include <pthread.h>

#define GT_MAX_THREADS 1024

/* Elements of simple work that pay for waking another thread. */
#define GT_GRAIN 32768

int gt_get_num_threads (void);

/* 0 restores the default, which is OpenMP's, or the CPU quota if that is less. */
void gt_set_num_threads (int n_threads);

/* How many threads @count items deserve if each thread should get at least @grain. */
int gt_threads_for (gint64 count, gint64 grain);

/* @thread is below the n_threads given to gt_parallel_for(), for indexing scratch memory. */
typedef void (*GtRangeFunc) (gint64 begin, gint64 end, int thread, gpointer data);

/* Splits [0, @count) into one range per thread. */
void gt_parallel_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data);

typedef void (*GtTaskFunc) (gint64 task, int thread, gpointer data);

/* The same one task at a time. A thread that ends its own range goes on with the others'. */
void gt_parallel_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data);

/* Makes OpenMP code outside this library follow our thread count on the calling thread, until the
 * scope ends and the host's own setting returns. */
typedef struct
{
  int host_threads;
} GtThreadScope;

GtThreadScope gt_thread_scope_enter (int n_threads);
void gt_thread_scope_leave (GtThreadScope *scope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtThreadScope, gt_thread_scope_leave)

/* Holds a static mutex across fork(), or the child could inherit it locked by a thread that it
 * does not have. Such a mutex must never be held while another one is taken. */
#define GT_DEFINE_FORK_SAFE_MUTEX(mutex)                                                           \
  static void lock_before_fork (void) { g_mutex_lock (&(mutex)); }                                 \
  static void unlock_after_fork (void) { g_mutex_unlock (&(mutex)); }                              \
  __attribute__ ((constructor)) static void guard_mutex_across_fork (void)                         \
  {                                                                                                \
    pthread_atfork (lock_before_fork, unlock_after_fork, unlock_after_fork);                       \
  }
