/* Cancels each subject at every moment at which it looks for a cancel. The program's own functions
 * below take the place of GIO's, so the library needs no hook. */
#include "tests/stress/subjects.h"

#include <dlfcn.h>

static GCancellable *_Atomic doomed;
static _Atomic int n_looks_left;

static void
count_look (GCancellable *cancellable)
{
  if (cancellable != NULL && cancellable == doomed && n_looks_left-- == 0)
    g_cancellable_cancel (cancellable);
}

#define GIO(function) ((__typeof__ (&function)) dlsym (RTLD_NEXT, #function))

gboolean
g_cancellable_is_cancelled (GCancellable *cancellable)
{
  count_look (cancellable);
  return cancellable != NULL && GIO (g_cancellable_is_cancelled) (cancellable);
}

gboolean
g_cancellable_set_error_if_cancelled (GCancellable *cancellable, GError **error)
{
  count_look (cancellable);
  return cancellable != NULL && GIO (g_cancellable_set_error_if_cancelled) (cancellable, error);
}

/* FALSE once @moment is past the last look. A cancel may come too late to matter. */
static gboolean
try_cancelling (const Subject *subject, int moment, int *n_cancelled)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  n_looks_left = moment;
  doomed = cancellable;
  g_autoptr (GObject) object = subject->load (given.model, cancellable, &error);
  gboolean has_worked = object != NULL && subject->use (object, cancellable, &error);
  doomed = NULL;

  if (has_worked)
    g_assert_no_error (error);
  else
    g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  if (object != NULL)
    assert_usable (subject, object);
  *n_cancelled += !has_worked;
  return n_looks_left < 0;
}

static void
test_cancels (const Subject *subject)
{
  int step = choose_step (subject), moment = 0, n_cancelled = 0;

  /* The first run fills the caches. */
  try_cancelling (subject, G_MAXINT, &n_cancelled);

  gsize used = gtensor_get_used_memory ();
  while (try_cancelling (subject, moment, &n_cancelled))
    moment += step;
  g_test_message ("%d looks, and %d calls cancelled", moment, n_cancelled);
  g_assert_cmpint (n_cancelled, >, 0);
  g_assert_cmpuint (gtensor_get_used_memory (), ==, used);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  add_subject_tests ("/cancels/", test_cancels);
  return g_test_run ();
}
