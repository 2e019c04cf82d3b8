#include "gtensor/base/threads.h"
#include "tests/support/support.h"

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT 1001

static void
visit (gint64 begin, gint64 end, int thread, gpointer visits)
{
  g_assert_cmpint (thread, <, 3);
  for (gint64 i = begin; i < end; i++)
    ((int *) visits)[i]++;
}

static gboolean
visits_each_once (gint64 count)
{
  int visits[COUNT] = { 0 };

  gt_parallel_for (count, 3, visit, visits);
  for (int i = 0; i < COUNT; i++)
    if (visits[i] != (i < count))
      return FALSE;
  return TRUE;
}

static void
test_ranges (void)
{
  for (int n_threads = 1; n_threads <= 5; n_threads++)
    {
      gt_set_num_threads (n_threads);
      g_assert_true (visits_each_once (0) && visits_each_once (2) && visits_each_once (COUNT));
    }
}

static void
test_host_setting_survives (void)
{
  omp_set_num_threads (7);
  gt_set_num_threads (2);
  {
    g_auto (GtThreadScope) scope = gt_thread_scope_enter (gt_get_num_threads ());

    g_assert_cmpint (omp_get_max_threads (), ==, 2);
  }
  g_assert_cmpint (omp_get_max_threads (), ==, 7);
}

static void
test_fork_after_work (void)
{
  int status;

  gt_set_num_threads (2);
  g_assert_true (visits_each_once (COUNT));
  pid_t child = fork ();
  if (child == 0)
    {
      alarm (60);
      _exit (!visits_each_once (COUNT));
    }
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
  g_assert_true (visits_each_once (COUNT));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/threads/ranges", test_ranges);
  g_test_add_func ("/threads/host-setting-survives", test_host_setting_survives);
  g_test_add_func ("/threads/fork-after-work", test_fork_after_work);
  return g_test_run ();
}
