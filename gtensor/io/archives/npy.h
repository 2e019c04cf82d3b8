/* NumPy's .npy format: a signature, a version, a header that is a Python dict, then the data. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/files/sink.h"

#define GT_NPY_SIGNATURE "\x93NUMPY"
/* The bytes that hold the header's length. No valid file is shorter. */
#define GT_NPY_PREFIX_BYTES 12
#define GT_NPY_MAX_HEADER_BYTES (1 << 20)

/* Where the data starts, or 0 on failure. @prefix begins a file of @file_size bytes. */
gsize gt_npy_find_data (const char *prefix, guint64 file_size, GError **error);

/* Parses the header into @entry. It reads no elements. */
gboolean gt_npy_read_header (GtArchiveEntry *entry, const char *header, guint64 file_size,
                             GError **error);

gboolean gt_npy_read (GtArchive *archive, GtSource *source, GError **error);

/* Whether .npy and .npz can hold the dtypes and the metadata of a snapshot. */
gboolean gt_npy_check (GtArchive *snapshot, GError **error);

/* The whole header, for row-major, little-endian data. */
GString *gt_npy_print_header (const GtFileLayout *layout);

/* Writes the only entry. */
gboolean gt_npy_write (GtArchive *snapshot, GtSink *sink, GError **error);
