/* oneDNN's threads beside our own pool and the host's use of OpenMP. */
#include "gtensor/base/threads.h"
#include "gtensor/dnnl/openmp.h"
#include "tests/support/support.h"

#include <omp.h>
#include <unistd.h>

static void
test_host_setting_survives (void)
{
  omp_set_num_threads (7);
  gt_set_num_threads (2);
  {
    g_auto (GtOpenmpScope) scope = gt_openmp_scope_enter (gt_get_num_threads ());

    g_assert_cmpint (omp_get_max_threads (), ==, 2);
  }
  g_assert_cmpint (omp_get_max_threads (), ==, 7);
}

static void
visit (gint64 begin, gint64 end, int thread, gpointer visits)
{
  g_assert_cmpint (gt_threads_for (G_MAXINT, 1), ==, 1);
  ((int *) visits)[begin]++;
}

static void
test_our_loops_stop_the_team (void)
{
  pid_t member = 0;

  g_assert_cmpint (gt_openmp_start_team (2), ==, 2);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    member = gettid ();

  g_autofree char *path = g_strdup_printf ("/proc/self/task/%d", member);
  g_assert_true (g_file_test (path, G_FILE_TEST_EXISTS));
  /* The team runs the first loops itself, which must not keep it alive. */
  for (int i = 0; i < 10000 && g_file_test (path, G_FILE_TEST_EXISTS); i++)
    {
      int visits[3] = { 0 };

      gt_parallel_for (3, 3, visit, visits);
      g_assert_true (visits[0] == 1 && visits[1] == 1 && visits[2] == 1);
      g_usleep (1000);
    }
  g_assert_false (g_file_test (path, G_FILE_TEST_EXISTS));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/openmp/host-setting-survives", test_host_setting_survives);
  g_test_add_func ("/openmp/our-loops-stop-the-team", test_our_loops_stop_the_team);
  return g_test_run ();
}
