#include "gtensor/base/allocator.h"
#include "gtensor/gobject/job-private.h"
#include "gtensor/io/files/source.h"
#include "tests/io/files.h"
#include "tests/io/listener.h"

/* Reports a thousand steps, says so, and waits to be let go. */
static gpointer
run_steps (gpointer data, const GtProgress *progress, GError **error)
{
  GAsyncQueue **queues = data;

  for (int i = 1; i <= 1000; i++)
    g_assert_true (gt_progress_step (progress, i / 2000.0, NULL));
  g_async_queue_push (queues[0], data);
  return g_async_queue_pop (queues[1]);
}

static void
test_progress_is_merged (void)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (GAsyncQueue) reported = g_async_queue_new ();
  g_autoptr (GAsyncQueue) released = g_async_queue_new ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  static const GtJobClass job = { run_steps, .is_irreversible = TRUE };
  GAsyncQueue *queues[] = { reported, released };
  Listener listener;

  gt_job_start (&job, NULL, queues, &(GtAsyncCall){ cancellable, HEARD_BY (&listener) });
  g_async_queue_pop (reported);
  g_main_context_iteration (context, FALSE);
  g_assert_cmpint (listener.n_reports, ==, 1);
  g_assert_cmpfloat (listener.fraction, ==, 0.5);

  g_cancellable_cancel (cancellable);
  g_async_queue_push (released, &listener);
  GAsyncResult *result = await (&listener);
  assert_fails (g_tensor_archive_new_from_gfile_finish (result, &error), ARGUMENT, "another call");
  g_assert_true (ok (gt_job_finish (&job, NULL, result, MUST)) == &listener);
  g_assert_cmpfloat (listener.fraction, ==, 1);
  assert_fails (gt_job_finish (&job, NULL, result, &error), ARGUMENT, "taken before");
}

static GTensorArchive *
open_async (GFile *file)
{
  Listener listener;

  g_tensor_archive_new_from_gfile_async (file, NULL, HEARD_BY (&listener));
  GTensorArchive *archive = ok (g_tensor_archive_new_from_gfile_finish (await (&listener), MUST));
  g_assert_cmpfloat (listener.fraction, ==, 1);
  return keep_object (archive);
}

static void
test_save_is_of_the_moment (void)
{
  GFile *file = file_in (new_folder (), "file");
  GTensor *tensor = VECTOR (1, 2, 3);
  GTensorArchive *archive = archive_of ("w", tensor);
  Listener listener;

  g_tensor_archive_save_to_gfile_async (archive, file, FORMAT (NPZ_DEFLATED), NULL,
                                        HEARD_BY (&listener));
  g_tensor_release (tensor);
  ok (g_tensor_archive_set_tensor (archive, "w", VECTOR (0), MUST));
  g_assert_true (ok (g_tensor_archive_save_to_gfile_finish (archive, await (&listener), MUST)));
  assert_elements (TENSOR (open_async (file), "w"), DOUBLES (1, 2, 3));
}

/* The write comes before the thread has read anything, or midway. */
static void
test_write_during_save (void)
{
  const gint64 length = 6 << 20;
  GFile *file = file_in (new_folder (), "file");

  for (int round = 0; round < 6; round++)
    {
      g_autoptr (GTensor) tensor =
          ok (g_tensor_ones (LIST (length), G_TENSOR_DTYPE_INT32, G_TENSOR_LAYOUT_STRIDED, MUST));
      GTensorArchive *archive = archive_of ("w", tensor);
      gsize before = gt_allocator_get_used_bytes ();
      Listener listener;

      g_tensor_archive_save_to_gfile_async (archive, file,
                                            round < 4 ? FORMAT (SAFETENSORS) : FORMAT (NPZ), NULL,
                                            HEARD_BY (&listener));
      while (round % 2 == 1 && listener.n_reports == 0)
        g_main_context_iteration (NULL, TRUE);
      g_assert_cmpuint (gt_allocator_get_used_bytes (), <, before + length * sizeof (gint32) / 2);
      ok (g_tensor_zero (tensor, MUST));
      g_assert_true (ok (g_tensor_archive_save_to_gfile_finish (archive, await (&listener), MUST)));
      assert_elements (keep (g_tensor_sum (TENSOR (open_archive (g_file_peek_path (file)), "w"),
                                           NULL, 0, FALSE, MUST)),
                       DOUBLES ((double) length));
    }
}

static void
test_write_to_a_mapping_during_save (void)
{
  const char *folder = new_folder ();
  Listener listener;

  ok (g_tensor_archive_save_to_file (archive_of ("w", VECTOR (1, 2, 3)), path_in (folder, "old"),
                                     FORMAT (AUTO), MUST));
  GTensorArchive *mapped = keep (g_tensor_archive_new_mapped (path_in (folder, "old"), MUST));
  g_tensor_archive_save_to_gfile_async (mapped, file_in (folder, "new"), FORMAT (AUTO), NULL,
                                        HEARD_BY (&listener));
  ok (g_tensor_zero (TENSOR (mapped, "w"), MUST));
  g_assert_true (ok (g_tensor_archive_save_to_gfile_finish (mapped, await (&listener), MUST)));
  assert_elements (TENSOR (open_archive (path_in (folder, "new")), "w"), DOUBLES (1, 2, 3));
}

static void
test_failures (void)
{
  const char *folder = new_folder ();
  GTensorArchive *archive = archive_of ("w", VECTOR (1));
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) cancelled = NULL;
  g_autoptr (GError) missing = NULL;
  Listener listener;

  g_cancellable_cancel (cancellable);
  g_tensor_archive_save_to_gfile_async (archive, file_in (folder, "file"), FORMAT (AUTO),
                                        cancellable, HEARD_BY (&listener));
  g_assert_false (g_tensor_archive_save_to_gfile_finish (archive, await (&listener), &cancelled));
  g_assert_error (cancelled, G_IO_ERROR, G_IO_ERROR_CANCELLED);

  g_tensor_archive_new_from_gfile_async (file_in (folder, "file"), NULL, HEARD_BY (&listener));
  g_assert_null (g_tensor_archive_new_from_gfile_finish (await (&listener), &missing));
  g_assert_error (missing, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  g_assert_cmpint (listener.n_reports, ==, 0);
}

static void
test_resource (void)
{
  const char *folder = new_folder ();
  const char *command[] = { "glib-compile-resources", "--target=bundle", "list", NULL };
  int status;

  ok (g_tensor_archive_save_to_file (archive_of ("w", VECTOR (1, 2)), path_in (folder, "m.json"),
                                     FORMAT (AUTO), MUST));
  ok (g_file_set_contents (
      path_in (folder, "list"),
      "<gresources><gresource prefix='/test'><file>m.json</file><file compressed='true'>m-00001-of-00001.safetensors</file></gresource></gresources>",
      -1, MUST));
  ok (g_spawn_sync (folder, (char **) command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                    &status, MUST));
  g_autoptr (GResource) resource = ok (g_resource_load (path_in (folder, "bundle"), MUST));
  g_autoptr (GFile) file = g_file_new_for_uri ("resource:///test/m.json");

  g_resources_register (resource);
  /* One that is not compressed is in memory already. */
  gsize before = gt_allocator_get_used_bytes ();
  g_autoptr (GtSource) source = ok (gt_source_open (file, NULL, MUST));
  g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, before);

  GTensorArchive *archive = open_async (file);
  g_autoptr (GError) error = NULL;
  g_assert_false (g_tensor_archive_save_to_gfile (archive, file, FORMAT (NPZ), NULL, &error));
  g_assert_true (error->domain == G_IO_ERROR);
  g_resources_unregister (resource);

  GTensor *tensor = TENSOR (archive, "w");
  assert_elements (ok (g_tensor_add_out (tensor, tensor, tensor, MUST)), DOUBLES (2, 4));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/async/progress-is-merged", test_progress_is_merged);
  g_test_add_func ("/async/save-is-of-the-moment", test_save_is_of_the_moment);
  g_test_add_func ("/async/write-during-save", test_write_during_save);
  g_test_add_func ("/async/write-to-a-mapping-during-save", test_write_to_a_mapping_during_save);
  g_test_add_func ("/async/failures", test_failures);
  g_test_add_func ("/async/resource", test_resource);
  return g_test_run ();
}
