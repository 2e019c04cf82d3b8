/* A GGUF file's metadata as what config.json would hold. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/config-file.h"
#include "gtensor/tasks/gguf/architectures.h"

/* Fills in the object of @config, whose file is that of @archive. It fails, naming the file, for a
 * model that the networks would run wrongly. */
const GtGgufArchitecture *gt_gguf_read_config (GtArchive *archive, GtConfig *config,
                                               GError **error);
