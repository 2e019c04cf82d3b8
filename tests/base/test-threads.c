#include "gtensor/base/cpus.h"
#include "gtensor/base/threads.h"
#include "tests/support/support.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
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
run_loops (gpointer unused)
{
  for (int round = 0; round < 500; round++)
    {
      g_assert_true (visits_each_once (round) && visits_each_once (COUNT));
      if (round % 100 == 0)
        g_usleep (2000);
    }
  return NULL;
}

static void
test_callers_share_the_pool (void)
{
  GThread *callers[3];

  for (gsize i = 0; i < G_N_ELEMENTS (callers); i++)
    callers[i] = g_thread_new (NULL, run_loops, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (callers); i++)
    g_thread_join (callers[i]);
}

static void
note_thread (gint64 begin, gint64 end, int thread, gpointer threads)
{
  _Atomic pid_t *ids = threads;

  g_assert_cmpint (gt_threads_for (G_MAXINT, 1), ==, 1);
  ids[thread] = gettid ();
  while (ids[0] == 0 || ids[1] == 0)
    sched_yield ();
}

static gint64
cpu_microseconds (void)
{
  struct timespec time;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Each chunk waits for the other, so a helper must come. */
static void
test_helpers_work_and_sleep (void)
{
  gt_set_num_threads (2);
  for (int round = 0; round < 2; round++)
    {
      _Atomic pid_t threads[2] = { 0 };

      gt_parallel_for (2, 2, note_thread, threads);
      g_assert_cmpint (threads[0], !=, threads[1]);

      gint64 before = cpu_microseconds ();
      g_usleep (G_USEC_PER_SEC / 5);
      g_assert_cmpint (cpu_microseconds () - before, <, G_USEC_PER_SEC / 20);
    }
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *walk)
{
  return remove (path);
}

/* @files are paths and contents in turn. */
static int
quota_in_tree (const char *const *files)
{
  g_autofree char *root = ok (g_dir_make_tmp ("gtensor-test-XXXXXX", MUST));

  for (; *files != NULL; files += 2)
    {
      g_autofree char *path = g_build_filename (root, files[0], NULL);
      g_autofree char *folder = g_path_get_dirname (path);

      g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
      ok (g_file_set_contents (path, files[1], -1, MUST));
    }

  int quota = gt_cpu_quota_read (root);
  g_assert_no_errno (nftw (root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
  return quota;
}

#define assert_quota(expected, cgroups, mounts, ...)                                               \
  g_assert_cmpint (                                                                                \
      quota_in_tree ((const char *[]){ "proc/self/cgroup", cgroups, "proc/self/mountinfo", mounts, \
                                       __VA_ARGS__, NULL }),                                       \
      ==, expected)

#define V2_MOUNT "1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:2 / /cg rw shared:9 - cgroup2 none rw\n"

static void
test_quota_v2 (void)
{
  /* A container with its own namespace. */
  assert_quota (2, "0::/\n", V2_MOUNT, "cg/cpu.max", "200000 100000\n");
  assert_quota (2, "0::/\n", V2_MOUNT, "cg/cpu.max", "75000 50000\n");
  assert_quota (1, "0::/\n", V2_MOUNT, "cg/cpu.max", "1000 100000\n");
  assert_quota (G_MAXINT, "0::/\n", V2_MOUNT, "cg/cpu.max", "max 100000\n");
  /* A slice's quota binds its services, and not its neighbours'. */
  assert_quota (3, "0::/a.slice/b\\x2dc.slice/d:e.service\n", V2_MOUNT, "cg/a.slice/cpu.max",
                "300000 100000\n", "cg/a.slice/b\\x2dc.slice/d:e.service/cpu.max",
                "800000 100000\n", "cg/a.slice/other/cpu.max", "100000 100000\n");
  /* A process that was moved out of its namespace. */
  assert_quota (G_MAXINT, "0::/../b\n", V2_MOUNT, "cg/cpu.max", "100000 100000\n");
}

static void
test_quota_v1 (void)
{
  /* A container that mounts its own part of the host's hierarchy, beside an unused version 2. */
  const char *mounts = V2_MOUNT "3 1 0:3 /docker/a /set rw - cgroup cgroup rw,cpuset\n"
                                "4 1 0:4 /docker/a /my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n";

  assert_quota (4, "3:cpuset:/docker/a/x\n2:cpu,cpuacct:/docker/a/job\n0::/\n", mounts,
                "my cpu/cpu.cfs_quota_us", "400000\n", "my cpu/cpu.cfs_period_us", "100000\n",
                "my cpu/job/cpu.cfs_quota_us", "-1\n", "my cpu/job/cpu.cfs_period_us", "100000\n",
                "my cpu/x/cpu.cfs_quota_us", "1000\n", "my cpu/x/cpu.cfs_period_us", "100000\n");
  assert_quota (G_MAXINT, "2:cpu,cpuacct:/docker/ab\n", mounts, "my cpu/cpu.cfs_quota_us",
                "400000\n", "my cpu/cpu.cfs_period_us", "100000\n");
}

static void
test_quota_unknown (void)
{
  g_assert_cmpint (quota_in_tree ((const char *[]){ NULL }), ==, G_MAXINT);
  assert_quota (G_MAXINT, "0::/\n", V2_MOUNT, "cg/cpu.max", "100000\n");
  assert_quota (G_MAXINT, "0\n", ("1 - cgroup2\n" V2_MOUNT), "cg/cpu.max", "100000 100000\n");
  g_assert_cmpint (gt_count_cpus (), >=, 1);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/threads/ranges", test_ranges);
  g_test_add_func ("/threads/fork-after-work", test_fork_after_work);
  g_test_add_func ("/threads/callers-share-the-pool", test_callers_share_the_pool);
  g_test_add_func ("/threads/helpers-work-and-sleep", test_helpers_work_and_sleep);
  g_test_add_func ("/threads/quota/v2", test_quota_v2);
  g_test_add_func ("/threads/quota/v1", test_quota_v1);
  g_test_add_func ("/threads/quota/unknown", test_quota_unknown);
  return g_test_run ();
}
