/* The architectures that run from a config.json and safetensors weights.
 *
 * Each becomes a model with the inputs and outputs of its usual ONNX export, so the same passes
 * fuse and pack it, and a task cannot tell the two apart. */
#pragma once

#include "gtensor/io/config-file.h"
#include "gtensor/model/model.h"

typedef enum
{
  /* From input_ids, attention_mask and perhaps token_type_ids to last_hidden_state. */
  GT_TEXT_ENCODER,
  /* From the same to logits. */
  GT_TEXT_CLASSIFIER,
  /* From pixel_values to logits. */
  GT_IMAGE_CLASSIFIER,
  /* These three run only from ONNX files. */
  GT_OBJECT_DETECTOR,
  GT_IMAGE_FILTER,
  GT_VOICE,
} GtNetworkRole;

gboolean gt_network_is_known (JsonObject *config);

/* For a known architecture. */
gboolean gt_network_check_role (const GtConfig *config, GtNetworkRole role, GError **error);

/* What @config calls its architecture, in transformers' words or timm's. May be NULL. */
const char *gt_network_get_name (JsonObject *config);

/* The most tokens that a text network has positions for, or 0 if @config does not say. */
gint64 gt_network_get_max_tokens (GtConfig *config);

/* @weights is a safetensors file or an index of shards. Errors name the file that is at fault. */
GtModel *gt_network_load (GtConfig *config, GFile *weights, GtNetworkRole role,
                          const GtProgress *progress, GError **error);
