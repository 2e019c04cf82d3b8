#include "gtensor/io/files/temporary.h"

#include "gtensor/io/files/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

/* The holder of the lock may be the very thread that exits, from a signal handler. */
#define MAX_EXIT_WAIT_MS 5000

static GtLock lock;
/* The names that exist on disk. */
static GSList *names;

static void
forget_names (void)
{
  names = NULL;
}

/* A child's exit must leave the parent's files alone. */
__attribute__ ((constructor)) static void
forget_names_after_forks (void)
{
  pthread_atfork (NULL, NULL, forget_names);
}

/* This never unlocks, so saves on other threads can create no more files. Its priority therefore
 * runs it after any code of the host that saves at exit. */
__attribute__ ((destructor (101))) static void
delete_names_at_exit (void)
{
  for (int waited_ms = 0; !gt_try_lock (&lock); waited_ms++)
    if (waited_ms < MAX_EXIT_WAIT_MS)
      g_usleep (G_TIME_SPAN_MILLISECOND);
    else
      return;
  for (GSList *name = names; name != NULL; name = name->next)
    g_file_delete (name->data, NULL, NULL);
}

GtLock *
gt_temporary_lock (void)
{
  return gt_lock (&lock);
}

static GFile *
invent_name (GFile *folder)
{
  /* GLib's global generator would repeat names in forked children, or once the host seeds it. */
  g_autoptr (GRand) entropy = g_rand_new ();
  g_autofree char *name =
      g_strdup_printf (".gtensor-%08x%08x", g_rand_int (entropy), g_rand_int (entropy));

  return g_file_get_child (folder, name);
}

/* The file has its name now. Needs the lock. */
static void
record_name (GtTemporary *temporary)
{
  names = g_slist_prepend (names, temporary->name);
  g_set_object (&temporary->file, temporary->name);
  if (temporary->descriptor >= 0)
    close (temporary->descriptor);
  temporary->descriptor = -1;
}

static gboolean
create_nameless (GtTemporary *temporary, GFile *folder, gboolean is_private)
{
  if (gt_file_is_local (folder))
    temporary->descriptor = open (g_file_peek_path (folder), O_TMPFILE | O_WRONLY | O_CLOEXEC,
                                  is_private ? 0600 : 0666);
  if (temporary->descriptor < 0)
    return FALSE;

  /* Only through this path can it be given a name later, so opening it also tests that. */
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", temporary->descriptor);
  temporary->file = g_file_new_for_path (path);
  temporary->stream =
      (GOutputStream *) g_file_append_to (temporary->file, G_FILE_CREATE_NONE, NULL, NULL);
  return temporary->stream != NULL;
}

GtTemporary *
gt_temporary_new (GFile *folder, gboolean is_private, GCancellable *cancellable, GError **error)
{
  g_autoptr (GtTemporary) temporary = g_new0 (GtTemporary, 1);

  temporary->descriptor = -1;
  temporary->name = invent_name (folder);
  if (create_nameless (temporary, folder, is_private))
    return g_steal_pointer (&temporary);

  g_autoptr (GtLock) held = gt_temporary_lock ();
  temporary->stream = (GOutputStream *) g_file_create (
      temporary->name, is_private ? G_FILE_CREATE_PRIVATE : G_FILE_CREATE_NONE, cancellable, error);
  if (temporary->stream == NULL)
    return NULL;
  record_name (temporary);
  return g_steal_pointer (&temporary);
}

void
gt_temporary_free (GtTemporary *temporary)
{
  g_clear_object (&temporary->stream);
  if (temporary->descriptor >= 0)
    close (temporary->descriptor);
  if (temporary->file == temporary->name)
    {
      g_autoptr (GtLock) held = gt_temporary_lock ();

      g_file_delete (temporary->name, NULL, NULL);
      names = g_slist_remove (names, temporary->name);
    }
  g_clear_object (&temporary->file);
  g_object_unref (temporary->name);
  g_free (temporary);
}

/* Needs the lock. */
static gboolean
give_name (GtTemporary *temporary, GError **error)
{
  if (temporary->descriptor < 0)
    return TRUE;
  if (linkat (AT_FDCWD, g_file_peek_path (temporary->file), AT_FDCWD,
              g_file_peek_path (temporary->name), AT_SYMLINK_FOLLOW)
      != 0)
    return gt_fail_with_errno (errno, error);
  record_name (temporary);
  return TRUE;
}

gboolean
gt_temporary_close (GtTemporary *temporary, GCancellable *cancellable, GError **error)
{
  if (!g_output_stream_close (temporary->stream, cancellable, error))
    return FALSE;
  if (temporary->descriptor < 0 || !gt_descriptor_is_scarce (temporary->descriptor))
    return TRUE;

  /* Give it a name to free the descriptor, since it may be one of hundreds of shards. */
  g_autoptr (GtLock) held = gt_temporary_lock ();
  return give_name (temporary, error);
}

gboolean
gt_temporary_move (GtTemporary *temporary, GFile *target, GError **error)
{
  /* This cannot be cancelled, or its outcome would be unknown. */
  if (!give_name (temporary, error)
      || !g_file_move (temporary->name, target,
                       G_FILE_COPY_OVERWRITE | G_FILE_COPY_NO_FALLBACK_FOR_MOVE, NULL, NULL, NULL,
                       error))
    return FALSE;
  names = g_slist_remove (names, temporary->name);
  g_clear_object (&temporary->file);
  return TRUE;
}
