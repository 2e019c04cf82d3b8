/* Memory stays flat over many runs with varying shapes. */
#include "tests/stress/subjects.h"

#include <malloc.h>

/* The smallest leak in each run is several times this. */
#define MAX_HEAP_GROWTH(n_runs) ((32 << 10) + 4 * (gint64) (n_runs))
#define MAX_RESIDENT_GROWTH (8 << 20)

static gint64
measure_heap (void)
{
  struct mallinfo2 heap = mallinfo2 ();

  return (gint64) (heap.uordblks + heap.hblkhd);
}

/* Half of the runs repeat a few shapes, so that plans are made, used and pushed out. */
static Task
choose_task (int run, int max_size)
{
  if (run % 2 == 0)
    return (Task){ run % 100, 3 + run / 50 % max_size, 3 + run % 8 };
  return (Task){ run % 100, g_test_rand_int_range (3, 3 + max_size),
                 g_test_rand_int_range (3, 3 + max_size) };
}

/* The first fifth fills the caches. A sanitizer has a heap of its own, and finds leaks itself. */
static void
soak (Workload *workload, int n_runs, int max_size)
{
  skip_if_emulated ("is too slow for so many runs");

  Shared shared = shared_new ();
  gint64 heap = 0, resident = 0, used = 0;

  ok (gtensor_set_num_threads (1, MUST));
  n_runs /= IS_SANITIZED ? 100 : 1;
  for (int run = 0; run < n_runs; run++)
    {
      assert_works (workload, &shared, choose_task (run, max_size));
      if (run == n_runs / 5)
        {
          gtensor_trim_memory ();
          heap = measure_heap ();
          used = (gint64) gtensor_get_used_memory ();
          resident = (gint64) measure_process (1);
        }
    }

  gtensor_trim_memory ();
  heap = measure_heap () - heap;
  resident = (gint64) measure_process (1) - resident;
  g_test_message ("the heap grew by %" PRId64 " bytes, and the process by %" PRId64, heap,
                  resident);
  g_assert_cmpint ((gint64) gtensor_get_used_memory () - used, <, 64 << 10);
  if (!IS_SANITIZED)
    {
      g_assert_cmpint (heap, <, MAX_HEAP_GROWTH (n_runs));
      g_assert_cmpint (resident, <, MAX_RESIDENT_GROWTH);
    }
}

static void
test_model (void)
{
  soak (infer, 100000, 16);
}

/* Few enough shapes for oneDNN's kernels to stay cached; the backend's test has ten thousand. */
static void
test_eager (void)
{
  soak (convolve, 100000, 8);
}

static void
test_gradients (void)
{
  soak (differentiate, 10000, 6);
}

static void
test_loading (void)
{
  soak (load_and_infer, 5000, 6);
}

/* One object stays, and others come and go beside it. Caches and new worker threads take memory in
 * some rounds, but a leak would in each. */
static void
test_flat (const Subject *subject)
{
  skip_if_emulated ("is too slow for so many runs");

  gpointer lasting = keep_object (assert_loads (subject));
  gint64 least_growth = G_MAXINT64;

  ok (gtensor_set_num_threads (1, MUST));
  for (int round = 0; round < (IS_SANITIZED ? 1 : 20); round++)
    {
      gtensor_trim_memory ();
      gint64 heap = measure_heap ();

      for (int run = 0; run < 8; run++)
        {
          g_autoptr (GObject) object = run < 2 ? assert_loads (subject) : g_object_ref (lasting);

          assert_usable (subject, object);
        }
      gtensor_trim_memory ();
      heap = measure_heap () - heap;
      least_growth = MIN (least_growth, heap);
    }
  if (!IS_SANITIZED)
    g_assert_cmpint (least_growth, <=, 0);
}

/* glibc counts the blocks in a thread's cache as in use, and that fills slowly. */
static void
restart_without_thread_caches (char **argv)
{
  const char *tunable = "glibc.malloc.tcache_count=0";

  if (IS_EMULATED || g_strcmp0 (g_getenv ("GLIBC_TUNABLES"), tunable) == 0)
    return;
  g_setenv ("GLIBC_TUNABLES", tunable, TRUE);
  g_assert_no_errno (execv ("/proc/self/exe", argv));
}

int
main (int argc, char **argv)
{
  restart_without_slices (argv);
  restart_without_thread_caches (argv);
  test_init (&argc, &argv);
  g_test_add_func ("/soak/model", test_model);
  g_test_add_func ("/soak/eager", test_eager);
  g_test_add_func ("/soak/gradients", test_gradients);
  g_test_add_func ("/soak/loading", test_loading);
  add_subject_tests ("/soak/", test_flat);
  return g_test_run ();
}
