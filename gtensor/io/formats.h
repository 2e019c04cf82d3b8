/* Archives from and to files and bytes, in whichever format. Errors name the file. */
#pragma once

#include "gtensor/io/archive.h"

/* The content decides the format. With @is_eager it also makes the tensors. */
GtArchive *gt_archive_open (GFile *file, gboolean is_eager, const GtProgress *progress,
                            GError **error);

/* Its tensors are read-only. */
GtArchive *gt_archive_open_bytes (GBytes *contents, GError **error);

/* These use up a snapshot. */
gboolean gt_archive_save (GtArchive *snapshot, GFile *file, GtFormat format,
                          const GtProgress *progress, GError **error);
GBytes *gt_archive_to_bytes (GtArchive *snapshot, GtFormat format, GError **error);
