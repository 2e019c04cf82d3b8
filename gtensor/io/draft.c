#include "gtensor/io/draft.h"

#include "gtensor/base/error.h"
#include "gtensor/io/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

/* As many as Linux follows. */
#define MAX_LINKS 40

#define TARGET_ATTRIBUTES                                                                          \
  "standard::type,standard::symlink-target,access::can-write,unix::mode,unix::uid,unix::gid"

/* The folder's own links are resolved first, since GFile would cancel ".." against its name. */
static GFile *
resolve_link (GFile *link, const char *target)
{
  g_autoptr (GFile) folder = g_file_get_parent (link);
  g_autofree char *real_path =
      gt_file_is_local (folder) ? realpath (g_file_peek_path (folder), NULL) : NULL;
  g_autoptr (GFile) real_folder =
      real_path != NULL ? g_file_new_for_path (real_path) : g_object_ref (folder);

  return g_file_resolve_relative_path (real_folder, target);
}

static gboolean
find_target (GtDraft *draft, GError **error)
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
      g_autoptr (GFile) link = draft->target;
      draft->target = resolve_link (link, link_target);
    }
  return gt_fail_with_errno (ELOOP, error);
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
check_room (GFile *folder, guint64 n_bytes, GCancellable *cancellable, GError **error)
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

GtDraft *
gt_draft_new (GFile *file, guint64 min_bytes, const GtProgress *progress, GError **error)
{
  g_autoptr (GtDraft) draft = g_new0 (GtDraft, 1);

  draft->target = g_object_ref (file);
  draft->cancellable = gt_progress_get_cancellable (progress);
  if (!find_target (draft, error)
      || (draft->replaced != NULL && !check_replaceable (draft->replaced, error)))
    return NULL;

  g_autoptr (GFile) folder = g_file_get_parent (draft->target);
  if (folder == NULL)
    gt_fail_not_regular (error);
  if (folder == NULL || !check_room (folder, min_bytes, draft->cancellable, error))
    return NULL;

  /* Not GLib's shared source, which repeats itself in forked children, or once it is seeded. */
  g_autoptr (GRand) entropy = g_rand_new ();
  g_autofree char *name =
      g_strdup_printf (".gtensor-%08x%08x", g_rand_int (entropy), g_rand_int (entropy));
  g_autoptr (GFile) temporary = g_file_get_child (folder, name);
  /* Nobody else may read it until it has the permissions of the file that it replaces. */
  draft->stream = (GOutputStream *) g_file_create (
      temporary, draft->replaced != NULL ? G_FILE_CREATE_PRIVATE : G_FILE_CREATE_NONE,
      draft->cancellable, error);
  if (draft->stream == NULL)
    return NULL;
  draft->temporary = g_steal_pointer (&temporary);
  return g_steal_pointer (&draft);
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
gt_draft_commit (GtDraft *draft, GError **error)
{
  if (!g_output_stream_close (draft->stream, draft->cancellable, error)
      || (draft->replaced != NULL && !sync_to_disk (draft->temporary, error)))
    return FALSE;
  if (draft->replaced != NULL)
    copy_permissions (draft->replaced, draft->temporary);

  /* The move itself cannot be cancelled, or its outcome would be unknown. */
  if (g_cancellable_set_error_if_cancelled (draft->cancellable, error)
      || !g_file_move (draft->temporary, draft->target,
                       G_FILE_COPY_OVERWRITE | G_FILE_COPY_NO_FALLBACK_FOR_MOVE, NULL, NULL, NULL,
                       error))
    return FALSE;
  g_clear_object (&draft->temporary);
  return TRUE;
}

void
gt_draft_free (GtDraft *draft)
{
  g_clear_object (&draft->stream);
  if (draft->temporary != NULL)
    g_file_delete (draft->temporary, NULL, NULL);
  g_clear_object (&draft->temporary);
  g_clear_object (&draft->target);
  g_clear_object (&draft->replaced);
  g_free (draft);
}
