#include "gtensor/io/files/atomic-file.h"

#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/files/hub-cache.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

/* As many as Linux follows. */
#define MAX_LINKS 40

#define TARGET_ATTRIBUTES                                                                          \
  "standard::type,standard::symlink-target,access::can-write,unix::mode,unix::uid,unix::gid"

/* The folder that has @file, by a path without links. NULL for the root. */
static GFile *
get_real_folder (GFile *file)
{
  g_autoptr (GFile) folder = g_file_get_parent (file);
  g_autofree char *real_path = folder != NULL && gt_file_is_local (folder)
                                   ? realpath (g_file_peek_path (folder), NULL)
                                   : NULL;

  return real_path != NULL ? g_file_new_for_path (real_path) : g_steal_pointer (&folder);
}

static gboolean
follow_links (GtAtomicFile *self, GError **error)
{
  for (int n_links = 0; n_links < MAX_LINKS; n_links++)
    {
      g_autoptr (GError) cause = NULL;
      g_autoptr (GFileInfo) info =
          g_file_query_info (self->target, TARGET_ATTRIBUTES, G_FILE_QUERY_INFO_NOFOLLOW_SYMLINKS,
                             self->cancellable, &cause);

      if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        return TRUE;
      if (info == NULL)
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return FALSE;
        }

      const char *link_target =
          g_file_info_get_attribute_byte_string (info, G_FILE_ATTRIBUTE_STANDARD_SYMLINK_TARGET);
      if (link_target == NULL)
        {
          self->replaced = g_steal_pointer (&info);
          return TRUE;
        }
      /* Resolve the folder first, since GFile would collapse ".." without regard to links. */
      g_autoptr (GFile) link = self->target;
      g_autoptr (GFile) folder = get_real_folder (link);
      self->target = g_file_resolve_relative_path (folder, link_target);
    }
  return gt_fail_with_errno (ELOOP, error);
}

/* Whether to replace @link itself, since its @target belongs to a cache or to another
 * checkpoint. */
static gboolean
must_keep_target (GFile *target, GFile *link, gboolean stays_in_folder)
{
  g_autoptr (GFile) folder = get_real_folder (target);
  if (folder == NULL)
    return FALSE;

  g_autoptr (GFile) link_folder = get_real_folder (link);
  g_autofree char *name = g_file_get_basename (target);
  g_autoptr (GFile) real_target = g_file_get_child (folder, name);
  g_autoptr (GFile) cache = gt_hub_cache_find_root (real_target);
  return cache != NULL || (stays_in_folder && !g_file_equal (folder, link_folder));
}

static gboolean
find_target (GtAtomicFile *self, GFile *file, gboolean stays_in_folder, GError **error)
{
  self->target = g_object_ref (file);
  if (!follow_links (self, error))
    return FALSE;
  if (self->target == file || !must_keep_target (self->target, file, stays_in_folder))
    return TRUE;

  /* The new file gets the old target's permissions, but belongs to the user and is writable. */
  g_set_object (&self->target, file);
  if (self->replaced != NULL)
    {
      guint32 mode = g_file_info_get_attribute_uint32 (self->replaced, G_FILE_ATTRIBUTE_UNIX_MODE);

      g_file_info_set_attribute_uint32 (self->replaced, G_FILE_ATTRIBUTE_UNIX_MODE,
                                        (mode & 0666) | S_IRUSR | S_IWUSR);
      g_file_info_remove_attribute (self->replaced, G_FILE_ATTRIBUTE_UNIX_UID);
      g_file_info_remove_attribute (self->replaced, G_FILE_ATTRIBUTE_ACCESS_CAN_WRITE);
    }
  return TRUE;
}

/* A rename would replace even a device or a read-only file, so refuse those here. */
static gboolean
check_replaceable (GFileInfo *info, GError **error)
{
  if (g_file_info_get_attribute_uint32 (info, G_FILE_ATTRIBUTE_STANDARD_TYPE)
      != G_FILE_TYPE_REGULAR)
    return gt_fail_not_regular (error);
  if (g_file_info_has_attribute (info, G_FILE_ATTRIBUTE_ACCESS_CAN_WRITE)
      && !g_file_info_get_attribute_boolean (info, G_FILE_ATTRIBUTE_ACCESS_CAN_WRITE))
    return gt_fail_with_errno (EACCES, error);
  return TRUE;
}

static gboolean
check_free_space (GFile *folder, guint64 n_bytes, GCancellable *cancellable, GError **error)
{
  if (n_bytes <= GT_IO_STEP_BYTES)
    return TRUE;

  g_autoptr (GFileInfo) info =
      g_file_query_filesystem_info (folder, G_FILE_ATTRIBUTE_FILESYSTEM_FREE, cancellable, NULL);
  guint64 n_free =
      info != NULL ? g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_FILESYSTEM_FREE) : 0;

  /* File systems that do not know say 0. */
  if (n_free == 0 || n_bytes <= n_free)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
               _ ("%" PRIu64 " bytes are needed, and %" PRIu64 " are free"), n_bytes, n_free);
  return FALSE;
}

static GtAtomicFile *
atomic_file_new (GFile *file, gboolean stays_in_folder, guint64 min_bytes,
                 const GtProgress *progress, GError **error)
{
  g_autoptr (GtAtomicFile) self = g_new0 (GtAtomicFile, 1);

  self->cancellable = gt_progress_get_cancellable (progress);
  if (!find_target (self, file, stays_in_folder, error)
      || (self->replaced != NULL && !check_replaceable (self->replaced, error)))
    return NULL;

  g_autoptr (GFile) folder = g_file_get_parent (self->target);
  if (folder == NULL)
    gt_fail_not_regular (error);
  if (folder == NULL || !check_free_space (folder, min_bytes, self->cancellable, error))
    return NULL;

  /* Nobody else may read it until it has the permissions of the file that it replaces. */
  self->temporary = gt_temporary_new (folder, self->replaced != NULL, self->cancellable, error);
  if (self->temporary == NULL)
    return NULL;
  self->stream = self->temporary->stream;
  return g_steal_pointer (&self);
}

GtAtomicFile *
gt_atomic_file_new (GFile *file, guint64 min_bytes, const GtProgress *progress, GError **error)
{
  return atomic_file_new (file, FALSE, min_bytes, progress, error);
}

GtAtomicFile *
gt_atomic_file_new_in_folder (GFile *file, const GtProgress *progress, GError **error)
{
  return atomic_file_new (file, TRUE, 0, progress, error);
}

static gboolean
sync_to_disk (GFile *file, GError **error)
{
  if (!gt_file_is_local (file))
    return TRUE;

  int descriptor = g_open (g_file_peek_path (file), O_WRONLY | O_CLOEXEC, 0);
  if (descriptor < 0)
    return gt_fail_with_errno (errno, error);

  gboolean is_ok =
      g_fsync (descriptor) == 0 || errno == EINVAL || gt_fail_with_errno (errno, error);
  g_close (descriptor, NULL);
  return is_ok;
}

/* As far as the user and the file system allow. */
static void
copy_permissions (GFileInfo *from, GFile *to)
{
  static const char *const attributes[] = { G_FILE_ATTRIBUTE_UNIX_UID, G_FILE_ATTRIBUTE_UNIX_GID,
                                            G_FILE_ATTRIBUTE_UNIX_MODE };

  for (gsize i = 0; i < G_N_ELEMENTS (attributes); i++)
    if (g_file_info_has_attribute (from, attributes[i]))
      g_file_set_attribute_uint32 (to, attributes[i],
                                   g_file_info_get_attribute_uint32 (from, attributes[i]),
                                   G_FILE_QUERY_INFO_NONE, NULL, NULL);
}

gboolean
gt_atomic_file_close (GtAtomicFile *self, GError **error)
{
  if (!gt_temporary_close (self->temporary, self->cancellable, error)
      || (self->replaced != NULL && !sync_to_disk (self->temporary->file, error)))
    return FALSE;
  if (self->replaced != NULL)
    copy_permissions (self->replaced, self->temporary->file);
  return !g_cancellable_set_error_if_cancelled (self->cancellable, error);
}

static gboolean
move (GtAtomicFile *self, GError **error)
{
  return gt_temporary_move (self->temporary, self->target, error);
}

gboolean
gt_atomic_file_commit_set (GtAtomicFile *self, const GPtrArray *parts, const GPtrArray *obsolete,
                           GError **error)
{
  if (!gt_atomic_file_close (self, error))
    return FALSE;

  g_autoptr (GtLock) held = gt_temporary_lock ();
  guint n_moved = 0;
  while (n_moved < parts->len && move (parts->pdata[n_moved], error))
    n_moved++;
  if (n_moved < parts->len || !move (self, error))
    {
      for (guint i = 0; i < n_moved; i++)
        g_file_delete (((GtAtomicFile *) parts->pdata[i])->target, NULL, NULL);
      return FALSE;
    }
  for (guint i = 0; i < obsolete->len; i++)
    g_file_delete (obsolete->pdata[i], NULL, NULL);
  return TRUE;
}

gboolean
gt_atomic_file_commit (GtAtomicFile *self, GError **error)
{
  static const GPtrArray none;

  return gt_atomic_file_commit_set (self, &none, &none, error);
}

void
gt_atomic_file_free (GtAtomicFile *self)
{
  g_clear_pointer (&self->temporary, gt_temporary_free);
  g_clear_object (&self->target);
  g_clear_object (&self->replaced);
  g_free (self);
}
