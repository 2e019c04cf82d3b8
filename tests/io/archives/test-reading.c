/* What becomes of an archive and its tensors when something is done to their file. */
#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/formats.h"
#include "tests/io/files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define CHANGED "the file has changed since it was opened"
#define FEW_DESCRIPTORS 40
#define N_SHARDS 300

/* An archive's file, and the one that has its tensor “arr_0”, which is 1, 2, 3. */
typedef struct
{
  const char *path;
  const char *data;
} Saved;

static Saved
save_as (GTensorArchiveFormat format)
{
  const char *folder = new_folder (), *path = path_in (folder, "m");
  GTensorArchive *archive = archive_of ("arr_0", VECTOR (1, 2, 3));

  if (format != FORMAT (NPY))
    ok (g_tensor_archive_set_tensor (archive, "other", VECTOR (4), MUST));
  ok (g_tensor_archive_save_to_file (archive, path, format, MUST));
  return (Saved){ path, format == FORMAT (SHARDED)
                            ? path_in (folder, "m-00001-of-00001.safetensors")
                            : path };
}

static void
write_zeros (const char *path)
{
  int descriptor = open (path, O_WRONLY | O_CLOEXEC);
  gsize size = lseek (descriptor, 0, SEEK_END);

  g_assert_cmpint (pwrite (descriptor, keep_memory (g_malloc0 (size)), size, 0), ==, size);
  g_assert_no_errno (close (descriptor));
}

static void
cut (const char *path)
{
  g_assert_no_errno (truncate (path, 0));
}

/* As “cp -p” does with a file of the same age. */
static void
write_and_keep_time (const char *path)
{
  struct stat status;

  g_assert_no_errno (stat (path, &status));
  write_zeros (path);
  g_assert_no_errno (
      utimensat (AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim }, 0));
}

static const char *
name_beside (const char *path)
{
  return keep_memory (g_strconcat (path, ".moved", NULL));
}

static void
move (const char *path)
{
  g_assert_no_errno (rename (path, name_beside (path)));
}

static void
move_and_write (const char *path)
{
  move (path);
  write_zeros (name_beside (path));
}

static void
delete_file (const char *path)
{
  g_assert_no_errno (unlink (path));
}

static void
replace (const char *path)
{
  ok (g_file_set_contents (path, "something else", -1, MUST));
}

static void
add_link (const char *path)
{
  g_assert_no_errno (link (path, name_beside (path)));
}

static void
protect (const char *path)
{
  g_assert_no_errno (chmod (path, 0400));
}

typedef struct
{
  const char *name;
  void (*apply) (const char *path);
  gboolean is_in_place;
} Change;

static const Change changes[] = {
  { "write", write_zeros, TRUE },
  { "cut", cut, TRUE },
  { "write-and-keep-time", write_and_keep_time, TRUE },
  { "move-and-write", move_and_write, TRUE },
  { "move", move },
  { "delete", delete_file },
  { "replace", replace },
  { "link", add_link },
  { "protect", protect },
};

static void
set_descriptor_limit (gpointer limit)
{
  struct rlimit limits;

  g_assert_no_errno (getrlimit (RLIMIT_NOFILE, &limits));
  limits.rlim_cur = GPOINTER_TO_SIZE (limit);
  g_assert_no_errno (setrlimit (RLIMIT_NOFILE, &limits));
}

/* Until the test ends. */
static void
limit_descriptors (gsize limit)
{
  g_test_queue_destroy (set_descriptor_limit, GSIZE_TO_POINTER (sysconf (_SC_OPEN_MAX)));
  set_descriptor_limit (GSIZE_TO_POINTER (limit));
}

static int
find_free_descriptor (void)
{
  int descriptor = dup (STDERR_FILENO);

  g_assert_no_errno (close (descriptor));
  return descriptor;
}

static void
check_change (const Change *change, GTensorArchiveFormat format)
{
  Saved saved = save_as (format);
  GTensor *loaded = TENSOR (open_archive (saved.path), "arr_0");
  GTensorArchive *unread = open_archive (saved.path);

  ok (g_tensor_add_out (loaded, loaded, loaded, MUST));
  if (format != FORMAT (NPY))
    assert_elements (TENSOR (unread, "other"), DOUBLES (4));
  change->apply (saved.data);

  assert_elements (loaded, DOUBLES (2, 4, 6));
  if (change->is_in_place)
    {
      assert_fails (g_tensor_archive_get_tensor (unread, "arr_0", &error), INVALID_FILE, CHANGED);
      assert_fails (g_tensor_archive_to_bytes (unread, FORMAT (AUTO), &error), INVALID_FILE,
                    strrchr (saved.data, '/') + 1);
    }
  else
    assert_elements (TENSOR (unread, "arr_0"), DOUBLES (1, 2, 3));
}

static void
test_change (gconstpointer change)
{
  FOR_EACH_FORMAT (format) check_change (change, format);

  /* The same with no descriptor to spare. */
  skip_if_emulated ("lacks process_vm_readv(), which the second half needs");
  int lowest = find_free_descriptor ();
  limit_descriptors (2 * (gsize) lowest + 1);
  FOR_EACH_FORMAT (format) check_change (change, format);
  g_assert_cmpint (find_free_descriptor (), ==, lowest);
}

/* Where time stamps are coarse, a write in the same tick would not show. */
static void
test_opening_outlasts_the_tick (void)
{
  for (int round = 0; round < 10; round++)
    {
      Saved saved = save_as (FORMAT (NPY));
      struct timespec now;
      struct stat status;

      open_archive (saved.path);
      g_assert_no_errno (clock_gettime (CLOCK_REALTIME_COARSE, &now));
      g_assert_no_errno (stat (saved.path, &status));
      g_assert_true (now.tv_sec > status.st_mtim.tv_sec || now.tv_nsec > status.st_mtim.tv_nsec);
    }
}

static void
test_tensor_can_grow (void)
{
  FOR_EACH_FORMAT (format)
  {
    g_autoptr (GtTensor) core =
        gt_tensor_unwrap (TENSOR (open_archive (save_as (format).path), "arr_0"));

    ok (gt_storage_reserve (core->storage, 1000, MUST));
    assert_values (core, DOUBLES (1, 2, 3));
  }
}

static void
test_mapped (void)
{
  for (GTensorArchiveFormat format = FORMAT (SAFETENSORS); format <= FORMAT (NPY); format++)
    {
      Saved saved = save_as (format);
      gsize before = gt_allocator_get_used_bytes ();
      GTensor *mapped =
          TENSOR (keep_object (ok (g_tensor_archive_new_mapped (saved.path, MUST))), "arr_0");

      g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, before);
      ok (g_tensor_add_out (mapped, mapped, mapped, MUST));
      assert_elements (TENSOR (open_archive (saved.path), "arr_0"), DOUBLES (1, 2, 3));
      replace (saved.data);
      assert_elements (mapped, DOUBLES (2, 4, 6));
    }
}

static void
test_file_closes_once_read (void)
{
  FOR_EACH_FORMAT (format)
  {
    Saved saved = save_as (format);
    int lowest = find_free_descriptor ();
    GTensorArchive *archive = open_archive (saved.path);

    TENSOR (archive, "arr_0");
    if (format != FORMAT (NPY))
      TENSOR (archive, "other");
    g_assert_cmpint (find_free_descriptor (), ==, lowest);
  }
}

static const char *
number (int i)
{
  return keep_memory (g_strdup_printf ("%d", i));
}

static void
test_more_shards_than_descriptors (void)
{
  skip_if_emulated ("lacks process_vm_readv()");

  const char *path = path_in (new_folder (), "m.json");
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());

  limit_descriptors (FEW_DESCRIPTORS);
  g_tensor_archive_set_shard_size (archive, 1);
  for (int i = 0; i < N_SHARDS; i++)
    ok (g_tensor_archive_set_tensor (archive, number (i), VECTOR (i), MUST));
  ok (g_tensor_archive_save_to_file (archive, path, FORMAT (AUTO), MUST));

  /* This deletes the shards that it reads. */
  GTensorArchive *opened = open_archive (path);
  ok (g_tensor_archive_save_to_file (opened, path, FORMAT (AUTO), MUST));
  g_assert_cmpint (find_free_descriptor (), <=, FEW_DESCRIPTORS / 2);
  for (int i = 0; i < N_SHARDS; i++)
    assert_elements (TENSOR (opened, number (i)), DOUBLES (i));
}

static void
test_fork (void)
{
  FOR_EACH_FORMAT (format)
  {
    GTensorArchive *archive = open_archive (save_as (format).path);
    pid_t child = fork ();
    int status = 0;

    assert_elements (TENSOR (archive, "arr_0"), DOUBLES (1, 2, 3));
    if (child == 0)
      _exit (0);
    g_assert_no_errno (waitpid (child, &status, 0));
    g_assert_cmpint (status, ==, 0);
  }
}

typedef struct
{
  const char *path_to_write;
  gsize most_bytes;
} Watch;

static void
watch_reading (double fraction, gpointer data)
{
  Watch *watch = data;

  watch->most_bytes = MAX (watch->most_bytes, gt_allocator_get_used_bytes ());
  if (fraction > 0.2 && watch->path_to_write != NULL)
    write_zeros (g_steal_pointer (&watch->path_to_write));
}

static void
test_large_tensor (void)
{
  const gint64 numel = 3000001;
  g_autoptr (GTensor) tensor = gt_tensor_wrap (tensor_range (GT_INT64, GT_INTS (numel)));
  GFile *file = file_in (new_folder (), "m");
  static const GTensorArchiveFormat formats[] = { FORMAT (SAFETENSORS), FORMAT (NPY),
                                                  FORMAT (NPZ) };

  ok (gtensor_set_num_threads (3, MUST));
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      ok (g_tensor_archive_save_to_gfile (archive_of ("arr_0", tensor), file, formats[i], NULL,
                                          MUST));

      gsize before = gt_allocator_get_used_bytes ();
      Watch watch = { 0 };
      GtProgress progress = { NULL, watch_reading, &watch };
      g_autoptr (GtArchive) lazy = ok (gt_archive_open (file, GT_OPEN_LAZY, NULL, MUST));
      g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, before);

      g_autoptr (GtArchive) eager = ok (gt_archive_open (file, GT_OPEN_EAGER, &progress, MUST));
      g_autoptr (GtTensor) core = ok (gt_archive_get_tensor (eager, "arr_0", MUST));
      g_assert_cmpuint (watch.most_bytes - before, <, numel * 8 * 5 / 4);
      for (gint64 k = 0; k < numel; k++)
        g_assert_true (((const gint64 *) gt_tensor_data (core))[k] == k);

      watch.path_to_write = g_file_peek_path (file);
      assert_fails (gt_archive_open (file, GT_OPEN_EAGER, &progress, &error), INVALID_FILE,
                    CHANGED);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    {
      g_autofree char *path = g_strconcat ("/reading/after/", changes[i].name, NULL);

      g_test_add_data_func (path, &changes[i], test_change);
    }
  g_test_add_func ("/reading/opening-outlasts-the-tick", test_opening_outlasts_the_tick);
  g_test_add_func ("/reading/tensor-can-grow", test_tensor_can_grow);
  g_test_add_func ("/reading/mapped", test_mapped);
  g_test_add_func ("/reading/file-closes-once-read", test_file_closes_once_read);
  g_test_add_func ("/reading/more-shards-than-descriptors", test_more_shards_than_descriptors);
  g_test_add_func ("/reading/fork", test_fork);
  g_test_add_func ("/reading/large-tensor", test_large_tensor);
  return g_test_run ();
}
