#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"
#include "tests/io/files.h"

#include <signal.h>
#include <sys/resource.h>

#define INDEX "m.safetensors.index.json"

static GTensor *
read_back (const char *path)
{
  GTensorArchive *archive = open_archive (path);

  return TENSOR (archive, g_tensor_archive_get_format (archive) == FORMAT (NPY) ? "arr_0" : "w");
}

static void
save (GTensor *tensor, const char *path, GTensorArchiveFormat format)
{
  ok (g_tensor_archive_save_to_file (archive_of ("w", tensor), path, format, MUST));
}

static void
assert_same (GTensor *actual, GtTensor *expected, gint64 step)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (actual);
  GtInts sizes = gt_tensor_sizes (expected);

  assert_sizes (core, sizes);
  g_assert_cmpint (core->dtype, ==, expected->dtype);
  for (gint64 i = 0; i < core->numel; i += step)
    g_assert_cmpfloat (tensor_at (core, sizes, i), ==, tensor_at (expected, sizes, i));
}

static void
test_any_strides (void)
{
  const char *path = path_in (new_folder (), "file");

  FOR_EACH_FORMAT (format)
  {
    g_autoptr (GtTensor) core = tensor_random_strided (GT_INT16, GT_INTS (3, 4, 5));

    save (keep_object (gt_tensor_wrap (gt_ref (core))), path, format);
    g_assert_cmpint (g_tensor_archive_get_format (open_archive (path)), ==, format);
    assert_same (read_back (path), core, 1);
  }
}

/* 12 MB that take 7 kB, in two slices that are each too large for one step. */
static GtTensor *
new_large_view (void)
{
  g_autoptr (GtTensor) base = tensor_range (GT_FLOAT32, GT_INTS (1800));
  GtGeometry geometry = { 4, 1499, { 1, 2, 1500, 1000 }, { 0, 300, -1, 0 } };

  return ok (gt_tensor_new_view (base, &geometry, MUST));
}

static void
watch_memory (double fraction, gpointer peak)
{
  *(gsize *) peak = MAX (*(gsize *) peak, gt_allocator_get_used_bytes ());
}

static gboolean
save_core (GtTensor *tensor, GFile *file, GTensorArchiveFormat format, const GtProgress *progress,
           GError **error)
{
  g_autoptr (GtArchive) archive = gt_archive_new ("");
  g_autoptr (GtTensor) first = tensor_range (GT_FLOAT32, GT_INTS (2));

  archive->shard_bytes = 1;
  if (format != FORMAT (NPY))
    ok (gt_archive_set_tensor (archive, "first", first, MUST));
  ok (gt_archive_set_tensor (archive, "w", tensor, MUST));

  g_autoptr (GtArchive) snapshot = ok (gt_archive_snapshot (archive, FALSE, MUST));
  return gt_archive_save (snapshot, file, (GtFormat) format, progress, error);
}

static void
test_no_second_copy (void)
{
  g_autoptr (GtTensor) view = new_large_view ();
  GFile *file = file_in (new_folder (), "file");
  gsize before = gt_allocator_get_used_bytes ();
  gsize peak = 0;

  ok (save_core (view, file, FORMAT (SAFETENSORS), &(GtProgress){ NULL, watch_memory, &peak },
                 MUST));
  g_assert_cmpuint (peak, >, before);
  g_assert_cmpuint (peak, <, before + 2 * GT_IO_STEP_BYTES);
  assert_same (read_back (g_file_peek_path (file)), view, 499);
}

static void
test_dnnl (void)
{
  skip_without_dnnl ();

  const char *path = path_in (new_folder (), "file");
  save (keep (g_tensor_to_dnnl (VECTOR (1, 2, 3), MUST)), path, FORMAT (AUTO));
  assert_elements (read_back (path), DOUBLES (1, 2, 3));
}

static void
cancel_halfway (double fraction, gpointer cancellable)
{
  if (fraction > 0.3)
    g_cancellable_cancel (cancellable);
}

static void
test_failure_changes_nothing (void)
{
  g_autoptr (GtTensor) view = new_large_view ();
  struct rlimit usual;

  g_assert_true (signal (SIGXFSZ, SIG_IGN) != SIG_ERR);
  g_assert_no_errno (getrlimit (RLIMIT_FSIZE, &usual));
  FOR_EACH_FORMAT (format)
  {
    const char *folder = new_folder ();
    g_autoptr (GCancellable) cancellable = g_cancellable_new ();
    g_autoptr (GError) cancelled = NULL;
    g_autoptr (GError) full = NULL;

    save (VECTOR (7, 8), path_in (folder, "old"), format);
    const char *listing = list_folder (folder);

    save_core (view, file_in (folder, "old"), format,
               &(GtProgress){ cancellable, cancel_halfway, cancellable }, &cancelled);
    g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 1000, usual.rlim_max }));
    gboolean is_saved = save_core (view, file_in (folder, "old"), format, NULL, &full)
                        || save_core (view, file_in (folder, "new"), format, NULL, NULL);
    g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &usual));

    g_assert_error (cancelled, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_assert_false (is_saved);
    assert_contains (full->message, g_strerror (EFBIG));
    g_assert_cmpstr (list_folder (folder), ==, listing);
    assert_elements (read_back (path_in (folder, "old")), DOUBLES (7, 8));
  }
}

static void
test_over_its_own_file (void)
{
  FOR_EACH_FORMAT (format)
  {
    const char *folder = new_folder ();
    const char *path = path_in (folder, "file");
    GStatBuf status;

    save (VECTOR (1, 2, 3), path, format);
    g_assert_no_errno (g_chmod (path, 0640));
    g_assert_no_errno (link (path, path_in (folder, "hard")));
    g_assert_no_errno (symlink ("file", path_in (folder, "soft")));

    const char *name = format == FORMAT (NPY) ? "arr_0" : "w";
    GTensor *mapped = TENSOR (keep_object (ok (g_tensor_archive_new_mapped (path, MUST))), name);
    GTensorArchive *unread = open_archive (path);
    ok (g_tensor_archive_save_to_file (unread, path, format, MUST));
    assert_elements (read_back (path), DOUBLES (1, 2, 3));
    save (VECTOR (9), path_in (folder, "soft"), format);

    assert_elements (mapped, DOUBLES (1, 2, 3));
    assert_elements (TENSOR (unread, name), DOUBLES (1, 2, 3));
    assert_elements (read_back (path), DOUBLES (9));
    g_assert_true (g_file_test (path_in (folder, "soft"), G_FILE_TEST_IS_SYMLINK));
    g_assert_no_errno (g_stat (path, &status));
    g_assert_cmpint (status.st_mode & 0777, ==, 0640);
  }
}

static void
assert_io_error (GTensor *tensor, const char *path, int code)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (
      g_tensor_archive_save_to_file (archive_of ("w", tensor), path, FORMAT (AUTO), &error));
  g_assert_error (error, G_IO_ERROR, code);
  assert_contains (error->message, path);
}

static void
test_bad_places (void)
{
  const char *folder = new_folder ();
  GTensor *one = VECTOR (1);

  g_assert_no_errno (mkfifo (path_in (folder, "pipe"), 0600));
  g_assert_no_errno (symlink ("loop", path_in (folder, "loop")));
  assert_io_error (one, folder, G_IO_ERROR_NOT_REGULAR_FILE);
  assert_io_error (one, path_in (folder, "pipe"), G_IO_ERROR_NOT_REGULAR_FILE);
  assert_io_error (one, path_in (folder, "loop"), G_IO_ERROR_TOO_MANY_LINKS);
  assert_io_error (one, path_in (folder, "no/such"), G_IO_ERROR_NOT_FOUND);
  assert_io_error (one, "", G_IO_ERROR_NOT_FOUND);
  assert_io_error (keep (g_tensor_expand (one, LIST (1L << 54), MUST)), path_in (folder, "vast"),
                   G_IO_ERROR_NO_SPACE);
  g_assert_cmpstr (list_folder (folder), ==, "loop pipe");
}

static void
test_what_a_format_cannot_hold (void)
{
  GTensorArchive *archive =
      archive_of ("z", keep (g_tensor_cast (VECTOR (1), G_TENSOR_DTYPE_COMPLEX128, MUST)));

  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (AUTO), &error), DTYPE,
                "“z” is complex128");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (GGUF_SPLIT) + 1, &error), ARGUMENT,
                "format");
  ok (g_tensor_archive_set_tensor (
      archive, "z", keep (g_tensor_cast (VECTOR (1), G_TENSOR_DTYPE_BFLOAT16, MUST)), MUST));
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (NPZ), &error), DTYPE,
                "“z” is bfloat16");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (SHARDED), &error), ARGUMENT,
                "as files");
  ok (g_tensor_archive_set_metadata (archive, "k", "v", MUST));
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (NPZ), &error), ARGUMENT, "no metadata");
  ok (g_tensor_archive_set_tensor (archive, "__metadata__", VECTOR (1), MUST));
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (NPY), &error), ARGUMENT,
                "one tensor, not 2");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (AUTO), &error), ARGUMENT, "reserves");
  assert_fails (g_tensor_archive_set_tensor (archive, "\xff", VECTOR (1), &error), ARGUMENT,
                "UTF-8");
  assert_fails (g_tensor_archive_set_metadata (archive, "k", "\xff", &error), ARGUMENT, "UTF-8");
  assert_fails (g_tensor_archive_set_tensor (
                    archive, "u", keep_object (g_object_new (G_TYPE_TENSOR, NULL)), &error),
                UNDEFINED, "undefined");
  assert_fails (g_tensor_archive_set_tensor (
                    archive, "s", keep (g_tensor_to_sparse_coo (VECTOR (1), MUST)), &error),
                LAYOUT, "sparse");
}

static void
test_shards_replace_only_their_own (void)
{
  const char *folder = new_folder ();
  GTensorArchive *archive = archive_of ("a", VECTOR (1));

  ok (g_tensor_archive_set_tensor (archive, "b", VECTOR (2), MUST));
  ok (g_tensor_archive_set_tensor (archive, "w", VECTOR (3, 4, 5), MUST));
  g_tensor_archive_set_shard_size (archive, 8);
  save (VECTOR (0), path_in (folder, "other"), FORMAT (AUTO));
  ok (g_file_set_contents (path_in (folder, INDEX), "{\"weight_map\":{\"w\":\"other\"}}", -1,
                           MUST));

  for (int round = 0; round < 3; round++)
    {
      ok (g_tensor_archive_save_to_file (archive, path_in (folder, INDEX), FORMAT (AUTO), MUST));
      g_assert_cmpstr (
          list_folder (folder), ==,
          round == 1 ? "m.1-00001-of-00002.safetensors m.1-00002-of-00002.safetensors " INDEX
                       " other"
                     : "m-00001-of-00002.safetensors m-00002-of-00002.safetensors " INDEX " other");
      assert_elements (read_back (path_in (folder, INDEX)), DOUBLES (3, 4, 5));
    }
}

/* As “cp -rs” does. */
static const char *
copy_as_links (const char *folder)
{
  const char *copy = new_folder ();
  g_auto (GStrv) names = g_strsplit (list_folder (folder), " ", -1);

  for (char **name = names; *name != NULL; name++)
    g_assert_no_errno (symlink (path_in (folder, *name), path_in (copy, *name)));
  return copy;
}

static void
test_shards_among_links (void)
{
  const char *original = new_folder ();
  GStatBuf status;

  save (VECTOR (1, 2), path_in (original, INDEX), FORMAT (AUTO));
  g_assert_no_errno (g_chmod (path_in (original, INDEX), 0440));
  const char *listing = list_folder (original), *copy = copy_as_links (original);
  save (VECTOR (3), path_in (copy, INDEX), FORMAT (AUTO));

  assert_elements (read_back (path_in (original, INDEX)), DOUBLES (1, 2));
  assert_elements (read_back (path_in (copy, INDEX)), DOUBLES (3));
  g_assert_cmpstr (list_folder (original), ==, listing);
  g_assert_cmpstr (list_folder (copy), ==, "m.1-00001-of-00001.safetensors " INDEX);
  g_assert_no_errno (g_lstat (path_in (copy, INDEX), &status));
  g_assert_cmpint (status.st_mode, ==, S_IFREG | 0640);
}

static void
test_one_file_through_a_link (void)
{
  const char *original = new_folder ();

  save (VECTOR (1, 2), path_in (original, "m"), FORMAT (AUTO));
  const char *link = path_in (copy_as_links (original), "m");
  save (VECTOR (3), link, FORMAT (AUTO));
  g_assert_true (g_file_test (link, G_FILE_TEST_IS_SYMLINK));
  assert_elements (read_back (path_in (original, "m")), DOUBLES (3));
}

/* Other revisions and repositories share a blob, which is named for its contents. */
static void
test_hub_blobs_are_spared (void)
{
  static const char *const folders[] = { "blobs/22", "models--a--b/blobs",
                                         "models--a--b/snapshots/c" };
  static const char *const blobs[] = { "models--a--b/blobs/11", "blobs/22/2222" };
  const char *hub = new_folder ();

  for (gsize i = 0; i < G_N_ELEMENTS (folders); i++)
    g_assert_no_errno (g_mkdir_with_parents (path_in (hub, folders[i]), 0700));
  ok (g_file_set_contents (path_in (hub, "blobs/.huggingface-shared-blobs"), "1\n", -1, MUST));
  g_assert_no_errno (symlink ("../../blobs/22/2222", path_in (hub, "models--a--b/blobs/22")));

  for (gsize i = 0; i < G_N_ELEMENTS (blobs); i++)
    {
      const char *path = path_in (path_in (hub, folders[2]), i == 0 ? "own" : "shared");

      save (VECTOR (1, 2), path_in (hub, blobs[i]), FORMAT (AUTO));
      g_assert_no_errno (symlink (i == 0 ? "../../blobs/11" : "../../blobs/22", path));
      assert_elements (read_back (path), DOUBLES (1, 2));
      save (VECTOR (3), path, FORMAT (AUTO));
      assert_elements (read_back (path), DOUBLES (3));
      assert_elements (read_back (path_in (hub, blobs[i])), DOUBLES (1, 2));
    }
}

static void
test_bad_indexes (void)
{
  const char *folder = new_folder ();
  const char *elsewhere = new_folder ();
  const char *const cases[][2] = {
    { keep_memory (g_strdup_printf ("\"%s/s\"", elsewhere)), "not inside" },
    { keep_memory (g_strdup_printf ("\"x/../..%s/s\"", strrchr (elsewhere, '/'))), "not inside" },
    { "\"\"", "not inside" },
    { "1", "names no shard for tensor “v”" },
    { "\"s\"", "s has no tensor “v”" },
    { "\"" INDEX "\"", "not a safetensors" },
  };

  save (VECTOR (1), path_in (folder, "s"), FORMAT (AUTO));
  save (VECTOR (1), path_in (elsewhere, "s"), FORMAT (AUTO));
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = g_strdup_printf (
          "\xef\xbb\xbf\r\n{\"weight_map\":{\"w\":\"./s\",\"v\":%s}}", cases[i][0]);

      ok (g_file_set_contents (path_in (folder, INDEX), text, -1, MUST));
      assert_fails (g_tensor_archive_new_from_file (path_in (folder, INDEX), &error), INVALID_FILE,
                    cases[i][1]);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/saving/any-strides", test_any_strides);
  g_test_add_func ("/saving/no-second-copy", test_no_second_copy);
  g_test_add_func ("/saving/dnnl", test_dnnl);
  g_test_add_func ("/saving/failure-changes-nothing", test_failure_changes_nothing);
  g_test_add_func ("/saving/over-its-own-file", test_over_its_own_file);
  g_test_add_func ("/saving/bad-places", test_bad_places);
  g_test_add_func ("/saving/what-a-format-cannot-hold", test_what_a_format_cannot_hold);
  g_test_add_func ("/saving/shards-replace-only-their-own", test_shards_replace_only_their_own);
  g_test_add_func ("/saving/shards-among-links", test_shards_among_links);
  g_test_add_func ("/saving/one-file-through-a-link", test_one_file_through_a_link);
  g_test_add_func ("/saving/hub-blobs-are-spared", test_hub_blobs_are_spared);
  g_test_add_func ("/saving/bad-indexes", test_bad_indexes);
  return g_test_run ();
}
