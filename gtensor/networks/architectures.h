/* Each family's file has a table of the architectures that it builds. */
#pragma once

#include "gtensor/networks/layers.h"

typedef struct
{
  /* A regular expression for transformers' "model_type", or for timm's "architecture". */
  const char *name;
  void (*build) (GtNet *net, gconstpointer variant);
  gconstpointer variant;
} GtArchitecture;

/* Each ends with a row of no name. */
extern const GtArchitecture gt_bert_family[];
extern const GtArchitecture gt_resnet_family[];
extern const GtArchitecture gt_vit_family[];

/* The row of the position table that the first token takes. */
gint64 gt_bert_get_first_position (GtConfig *config);
