/* GGUF's metadata as GVariants. g_tensor_archive_set_metadata_value() lists the types. */
#pragma once

#include "gtensor/io/archives/gguf/header.h"
#include "gtensor/io/archives/gguf/string-arrays.h"

/* Keys, and arrays within arrays. */
#define GT_GGUF_MAX_VALUES 8192
#define GT_GGUF_MAX_NESTING 8

/* Reads a value's type, and the value. It is not floating. NULL on failure. @key is for errors. */
GVariant *gt_gguf_read_value (GtGgufReader *reader, const char *key);

void gt_gguf_write_value (GtGgufWriter *writer, const char *key, GVariant *value);

/* Whether a file can hold it. */
gboolean gt_gguf_check_value (const char *key, GVariant *value, GError **error);
