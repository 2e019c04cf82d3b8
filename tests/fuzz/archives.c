/* What the targets for safetensors, .npy and .npz do with a file. */
#include "tests/fuzz/fuzz.h"

/* Larger tensors are read, but saving them would only slow the search. */
#define MAX_SAVED_BYTES (64 << 10)

/* Copying the elements touches every one. */
static GBytes *
read_elements (GTensorArchive *archive, const char *name)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensor) tensor = g_tensor_archive_get_tensor (archive, name, &error);
  GBytes *elements = tensor != NULL ? g_tensor_to_bytes (tensor, &error) : NULL;

  if (elements == NULL)
    fuzz_check_error (error);
  return elements;
}

static char *
describe (GTensorArchive *archive, const char *name)
{
  gsize rank;
  g_autofree gint64 *sizes = g_tensor_archive_get_sizes (archive, name, &rank, NULL);
  const char *dtype_name = g_tensor_archive_get_dtype_name (archive, name, NULL);
  GString *text = g_string_new (dtype_name);

  g_assert_true (g_utf8_validate (name, -1, NULL));
  g_assert_true (g_utf8_validate (dtype_name, -1, NULL));
  for (gsize d = 0; d < rank; d++)
    g_string_append_printf (text, " %" G_GINT64_FORMAT, sizes[d]);
  return g_string_free (text, FALSE);
}

static void
assert_same_tensor (GTensorArchive *first, GTensorArchive *second, const char *name)
{
  g_autofree char *description = describe (first, name);
  g_autofree char *other_description = describe (second, name);
  g_autoptr (GBytes) elements = read_elements (first, name);
  g_autoptr (GBytes) other_elements = read_elements (second, name);

  g_assert_cmpstr (description, ==, other_description);
  g_assert_true (g_bytes_equal (elements, other_elements));
}

static void
assert_same_metadata (GTensorArchive *first, GTensorArchive *second)
{
  GHashTable *metadata = g_tensor_archive_get_metadata (first);
  GHashTable *other = g_tensor_archive_get_metadata (second);
  GHashTableIter iter;
  gpointer key, value;

  g_assert_cmpuint (g_hash_table_size (metadata), ==, g_hash_table_size (other));
  g_hash_table_iter_init (&iter, metadata);
  while (g_hash_table_iter_next (&iter, &key, &value))
    {
      g_assert_true (g_utf8_validate (key, -1, NULL) && g_utf8_validate (value, -1, NULL));
      g_assert_cmpstr (value, ==, g_hash_table_lookup (other, key));
    }
}

/* The archive that is saved is opened anew, since saving has its own way to tensors not yet made.
 */
static void
check_reload (GTensorArchive *archive, GBytes *contents, gboolean is_whole)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensorArchive) fresh = g_tensor_archive_new_from_bytes (contents, NULL);
  g_autoptr (GBytes) saved =
      g_tensor_archive_to_bytes (fresh, g_tensor_archive_get_format (fresh), &error);

  /* A name can be too long for ZIP. */
  if (!is_whole || g_error_matches (error, G_TENSOR_ERROR, G_TENSOR_ERROR_ARGUMENT))
    {
      fuzz_check_error (error);
      return;
    }
  g_assert_no_error (error);

  g_autoptr (GTensorArchive) reloaded = g_tensor_archive_new_from_bytes (saved, &error);
  g_assert_no_error (error);

  g_auto (GStrv) names = g_tensor_archive_get_names (archive);
  g_auto (GStrv) reloaded_names = g_tensor_archive_get_names (reloaded);
  g_assert_cmpstrv (names, reloaded_names);
  for (char **name = names; *name != NULL; name++)
    assert_same_tensor (archive, reloaded, *name);
  assert_same_metadata (archive, reloaded);
}

void
fuzz_archive (const void *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) contents = g_bytes_new_static (data, size);
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new_from_bytes (contents, &error);

  if (archive == NULL)
    {
      fuzz_check_error (error);
      return;
    }

  g_auto (GStrv) names = g_tensor_archive_get_names (archive);
  gboolean is_whole = TRUE;
  gsize n_bytes = 0;
  for (char **name = names; *name != NULL; name++)
    {
      g_autofree char *promised = describe (archive, *name);
      g_autoptr (GBytes) elements = read_elements (archive, *name);
      g_autofree char *found = describe (archive, *name);

      g_assert_cmpstr (promised, ==, found);
      is_whole &= elements != NULL;
      n_bytes += elements != NULL ? g_bytes_get_size (elements) : 0;
    }
  if (n_bytes <= MAX_SAVED_BYTES)
    check_reload (archive, contents, is_whole);
}
