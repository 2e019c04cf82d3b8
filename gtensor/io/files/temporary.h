/* A file that nobody is to find unless it is moved into place.
 *
 * It has no name where the file system allows that, so that not even a kill leaves it behind. One
 * that has a name is deleted when the process exits. */
#pragma once

#include "gtensor/base/lock.h"

#include <gio/gio.h>

typedef struct
{
  GOutputStream *stream;
  /* How to reach it now: by @descriptor, or by @name once that is -1. */
  GFile *file;
  int descriptor;
  GFile *name;
} GtTemporary;

GtTemporary *gt_temporary_new (GFile *folder, gboolean is_private, GCancellable *cancellable,
                               GError **error);

/* Deletes it unless it was moved. */
void gt_temporary_free (GtTemporary *temporary);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTemporary, gt_temporary_free)

/* Closes the stream. */
gboolean gt_temporary_close (GtTemporary *temporary, GCancellable *cancellable, GError **error);

/* An exit waits while this is held, so that it cannot come between two steps that belong together.
 */
GtLock *gt_temporary_lock (void);

/* Replaces @target in one step. Needs that lock. */
gboolean gt_temporary_move (GtTemporary *temporary, GFile *target, GError **error);
