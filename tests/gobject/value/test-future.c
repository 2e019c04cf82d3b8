#include "tests/support/values.h"

#define FUTURES(...)                                                                               \
  (GTensorFuture *[]){ __VA_ARGS__ },                                                              \
      sizeof ((GTensorFuture *[]){ __VA_ARGS__ }) / sizeof (gpointer)
#define PENDING keep (g_tensor_future_new ())
#define WAIT(future) keep (g_tensor_future_wait (future, NULL, MUST))

static GIValue *
add_one (GIValue *value, gpointer unused, GError **error)
{
  gint64 number = g_ivalue_get_int (value, error);

  return *error == NULL ? g_ivalue_new_int (number + 1) : NULL;
}

static GIValue *
give_nothing (GIValue *value, gpointer unused, GError **error)
{
  return NULL;
}

#define THEN(future, func) keep (g_tensor_future_then (future, func, NULL, NULL))

static void
test_completes_once (void)
{
  GTensorFuture *future = PENDING;
  GTensorFuture *before = THEN (future, add_one);

  g_assert_false (g_tensor_future_is_done (before));
  ok (g_tensor_future_complete (future, INT (42), MUST));
  assert_prints (WAIT (before), "43");
  assert_prints (WAIT (THEN (future, add_one)), "43");
  assert_fails (g_tensor_future_complete (future, INT (0), &error), STATE, "already done");
  assert_prints (WAIT (future), "42");
}

static void
test_errors_pass_down_a_chain (void)
{
  GTensorFuture *future = PENDING;

  ok (g_tensor_future_complete (future, STRING ("x"), MUST));
  assert_fails (g_tensor_future_wait (THEN (THEN (future, add_one), give_nothing), NULL, &error),
                TYPE, "got String");
  assert_fails (g_tensor_future_wait (THEN (future, give_nothing), NULL, &error), STATE,
                "no value");
}

static void
test_collect (void)
{
  GTensorFuture *a = PENDING;
  GTensorFuture *b = PENDING;
  GTensorFuture *all = keep (g_tensor_future_collect_all (FUTURES (a, b, a), MUST));
  GTensorFuture *any = keep (g_tensor_future_collect_any (FUTURES (a, b), MUST));
  GTensorFuture *failing =
      keep (g_tensor_future_collect_all (FUTURES (PENDING, THEN (b, give_nothing)), MUST));

  ok (g_tensor_future_complete (b, INT (2), MUST));
  g_assert_false (g_tensor_future_is_done (all));
  assert_fails (g_tensor_future_wait (failing, NULL, &error), STATE, "no value");
  ok (g_tensor_future_complete (a, INT (1), MUST));
  assert_prints (WAIT (all), "[1, 2, 1]");
  assert_prints (WAIT (any), "2");
  assert_prints (WAIT (keep (g_tensor_future_collect_all (NULL, 0, MUST))), "[]");
  assert_fails (g_tensor_future_collect_any (NULL, 0, &error), ARGUMENT, "no futures");
  assert_fails (g_tensor_future_collect_all (FUTURES (a, NULL), &error), ARGUMENT, "item 1");
}

static void
log_last (GTensorFuture *future, gpointer log)
{
  g_string_append_c (log, 'c');
}

static void
log_second (GTensorFuture *future, gpointer log)
{
  g_string_append_c (log, 'b');
}

/* It would deadlock if a lock were held. */
static void
log_first (GTensorFuture *future, gpointer log)
{
  assert_prints (WAIT (future), "None");
  g_tensor_future_add_callback (future, log_last, log, NULL);
  g_string_append_c (log, 'a');
}

static void
test_callbacks_run_in_order (void)
{
  GTensorFuture *future = PENDING;
  g_autoptr (GString) log = g_string_new (NULL);

  g_tensor_future_add_callback (future, log_first, log, NULL);
  g_tensor_future_add_callback (future, log_second, log, NULL);
  ok (g_tensor_future_complete (future, NONE, MUST));
  g_assert_cmpstr (log->str, ==, "abc");
}

static void
store_result (GObject *source, GAsyncResult *result, gpointer place)
{
  *(GAsyncResult **) place = g_object_ref (result);
}

static void
run_until (GAsyncResult **result)
{
  g_assert_null (*result);
  while (*result == NULL)
    g_main_context_iteration (g_main_context_get_thread_default (), TRUE);
}

static gpointer
complete_with_seven (gpointer future)
{
  g_autoptr (GIValue) seven = g_ivalue_new_int (7);

  g_tensor_future_complete (future, seven, NULL);
  return NULL;
}

static void
test_async_wait_answers_in_the_callers_context (void)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (GAsyncResult) result = NULL;
  GTensorFuture *future = PENDING;

  g_tensor_future_wait_async (future, keep (g_cancellable_new ()), store_result, &result);
  g_thread_join (g_thread_new (NULL, complete_with_seven, future));
  run_until (&result);
  assert_prints (keep (g_tensor_future_wait_finish (future, result, MUST)), "7");
}

static void
test_cancelled_wait_lets_go (void)
{
  GCancellable *cancellable = keep (g_cancellable_new ());
  GTensorFuture *future = g_tensor_future_new ();
  GAsyncResult *result = NULL;
  g_autoptr (GError) error = NULL;

  g_tensor_future_wait_async (future, cancellable, store_result, &result);
  g_cancellable_cancel (cancellable);
  run_until (&result);
  g_assert_null (g_tensor_future_wait_finish (future, result, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_false (g_tensor_future_is_done (future));
  g_object_unref (result);
  g_assert_finalize_object (future);
}

static gpointer
cancel (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return NULL;
}

static void
test_blocking_wait_can_be_cancelled (void)
{
  GCancellable *cancellable = keep (g_cancellable_new ());
  GThread *thread = g_thread_new (NULL, cancel, cancellable);
  g_autoptr (GError) error = NULL;

  g_assert_null (g_tensor_future_wait (PENDING, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_thread_join (thread);
}

/* A remote reference that implements nothing. */
G_DECLARE_FINAL_TYPE (TestMute, test_mute, TEST, MUTE, GObject)

struct _TestMute
{
  GObject parent_instance;
};

G_DEFINE_TYPE_WITH_CODE (TestMute, test_mute, G_TYPE_OBJECT,
                         G_IMPLEMENT_INTERFACE (G_TYPE_TENSOR_RREF, NULL))

static void
test_mute_class_init (TestMuteClass *klass)
{
}

static void
test_mute_init (TestMute *self)
{
}

static void
test_rref_without_methods_fails (void)
{
  GIValue *value = keep (g_ivalue_new_rref (keep (g_object_new (test_mute_get_type (), NULL))));
  GTensorRRef *rref = keep (g_ivalue_get_rref (value, MUST));
  g_autofree char *owner = g_tensor_rref_get_owner (rref);
  g_autoptr (GAsyncResult) result = NULL;

  g_assert_cmpstr (owner, ==, "");
  g_tensor_rref_fetch_async (rref, NULL, store_result, &result);
  run_until (&result);
  assert_fails (g_tensor_rref_fetch_finish (rref, result, &error), STATE,
                "TestMute gave no future");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/future/completes-once", test_completes_once);
  g_test_add_func ("/future/errors-pass-down-a-chain", test_errors_pass_down_a_chain);
  g_test_add_func ("/future/collect", test_collect);
  g_test_add_func ("/future/callbacks-run-in-order", test_callbacks_run_in_order);
  g_test_add_func ("/future/async-wait-answers-in-the-callers-context",
                   test_async_wait_answers_in_the_callers_context);
  g_test_add_func ("/future/cancelled-wait-lets-go", test_cancelled_wait_lets_go);
  g_test_add_func ("/future/blocking-wait-can-be-cancelled", test_blocking_wait_can_be_cancelled);
  g_test_add_func ("/future/rref-without-methods-fails", test_rref_without_methods_fails);
  return g_test_run ();
}
