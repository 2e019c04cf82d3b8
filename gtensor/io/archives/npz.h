/* NumPy's .npz format: a ZIP file of .npy files. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/files/sink.h"

/* A file is a compression bomb if it unpacks to more than both of these. */
#define GT_NPZ_FREE_BYTES ((guint64) 1 << 30)
#define GT_NPZ_MAX_RATIO 256

#define GT_NPZ_MAX_MEMBERS (1 << 17)

gboolean gt_npz_recognize (GBytes *head);

/* Reads the members' headers, and leaves their elements packed. */
gboolean gt_npz_read (GtArchive *archive, GtSource *source, GError **error);

gboolean gt_npz_write (GtArchive *snapshot, gboolean is_deflated, GtSink *sink, GError **error);
