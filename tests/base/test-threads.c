#include "gtensor/base/crew.h"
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

static void
visit_one (gint64 task, int thread, gpointer visits)
{
  visit (task, task + 1, thread, visits);
}

static gboolean
visits_each_once (gint64 count)
{
  int visits[COUNT] = { 0 };

  gt_parallel_for (count, 3, visit, visits);
  gt_parallel_tasks (count, 3, visit_one, visits);
  for (int i = 0; i < COUNT; i++)
    if (visits[i] != 2 * (i < count))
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

/* The pauses let the helpers fall asleep. */
static gpointer
loop_in_crew (gpointer unused)
{
  for (int round = 0; round < 500; round++)
    {
      g_auto (GtCrewScope) scope = gt_crew_scope_enter ();

      g_assert_true (visits_each_once (round) && visits_each_once (COUNT));
      if (round % 100 == 0)
        g_usleep (2000);
    }
  g_assert_false (gt_crew_is_in_scope ());
  return NULL;
}

static void
test_callers_share_the_crew (void)
{
  GThread *callers[3];

  for (gsize i = 0; i < G_N_ELEMENTS (callers); i++)
    callers[i] = g_thread_new (NULL, loop_in_crew, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (callers); i++)
    g_thread_join (callers[i]);
}

static void
test_fork_in_crew (void)
{
  g_auto (GtCrewScope) scope = gt_crew_scope_enter ();

  test_fork_after_work ();
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/threads/ranges", test_ranges);
  g_test_add_func ("/threads/host-setting-survives", test_host_setting_survives);
  g_test_add_func ("/threads/fork-after-work", test_fork_after_work);
  g_test_add_func ("/threads/callers-share-the-crew", test_callers_share_the_crew);
  g_test_add_func ("/threads/fork-in-crew", test_fork_in_crew);
  return g_test_run ();
}
