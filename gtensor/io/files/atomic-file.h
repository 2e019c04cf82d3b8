/* A file that is written as a temporary one, and takes its name only once it is whole.
 *
 * g_file_replace() does not promise that. It writes in place if the file is new or has other links,
 * which would also spoil the archives that have it open. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/io/files/temporary.h"

typedef struct
{
  GOutputStream *stream; /* the temporary file's */
  GtTemporary *temporary;
  GFile *target;
  GFileInfo *replaced; /* NULL if there is no such file yet */
  GCancellable *cancellable;
} GtAtomicFile;

/* Fails at once if the file system has less free space than @min_bytes. A symbolic link is
 * followed, unless it leads to a blob of Hugging Face's cache: then the link is what is replaced.
 */
GtAtomicFile *gt_atomic_file_new (GFile *file, guint64 min_bytes, const GtProgress *progress,
                                  GError **error);

/* For a file that names others beside it. A link that leads out of its folder is replaced too. */
GtAtomicFile *gt_atomic_file_new_in_folder (GFile *file, const GtProgress *progress,
                                            GError **error);

/* Ends the writing. If it replaces a file, the data reaches the disk before it takes the name. */
gboolean gt_atomic_file_close (GtAtomicFile *self, GError **error);

/* Closes it, and gives it its name. */
gboolean gt_atomic_file_commit (GtAtomicFile *self, GError **error);

/* The same for the index of a set: first the closed files in @parts take their names, which must
 * be free, and afterwards the files in @obsolete are deleted. A failure or an exit leaves all of
 * that done, or none. */
gboolean gt_atomic_file_commit_set (GtAtomicFile *self, const GPtrArray *parts,
                                    const GPtrArray *obsolete, GError **error);

/* Deletes what was not committed. */
void gt_atomic_file_free (GtAtomicFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtAtomicFile, gt_atomic_file_free)
