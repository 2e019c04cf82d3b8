#include "tests/io/files.h"

#define DICT_OF(descr, order, shape)                                                               \
  "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }\n"

static GTensorArchive *
open_npy (int version, const char *dict, GError **error)
{
  g_autoptr (GString) contents = g_string_new ("\x93NUMPY");
  guint32 length = strlen (dict);

  g_string_append_c (contents, (char) version);
  g_string_append_c (contents, 0);
  g_string_append_len (contents, (const char *) &length, version == 1 ? 2 : 4);
  g_string_append (contents, dict);
  g_string_append_len (contents, "\0\1\0\2\0\3\0\4\0\5\0\6", 12);
  return open_memory (contents->str, contents->len, error);
}

static void
test_headers (void)
{
  static const char *const dicts[] = {
    DICT_OF ("'>i2'", "True", "(2, 3)"),
    "{u'shape':(2L,3L,),\"fortran_order\":True,\r\n'descr':u'>u2'}   ",
  };

  for (int version = 1; version <= 3; version++)
    for (gsize i = 0; i < G_N_ELEMENTS (dicts); i++)
      {
        g_autoptr (GTensorArchive) archive = ok (open_npy (version, dicts[i], MUST));

        g_assert_cmpint (g_tensor_archive_get_format (archive), ==, FORMAT (NPY));
        assert_elements (TENSOR (archive, "arr_0"), DOUBLES (1, 3, 5, 2, 4, 6));
      }
}

static void
test_bad_headers (void)
{
  static const char *const cases[][2] = {
    { DICT_OF ("'<i2'", "False", "(7,)"), "has 12 bytes, but sizes [7] of int16 take 14" },
    { DICT_OF ("'|O'", "False", "(1,)"), "pickled" },
    { DICT_OF ("'<i2'", "False", "(-1,)"), "not a dict" },
    { DICT_OF ("'<i2'", "0", "(1,)"), "not a dict" },
    { DICT_OF ("[('a', '<i2')", "False", "(1,)"), "not a dict" },
    { DICT_OF ("'<i2'", "False", "(99999999999999999999,)"), "no valid shape" },
    { DICT_OF ("'<i2'", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"), "16 dimensions" },
    { "{'descr': '<i2', 'shape': ()}", "not a dict" },
    { "{'descr': '\\", "not a dict" },
    { "", "not a dict" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_fails (open_npy (1, cases[i][0], &error), INVALID_FILE, cases[i][1]);
  assert_fails (open_npy (4, "{}", &error), INVALID_FILE, "version 4");
  assert_fails (open_npy (2, keep_memory (g_strnfill (2 << 20, ' ')), &error), INVALID_FILE,
                "above the limit");
  assert_fails (open_npy (1, DICT_OF ("'<U3'", "False", "()"), &error), NOT_SUPPORTED, "strings");
  assert_fails (open_npy (1, DICT_OF ("[('a]', '<i2')]", "False", "()"), &error), NOT_SUPPORTED,
                "named fields");
}

/* With any byte changed or missing, the result is an error or the right values. */
static void
check_damaged (const char *data, gsize length)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensorArchive) archive = open_memory (data, length, &error);
  g_autoptr (GTensor) tensor =
      archive != NULL ? g_tensor_archive_get_tensor (archive, "b", &error) : NULL;

  if (tensor != NULL)
    assert_elements (tensor, DOUBLES (4, 5));
  else
    g_assert_true (error->domain == G_TENSOR_ERROR && g_utf8_validate (error->message, -1, NULL));
}

static void
test_damaged_npz (void)
{
  GTensorArchive *archive = archive_of ("a", VECTOR (1, 2, 3));

  ok (g_tensor_archive_set_tensor (archive, "b", VECTOR (4, 5), MUST));
  for (GTensorArchiveFormat format = FORMAT (NPZ); format <= FORMAT (NPZ_DEFLATED); format++)
    {
      gsize length;
      g_autofree char *data =
          g_bytes_unref_to_data (ok (g_tensor_archive_to_bytes (archive, format, MUST)), &length);

      for (gsize i = 0; i < length; i++)
        {
          check_damaged (data, i);
          for (int bit = 1; bit <= 0x80; bit <<= 7)
            {
              data[i] = (char) (data[i] ^ bit);
              check_damaged (data, length);
              data[i] = (char) (data[i] ^ bit);
            }
        }
    }
}

static void
test_damage_spoils_only_its_member (void)
{
  g_autoptr (GTensor) large = gt_tensor_wrap (tensor_range (GT_INT64, GT_INTS (40000)));
  GTensorArchive *archive = archive_of ("a", large);
  gsize length;

  /* With so many members, the first is unpacked on the way to any other. */
  for (int i = 0; i < 100; i++)
    ok (g_tensor_archive_set_tensor (archive, keep_memory (g_strdup_printf ("%d", i)),
                                     VECTOR (4, 5), MUST));
  g_autofree char *data = g_bytes_unref_to_data (
      ok (g_tensor_archive_to_bytes (archive, FORMAT (NPZ_DEFLATED), MUST)), &length);
  char *second = memmem (data + 1, length - 1, "PK\3\4", 4);
  memset (second - 5000, 0xff, 4000);

  GTensorArchive *damaged = keep_object (ok (open_memory (data, length, MUST)));
  assert_elements (TENSOR (damaged, "7"), DOUBLES (4, 5));
  assert_fails (g_tensor_archive_get_tensor (damaged, "a", &error), INVALID_FILE, "tensor “a”");
}

static void
test_stored_member_is_shared (void)
{
  g_autoptr (GTensor) tensor = gt_tensor_wrap (tensor_random (GT_UINT8, GT_INTS (5 << 20)));
  g_autoptr (GBytes) bytes =
      ok (g_tensor_archive_to_bytes (archive_of ("a", tensor), FORMAT (NPZ), MUST));
  g_autoptr (GTensorArchive) archive = ok (g_tensor_archive_new_from_bytes (bytes, MUST));
  g_autoptr (GtTensor) core = gt_tensor_unwrap (TENSOR (archive, "a"));
  gsize offset = core->storage->data - (const char *) g_bytes_get_data (bytes, NULL);

  g_assert_cmpuint (offset, <, g_bytes_get_size (bytes) - core->numel);
  g_assert_true (core->storage->flags & GT_STORAGE_READ_ONLY);
}

static void
test_foreign_files (void)
{
  static const char *const cases[][2] = {
    { "version https://git-lfs.github.com/spec/v1\n", "git lfs pull" },
    { "\x80\4\x95", "pickled" },
    { "(dp0\n", "pickled" },
    { "<!DOCTYPE html>", "web page" },
    { "{\"meta\":{}}", "no “weight_map”" },
    { "{\"weight_map\":{}}", "must be opened as a file" },
    { "", "it is empty" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_fails (open_memory (cases[i][0], strlen (cases[i][0]), &error), INVALID_FILE,
                  cases[i][1]);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/numpy/headers", test_headers);
  g_test_add_func ("/numpy/bad-headers", test_bad_headers);
  g_test_add_func ("/numpy/damaged-npz", test_damaged_npz);
  g_test_add_func ("/numpy/stored-member-is-shared", test_stored_member_is_shared);
  g_test_add_func ("/numpy/foreign-files", test_foreign_files);
  g_test_add_func ("/numpy/damage-spoils-only-its-member", test_damage_spoils_only_its_member);
  return g_test_run ();
}
