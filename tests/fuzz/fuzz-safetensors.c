/* A safetensors file, or an index of shards. */
#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>

#define LENGTH_BYTES 8

static const char shard[] = "\x52\0\0\0\0\0\0\0"
                            "{\"__metadata__\":{\"k\":\"v\"},"
                            "\"a\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]}}    x";

static char *
write_file (const char *folder, const char *name, const void *data, gsize size)
{
  char *path = g_build_filename (folder, name, NULL);

  g_assert_true (
      g_file_set_contents_full (path, data, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}

/* It must be a file, and gets one shard beside it. */
static void
open_index (const uint8_t *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = g_dir_make_tmp ("gtensor-fuzz-XXXXXX", NULL);
  g_autofree char *shard_path = write_file (folder, "s", shard, sizeof shard - 1);
  g_autofree char *index_path = write_file (folder, "i", data, size);
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new_from_file (index_path, &error);
  g_autoptr (GBytes) saved =
      archive != NULL ? g_tensor_archive_to_bytes (archive, G_TENSOR_ARCHIVE_FORMAT_AUTO, &error)
                      : NULL;

  if (saved == NULL)
    fuzz_check_error (error);
  g_assert_no_errno (g_remove (shard_path));
  g_assert_no_errno (g_remove (index_path));
  g_assert_no_errno (g_remove (folder));
}

/* Most changes to a header make its length wrong, which would end the search there. */
static void
open_with_true_length (const uint8_t *data, gsize size)
{
  const uint8_t *end = memrchr (data + LENGTH_BYTES, '}', size - LENGTH_BYTES);
  if (end == NULL)
    return;

  for (end++; end < data + size && *end == ' ';)
    end++;
  guint64 length = end - data - LENGTH_BYTES;
  if (memcmp (data, &length, LENGTH_BYTES) == 0)
    return;

  g_autofree uint8_t *mended = g_memdup2 (data, size);
  memcpy (mended, &length, LENGTH_BYTES);
  fuzz_archive (mended, size);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  fuzz_archive (data, size);
  if (size > 1 && memcmp (data, "{\"", 2) == 0)
    open_index (data, size);
  else if (size > LENGTH_BYTES)
    open_with_true_length (data, size);
  return 0;
}
