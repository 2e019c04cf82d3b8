/* A file as it was when it was opened, to read parts of at any time and on any thread.
 *
 * A local one is not mapped unless the caller asks, since another program could then change what
 * was read, or kill the process by truncating it. Errors do not name the file. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/storage.h"

#include <sys/stat.h>

#define GT_SOURCE_HEAD_BYTES 256

typedef struct
{
  gsize offset;
  gsize n_bytes;
} GtExtent;

typedef struct
{
  GtObject object;
  gsize n_bytes;
  /* The first bytes, which tell the format. */
  GBytes *head;

  /* All of the bytes if they are in memory, and whether tensors may share them, with @flags. */
  GBytes *contents;
  gboolean is_shared;
  GtStorageFlags flags;

  /* Or else a local file, which @descriptor keeps from vanishing. Where descriptors are scarce it
   * is -1, and @anchor does that: a mapping that only the kernel ever reads. */
  char *path;
  struct stat status;
  int descriptor;
  GBytes *anchor;
} GtSource;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtSource, gt_unref)

/* A file that is not local is read into memory. */
GtSource *gt_source_open (GFile *file, const GtProgress *progress, GError **error);

/* Shares a private mapping of a local file. Writes to it never reach the file. */
GtSource *gt_source_map (GFile *file, GError **error);

/* Shares @bytes, read-only. */
GtSource *gt_source_new_from_bytes (GBytes *bytes);

/* Fails if the file has been written to. It may have been renamed, replaced or deleted. */
gboolean gt_source_check (GtSource *source, GError **error);

/* These copy an extent, and fail as gt_source_check() does. */
gboolean gt_source_read (GtSource *source, GtExtent extent, gpointer buffer,
                         const GtProgress *progress, GError **error);
GtStorage *gt_source_read_storage (GtSource *source, GtExtent extent, const GtProgress *progress,
                                   GError **error);
GBytes *gt_source_read_bytes (GtSource *source, GtExtent extent, const GtProgress *progress,
                              GError **error);
