/* A file that is written under a temporary name, and takes its own only once it is whole.
 *
 * g_file_replace() does not promise that. It writes in place if the file is new or has other links,
 * which would also truncate what tensors are mapped from. */
#pragma once

#include "gtensor/base/progress.h"

typedef struct
{
  GOutputStream *stream;
  GFile *temporary;
  GFile *target;
  GFileInfo *replaced; /* NULL if there is no such file yet */
  GCancellable *cancellable;
} GtDraft;

/* Fails at once if the file system has less room than @min_bytes. A symbolic link is followed. */
GtDraft *gt_draft_new (GFile *file, guint64 min_bytes, const GtProgress *progress, GError **error);

/* If it replaces a file, the data reaches the disk before it takes the name. */
gboolean gt_draft_commit (GtDraft *draft, GError **error);

/* Deletes what was not committed. */
void gt_draft_free (GtDraft *draft);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtDraft, gt_draft_free)
