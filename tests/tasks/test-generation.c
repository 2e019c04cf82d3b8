/* Each way to write text once, so that the sanitizers and aarch64 see them. tests/python/tasks has
 * the cases. */
#include "tests/support/support.h"

#include <json-glib/json-glib.h>

#define N_THREADS 3

static GTensorTextGenerator *generator;
static JsonObject *expected;

static const char *
expected_text (const char *key, guint index)
{
  return json_array_get_string_element (json_object_get_array_member (expected, key), index);
}

/* Takes @text. */
static void
assert_text (char *text, const char *key, guint index)
{
  g_assert_cmpstr (text, ==, expected_text (key, index));
  g_free (text);
}

static void
test_completions (void)
{
  JsonArray *logs = json_object_get_array_member (expected, "log_probabilities");
  gsize count;

  for (guint i = 0; i < 5; i++)
    assert_text (
        ok (g_tensor_text_generator_complete (generator, expected_text ("prompts", i), NULL, MUST)),
        "completions", i);

  g_autoptr (GTensor) scores =
      ok (g_tensor_text_generator_score (generator, expected_text ("prompts", 1), NULL, MUST));
  g_autofree double *values = ok (g_tensor_to_doubles (scores, &count, MUST));
  g_assert_cmpuint (count, ==, json_array_get_length (logs));
  for (guint i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon (values[i], json_array_get_double_element (logs, i), 1e-4);
  assert_fails (g_tensor_text_generator_complete (generator, "\xff", NULL, &error), ARGUMENT,
                "UTF-8");
}

static void
keep_result (GObject *source, GAsyncResult *result, gpointer kept)
{
  *(GAsyncResult **) kept = g_object_ref (result);
}

static void
on_text_added (GTensorChat *chat, const char *text, GTensorMessage *reply, GString *streamed)
{
  g_assert_true (g_main_context_is_owner (g_main_context_get_thread_default ()));
  g_string_append (streamed, text);
}

static gpointer
talk (gpointer unused)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (GTensorChat) chat = g_tensor_chat_new (generator);
  g_autoptr (GString) streamed = g_string_new (NULL);

  g_signal_connect (chat, "text-added", G_CALLBACK (on_text_added), streamed);
  for (guint i = 0; i < 3; i++)
    {
      g_autoptr (GAsyncResult) result = NULL;

      g_tensor_chat_send_async (chat, expected_text ("questions", i), NULL, NULL, NULL, NULL,
                                keep_result, &result);
      assert_fails (g_tensor_chat_send (chat, "x", NULL, &error), STATE, "still writing");
      while (result == NULL)
        g_main_context_iteration (context, TRUE);
      assert_text (g_tensor_chat_send_finish (chat, result, NULL), "replies", i);
      g_assert_cmpstr (streamed->str, ==, expected_text ("replies", i));
      g_string_truncate (streamed, 0);
    }

  /* The first to come builds the generator's index of tokens. */
  g_object_set (chat, "json-schema", "{\"enum\": [true]}", "temperature", 1.0, NULL);
  g_autofree char *json = g_tensor_chat_send (chat, "x", NULL, NULL);
  g_assert_cmpstr (g_strstrip (json), ==, "true");
  return NULL;
}

static void
test_chats_on_threads (void)
{
  GThread *threads[N_THREADS];

  for (int i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, talk, NULL);
  for (int i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static void
test_cancel_and_full_context (void)
{
  g_autoptr (GTensorChat) chat = g_tensor_chat_new (generator);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  int n_dropped;

  g_object_set (chat, "context-length", 28, "stop-strings", (const char *[]){ "?!", NULL }, NULL);
  g_signal_connect_swapped (chat, "text-added", G_CALLBACK (g_cancellable_cancel), cancellable);
  g_assert_null (g_tensor_chat_send (chat, expected_text ("questions", 0), cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);

  g_autoptr (GTensorMessage) reply = g_list_model_get_item (G_LIST_MODEL (chat), 1);
  g_assert_cmpint (g_tensor_message_get_stop_reason (reply), ==, G_TENSOR_STOP_REASON_CANCELLED);

  /* With the first turn dropped, the second is as a new chat's. */
  assert_text (ok (g_tensor_chat_send (chat, expected_text ("questions", 0), NULL, MUST)),
               "replies", 0);
  g_object_get (chat, "dropped-messages", &n_dropped, NULL);
  g_assert_cmpint (n_dropped, ==, 2);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);

  g_autofree char *models =
      g_build_filename (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models", NULL);
  g_autofree char *folder = g_build_filename (models, "llama", NULL);
  g_autofree char *results = g_build_filename (models, "expected.json", NULL);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GTensorTextGenerator) loaded =
      ok (g_tensor_text_generator_new_from_file (folder, MUST));

  ok (json_parser_load_from_file (parser, results, MUST));
  expected = json_node_get_object (json_parser_get_root (parser));
  generator = loaded;
  g_test_add_func ("/generation/completions", test_completions);
  g_test_add_func ("/generation/chats-on-threads", test_chats_on_threads);
  g_test_add_func ("/generation/cancel-and-full-context", test_cancel_and_full_context);
  return g_test_run ();
}
