/* What the tests of files share. Everything made here lasts until the test ends. */
#pragma once

#include "gtensor/gobject/wrapper-private.h"
#include "tests/support/values.h"

#include <glib/gstdio.h>

#define FORMAT(name) G_TENSOR_ARCHIVE_FORMAT_##name
#define FOR_EACH_FORMAT(format)                                                                    \
  for (GTensorArchiveFormat format = FORMAT (SAFETENSORS); format <= FORMAT (NPZ_DEFLATED);        \
       format++)
#define TENSOR(archive, name) keep (g_tensor_archive_get_tensor (archive, name, MUST))

static inline const char *
path_in (const char *folder, const char *name)
{
  return keep_memory (g_build_filename (folder, name, NULL));
}

static inline GFile *
file_in (const char *folder, const char *name)
{
  return keep_object (g_file_new_for_path (path_in (folder, name)));
}

static inline int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* The names in order, with spaces between. */
static inline const char *
list_folder (const char *folder)
{
  g_autoptr (GDir) dir = ok (g_dir_open (folder, 0, MUST));
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    g_ptr_array_add (names, g_strdup (name));
  g_ptr_array_sort (names, compare_names);
  return keep_memory (g_strjoinv (" ", (char **) names->pdata));
}

static inline void
remove_folder (gpointer folder)
{
  g_autoptr (GDir) dir = ok (g_dir_open (folder, 0, MUST));

  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);

      if (g_file_test (path, G_FILE_TEST_IS_DIR) && !g_file_test (path, G_FILE_TEST_IS_SYMLINK))
        remove_folder (g_steal_pointer (&path));
      else
        g_assert_no_errno (g_remove (path));
    }
  g_assert_no_errno (g_remove (folder));
  g_free (folder);
}

static inline const char *
new_folder (void)
{
  char *folder = ok (g_dir_make_tmp ("gtensor-test-XXXXXX", MUST));

  g_test_queue_destroy (remove_folder, folder);
  return folder;
}

static inline GTensorArchive *
archive_of (const char *name, GTensor *tensor)
{
  GTensorArchive *archive = keep_object (g_tensor_archive_new ());

  ok (g_tensor_archive_set_tensor (archive, name, tensor, MUST));
  return archive;
}

static inline GTensorArchive *
open_archive (const char *path)
{
  return keep_object (ok (g_tensor_archive_new_from_file (path, MUST)));
}

/* Opens a copy in a block of its own, so that the sanitizer sees any read past its end. */
static inline GTensorArchive *
open_memory (gconstpointer data, gsize length, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, length);

  return g_tensor_archive_new_from_bytes (bytes, error);
}
