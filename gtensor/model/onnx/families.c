#include "gtensor/model/step.h"

extern const GtNodeOp gt_onnx_convolution[];
extern const GtNodeOp gt_onnx_normalization[];
extern const GtNodeOp gt_onnx_pooling[];

/* clang-format off */
const GtNodeOp *const gt_onnx_families[] = {
  gt_onnx_convolution,
  gt_onnx_normalization,
  gt_onnx_pooling,
  NULL,
};
/* clang-format on */
