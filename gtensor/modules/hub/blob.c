#include "gtensor/modules/hub/blob.h"

#include "gtensor/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BUFFER_BYTES (256 << 10)

/* The .incomplete file. The checksum covers its n_bytes. */
typedef struct
{
  const GtHubFile *file;
  const GtProgress *progress;
  char *path;
  int descriptor;
  GChecksum *checksum;
  guint8 *buffer;
  guint64 n_bytes;
  /* The most that it ever held, so that progress does not go back when it starts again. */
  guint64 peak;
} Part;

static void
part_clear (Part *part)
{
  if (part->descriptor >= 0)
    close (part->descriptor);
  g_free (part->path);
  g_checksum_free (part->checksum);
  g_free (part->buffer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Part, part_clear)

gboolean
gt_fail_to_write (const char *path, GError **error)
{
  int code = errno;
  g_autofree char *name = g_filename_display_name (path);

  return gt_hub_fail (error, g_io_error_from_errno (code), _ ("cannot write %s: %s"), name,
                      g_strerror (code));
}

static gboolean
is_in_lfs (const GtHubFile *file)
{
  return strlen (file->etag) == GT_HUB_SHA256_LENGTH;
}

static void
reset_checksum (Part *part)
{
  g_autofree char *git_header = g_strdup_printf ("blob %" PRIu64, part->file->size);

  part->n_bytes = 0;
  g_checksum_reset (part->checksum);
  if (!is_in_lfs (part->file))
    g_checksum_update (part->checksum, (guint8 *) git_header, (gssize) strlen (git_header) + 1);
}

static gboolean
start_again (Part *part, GError **error)
{
  reset_checksum (part);
  return ftruncate (part->descriptor, 0) == 0 || gt_fail_to_write (part->path, error);
}

/* Counts the start of the buffer as held. */
static gboolean
advance (Part *part, gssize n_bytes, GError **error)
{
  g_checksum_update (part->checksum, part->buffer, n_bytes);
  part->n_bytes += n_bytes;
  part->peak = MAX (part->peak, MIN (part->n_bytes, part->file->size));
  return gt_progress_step (part->progress, (double) part->peak / (double) MAX (part->file->size, 1),
                           error);
}

static gboolean
resume (Part *part, GError **error)
{
  gssize n_read;

  reset_checksum (part);
  while ((n_read = read (part->descriptor, part->buffer, BUFFER_BYTES)) > 0)
    if (!advance (part, n_read, error))
      return FALSE;
  return (n_read == 0 && part->n_bytes <= part->file->size) || start_again (part, error);
}

/* Failing now is kinder than filling the disk first. */
static gboolean
check_space (Part *part, GError **error)
{
  guint64 n_needed = part->file->size - part->n_bytes;
  struct statvfs disk;

  if (fstatvfs (part->descriptor, &disk) != 0 || disk.f_blocks == 0
      || (guint64) disk.f_bavail * disk.f_frsize >= n_needed)
    return TRUE;

  g_autofree char *size = g_format_size (n_needed);
  return gt_hub_fail (error, G_IO_ERROR_NO_SPACE, _ ("the cache’s disk has no space for %s"), size);
}

static gboolean
append (Part *part, gssize n_bytes, GError **error)
{
  for (gssize n_done = 0, n_written; n_done < n_bytes; n_done += n_written)
    {
      n_written = TEMP_FAILURE_RETRY (pwrite (part->descriptor, part->buffer + n_done,
                                              n_bytes - n_done, (off_t) part->n_bytes + n_done));
      if (n_written < 0)
        return gt_fail_to_write (part->path, error);
    }
  return advance (part, n_bytes, error);
}

/* One request for the rest. It stops at the first byte too many, which spoils the checksum. */
static gboolean
receive (GtHubClient *client, const char *url, Part *part, GError **error)
{
  g_auto (GtReply) reply = { 0 };

  if (!gt_http_get (client, url, part->n_bytes, &reply, error)
      || (soup_message_get_status (reply.message) != SOUP_STATUS_PARTIAL_CONTENT
          && !start_again (part, error)))
    return FALSE;

  while (part->n_bytes <= part->file->size)
    {
      gssize n_read = gt_http_read (client, &reply, part->buffer, BUFFER_BYTES, error);

      if (n_read == 0)
        return part->n_bytes == part->file->size
               || gt_hub_fail (error, G_IO_ERROR_PARTIAL_INPUT, _ ("the transfer ended early"));
      if (n_read < 0 || !append (part, n_read, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
complete (GtHubClient *client, Part *part, GError **error)
{
  g_autofree char *path = g_uri_escape_string (part->file->path, "/", FALSE);
  g_autofree char *url = g_strdup_printf ("%s/resolve/%s/%s", client->repository->name,
                                          client->repository->commit, path);
  GError *cause = NULL;
  guint64 best = part->n_bytes;
  int n_failures = 0;

  while (part->n_bytes < part->file->size && !receive (client, url, part, &cause))
    {
      /* Only attempts that get no further count, or a large file could fail on any poor line. */
      if (part->n_bytes > best)
        n_failures = 0;
      best = MAX (best, part->n_bytes);
      if (!gt_http_should_retry (client, &n_failures, &cause))
        {
          g_propagate_error (error, cause);
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
is_sound (Part *part)
{
  return g_str_equal (g_checksum_get_string (part->checksum), part->file->etag);
}

gboolean
gt_blob_download (GtHubClient *client, const GtHubFile *file, const char *blob,
                  const GtProgress *progress, GError **error)
{
  g_auto (Part) part = {
    .file = file,
    .progress = progress,
    .path = g_strconcat (blob, ".incomplete", NULL),
    .checksum = g_checksum_new (is_in_lfs (file) ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1),
    .buffer = g_malloc (BUFFER_BYTES),
  };

  part.descriptor = open (part.path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (part.descriptor < 0)
    return gt_fail_to_write (part.path, error);
  if (!resume (&part, error) || !check_space (&part, error))
    return FALSE;

  /* A crash may have damaged what an earlier call left, which is not the server's fault. */
  gboolean is_resumed = part.n_bytes > 0;
  if (!complete (client, &part, error)
      || (is_resumed && !is_sound (&part)
          && !(start_again (&part, error) && complete (client, &part, error))))
    return FALSE;

  if (!is_sound (&part))
    {
      unlink (part.path);
      return gt_hub_fail (error, G_IO_ERROR_INVALID_DATA,
                          _ ("the download does not match its checksum"));
    }
  return (fsync (part.descriptor) == 0 && rename (part.path, blob) == 0)
         || gt_fail_to_write (blob, error);
}
