#include "gtensor/cpu/quantized/quantized.h"
#include "tests/io/files.h"

#include <unistd.h>

#define VARIANT(text) ok (g_variant_parse (NULL, text, NULL, NULL, MUST))

enum
{
  F32 = 0,
  Q8_0 = 8,
  Q2_K = 10,
};

/* Builds a file from a letter for each field: a uint32, a uint64, a string, or zeros up to an
 * offset. A number is given as it is, and a string in S(). */
#define pack(letters, ...) pack_fields (letters, (gintptr[]){ __VA_ARGS__ })
#define S(text) ((gintptr) (text))

static GByteArray *
pack_fields (const char *letters, const gintptr *fields)
{
  GByteArray *file = g_byte_array_append (g_byte_array_new (), (const guint8 *) "GGUF", 4);

  g_test_queue_destroy ((GDestroyNotify) g_byte_array_unref, file);
  for (const char *letter = letters; *letter != '\0'; letter++)
    {
      if (*letter == ' ')
        continue;

      gintptr field = *fields++;
      const char *text = *letter == 's' ? GSIZE_TO_POINTER (field) : "";
      guint64 number = *letter == 's' ? strlen (text) : (guint64) field;

      while (*letter == 'z' && file->len < number)
        g_byte_array_append (file, (const guint8 *) "", 1);
      if (*letter != 'z')
        g_byte_array_append (file, (const guint8 *) &number, *letter == '4' ? 4 : 8);
      g_byte_array_append (file, (const guint8 *) text, strlen (text));
    }
  return file;
}

static GTensorArchive *
open_packed (const GByteArray *file, GError **error)
{
  return g_tensor_archive_new_from_file (write_file ("bad.gguf", file->data, file->len), error);
}

#define assert_refused(file, text) assert_fails (open_packed (file, &error), INVALID_FILE, text)

static GTensor *
quantized (GtBlockType type, gint64 n_rows)
{
  g_autoptr (GtTensor) dense = tensor_random (GT_FLOAT32, GT_INTS (n_rows, 256));

  return keep (gt_tensor_wrap (gt_quantized_from_dense (dense, type, MUST)));
}

static void
set_value (GTensorArchive *archive, const char *key, const char *text)
{
  g_autoptr (GVariant) value = VARIANT (text);

  ok (g_tensor_archive_set_metadata_value (archive, key, value, MUST));
}

static void
assert_value (GTensorArchive *archive, const char *key, const char *text)
{
  g_autoptr (GVariant) found = g_tensor_archive_get_metadata_value (archive, key);
  g_autoptr (GVariant) expected = VARIANT (text);

  g_assert_cmpvariant (found, expected);
}

static GTensorArchive *
reload (GTensorArchive *archive, GTensorArchiveFormat format)
{
  g_autoptr (GBytes) bytes = ok (g_tensor_archive_to_bytes (archive, format, MUST));

  return keep (g_tensor_archive_new_from_bytes (bytes, MUST));
}

static void
assert_same_elements (GTensor *first, GTensor *second)
{
  g_autoptr (GBytes) a = ok (g_tensor_to_bytes (keep (g_tensor_to_dense (first, MUST)), MUST));
  g_autoptr (GBytes) b = ok (g_tensor_to_bytes (keep (g_tensor_to_dense (second, MUST)), MUST));

  g_assert_true (g_bytes_equal (a, b));
}

static void
test_layout (void)
{
  GByteArray *expected = pack ("488 s44 s4848 z 44 z", 3, 1, 1, S ("n"), 4, 7, S ("w"), 1, 2, F32,
                               0, 96, 0x3f800000, 0x40000000, 128);
  GTensorArchive *archive = archive_of ("w", VECTOR (1, 2));

  set_value (archive, "n", "uint32 7");
  g_autoptr (GBytes) bytes = ok (g_tensor_archive_to_bytes (archive, FORMAT (GGUF), MUST));
  g_assert_cmpmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), expected->data,
                   expected->len);

  expected->data[4] = 2;
  archive = keep (open_packed (expected, MUST));
  g_assert_cmpint (g_tensor_archive_get_format (archive), ==, FORMAT (GGUF));
  assert_elements (TENSOR (archive, "w"), DOUBLES (1, 2));
}

static void
test_values (void)
{
  static const char *const values[] = {
    "byte 255",
    "(int16 -128,)",
    "uint16 65535",
    "int16 -3",
    "uint32 4294967295",
    "-5",
    "0.5",
    "true",
    "'été'",
    "uint64 18446744073709551615",
    "int64 -9",
    "(0.1,)",
    "[0.25, -inf]",
    "@ai []",
    "[true, false]",
    "[(int16 127,), (-1,)]",
    "[(0.1,)]",
    "['', 'a', 'été']",
    "@as []",
    "[[byte 0, 255], [], [97]]",
    "[<[1, 2]>, <['a']>, <[<@ay []>]>]",
  };
  GTensorArchive *archive = keep (g_tensor_archive_new ());

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    set_value (archive, values[i], values[i]);
  archive = reload (archive, FORMAT (GGUF));
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    assert_value (archive, values[i], values[i]);

  GHashTable *strings = g_tensor_archive_get_metadata (archive);
  g_assert_cmpuint (g_hash_table_size (strings), ==, 1);
  g_assert_cmpstr (g_hash_table_lookup (strings, "'été'"), ==, "été");

  ok (g_tensor_archive_set_metadata (archive, "-5", "text", MUST));
  assert_value (archive, "-5", "'text'");
  ok (g_tensor_archive_set_metadata (archive, "0.5", NULL, MUST));
  g_assert_null (g_tensor_archive_get_metadata_value (archive, "0.5"));
  g_auto (GStrv) keys = g_tensor_archive_get_metadata_keys (archive);
  g_assert_cmpuint (g_strv_length (keys), ==, G_N_ELEMENTS (values) - 1);
}

/* GVariant's offsets widen at 256 and 65,536 bytes. */
static void
test_string_arrays_of_every_offset_width (void)
{
  static const gsize starts[] = { 240, 65520 };

  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    for (gsize length = starts[i]; length < starts[i] + 20; length++)
      {
        const char *strings[] = { "a", keep_memory (g_strnfill (length, 'b')), "", NULL };
        GTensorArchive *archive = keep (g_tensor_archive_new ());

        ok (g_tensor_archive_set_metadata_value (archive, "k", g_variant_new_strv (strings, -1),
                                                 MUST));
        g_autoptr (GVariant) found =
            g_tensor_archive_get_metadata_value (reload (archive, FORMAT (GGUF)), "k");
        g_autoptr (GVariant) expected = g_variant_ref_sink (g_variant_new_strv (strings, -1));
        g_assert_cmpmem (g_variant_get_data (found), g_variant_get_size (found),
                         g_variant_get_data (expected), g_variant_get_size (expected));
      }
}

static void
test_what_formats_lack (void)
{
  GTensorArchive *archive = archive_of ("w", VECTOR (1));

#define SET(text)                                                                                  \
  g_tensor_archive_set_metadata_value (archive, "k", g_variant_new_parsed (text), &error)
  assert_fails (SET ("(1, 2)"), TYPE, "“k” has the type “(ii)”");
  assert_fails (SET ("<1>"), TYPE, "“v”");
  assert_fails (SET ("[<1>]"), TYPE, "“i”");
  assert_fails (SET ("(int16 128,)"), ARGUMENT, "does not fit in int8");
  assert_fails (SET ("[1e39]"), ARGUMENT, "does not fit in float32");
  g_assert_null (g_tensor_archive_get_metadata_value (archive, "k"));

  set_value (archive, "general.alignment", "uint32 48");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (GGUF), &error), INVALID_FILE,
                "power of two");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (SAFETENSORS), &error), ARGUMENT,
                "“general.alignment” is not a string");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (NPZ), &error), ARGUMENT,
                "not a string");

  archive = archive_of ("w", keep (g_tensor_cast (VECTOR (1), G_TENSOR_DTYPE_UINT8, MUST)));
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (GGUF), &error), DTYPE,
                "“w” is uint8, which GGUF lacks");
}

static void
store_result (GObject *source, GAsyncResult *result, gpointer place)
{
  *(GAsyncResult **) place = keep_object (g_object_ref (result));
}

static void
test_quantized (void)
{
  const char *folder = new_folder ();
  GTensor *tensor = quantized (GT_Q4_K, 3);
  GTensorArchive *archive = archive_of ("w", tensor);
  GAsyncResult *result = NULL;

  g_tensor_archive_save_to_gfile_async (archive, file_in (folder, "a.GGUF"), FORMAT (AUTO), NULL,
                                        NULL, NULL, NULL, store_result, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);
  ok (g_tensor_archive_save_to_gfile_finish (archive, result, MUST));

  GTensorArchive *copies[] = {
    open_archive (path_in (folder, "a.GGUF")),
    keep (g_tensor_archive_new_mapped (path_in (folder, "a.GGUF"), MUST)),
    reload (open_archive (path_in (folder, "a.GGUF")), FORMAT (SAFETENSORS)),
    reload (archive, FORMAT (NPZ)),
  };
  for (gsize i = 0; i < G_N_ELEMENTS (copies); i++)
    {
      g_assert_cmpstr (g_tensor_archive_get_dtype_name (copies[i], "w", NULL), ==,
                       i < 2 ? "Q4_K" : "float32");
      assert_same_elements (TENSOR (copies[i], "w"), tensor);
    }
}

static void
test_unsupported_types (void)
{
  GTensorArchive *archive =
      keep (open_packed (pack ("488 s4848 s4848 s4848 z", 3, 3, 0, S ("a"), 1, 256, Q2_K, 0,
                               S ("b"), 1, 1, F32, 96, S ("c"), 1, 1, 999, 128, 288),
                         MUST));

  assert_fails (g_tensor_archive_get_tensor (archive, "a", &error), NOT_SUPPORTED,
                "bad.gguf: tensor “a” has the dtype Q2_K");
  assert_fails (g_tensor_archive_get_tensor (archive, "c", &error), NOT_SUPPORTED,
                "“c” has the dtype 999");
  assert_elements (TENSOR (archive, "b"), DOUBLES (0));
}

static void
test_every_truncation (void)
{
  /* Its last tensor needs no padding, so every byte counts. */
  GTensorArchive *archive = archive_of ("q", quantized (GT_Q8_0, 1));

  ok (g_tensor_archive_set_tensor (archive, "w", VECTOR (1, 2, 3, 4, 5, 6, 7, 8), MUST));
  set_value (archive, "a", "['one', 'two']");
  set_value (archive, "b", "[<[0.5]>]");
  set_value (archive, "c", "'text'");

  gsize size;
  g_autoptr (GBytes) bytes = ok (g_tensor_archive_to_bytes (archive, FORMAT (GGUF), MUST));
  gconstpointer data = g_bytes_get_data (bytes, &size);
  const char *path = write_file ("cut.gguf", data, size);
  for (gsize length = size; length-- > 0;)
    {
      if (length >= 4)
        assert_fails (open_memory (data, length, &error), INVALID_FILE, "the file is truncated");
      /* Opening a file that was just written waits for the clock. */
      if (length % 16 != 3)
        continue;
      g_assert_no_errno (truncate (path, (off_t) length));
      assert_fails (g_tensor_archive_new_from_file (path, &error), INVALID_FILE,
                    length >= 4 ? "cut.gguf: the file is truncated" : "cut.gguf: not a GGUF file");
    }
}

static void
test_bad_headers (void)
{
  assert_refused (pack ("488", 1, 0, 0), "bad.gguf: version 1 of GGUF");
  assert_refused (pack ("488", 4, 0, 0), "version 4");
  assert_refused (pack ("488 s44", 3, 0, 1, S ("k"), 13, 0), "“k” has a value of the wrong type");
  assert_refused (pack ("488 s44 s44", 3, 0, 2, S ("k"), 4, 0, S ("k"), 4, 0), "“k” twice");
  assert_refused (pack ("488 s448", 3, 0, 1, S ("k"), 9, 12, -1), "truncated");
  assert_refused (pack ("488 s448 8", 3, 0, 1, S ("k"), 9, 8, 1, -1), "truncated");
  assert_refused (pack ("488 s44", 3, 0, 1, S ("general.alignment"), 4, 0), "power of two");
  assert_refused (pack ("488 s4 z", 3, 1, 0, S ("w"), 17, 400), "“w” has no valid shape");
  assert_refused (pack ("488 s4848 z", 3, 1, 0, S ("w"), 1, -1, F32, 0, 400), "no valid shape");
  assert_refused (pack ("488 s4848 z", 3, 1, 0, S ("w"), 1, 48, Q8_0, 0, 400),
                  "not whole blocks of Q8_0");
  assert_refused (pack ("488 s448 z", 3, 1, 0, S ("w"), 0, Q8_0, 0, 400), "not whole blocks");
  assert_refused (pack ("488 s4848 z", 3, 1, 0, S ("w"), 1, 1, F32, 4, 400), "no valid offsets");
  assert_refused (pack ("488 s4848 z", 3, 1, 0, S ("w"), 1, 1, F32, -32, 400), "no valid offsets");
  assert_refused (pack ("488 s4848 z", 3, 1, 0, S ("w"), 1, 256, Q2_K, 0, 147), "ends at byte 148");
  assert_refused (
      pack ("488 s4848 s4848 z", 3, 2, 0, S ("a"), 1, 9, F32, 0, S ("b"), 1, 1, F32, 32, 400),
      "“b” has no valid offsets");
  assert_refused (
      pack ("488 s4848 s4848 z", 3, 2, 0, S ("a"), 1, 1, F32, 0, S ("a"), 1, 1, F32, 32, 400),
      "two tensors have the name “a”");
}

static void
test_limits (void)
{
  GByteArray *deep = pack ("488 s4", 3, 0, 1, S ("k"), 9);
  for (int i = 0; i < 10000; i++)
    g_byte_array_append (deep, (const guint8 *) "\x09\0\0\0\1\0\0\0\0\0\0\0", 12);
  assert_refused (deep, "8 levels of arrays");
  keep (open_packed (pack ("488 s448 z", 3, 0, 1, S ("k"), 9, 9, 8191, 100000), MUST));
  assert_refused (pack ("488 s448 z", 3, 0, 1, S ("k"), 9, 9, 8192, 100000),
                  "more than 8192 values");
  assert_refused (pack ("488", 3, 131073, 0), "more than 131072 tensors");

  GByteArray *start = pack ("488 s448", 3, 0, 1, S ("k"), 9, 0, 256 << 20);
  const char *path = write_file ("sparse.gguf", start->data, start->len);
  g_assert_no_errno (truncate (path, 300 << 20));
  assert_fails (g_tensor_archive_new_from_file (path, &error), INVALID_FILE,
                "the header is longer than 268435456 bytes");

  GTensorArchive *archive = keep (g_tensor_archive_new ());
  for (int i = 0; i <= 8192; i++)
    ok (g_tensor_archive_set_metadata (archive, keep_memory (g_strdup_printf ("%d", i)), "", MUST));
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (GGUF), &error), INVALID_FILE,
                "more than 8192 values");
}

#define PART(number) "m-0000" #number "-of-00003.gguf"

static GTensorArchive *
save_in_parts (const char *folder)
{
  GTensorArchive *archive = archive_of ("a", VECTOR (1, 2));

  ok (g_tensor_archive_set_tensor (archive, "b", VECTOR (3), MUST));
  ok (g_tensor_archive_set_tensor (archive, "c", quantized (GT_Q4_0, 2), MUST));
  ok (g_tensor_archive_set_tensor (archive, "d", VECTOR (4), MUST));
  set_value (archive, "general.alignment", "uint32 128");
  set_value (archive, "name", "'m'");
  g_tensor_archive_set_shard_size (archive, 12);
  ok (g_tensor_archive_save_to_file (archive, path_in (folder, "m.gguf"), FORMAT (GGUF_SPLIT),
                                     MUST));
  return archive;
}

static void
test_parts (void)
{
  static const char *const names[] = { PART (1), PART (2), PART (3) };
  const char *folder = new_folder (), *blobs = new_folder ();
  GTensorArchive *original = save_in_parts (folder);

  g_assert_cmpstr (list_folder (folder), ==, PART (1) " " PART (2) " " PART (3));
  /* As in the hub's cache. */
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      const char *blob = path_in (blobs, keep_memory (g_strdup_printf ("%zu", i)));

      g_assert_no_errno (g_rename (path_in (folder, names[i]), blob));
      g_assert_no_errno (symlink (blob, path_in (folder, names[i])));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      GTensorArchive *archive = open_archive (path_in (folder, names[i]));
      g_auto (GStrv) tensors = g_tensor_archive_get_names (archive);
      g_auto (GStrv) keys = g_tensor_archive_get_metadata_keys (archive);

      g_assert_cmpint (g_tensor_archive_get_format (archive), ==, FORMAT (GGUF_SPLIT));
      g_assert_cmpstrv (tensors, ((const char *[]){ "a", "b", "c", "d", NULL }));
      g_assert_cmpstrv (keys, ((const char *[]){ "general.alignment", "name", NULL }));
      for (char **name = tensors; *name != NULL; name++)
        assert_same_elements (TENSOR (archive, *name), TENSOR (original, *name));
    }
  assert_fails (g_tensor_archive_new_from_file (path_in (blobs, "1"), &error), INVALID_FILE,
                "part 2 of 3 must be opened by its usual name");
}

static void
test_wrong_parts (void)
{
  const char *folder = new_folder ();
  GTensorArchive *archive = save_in_parts (folder);
  g_autoptr (GError) exists = NULL;
  g_autoptr (GError) missing = NULL;

  g_tensor_archive_save_to_file (archive, path_in (folder, PART (2)), FORMAT (GGUF_SPLIT), &exists);
  g_assert_error (exists, G_IO_ERROR, G_IO_ERROR_EXISTS);
  assert_contains (exists->message, PART (1) " exists");
  assert_fails (g_tensor_archive_to_bytes (archive, FORMAT (GGUF_SPLIT), &error), ARGUMENT,
                "files");

  g_assert_no_errno (g_rename (path_in (folder, PART (3)), path_in (folder, PART (2))));
  assert_fails (g_tensor_archive_new_from_file (path_in (folder, PART (1)), &error), INVALID_FILE,
                PART (2) ": it is not part 2 of this model’s 3");
  g_assert_no_errno (truncate (path_in (folder, PART (2)), 30));
  assert_fails (g_tensor_archive_new_from_file (path_in (folder, PART (1)), &error), INVALID_FILE,
                PART (2) ": the file is truncated");
  g_assert_no_errno (g_remove (path_in (folder, PART (2))));
  g_assert_null (g_tensor_archive_new_from_file (path_in (folder, PART (1)), &missing));
  g_assert_error (missing, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  assert_contains (missing->message, PART (2));
}

static void
test_failed_save_leaves_no_part (void)
{
  const char *folder = new_folder (), *other = new_folder ();
  GTensorArchive *archive = save_in_parts (other);
  g_autoptr (GError) error = NULL;

  g_assert_no_errno (g_mkdir (path_in (folder, PART (3)), 0700));
  g_tensor_archive_save_to_file (archive, path_in (folder, "m.gguf"), FORMAT (GGUF_SPLIT), &error);
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE);
  g_assert_cmpstr (list_folder (folder), ==, PART (3));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/gguf/layout", test_layout);
  g_test_add_func ("/gguf/values", test_values);
  g_test_add_func ("/gguf/string-arrays-of-every-offset-width",
                   test_string_arrays_of_every_offset_width);
  g_test_add_func ("/gguf/what-formats-lack", test_what_formats_lack);
  g_test_add_func ("/gguf/quantized", test_quantized);
  g_test_add_func ("/gguf/unsupported-types", test_unsupported_types);
  g_test_add_func ("/gguf/every-truncation", test_every_truncation);
  g_test_add_func ("/gguf/bad-headers", test_bad_headers);
  g_test_add_func ("/gguf/limits", test_limits);
  g_test_add_func ("/gguf/parts", test_parts);
  g_test_add_func ("/gguf/wrong-parts", test_wrong_parts);
  g_test_add_func ("/gguf/failed-save-leaves-no-part", test_failed_save_leaves_no_part);
  return g_test_run ();
}
