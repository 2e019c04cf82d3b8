/* A hub folder's weights as GGUF's tensors. */
#pragma once

#include "gtensor/tasks/gguf/quantize.h"
#include "gtensor/tasks/gguf/write-config.h"

/* Adds the weights of @network in @source to the metadata in @archive, and writes the file. Only
 * one tensor is in memory at a time. Errors name the file that is at fault. */
gboolean gt_gguf_convert_weights (GtArchive *archive, GtArchive *source,
                                  const GtGgufNetwork *network, GtWeightType type, GFile *output,
                                  const GtProgress *progress, GError **error);
