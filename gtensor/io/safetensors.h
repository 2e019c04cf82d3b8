/* The safetensors format: the header's length in 8 bytes, the header as JSON, then the data. */
#pragma once

#include "gtensor/io/archive.h"

#define GT_SAFETENSORS_MAX_HEADER_BYTES (32 << 20)
#define GT_SAFETENSORS_MAX_NESTING 32

/* Fills in the entries and metadata of @archive from its contents. */
gboolean gt_safetensors_read (GtArchive *archive, GError **error);
