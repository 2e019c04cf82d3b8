/* A forked child, of a parent that has used every kind of thread. */
#include "gtensor/autograd/engine.h"
#include "gtensor/ops/dispatch/formula.h"
#include "tests/stress/workloads.h"

#define N_FORKS 25
#define LARGE_TASK ((Task){ 1, 70, 70 })

static void
assert_all_work (const Shared *shared, Task task)
{
  for (gsize i = 0; i < G_N_ELEMENTS (workloads); i++)
    assert_works (workloads[i], shared, task);
}

/* TRUE in the child, which must end with _exit(). The parent waits for it. */
static gboolean
fork_and_wait (void)
{
  pid_t child = fork ();

  if (child == 0)
    alarm (60);
  else
    g_assert_cmpint (wait_for (child), ==, 0);
  return child == 0;
}

static void
test_after_work (void)
{
  Shared shared = shared_new ();

  ok (gtensor_set_num_threads (3, MUST));
  assert_all_work (&shared, LARGE_TASK);
  /* A worker may still be inside GLib, on its way back from the last call. */
  g_usleep (G_USEC_PER_SEC / 10);
  if (fork_and_wait ())
    {
      assert_works (multiply, &shared, LARGE_TASK);
      if (fork_and_wait ())
        assert_works (multiply, &shared, LARGE_TASK);
      assert_all_work (&shared, LARGE_TASK);
      _exit (0);
    }
  assert_all_work (&shared, LARGE_TASK);
}

/* The busy threads make and drop no GObject, since GObject's own locks do not survive a fork. */
typedef struct
{
  Shared shared;
  GtTensor *ramp, *filters;
  GtModel *model;
  GTensor *leaf;
  GIValue *value;
  _Atomic int n_shapes;
  _Atomic gboolean is_over;
} Busy;

static Task
nth_task (int n)
{
  return (Task){ 1, 3 + n / 40 % 40, 3 + n % 40 };
}

static GtTensor *
new_core_image (GtSteps *steps, const Busy *busy, Task task)
{
  return DO (as_strided, busy->ramp, GT_INTS (1, CHANNELS, task.height, task.width),
             GT_INTS (0, 0, 0, 1), task.base);
}

/* Inside oneDNN's code generation nearly all the time. */
static void
compile (GtSteps *steps, Busy *busy)
{
  DO (conv2d, new_core_image (steps, busy, nth_task (++busy->n_shapes)), busy->filters, NULL,
      GT_INTS (1), GT_INTS (0), GT_INTS (1), 1);
}

static void
run_the_model (GtSteps *steps, Busy *busy)
{
  GtValue input = { .tag = GT_TAG_TENSOR, .tensor = new_core_image (steps, busy, LARGE_TASK) };
  g_auto (GtValue) output = GT_NONE;

  g_assert_true (gt_model_run (busy->model, &input, &output, NULL, NULL, NULL));
}

static void
add_to_the_gradient (GtSteps *steps, Busy *busy)
{
  g_autoptr (GtTensor) leaf = gt_tensor_unwrap (busy->leaf);

  g_assert_true (gt_backward (leaf, leaf, FALSE, NULL));
}

static void
lock_wrappers (GtSteps *steps, Busy *busy)
{
  for (int i = 0; i < 1000; i++)
    g_assert_true (g_tensor_is_defined (busy->shared.ramp) && !g_ivalue_is_none (busy->value));
}

static void (*const chores[]) (GtSteps *, Busy *) = { compile, run_the_model, add_to_the_gradient,
                                                      lock_wrappers };

static gpointer
keep_busy (gpointer data)
{
  static _Atomic int n_started;
  int chore = n_started++;
  Busy *busy = data;

  while (!busy->is_over)
    {
      GtSteps steps = { 0 };

      chores[chore](&steps, busy);
      g_assert_true (gt_steps_finish (&steps, NULL));
    }
  return NULL;
}

static void
test_during_work (void)
{
  skip_if_emulated ("has locks of its own that do not survive a fork");
  if (IS_SANITIZED)
    {
      g_test_skip ("a sanitizer's own locks do not survive a fork");
      return;
    }

  Busy busy = { shared_new (), .value = INT (1) };
  g_autoptr (GtTensor) ramp = busy.ramp = gt_tensor_unwrap (busy.shared.ramp);
  g_autoptr (GtTensor) filters = busy.filters = gt_tensor_unwrap (busy.shared.filters);
  g_autoptr (GtModel) model = busy.model = ok (load_model (MODEL_TEXT, MUST));
  GThread *threads[G_N_ELEMENTS (chores)];

  busy.leaf =
      keep (g_tensor_zeros (LIST (1 << 18), G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));
  ok (g_tensor_set_requires_grad (busy.leaf, TRUE, MUST));
  ok (gtensor_set_num_threads (2, MUST));
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, keep_busy, &busy);

  for (int round = 0; round < N_FORKS; round++)
    if (fork_and_wait ())
      {
        assert_all_work (&busy.shared, nth_task (busy.n_shapes));
        assert_works (infer, &busy.shared, LARGE_TASK);
        ok (g_tensor_backward (busy.leaf, busy.leaf, FALSE, MUST));
        _exit (g_ivalue_is_none (busy.value));
      }
  busy.is_over = TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

static guint64
get_default_seed (void)
{
  guint64 seed, position;

  g_tensor_generator_get_state (g_tensor_generator_get_default (), &seed, &position);
  return seed;
}

static void
test_default_generator (void)
{
  guint64 seed = get_default_seed ();

  if (fork_and_wait ())
    _exit (get_default_seed () == seed);
  g_tensor_generator_reseed (g_tensor_generator_get_default (), 7);
  if (fork_and_wait ())
    _exit (get_default_seed () != 7);
}

int
main (int argc, char **argv)
{
  restart_without_slices (argv);
  test_init (&argc, &argv);
  g_test_add_func ("/fork/default-generator", test_default_generator);
  g_test_add_func ("/fork/after-work", test_after_work);
  g_test_add_func ("/fork/during-work", test_during_work);
  return g_test_run ();
}
