#include "gtensor/modules/hub/cache.h"

#include "gtensor/modules/hub/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_POLL_MILLISECONDS 50

static gboolean
make_parent (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return g_mkdir_with_parents (folder, 0777) == 0 || gt_fail_to_write (folder, error);
}

gboolean
gt_cache_write (const char *path, const char *text, GError **error)
{
  return make_parent (path, error) && g_file_set_contents (path, text, -1, error);
}

/* The descriptor that holds the lock, or -1. It polls, since a cancel cannot wake flock(). */
static int
take_lock (GtHubClient *client, const char *path, GError **error)
{
  do
    {
      int descriptor = open (path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0664);
      struct stat status;

      if (descriptor < 0)
        return gt_fail_to_write (path, error), -1;

      int code = flock (descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
      /* Some holders delete the file as they let go. */
      if (code == 0 && fstat (descriptor, &status) == 0 && status.st_nlink > 0)
        return descriptor;
      close (descriptor);
      errno = code;
      if (code != 0 && code != EWOULDBLOCK)
        return gt_fail_to_write (path, error), -1;
    }
  while (gt_http_wait (client, LOCK_POLL_MILLISECONDS, error));
  return -1;
}

static gboolean
link_blob (const GtHubRepository *repository, const GtHubFile *file, GError **error)
{
  g_autofree char *path =
      g_build_filename (repository->folder, "snapshots", repository->commit, file->path, NULL);
  g_autoptr (GString) target = g_string_new ("../../blobs/");

  /* Whoever had the lock before may have made it, and be reading it now. */
  if (gt_hub_has_size (path, file->size))
    return TRUE;

  for (const char *at = file->path; *at != '\0'; at++)
    if (*at == '/')
      g_string_prepend (target, "../");
  g_string_append (target, file->etag);
  unlink (path);
  return make_parent (path, error)
         && (symlink (target->str, path) == 0 || gt_fail_to_write (path, error));
}

gboolean
gt_cache_add_file (GtHubClient *client, const GtHubFile *file, const GtProgress *progress,
                   GError **error)
{
  const GtHubRepository *repository = client->repository;
  g_autofree char *root = g_path_get_dirname (repository->folder);
  g_autofree char *name = g_path_get_basename (repository->folder);
  g_autofree char *tag = g_build_filename (root, "CACHEDIR.TAG", NULL);
  g_autofree char *lock_path = g_strdup_printf ("%s/.locks/%s/%s.lock", root, name, file->etag);
  g_autofree char *blob = g_build_filename (repository->folder, "blobs", file->etag, NULL);

  /* Backup programs skip a folder that has this. */
  if (!g_file_test (tag, G_FILE_TEST_EXISTS))
    gt_cache_write (tag, "Signature: 8a477f597d28d172789f06886806bc55\n", NULL);

  int lock = make_parent (blob, error) && make_parent (lock_path, error)
                 ? take_lock (client, lock_path, error)
                 : -1;
  if (lock < 0)
    return FALSE;

  gboolean is_done =
      (gt_hub_has_size (blob, file->size) || gt_blob_download (client, file, blob, progress, error))
      && link_blob (repository, file, error);
  /* Closing alone would leave it locked by any child that was forked meanwhile. */
  flock (lock, LOCK_UN);
  close (lock);
  return is_done && gt_progress_step (progress, 1, error);
}

/* A mark only saves huggingface_hub a request, so a failure does not matter. */
void
gt_cache_mark_absent (const GtHubRepository *repository, const char *path)
{
  g_autofree char *mark =
      g_build_filename (repository->folder, ".no_exist", repository->commit, path, NULL);

  gt_cache_write (mark, "", NULL);
}

gboolean
gt_cache_write_ref (const GtHubRepository *repository, GError **error)
{
  g_autofree char *path =
      g_build_filename (repository->folder, "refs", repository->options->revision, NULL);

  return gt_cache_write (path, repository->commit, error);
}
