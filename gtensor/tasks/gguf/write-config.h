/* A hub folder's config.json as GGUF's metadata. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/config-file.h"
#include "gtensor/tasks/gguf/architectures.h"

/* What converting the weights needs to know. */
typedef struct
{
  const GtGgufArchitecture *architecture;
  gint64 n_layers;
  gint64 sizes[GT_GGUF_N_SIZES];
  gboolean is_tied;
  /* For Gemma's norm of the queries, where their scale is not the one that GGUF implies. */
  double query_scale;
  /* Llama 3's scaling. The factor is 0 without it. */
  struct
  {
    double theta, factor, low_freq_factor, high_freq_factor, original_length;
  } rope;
} GtGgufNetwork;

/* Fails, naming the file, for a setting that GGUF cannot describe. It adds defaults to @config. */
gboolean gt_gguf_write_config (GtArchive *archive, GtConfig *config, GtGgufNetwork *network,
                               GError **error);
