/* Every saver, stopped at each stage of its file by a failed write, a kill or an exit. */
#include "tests/stress/workloads.h"

#include <fcntl.h>
#include <signal.h>

#define N_STAGES 6
#define NOBODY 65534

typedef struct Saver Saver;

struct Saver
{
  const char *name;
  gboolean (*save) (const Saver *saver, GTensor *image, const char *path, GError **error);
  GTensorArchiveFormat format;
};

static GTensorArchive *
new_archive (const Saver *saver, GTensor *image)
{
  GTensorArchive *archive =
      archive_of ("first", saver->format == FORMAT (NPY) ? image : VECTOR (1));

  g_tensor_archive_set_shard_size (archive, 1);
  if (saver->format != FORMAT (NPY))
    ok (g_tensor_archive_set_tensor (archive, "second", image, MUST));
  return archive;
}

static gboolean
save_archive (const Saver *saver, GTensor *image, const char *path, GError **error)
{
  return g_tensor_archive_save_to_file (new_archive (saver, image), path, saver->format, error);
}

static GAsyncResult *
wait_for_result (GAsyncResult *const *slot)
{
  while (*slot == NULL)
    g_main_context_iteration (NULL, TRUE);
  return keep_object (*slot);
}

static gboolean
save_archive_async (const Saver *saver, GTensor *image, const char *path, GError **error)
{
  GTensorArchive *archive = new_archive (saver, image);
  GAsyncResult *result = NULL;

  g_tensor_archive_save_to_gfile_async (archive, keep_object (g_file_new_for_path (path)),
                                        saver->format, NULL, NULL, NULL, NULL, store_result,
                                        &result);
  return g_tensor_archive_save_to_gfile_finish (archive, wait_for_result (&result), error);
}

static gboolean
save_checkpoint (const Saver *saver, GTensor *image, const char *path, GError **error)
{
  GTensorModule *module = keep_object (g_tensor_module_new ());
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());
  GTensor *weight = keep (g_tensor_cast (image, G_TENSOR_DTYPE_FLOAT32, MUST));

  ok (g_tensor_module_set_parameter (module, "weight", weight, MUST));
  ok (g_tensor_module_save_state (module, archive, MUST));
  ok (g_tensor_optimizer_save_state (keep (g_tensor_optimizer_new_sgd (module, 0.1, 0.9, 0, MUST)),
                                     archive, MUST));
  return g_tensor_archive_save_to_file (archive, path, saver->format, error);
}

#ifdef GT_HAVE_PIXBUF
static gboolean
save_image (const Saver *saver, GTensor *image, const char *path, GError **error)
{
  return g_tensor_save_image_to_file (image, path, G_TENSOR_IMAGE_FORMAT_AUTO, 0, error);
}

static gboolean
save_image_async (const Saver *saver, GTensor *image, const char *path, GError **error)
{
  GAsyncResult *result = NULL;

  g_tensor_save_image_to_gfile_async (image, keep_object (g_file_new_for_path (path)),
                                      G_TENSOR_IMAGE_FORMAT_AUTO, 0, NULL, NULL, NULL, NULL,
                                      store_result, &result);
  return g_tensor_save_image_to_gfile_finish (image, wait_for_result (&result), error);
}
#endif

static const Saver savers[] = {
  { "file.safetensors", save_archive, FORMAT (SAFETENSORS) },
  { "shards.json", save_archive, FORMAT (SHARDED) },
  { "file.npy", save_archive, FORMAT (NPY) },
  { "stored.npz", save_archive, FORMAT (NPZ) },
  { "deflated.npz", save_archive, FORMAT (NPZ_DEFLATED) },
  { "async.npz", save_archive_async, FORMAT (NPZ) },
  { "checkpoint.safetensors", save_checkpoint, FORMAT (SAFETENSORS) },
#ifdef GT_HAVE_PIXBUF
  { "image.png", save_image },
  { "image.jpg", save_image },
  { "async.jpg", save_image_async },
#endif
};

/* Noise, which does not compress. */
static GTensor *
new_noise (gint64 side)
{
  return keep (g_tensor_randint (0, 256, LIST (side, side, 3), G_TENSOR_DTYPE_UINT8,
                                 keep_object (g_tensor_generator_new (1)), MUST));
}

/* The name and checksum of each file, and the size of the largest. */
static const char *
describe_folder (const char *folder, gsize *largest)
{
  GString *text = g_string_new (NULL);

  for (char **name = split_words (list_folder (folder), " "); *name != NULL; name++)
    {
      g_autoptr (GBytes) bytes = ok (g_file_load_bytes (file_in (folder, *name), NULL, NULL, MUST));

      g_string_append_printf (
          text, "%s %s\n", *name,
          (char *) keep_memory (g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes)));
      if (largest != NULL)
        *largest = MAX (*largest, g_bytes_get_size (bytes));
    }
  return keep_memory (g_string_free (text, FALSE));
}

/* From the first byte to the last, which some formats write only as they close. */
static rlim_t
find_stage (const Saver *saver, GTensor *image, int stage)
{
  const char *folder = new_folder ();
  gsize size = 0;

  ok (saver->save (saver, image, path_in (folder, saver->name), MUST));
  describe_folder (folder, &size);
  return (size - 1) * stage / (N_STAGES - 1);
}

/* With a second hard link and behind a symbolic one, where g_file_replace() would truncate. */
static const char *
new_old_file (const Saver *saver, const char *folder)
{
  const char *path = path_in (folder, saver->name);

  g_assert_no_errno (symlink ("target", path));
  ok (saver->save (saver, new_noise (2), path, MUST));
  g_assert_no_errno (link (path_in (folder, "target"), path_in (folder, "hard")));
  return path;
}

static void
test_failed_write (gconstpointer data)
{
  const Saver *saver = data;
  const char *folder = new_folder (), *path = new_old_file (saver, folder);
  const char *names = list_folder (folder), *contents = describe_folder (folder, NULL);
  GTensor *image = new_noise (100);

  g_assert_true (signal (SIGXFSZ, SIG_IGN) != SIG_ERR);
  for (int stage = 0; stage < N_STAGES; stage++)
    {
      g_autoptr (GError) error = NULL;

      set_limit (RLIMIT_FSIZE, find_stage (saver, image, stage));
      gboolean is_saved = saver->save (saver, image, path, &error);
      set_limit (RLIMIT_FSIZE, RLIM_INFINITY);

      g_assert_false (is_saved);
      assert_contains (error->message, g_strerror (EFBIG));
      g_assert_cmpstr (list_folder (folder), ==, names);
      g_assert_cmpstr (describe_folder (folder, NULL), ==, contents);
    }
}

static void
die (int signal_number)
{
  kill (getpid (), SIGKILL);
}

static gboolean
has_nameless_files (const char *folder)
{
  int descriptor = open (folder, O_TMPFILE | O_WRONLY, 0600);

  return descriptor >= 0 && close (descriptor) == 0;
}

static void
test_kill (gconstpointer data)
{
  const Saver *saver = data;
  const char *folder = new_folder (), *path = new_old_file (saver, folder);
  const char *contents = describe_folder (folder, NULL);
  GTensor *image = new_noise (100);
  gboolean leaves_nothing = has_nameless_files (folder);

  for (int stage = 0; stage < N_STAGES; stage++)
    {
      rlim_t limit = find_stage (saver, image, stage);
      pid_t child = fork ();

      if (child == 0)
        {
          g_assert_true (signal (SIGXFSZ, die) != SIG_ERR);
          set_limit (RLIMIT_FSIZE, limit);
          _exit (saver->save (saver, image, path, NULL));
        }
      g_assert_cmpint (wait_for (child), ==, SIGKILL);
      if (leaves_nothing)
        g_assert_cmpstr (describe_folder (folder, NULL), ==, contents);
      for (char **file = split_words (contents, "\n"); *file != NULL; file++)
        assert_contains (describe_folder (folder, NULL), *file);
    }
  ok (saver->save (saver, image, path, MUST));
}

#define N_SHARDS 30

/* At any moment of a save, an exit leaves one whole set of shards, and nothing else. */
static void
test_exit (gconstpointer has_few_descriptors)
{
  if (IS_SANITIZED)
    {
      g_test_skip ("a sanitizer's own work at exit does not survive a fork");
      return;
    }

  const char *folder = new_folder ();
  GFile *index = file_in (folder, "m.json");
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());
  GTensor *image = new_noise (100);
  gint64 start = g_get_monotonic_time ();

  g_tensor_archive_set_shard_size (archive, 1);
  for (int i = 0; i < N_SHARDS; i++)
    ok (g_tensor_archive_set_tensor (archive, keep_memory (g_strdup_printf ("%d", i)), image,
                                     MUST));
  ok (g_tensor_archive_save_to_gfile (archive, index, FORMAT (AUTO), NULL, MUST));
  ok (g_tensor_archive_save_to_gfile (archive, index, FORMAT (AUTO), NULL, MUST));

  gint64 duration = g_get_monotonic_time () - start;
  for (int stage = 0; stage < 4 * N_STAGES; stage++)
    {
      pid_t child = fork ();

      if (child == 0)
        {
          /* Then the temporary files get names, as they do where a file cannot be without one. */
          if (has_few_descriptors != NULL)
            set_limit (RLIMIT_NOFILE, 16);
          g_tensor_archive_save_to_gfile_async (archive, index, FORMAT (AUTO), NULL, NULL, NULL,
                                                NULL, NULL, NULL);
          g_usleep (duration * stage / (4 * N_STAGES));
          exit (0);
        }
      g_assert_cmpint (wait_for (child), ==, 0);
      g_assert_cmpuint (g_strv_length (split_words (list_folder (folder), " ")), ==, N_SHARDS + 1);
      g_object_unref (ok (g_tensor_archive_new_from_gfile (index, NULL, MUST)));
    }
}

/* The file itself could be written in place, but not safely. */
static void
test_unwritable_folder (void)
{
  const char *folder = new_folder (), *path = new_old_file (&savers[0], folder);
  const char *contents = describe_folder (folder, NULL);
  gboolean is_root = geteuid () == 0;
  g_autoptr (GError) error = NULL;

  g_assert_no_errno (g_chmod (path, 0666));
  g_assert_no_errno (g_chmod (folder, 0555));
  if (is_root)
    g_assert_no_errno (seteuid (NOBODY));
  save_archive (&savers[0], new_noise (3), path, &error);
  if (is_root)
    g_assert_no_errno (seteuid (0));
  g_assert_no_errno (g_chmod (folder, 0700));

  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
  g_assert_cmpstr (describe_folder (folder, NULL), ==, contents);
}

static void
add_test (const char *group, const Saver *saver, GTestDataFunc test)
{
  g_autofree char *path = g_strdup_printf ("/saves/%s/%s", group, saver->name);

  g_test_add_data_func (path, saver, test);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  /* First, and with no asynchronous saver: no thread may be inside GLib at a fork. */
  for (gsize i = 0; i < G_N_ELEMENTS (savers); i++)
    if (!g_str_has_prefix (savers[i].name, "async"))
      add_test ("kill", &savers[i], test_kill);
  g_test_add_data_func ("/saves/exit/plain", NULL, test_exit);
  g_test_add_data_func ("/saves/exit/few-descriptors", GINT_TO_POINTER (TRUE), test_exit);
  for (gsize i = 0; i < G_N_ELEMENTS (savers); i++)
    add_test ("failed-write", &savers[i], test_failed_write);
  g_test_add_func ("/saves/unwritable-folder", test_unwritable_folder);
  return g_test_run ();
}
