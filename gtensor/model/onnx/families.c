#include "gtensor/model/step.h"


/* clang-format off */
const GtNodeOp *const gt_onnx_families[] = {
  NULL,
};
/* clang-format on */
