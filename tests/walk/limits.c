/* What keeps a worker from using up the machine's memory, disk or time. */
#include "tests/stress/quark-table.h"
#include "tests/walk/walk.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

#define MAX_ALLOCATION (4 << 20)
#define MAX_FILE_SIZE (16 << 20)
#define MAX_ADDRESS_SPACE (4LL << 30)

/* In processor time, so that a busy machine changes nothing. */
#define TICK_MICROSECONDS 10000
#define MAX_HEAVY_TICKS 3
#define MAX_TICKS 500
/* For a call that waits without working. */
#define MAX_SECONDS 120

static volatile sig_atomic_t ticks, is_reporting;

/* These replace GLib's, so that memory whose size the caller chose is soon refused. What is asked
 * for without a way to fail meets the limit on the process instead, and aborts. */
gpointer
g_try_malloc (gsize size)
{
  return size > 0 && size <= MAX_ALLOCATION ? malloc (size) : NULL;
}

gpointer
g_try_malloc_n (gsize count, gsize size)
{
  return g_size_checked_mul (&size, count, size) ? g_try_malloc (size) : NULL;
}

/* Thousands of saves need not wait for the disk. */
int
fsync (int descriptor)
{
  return 0;
}

#ifdef __SANITIZE_ADDRESS__
const char *
__asan_default_options (void)
{
  return "allocator_may_return_null=1:max_allocation_size_mb=256:hard_rss_limit_mb=4096:quarantine_size_mb=32";
}

/* A report takes time, and must not pass for a slow call. */
void
__asan_on_error (void)
{
  is_reporting = TRUE;
}

void
__ubsan_on_report (void)
{
  is_reporting = TRUE;
}
#endif

static void
on_tick (int signal)
{
  if (++ticks > (position->traits & HEAVY ? MAX_HEAVY_TICKS : MAX_TICKS) && !is_reporting)
    _exit (EXIT_SLOW);
}

void
limits_restart_clock (void)
{
  static guint n_calls;

  ticks = 0;
  if (n_calls++ % 64 == 0)
    alarm (MAX_SECONDS);
}

static void
limit (int resource, rlim_t value)
{
  setrlimit (resource, &(struct rlimit){ value, value });
}

void
limits_impose (void)
{
  const struct timeval tick = { 0, TICK_MICROSECONDS };

#ifndef __SANITIZE_ADDRESS__
  limit (RLIMIT_AS, MAX_ADDRESS_SPACE);
#endif
  limit (RLIMIT_CORE, 0);
  limit (RLIMIT_FSIZE, MAX_FILE_SIZE);
  signal (SIGXFSZ, SIG_IGN);
  sigaction (SIGPROF, &(struct sigaction){ .sa_handler = on_tick, .sa_flags = SA_RESTART }, NULL);
  setitimer (ITIMER_PROF, &(struct itimerval){ tick, tick }, NULL);
}

gpointer
shared_new (gsize size)
{
  gpointer memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  g_assert_true (memory != MAP_FAILED);
  return memory;
}
