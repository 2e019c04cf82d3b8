/* Sequences: lists of tensors of one dtype. */
#pragma once

#include "gtensor/core/value/container.h"
#include "gtensor/model/step.h"

/* Also the most iterations whose results a loop stacks up. */
#define GT_MAX_SEQUENCE_LENGTH (1 << 22)

static inline gboolean
gt_onnx_new_sequence (GtValue *sequence, GError **error)
{
  return gt_value_new_list (GT_TAG_TENSOR, NULL, 0, sequence, error);
}

gboolean gt_onnx_append (GtValue *sequence, const GtValue *tensor, GError **error);

/* Joins the tensors along @axis, which is a new one if @is_new_axis. */
GtTensor *gt_onnx_join (const GtValue *sequence, gint64 axis, gboolean is_new_axis, GError **error);

/* For operators that take any values. An input that is left out passes. */
gboolean gt_step_check_tag (const GtStep *step, int index, GtTag tag, GError **error);
