#include "tests/support/support.h"

#define ENTRY(name, dtype, shape, offsets)                                                         \
  "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

static GByteArray *
make_contents (const char *header, gconstpointer data, gsize n_bytes)
{
  GByteArray *contents = g_byte_array_new ();
  guint64 length = strlen (header);

  g_byte_array_append (contents, (const guint8 *) &length, sizeof length);
  g_byte_array_append (contents, (const guint8 *) header, length);
  return g_byte_array_append (contents, data, n_bytes);
}

static GTensorArchive *
open_with_header (const char *header, GError **error)
{
  g_autoptr (GByteArray) contents = make_contents (header, (float[]){ 1, 2, 3 }, 12);

  return g_tensor_archive_new_from_file (
      write_file ("été 1.safetensors", contents->data, contents->len), error);
}

static void
test_any_alignment (void)
{
  for (int padding = 0; padding < 8; padding++)
    {
      g_autofree char *header = g_strdup_printf (
          "{" ENTRY ("b", "F32", "[2]", "[4,12]") "," ENTRY ("a", "F32", "[]", "[0,4]") "}%*s",
          padding, "");
      g_autoptr (GTensorArchive) archive = ok (open_with_header (header, MUST));
      g_auto (GStrv) names = g_tensor_archive_get_names (archive);
      g_autoptr (GTensor) tensor = ok (g_tensor_archive_get_tensor (archive, "b", MUST));
      g_autoptr (GTensor) again = ok (g_tensor_archive_get_tensor (archive, "b", MUST));

      g_assert_cmpstrv (names, ((const char *[]){ "b", "a", NULL }));
      g_assert_true (tensor == again);
      g_clear_object (&archive);
      assert_elements (tensor, DOUBLES (2, 3));
    }
}

static void
test_writes_stay_in_memory (void)
{
  g_autoptr (GByteArray) contents =
      make_contents ("{" ENTRY ("a", "U8", "[2]", "[0,2]") "}", "\1\2", 2);
  const char *path = write_file ("a", contents->data, contents->len);

  for (int round = 0; round < 2; round++)
    {
      g_autoptr (GTensorArchive) archive = ok (g_tensor_archive_new_from_file (path, MUST));
      g_autoptr (GTensor) tensor = ok (g_tensor_archive_get_tensor (archive, "a", MUST));

      assert_elements (ok (g_tensor_add_out (tensor, tensor, tensor, MUST)), DOUBLES (2, 4));
    }
}

static void
test_released_tensor_is_found_again (void)
{
  g_autoptr (GTensorArchive) archive =
      ok (open_with_header ("{" ENTRY ("a", "F32", "[3]", "[0,12]") "}", MUST));
  g_autoptr (GTensor) first = ok (g_tensor_archive_get_tensor (archive, "a", MUST));

  g_tensor_release (first);
  g_autoptr (GTensor) second = ok (g_tensor_archive_get_tensor (archive, "a", MUST));
  assert_elements (second, DOUBLES (1, 2, 3));
}

static void
test_metadata_and_foreign_dtype (void)
{
  g_autoptr (GTensorArchive) archive =
      ok (open_with_header ("{\"__metadata__\":{\"by\":\"Zo\\u00eb's \\\"[[\"}," ENTRY (
                                "a", "F8_E4M3", "[12]", "[0,12]") "}",
                            MUST));

  g_assert_cmpstr (g_hash_table_lookup (g_tensor_archive_get_metadata (archive), "by"), ==,
                   "Zoë's \"[[");
  assert_fails (g_tensor_archive_get_tensor (archive, "a", &error), NOT_SUPPORTED, "F8_E4M3");
  assert_fails (g_tensor_archive_get_tensor (archive, "b", &error), NOT_FOUND, "has no tensor “b”");
}

static void
test_nul_in_metadata (void)
{
  g_autoptr (GTensorArchive) archive =
      ok (open_with_header ("{\"__metadata__\":{\"k\\u0000\":\"a\\u0000b\\\\u0000\"}," ENTRY (
                                "a", "F32", "[3]", "[0,12]") "}",
                            MUST));
  g_autoptr (GTensor) tensor = ok (g_tensor_archive_get_tensor (archive, "a", MUST));

  assert_elements (tensor, DOUBLES (1, 2, 3));
  g_assert_cmpstr (g_hash_table_lookup (g_tensor_archive_get_metadata (archive), "k\ufffd"), ==,
                   "a\ufffdb\\u0000");
}

static void
test_bad_headers (void)
{
  static const char *const cases[][2] = {
    { "{" ENTRY ("w", "F32", "[4]", "[0,16]") "}", "truncated: tensor “w”" },
    { "{" ENTRY ("w", "F32", "[2]", "[0,12]") "}", "tensor “w” has 12 bytes" },
    { "{" ENTRY ("w", "F32", "[2]", "[0,8]") "}", "last 4 bytes" },
    { "{" ENTRY ("w", "F32", "[2]", "[4,12]") "}", "“w” does not start" },
    { "{" ENTRY ("v", "F32", "[3]", "[0,12]") "," ENTRY ("w", "F32", "[2]", "[4,12]") "}",
      "“w” does not start" },
    { "{" ENTRY ("w", "F32", "[-3]", "[0,12]") "}", "“w” has no valid shape" },
    { "{" ENTRY ("w", "F32", "[1.5]", "[0,12]") "}", "“w” has no valid shape" },
    { "{" ENTRY ("w", "F32", "[4611686018427387904,4]", "[0,12]") "}", "“w” has no valid shape" },
    { "{" ENTRY ("w", "F32", "[3]", "[12,0]") "}", "“w” has no valid offsets" },
    { "{" ENTRY ("w", "F32", "[3]", "null") "}", "“w” has no valid offsets" },
    { "{" ENTRY ("w", "F32", "[3]", "[0,12]") "," ENTRY ("\\u0077", "F32", "[3]", "[0,12]") "}",
      "two tensors have the name “w”" },
    { "{" ENTRY ("w", "F32", "[3]", "[0,12]") "} {}", "not plain JSON" },
    { "{\"w\":[0 0]}", "not valid JSON" },
    { "{\"w\":0 \"v\":0}", "not valid JSON" },
    { "{\"w\":[]}", "“w” has no dtype" },
    { "{\"__metadata__\":{\"a\":1}}", "metadata" },
    { "{\"w\":", "not valid JSON" },
    { "{\"\\ud800\":1}", "escape at byte 2" },
    { "{\"\\udc00\\udc00\":1}", "escape at byte 2" },
    { "{\"a\\u0000b\":1}", "escape at byte 3" },
    { "{\"\xff\":1}", "not valid JSON" },
    { "[]", "not a safetensors, GGUF, .npy or .npz file" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_fails (open_with_header (cases[i][0], &error), INVALID_FILE, cases[i][1]);
}

static void
test_message_is_text (void)
{
  for (int length = 40; length < 64; length++)
    {
      g_autofree char *header = g_strdup_printf ("{\"a\":1 \"%*s😀😀\"}", length, "");
      g_autoptr (GError) error = NULL;

      g_assert_null (open_with_header (header, &error));
      g_assert_true (g_utf8_validate (error->message, -1, NULL));
    }
}

static void
test_deep_header (void)
{
  g_autofree char *brackets = g_strnfill (1000000, '[');
  g_autofree char *header = g_strconcat ("{\"w\":", brackets, NULL);
  g_autofree char *hidden = g_strconcat ("{'\"':", brackets, NULL);

  assert_fails (open_with_header (header, &error), INVALID_FILE, "32 levels");
  assert_fails (open_with_header (hidden, &error), INVALID_FILE, "not plain JSON");
}

static void
test_every_truncation (void)
{
  g_autoptr (GByteArray) contents =
      make_contents ("{" ENTRY ("w", "I16", "[2]", "[0,4]") "}", "abcd", 4);

  for (gsize length = 0; length < contents->len; length++)
    assert_fails (
        g_tensor_archive_new_from_file (write_file ("cut", contents->data, length), &error),
        INVALID_FILE, length > 8 ? "cut: the file is truncated" : "cut: not a safetensors");
}

static void
test_not_a_file (void)
{
  g_autoptr (GError) missing = NULL;
  g_autoptr (GError) folder = NULL;

  g_assert_null (g_tensor_archive_new_from_file ("/no/such/file", &missing));
  g_assert_error (missing, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  g_assert_null (g_tensor_archive_new_from_file (g_get_tmp_dir (), &folder));
  g_assert_error (folder, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/safetensors/any-alignment", test_any_alignment);
  g_test_add_func ("/safetensors/writes-stay-in-memory", test_writes_stay_in_memory);
  g_test_add_func ("/safetensors/released-tensor-is-found-again",
                   test_released_tensor_is_found_again);
  g_test_add_func ("/safetensors/metadata-and-foreign-dtype", test_metadata_and_foreign_dtype);
  g_test_add_func ("/safetensors/nul-in-metadata", test_nul_in_metadata);
  g_test_add_func ("/safetensors/bad-headers", test_bad_headers);
  g_test_add_func ("/safetensors/message-is-text", test_message_is_text);
  g_test_add_func ("/safetensors/deep-header", test_deep_header);
  g_test_add_func ("/safetensors/every-truncation", test_every_truncation);
  g_test_add_func ("/safetensors/not-a-file", test_not_a_file);
  return g_test_run ();
}
