/* Eight threads on one set of tensors, one model or one task. ThreadSanitizer runs it too. */
#include "tests/stress/sanitizer.h"
#include "tests/stress/subjects.h"

#define N_THREADS 8
#define MAX_ROUNDS 150
#define N_ROUNDS (IS_SANITIZED || IS_EMULATED ? 18 : MAX_ROUNDS)

typedef struct Team Team;

typedef struct
{
  Team *team;
  int index;
  pthread_t thread;
  GRand *rand;
  /* What its next run offers for cancelling and releasing, by round. */
  GCancellable *cancellables[MAX_ROUNDS];
  GTensor *images[MAX_ROUNDS];
  _Atomic int round;
} Member;

struct Team
{
  Shared shared;
  GTensor *leaf, *leaf_view;
  Member members[N_THREADS];
  pthread_barrier_t start;
  _Atomic int n_working, n_cancelled, n_released;
};

static Task
task_of (const Member *member, int round)
{
  /* Every third is large enough for threads of its own. Sizes recur, so that caches are shared. */
  int size = round % 3 == 0 ? 66 : 4 + (round + member->index) % 7;

  return (Task){ 10 * member->index + round, size, size + 1 };
}

/* A call that loses a race against the meddler says so. */
static void
run_exposed (Member *member, int round, gboolean is_eager)
{
  Team *team = member->team;
  Task task = task_of (member, round);
  g_autoptr (GHashTable) inputs = new_inputs (g_object_ref (member->images[round]));
  g_autoptr (GError) error = NULL;

  atomic_store_explicit (&member->round, round, memory_order_relaxed);
  g_usleep (g_rand_int_range (member->rand, 0, 300));
  if (is_eager)
    {
      g_autoptr (GTensor) result = convolve_image (&team->shared, member->images[round], &error);

      check_convolved (result, task, &error);
    }
  else
    check_outputs (
        g_tensor_model_run (team->shared.model, inputs, member->cancellables[round], &error), task,
        &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    team->n_cancelled++;
  else if (g_error_matches (error, G_TENSOR_ERROR, G_TENSOR_ERROR_UNDEFINED))
    team->n_released++;
  else
    g_assert_no_error (error);
}

/* Adds index + 1 to the second and third elements of the shared gradient. */
static void
accumulate (Member *member)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensor) factor = g_tensor_new_scalar (member->index + 1);
  g_autoptr (GTensor) product = g_tensor_mul (member->team->leaf_view, factor, NULL);
  g_autoptr (GTensor) loss = g_tensor_sum (product, NULL, 0, FALSE, NULL);

  g_tensor_backward (loss, NULL, FALSE, &error);
  g_assert_no_error (error);
}

static void *
work (void *data)
{
  Member *member = data;
  Team *team = member->team;

  pthread_barrier_wait (&team->start);
  for (int round = 0; round < N_ROUNDS; round++)
    {
      assert_works (workloads[g_rand_int_range (member->rand, 0, G_N_ELEMENTS (workloads))],
                    &team->shared, task_of (member, round));
      run_exposed (member, round, round % 4 == 3);
      accumulate (member);
    }
  team->n_working--;
  return NULL;
}

static void
meddle (Team *team)
{
  Member *member = &team->members[g_test_rand_int_range (0, N_THREADS)];
  int round = atomic_load_explicit (&member->round, memory_order_relaxed);

  if (round % 5 == 1)
    g_cancellable_cancel (member->cancellables[round]);
  else if (round % 5 == 2)
    g_tensor_release (member->images[round]);
  else if (g_test_rand_int_range (0, 20) == 0)
    gtensor_trim_memory ();
  else if (g_test_rand_int_range (0, 20) == 0)
    ok (gtensor_set_num_threads (g_test_rand_int_range (0, 5), MUST));
  g_usleep (20);
}

static void
member_start (Member *member, Team *team, int index)
{
  member->team = team;
  member->index = index;
  member->rand = g_rand_new_with_seed (index);
  for (int round = 0; round < N_ROUNDS; round++)
    {
      g_autoptr (GTensor) view = new_image (&team->shared, task_of (member, round));

      /* With memory of its own, which a release frees. */
      member->images[round] = keep (g_tensor_clone (view, MUST));
      member->cancellables[round] = keep_object (g_cancellable_new ());
    }
  /* However the threads are scheduled, each error is seen. */
  g_cancellable_cancel (member->cancellables[N_ROUNDS - 2 - N_ROUNDS % 2]);
  g_tensor_release (member->images[N_ROUNDS - 1]);
  g_assert_cmpint (pthread_create (&member->thread, NULL, work, member), ==, 0);
}

static void
test_sharing (void)
{
  Team team = { shared_new (), VECTOR (1, 2, 3, 4), .n_working = N_THREADS };
  const double total = N_ROUNDS * N_THREADS * (N_THREADS + 1) / 2.;

  ok (g_tensor_set_requires_grad (team.leaf, TRUE, MUST));
  team.leaf_view = keep (g_tensor_narrow (team.leaf, 0, 1, 2, MUST));
  pthread_barrier_init (&team.start, NULL, N_THREADS);
  for (int i = 0; i < N_THREADS; i++)
    member_start (&team.members[i], &team, i);
  while (team.n_working > 0)
    meddle (&team);
  for (int i = 0; i < N_THREADS; i++)
    {
      pthread_join (team.members[i].thread, NULL);
      g_rand_free (team.members[i].rand);
    }
  pthread_barrier_destroy (&team.start);

  assert_elements (keep (g_tensor_get_grad (team.leaf)), DOUBLES (0, total, total, 0));
  g_test_message ("%d calls were cancelled, and %d lost their input", team.n_cancelled,
                  team.n_released);
  g_assert_cmpint (team.n_cancelled, >=, N_THREADS);
  g_assert_cmpint (team.n_released, >=, N_THREADS);
}

/* More than there are workers, of which every other one is cancelled on its way. */
static void
test_many_async_calls (void)
{
  Shared shared = shared_new ();
  GAsyncResult *results[60] = { NULL };
  GCancellable *cancellable = keep_object (g_cancellable_new ());

  for (int i = 0; i < (int) G_N_ELEMENTS (results); i++)
    {
      g_autoptr (GHashTable) inputs = new_inputs (new_image (&shared, (Task){ i, 30, 30 }));

      g_tensor_model_run_async (shared.model, inputs, i % 2 ? cancellable : NULL, NULL, NULL, NULL,
                                store_result, &results[i]);
      g_tensor_release (g_hash_table_lookup (inputs, "x"));
    }
  g_cancellable_cancel (cancellable);
  for (int i = 0; i < (int) G_N_ELEMENTS (results); i++)
    {
      g_autoptr (GError) error = NULL;

      while (results[i] == NULL)
        g_main_context_iteration (NULL, TRUE);
      check_outputs (g_tensor_model_run_finish (shared.model, keep_object (results[i]), &error),
                     (Task){ i, 30, 30 }, &error);
      if (i % 2)
        g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
      else
        g_assert_no_error (error);
    }
}

#define N_USES (IS_SANITIZED || IS_EMULATED ? 2 : 10)

typedef struct
{
  const Subject *subject;
  GObject *object;
  GCancellable *cancellable;
  pthread_barrier_t start;
  _Atomic int n_started, n_working;
} Crowd;

/* One thread has an object of its own, and every other one heeds the cancel. */
static void *
use_subject (void *data)
{
  Crowd *crowd = data;
  int index = crowd->n_started++;

  pthread_barrier_wait (&crowd->start);
  g_autoptr (GObject) object =
      index == 0 ? assert_loads (crowd->subject) : g_object_ref (crowd->object);
  for (int i = 0; i < N_USES; i++)
    {
      g_autoptr (GError) error = NULL;

      if (index % 2 == 0 || i == N_USES - 1)
        assert_usable (crowd->subject, object);
      else if (!crowd->subject->use (object, crowd->cancellable, &error))
        g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
      if (index == 0)
        g_cancellable_cancel (crowd->cancellable);
    }
  crowd->n_working--;
  return NULL;
}

/* Each gets the value that it has, so the results stay right. */
static void
rewrite_properties (GObject *object)
{
  guint n_specs;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (object), &n_specs);

  for (guint i = 0; i < n_specs; i++)
    {
      g_auto (GValue) value = G_VALUE_INIT;

      g_object_get_property (object, specs[i]->name, &value);
      if (specs[i]->flags & G_PARAM_WRITABLE)
        g_object_set_property (object, specs[i]->name, &value);
    }
}

static void
test_crowd (const Subject *subject)
{
#ifdef __SANITIZE_THREAD__
  if (g_strcmp0 (subject->module, "media") == 0)
    {
      g_test_skip ("a sanitizer cannot see GStreamer's atomic counts");
      return;
    }
#endif

  Crowd crowd = { subject, keep_object (assert_loads (subject)), keep_object (g_cancellable_new ()),
                  .n_working = N_THREADS };
  pthread_t threads[N_THREADS];

  /* ThreadSanitizer cannot see how GObject publishes a class, so this sets them all up first. */
  assert_usable (subject, keep_object (assert_loads (subject)));
  pthread_barrier_init (&crowd.start, NULL, N_THREADS);
  for (int i = 0; i < N_THREADS; i++)
    g_assert_cmpint (pthread_create (&threads[i], NULL, use_subject, &crowd), ==, 0);
  while (crowd.n_working > 0)
    {
      rewrite_properties (crowd.object);
      g_usleep (500);
    }
  for (int i = 0; i < N_THREADS; i++)
    pthread_join (threads[i], NULL);
  pthread_barrier_destroy (&crowd.start);
}

int
main (int argc, char **argv)
{
  restart_without_slices (argv);
  test_init (&argc, &argv);
  g_test_add_func ("/threads/sharing", test_sharing);
  g_test_add_func ("/threads/many-async-calls", test_many_async_calls);
  add_subject_tests ("/threads/", test_crowd);
  return g_test_run ();
}
