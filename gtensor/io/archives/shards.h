/* Sharded safetensors: a JSON index whose "weight_map" names the file of each tensor. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/files/sink.h"

gboolean gt_shards_recognize (GBytes *head);

/* Opens the shards that @source names, and maps them if it is mapped. @index is its file. */
gboolean gt_shards_read (GtArchive *archive, GFile *index, GtSource *source,
                         const GtProgress *progress, GError **error);

/* Writes the shards beside @index, and then that. It sets the stream of @sink itself. */
gboolean gt_shards_write (GtArchive *snapshot, GFile *index, GtSink *sink, GError **error);
