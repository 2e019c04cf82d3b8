#include "gtensor/base/lock.h"

#include <pthread.h>

#define N_YIELDS 100
#define PAUSE_US 100

guint gt_process_generation = 1;

static void
count_generation (void)
{
  gt_process_generation++;
}

__attribute__ ((constructor)) static void
count_generations_after_forks (void)
{
  pthread_atfork (NULL, NULL, count_generation);
}

void
gt_lock_wait (GtLock *lock)
{
  for (guint64 n_tries = 0; !gt_try_lock (lock); n_tries++)
    if (n_tries < N_YIELDS)
      g_thread_yield ();
    else
      g_usleep (PAUSE_US);
}
