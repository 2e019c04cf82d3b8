/* Sharded safetensors: a JSON index whose "weight_map" names the file of each tensor. */
#pragma once

#include "gtensor/io/archive.h"
#include "gtensor/io/sink.h"

gboolean gt_shards_recognize (GBytes *contents);

/* Opens the shards that @contents, which were read from @index, name. */
gboolean gt_shards_read (GtArchive *archive, GFile *index, GBytes *contents,
                         const GtProgress *progress, GError **error);

/* Writes the shards beside @index, and then that. It sets the stream of @sink itself. */
gboolean gt_shards_write (GtArchive *snapshot, GFile *index, GtSink *sink, GError **error);
