/* The GGUF format: typed metadata, a list of tensors, and their data. A large model may be split
 * into parts, each of which is such a file. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/config-file.h"

#define GT_GGUF_SIGNATURE "GGUF"
#define GT_GGUF_MAX_TENSORS (1 << 17)

/* Whether @file has the name of a GGUF file, or is local and starts as one. */
gboolean gt_gguf_recognize_file (GFile *file);

/* Fills in the entries and metadata of @archive from one file that has the signature. */
gboolean gt_gguf_read_part (GtArchive *archive, GtSource *source, GError **error);

/* The same, with the other parts if it is one of several. They lie beside @file, which may be NULL.
 */
gboolean gt_gguf_read (GtArchive *archive, GFile *file, GtSource *source,
                       const GtProgress *progress, GError **error);

/* What the offsets of the data are multiples of. 0 if the metadata has a wrong value for it. */
gsize gt_gguf_get_alignment (const GtArchive *archive, GError **error);

/* Whether the format can hold the dtypes of a snapshot. Counts the bytes of their data. */
gboolean gt_gguf_check (GtArchive *snapshot, guint64 *n_bytes, GError **error);

/* Writes the metadata of @described, and the entries of @snapshot from @first up to @end. */
gboolean gt_gguf_write (const GtArchive *described, GtArchive *snapshot, guint first, guint end,
                        GtSink *sink, GError **error);

/* The steps of that, for tensors that are made one at a time. The header needs only the layouts. */
gboolean gt_gguf_write_header (const GtArchive *described, const GtArchive *snapshot, guint first,
                               guint end, GtSink *sink, GError **error);
gboolean gt_gguf_write_entry (GtArchive *snapshot, GtArchiveEntry *entry, GtSink *sink,
                              GError **error);

/* Writes parts that are named after @file. It sets the stream of @sink itself. */
gboolean gt_gguf_write_parts (GtArchive *snapshot, GFile *file, GtSink *sink, GError **error);

/* Gives @settings the metadata whose keys start with @prefix. An
 * array's elements are left out, so it is a wrong value for every getter. @file may be NULL. */
gboolean gt_gguf_get_settings (GtConfig *settings, const GtArchive *archive, GFile *file,
                               const char *prefix, GError **error);
