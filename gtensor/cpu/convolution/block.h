/* A depthwise convolution with the pointwise ones around it, run a band of lines at a time, so that
 * the wide images between them never leave the cache. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"

static inline gboolean
gt_layer_is_block (const GtLayer *layer)
{
  return layer->depthwise != NULL || layer->expansion != NULL;
}

static inline const GtLayer *
gt_block_get_depthwise (const GtLayer *block)
{
  return block->depthwise ?: block;
}

/* Whether those images are large enough, and the weights small enough, for that to pay. */
gboolean gt_block_suits (const GtLayer *layer, GtInts input_sizes);

gboolean gt_block_run (const GtLayerJob *job, GError **error);
