/* Archives from and to files and bytes, in whichever format. Errors name the file. */
#pragma once

#include "gtensor/io/archives/archive.h"

typedef enum
{
  /* Each tensor is read when it is asked for. */
  GT_OPEN_LAZY,
  /* All are read at once. */
  GT_OPEN_EAGER,
  /* Tensors share a mapping of the file, which must be local. */
  GT_OPEN_MAPPED,
} GtOpenMode;

/* The content decides the format. */
GtArchive *gt_archive_open (GFile *file, GtOpenMode mode, const GtProgress *progress,
                            GError **error);

/* Its tensors are read-only. */
GtArchive *gt_archive_open_bytes (GBytes *contents, GError **error);

/* These consume the tensors of @snapshot, so it can be written only once. */
gboolean gt_archive_save (GtArchive *snapshot, GFile *file, GtFormat format,
                          const GtProgress *progress, GError **error);
GBytes *gt_archive_to_bytes (GtArchive *snapshot, GtFormat format, GError **error);
