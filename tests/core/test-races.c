/* Counts, weak values and futures under many threads. This is meant for ThreadSanitizer, which sees
 * neither GLib's locks nor OpenMP's, so it uses only pthreads and the core. */
#include "gtensor/core/value/container.h"
#include "gtensor/core/value/future.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/core/value/weak-value.h"

#define N_THREADS 4
#define N_ROUNDS 150
#define N_CALLBACKS 50

typedef void RacerFunc (int racer, gpointer data);

typedef struct
{
  pthread_t thread;
  pthread_barrier_t *start;
  RacerFunc *func;
  gpointer data;
  int index;
} Racer;

static void *
run_racer (void *data)
{
  Racer *racer = data;

  pthread_barrier_wait (racer->start);
  racer->func (racer->index, racer->data);
  return NULL;
}

/* Runs @func on N_THREADS threads that start together. */
static void
race (RacerFunc *func, gpointer data)
{
  Racer racers[N_THREADS];
  pthread_barrier_t start;

  pthread_barrier_init (&start, NULL, N_THREADS);
  for (int i = 0; i < N_THREADS; i++)
    {
      racers[i] = (Racer){ .start = &start, .func = func, .data = data, .index = i };
      g_assert_cmpint (pthread_create (&racers[i].thread, NULL, run_racer, &racers[i]), ==, 0);
    }
  for (int i = 0; i < N_THREADS; i++)
    pthread_join (racers[i].thread, NULL);
  pthread_barrier_destroy (&start);
}

static void
copy_and_drop (int racer, gpointer value)
{
  for (int i = 0; i < 50000; i++)
    {
      g_auto (GtValue) copy = gt_value_copy (value);
      g_auto (GtWeakValue) weak = gt_weak_value_new (&copy);
    }
}

static void
test_counts_balance (void)
{
  g_auto (GtValue) value = gt_value_new_string ("shared");

  race (copy_and_drop, &value);
  g_assert_true (gt_is_unique (value.object));
}

typedef struct
{
  GtValue strong[N_THREADS];
  GtWeakValue weak[N_THREADS];
  /* Plain on purpose: only the counts order its accesses. */
  int n_destroyed;
} Watched;

static void
count_destruction (gpointer watched)
{
  ((Watched *) watched)->n_destroyed++;
}

static void
release_then_lock (int racer, gpointer data)
{
  Watched *watched = data;

  gt_value_clear (&watched->strong[racer]);
  for (int i = 0; i < 200; i++)
    {
      g_auto (GtValue) locked = gt_weak_value_lock (&watched->weak[racer]);

      if (locked.tag != GT_TAG_NONE)
        g_assert_cmpint (watched->n_destroyed, ==, 0);
    }
  gt_weak_value_clear (&watched->weak[racer]);
}

static void
test_lock_races_the_last_release (void)
{
  for (int round = 0; round < N_ROUNDS; round++)
    {
      Watched watched = { 0 };
      GtValue capsule = gt_value_new_capsule (&watched, count_destruction);

      for (int i = 0; i < N_THREADS; i++)
        {
          watched.strong[i] = gt_value_copy (&capsule);
          watched.weak[i] = gt_weak_value_new (&capsule);
        }
      gt_value_clear (&capsule);
      race (release_then_lock, &watched);
      g_assert_cmpint (watched.n_destroyed, ==, 1);
    }
}

typedef struct
{
  GtFuture *futures[N_THREADS];
  GtFuture *all;
  GtFuture *any;
  atomic_int n_winners;
  /* Plain on purpose: callbacks of one future never run at once. */
  int n_run;
  gboolean stop;
} Shared;

static void
complete_and_wait (int racer, gpointer data)
{
  Shared *shared = data;
  GtFuture *future = shared->futures[0];

  if (racer % 2 == 1 && gt_future_complete (future, &GT_INT_VALUE (racer), NULL))
    shared->n_winners++;
  gt_future_wait (future, NULL);
  g_assert_cmpint (future->value.integer % 2, ==, 1);
}

static void
test_one_completion_wins (void)
{
  for (int round = 0; round < N_ROUNDS; round++)
    {
      g_autoptr (GtFuture) future = gt_future_new ();
      Shared shared = { .futures = { future } };

      race (complete_and_wait, &shared);
      g_assert_cmpint (shared.n_winners, ==, 1);
    }
}

typedef struct
{
  Shared *shared;
  int place;
} Ticket;

static void
check_turn (GtFuture *future, gpointer data)
{
  Ticket *ticket = data;

  g_assert_cmpint (ticket->shared->n_run++, ==, ticket->place);
}

static void
add_or_complete (int racer, gpointer data)
{
  Shared *shared = data;

  if (racer > 0)
    gt_future_complete (shared->futures[0], &GT_NONE, NULL);
  for (int i = 0; i < N_CALLBACKS && racer == 0; i++)
    gt_future_add_callback (shared->futures[0], check_turn,
                            g_memdup2 (&(Ticket){ shared, i }, sizeof (Ticket)), g_free);
}

static void
test_callbacks_keep_their_order (void)
{
  for (int round = 0; round < N_ROUNDS; round++)
    {
      g_autoptr (GtFuture) future = gt_future_new ();
      Shared shared = { .futures = { future } };

      race (add_or_complete, &shared);
      g_assert_cmpint (shared.n_run, ==, N_CALLBACKS);
    }
}

static void
complete_own (int racer, gpointer data)
{
  Shared *shared = data;

  gt_future_complete (shared->futures[racer], &GT_INT_VALUE (racer), NULL);
  gt_future_wait (shared->any, NULL);
  g_assert_true (gt_future_is_done (shared->futures[shared->any->value.integer]));
  gt_future_wait (shared->all, NULL);
  for (int i = 0; i < N_THREADS; i++)
    g_assert_true (gt_value_is (&shared->all->value.container->items[i], &GT_INT_VALUE (i)));
}

static void
test_collecting_from_many_threads (void)
{
  for (int round = 0; round < N_ROUNDS; round++)
    {
      Shared shared = { 0 };

      for (int i = 0; i < N_THREADS; i++)
        shared.futures[i] = gt_future_new ();
      g_autoptr (GtFuture) all = shared.all =
          gt_future_collect_all (shared.futures, N_THREADS, NULL);
      g_autoptr (GtFuture) any = shared.any =
          gt_future_collect_any (shared.futures, N_THREADS, NULL);

      race (complete_own, &shared);
      for (int i = 0; i < N_THREADS; i++)
        gt_unref (shared.futures[i]);
    }
}

static void
interrupt_or_wait (int racer, gpointer data)
{
  Shared *shared = data;

  if (racer == 0)
    gt_future_interrupt (shared->futures[0], &shared->stop);
  gt_future_wait (shared->futures[0], &shared->stop);
  g_assert_false (gt_future_is_done (shared->futures[0]));
}

static void
test_interrupt_is_never_missed (void)
{
  g_autoptr (GtFuture) future = gt_future_new ();

  for (int round = 0; round < N_ROUNDS; round++)
    race (interrupt_or_wait, &(Shared){ .futures = { future } });
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/races/counts-balance", test_counts_balance);
  g_test_add_func ("/races/lock-races-the-last-release", test_lock_races_the_last_release);
  g_test_add_func ("/races/one-completion-wins", test_one_completion_wins);
  g_test_add_func ("/races/callbacks-keep-their-order", test_callbacks_keep_their_order);
  g_test_add_func ("/races/collecting-from-many-threads", test_collecting_from_many_threads);
  g_test_add_func ("/races/interrupt-is-never-missed", test_interrupt_is_never_missed);
  return g_test_run ();
}
