/* Parallel loops, on the threads of thread-pool.h. */
#pragma once

#include <glib.h>
#include <pthread.h>

#define GT_MAX_THREADS 1024

/* Elements of simple work that pay for waking another thread. */
#define GT_GRAIN 32768

int gt_get_num_threads (void);

/* 0 restores the default, which is OMP_NUM_THREADS or else gt_count_cpus(). */
void gt_set_num_threads (int n_threads);

/* How many threads @count items deserve if each thread should get at least @grain. */
int gt_threads_for (gint64 count, gint64 grain);

/* While a thread runs one loop after another, its helpers are awake, and hold their parts of the
 * data. */
typedef struct
{
  gboolean was_in_burst;
} GtBurst;

GtBurst gt_burst_enter (void);
void gt_burst_leave (GtBurst *burst);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtBurst, gt_burst_leave)

/* GT_GRAIN, or less in a burst. */
gint64 gt_get_grain (void);

/* @thread is below the n_threads given to gt_parallel_for(), for indexing scratch memory. */
typedef void (*GtRangeFunc) (gint64 begin, gint64 end, int thread, gpointer data);

/* Splits [0, @count) into one range per thread. */
void gt_parallel_for (gint64 count, int n_threads, GtRangeFunc func, gpointer data);

typedef void (*GtTaskFunc) (gint64 task, int thread, gpointer data);

/* The same one task at a time. A thread that ends its own range steals from the others. */
void gt_parallel_tasks (gint64 count, int n_threads, GtTaskFunc func, gpointer data);

/* Holds a static mutex across fork(), or the child could inherit it locked by a thread that it
 * does not have. Such a mutex must never be held while another one is taken. */
#define GT_DEFINE_FORK_SAFE_MUTEX(mutex)                                                           \
  static void lock_before_fork (void) { g_mutex_lock (&(mutex)); }                                 \
  static void unlock_after_fork (void) { g_mutex_unlock (&(mutex)); }                              \
  __attribute__ ((constructor)) static void guard_mutex_across_fork (void)                         \
  {                                                                                                \
    pthread_atfork (lock_before_fork, unlock_after_fork, unlock_after_fork);                       \
  }
