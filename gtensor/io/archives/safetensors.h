/* The safetensors format: the header's length in 8 bytes, the header as JSON, then the data. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/files/sink.h"

gboolean gt_safetensors_recognize (GBytes *head);

/* Fills in the entries and metadata of @archive from a file that was recognized. */
gboolean gt_safetensors_read (GtArchive *archive, GtSource *source, GError **error);

/* Whether the format can hold the names and dtypes of a snapshot. */
gboolean gt_safetensors_check (GtArchive *snapshot, GError **error);

/* Writes the metadata, and the entries from @first up to @end. */
gboolean gt_safetensors_write (GtArchive *snapshot, guint first, guint end, GtSink *sink,
                               GError **error);
