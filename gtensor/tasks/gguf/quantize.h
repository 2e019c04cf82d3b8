/* Turns a language model's hub folder into a GGUF file. */
#pragma once

#include "gtensor/base/progress.h"

/* GTensorWeightType documents these and shares their values. */
typedef enum
{
  GT_WEIGHTS_Q8_0,
  GT_WEIGHTS_Q4_0,
  GT_WEIGHTS_F16,
  GT_N_WEIGHT_TYPES
} GtWeightType;

/* @output is replaced atomically. Errors name the file that is at fault. */
gboolean gt_gguf_quantize (GFile *folder, GFile *output, GtWeightType type,
                           const GtProgress *progress, GError **error);
