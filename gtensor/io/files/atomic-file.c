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
follow_links (GtAtomicFile *draft, GError **error)
{
  for (int n_links = 0; n_links < MAX_LINKS; n_links++)
    {
      g_autoptr (GError) cause = NULL;
      g_autoptr (GFileInfo) info =
          g_file_query_info (draft->target, TARGET_ATTRIBUTES, G_FILE_QUERY_INFO_NOFOLLOW_SYMLINKS,
                             draft->cancellable, &cause);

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
          draft->replaced = g_steal_pointer (&info);
          return TRUE;
        }
      /* The folder's own links come first, since GFile would cancel ".." against its name. */
      g_autoptr (GFile) link = draft->target;
      g_autoptr (GFile) folder = get_real_folder (link);
      draft->target = g_file_resolve_relative_path (folder, link_target);
    }
  return gt_fail_with_errno (ELOOP, error);
}

/* Whether writing @target, to which @link leads, would spoil what others have there. */
static gboolean
must_spare (GFile *target, GFile *link, gboolean stays_in_folder)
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
find_target (GtAtomicFile *draft, GFile *file, gboolean stays_in_folder, GError **error)
{
  draft->target = g_object_ref (file);
  if (!follow_links (draft, error))
    return FALSE;
  if (draft->target == file || !must_spare (draft->target, file, stays_in_folder))
    return TRUE;

  /* The new file is as private as the spared one, but it is the user's own, to write again. */
  g_set_object (&draft->target, file);
  if (draft->replaced != NULL)
    {
      guint32 mode = g_file_info_get_attribute_uint32 (draft->replaced, G_FILE_ATTRIBUTE_UNIX_MODE);

      g_file_info_set_attribute_uint32 (draft->replaced, G_FILE_ATTRIBUTE_UNIX_MODE,
                                        (mode & 0666) | S_IRUSR | S_IWUSR);
      g_file_info_remove_attribute (draft->replaced, G_FILE_ATTRIBUTE_UNIX_UID);
      g_file_info_remove_attribute (draft->replaced, G_FILE_ATTRIBUTE_ACCESS_CAN_WRITE);
    }
  return TRUE;
}

/* A rename would not mind a device, or a file that is protected from writing. */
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
check_headroom (GFile *folder, guint64 n_bytes, GCancellable *cancellable, GError **error)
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
draft_new (GFile *file, gboolean stays_in_folder, guint64 min_bytes, const GtProgress *progress,
           GError **error)
{
  g_autoptr (GtAtomicFile) draft = g_new0 (GtAtomicFile, 1);

  draft->cancellable = gt_progress_get_cancellable (progress);
  if (!find_target (draft, file, stays_in_folder, error)
      || (draft->replaced != NULL && !check_replaceable (draft->replaced, error)))
    return NULL;

  g_autoptr (GFile) folder = g_file_get_parent (draft->target);
  if (folder == NULL)
    gt_fail_not_regular (error);
  if (folder == NULL || !check_headroom (folder, min_bytes, draft->cancellable, error))
    return NULL;

  /* Nobody else may read it until it has the permissions of the file that it replaces. */
  draft->temporary = gt_temporary_new (folder, draft->replaced != NULL, draft->cancellable, error);
  if (draft->temporary == NULL)
    return NULL;
  draft->stream = draft->temporary->stream;
  return g_steal_pointer (&draft);
}

GtAtomicFile *
gt_atomic_file_new (GFile *file, guint64 min_bytes, const GtProgress *progress, GError **error)
{
  return draft_new (file, FALSE, min_bytes, progress, error);
}

GtAtomicFile *
gt_atomic_file_new_in_folder (GFile *file, const GtProgress *progress, GError **error)
{
  return draft_new (file, TRUE, 0, progress, error);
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
gt_atomic_file_close (GtAtomicFile *draft, GError **error)
{
  if (!gt_temporary_close (draft->temporary, draft->cancellable, error)
      || (draft->replaced != NULL && !sync_to_disk (draft->temporary->file, error)))
    return FALSE;
  if (draft->replaced != NULL)
    copy_permissions (draft->replaced, draft->temporary->file);
  return !g_cancellable_set_error_if_cancelled (draft->cancellable, error);
}

static gboolean
move (GtAtomicFile *draft, GError **error)
{
  return gt_temporary_move (draft->temporary, draft->target, error);
}

gboolean
gt_atomic_file_commit_set (GtAtomicFile *draft, const GPtrArray *parts, const GPtrArray *obsolete,
                           GError **error)
{
  if (!gt_atomic_file_close (draft, error))
    return FALSE;

  g_autoptr (GtLock) held = gt_temporary_lock ();
  guint n_moved = 0;
  while (n_moved < parts->len && move (parts->pdata[n_moved], error))
    n_moved++;
  if (n_moved < parts->len || !move (draft, error))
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
gt_atomic_file_commit (GtAtomicFile *draft, GError **error)
{
  static const GPtrArray none;

  return gt_atomic_file_commit_set (draft, &none, &none, error);
}

void
gt_atomic_file_free (GtAtomicFile *draft)
{
  g_clear_pointer (&draft->temporary, gt_temporary_free);
  g_clear_object (&draft->target);
  g_clear_object (&draft->replaced);
  g_free (draft);
}
