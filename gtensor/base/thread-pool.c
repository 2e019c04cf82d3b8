#include "gtensor/base/thread-pool.h"

#include "gtensor/base/headroom.h"

#include <pthread.h>
#include <stdatomic.h>

/* Waking a thread takes some tens of µs, so it stays awake through the gaps between loops. */
#define HELPER_PATIENCE_US 400
/* Past this a helper has probably lost its core, and the caller's sleep frees one for it. */
#define CALLER_PATIENCE_US 200
#define SPINS_PER_CLOCK_READ 32

typedef struct
{
  _Atomic gboolean is_taken;
  _Atomic int n_scopes;

  /* A thread may read these three only while it holds a share, and then they do not change. */
  GtShareFunc func;
  gpointer data;
  int n_shares;
  _Atomic int n_unclaimed;
  _Atomic int n_unfinished;

  /* A sleeper announces itself and then looks for work; a waker publishes work and then looks for
   * sleepers. So one of the two sees the other. */
  pthread_mutex_t mutex;
  pthread_cond_t work_came, work_ended;
  _Atomic int n_asleep;
  _Atomic gboolean is_caller_asleep;
  int n_helpers;
} Crew;

#define NO_CREW                                                                                    \
  {                                                                                                \
    .mutex = PTHREAD_MUTEX_INITIALIZER, .work_came = PTHREAD_COND_INITIALIZER,                     \
    .work_ended = PTHREAD_COND_INITIALIZER                                                         \
  }

static Crew crew = NO_CREW;
static _Thread_local gboolean is_in_scope;

static void
forget_helpers (void)
{
  crew = (Crew) NO_CREW;
  crew.n_scopes = is_in_scope;
}

__attribute__ ((constructor)) static void
forget_helpers_after_forks (void)
{
  pthread_atfork (NULL, NULL, forget_helpers);
}

/* FALSE if @is_over does not come true in that time. */
static gboolean
spin_until (gboolean (*is_over) (void), gint64 patience_us)
{
  gint64 deadline = 0;

  for (guint spins = 1; !is_over (); spins++)
    {
#if defined(__x86_64__) || defined(__i386__)
      __builtin_ia32_pause ();
#endif
      if (spins % SPINS_PER_CLOCK_READ != 0)
        continue;
      if (deadline == 0)
        deadline = g_get_monotonic_time () + patience_us;
      else if (g_get_monotonic_time () > deadline)
        return FALSE;
    }
  return TRUE;
}

static void
signal_locked (pthread_cond_t *condition)
{
  pthread_mutex_lock (&crew.mutex);
  pthread_mutex_unlock (&crew.mutex);
  pthread_cond_signal (condition);
}

static void
run_unclaimed_shares (void)
{
  for (int left = crew.n_unclaimed; left > 0;)
    if (atomic_compare_exchange_weak (&crew.n_unclaimed, &left, left - 1))
      {
        crew.func (crew.n_shares - left, crew.data);
        if (--crew.n_unfinished == 0 && crew.is_caller_asleep)
          signal_locked (&crew.work_ended);
        left = crew.n_unclaimed;
      }
}

static gboolean
has_work_or_no_scope (void)
{
  return crew.n_unclaimed > 0 || crew.n_scopes == 0;
}

static gpointer
help (gpointer unused)
{
  while (TRUE)
    {
      spin_until (has_work_or_no_scope, HELPER_PATIENCE_US);
      if (crew.n_unclaimed == 0)
        {
          pthread_mutex_lock (&crew.mutex);
          crew.n_asleep++;
          if (crew.n_unclaimed == 0)
            pthread_cond_wait (&crew.work_came, &crew.mutex);
          crew.n_asleep--;
          pthread_mutex_unlock (&crew.mutex);
        }
      run_unclaimed_shares ();
    }
  return NULL;
}

/* A thread that cannot be started is not missed: the others do its shares. */
static void
summon (int n_wanted)
{
  for (int n_awake = crew.n_helpers - crew.n_asleep; n_awake < n_wanted; n_awake++)
    if (n_awake < crew.n_helpers)
      signal_locked (&crew.work_came);
    else if (gt_has_headroom_for_thread ())
      {
        g_autoptr (GThread) thread = g_thread_try_new ("gtensor-helper", help, NULL, NULL);

        crew.n_helpers += thread != NULL;
      }
}

static gboolean
is_finished (void)
{
  return crew.n_unfinished == 0;
}

void
gt_crew_run (int n_shares, GtShareFunc func, gpointer data)
{
  if (atomic_exchange (&crew.is_taken, TRUE))
    {
      for (int share = 0; share < n_shares; share++)
        func (share, data);
      return;
    }

  crew.func = func;
  crew.data = data;
  crew.n_shares = n_shares;
  crew.n_unfinished = n_shares - 1;
  crew.n_unclaimed = n_shares - 1;
  summon (n_shares - 1);
  func (0, data);
  run_unclaimed_shares ();

  if (!spin_until (is_finished, CALLER_PATIENCE_US))
    {
      pthread_mutex_lock (&crew.mutex);
      crew.is_caller_asleep = TRUE;
      while (!is_finished ())
        pthread_cond_wait (&crew.work_ended, &crew.mutex);
      crew.is_caller_asleep = FALSE;
      pthread_mutex_unlock (&crew.mutex);
    }
  crew.is_taken = FALSE;
}

GtCrewScope
gt_crew_scope_enter (void)
{
  GtCrewScope scope = { !is_in_scope };

  crew.n_scopes += scope.is_outermost;
  is_in_scope = TRUE;
  return scope;
}

void
gt_crew_scope_leave (GtCrewScope *scope)
{
  crew.n_scopes -= scope->is_outermost;
  is_in_scope = !scope->is_outermost;
}

gboolean
gt_crew_is_in_scope (void)
{
  return is_in_scope;
}
