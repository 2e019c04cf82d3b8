#include "gtensor/model/step.h"

extern const GtNodeOp gt_microsoft_attention[];
extern const GtNodeOp gt_microsoft_blocks[];
extern const GtNodeOp gt_microsoft_embedding[];
extern const GtNodeOp gt_microsoft_fused[];
extern const GtNodeOp gt_microsoft_gather_blocks[];
extern const GtNodeOp gt_microsoft_grouped_attention[];
extern const GtNodeOp gt_microsoft_lstm[];
extern const GtNodeOp gt_microsoft_qlinear[];
extern const GtNodeOp gt_onnx_activation[];
extern const GtNodeOp gt_onnx_attention[];
extern const GtNodeOp gt_onnx_control[];
extern const GtNodeOp gt_onnx_convolution[];
extern const GtNodeOp gt_onnx_creation[];
extern const GtNodeOp gt_onnx_elementwise[];
extern const GtNodeOp gt_onnx_experimental[];
extern const GtNodeOp gt_onnx_gated[];
extern const GtNodeOp gt_onnx_indexing[];
extern const GtNodeOp gt_onnx_integer_products[];
extern const GtNodeOp gt_onnx_linear_attention[];
extern const GtNodeOp gt_onnx_loss[];
extern const GtNodeOp gt_onnx_ngrams[];
extern const GtNodeOp gt_onnx_normalization[];
extern const GtNodeOp gt_onnx_optional[];
extern const GtNodeOp gt_onnx_packing[];
extern const GtNodeOp gt_onnx_pooling[];
extern const GtNodeOp gt_onnx_product[];
extern const GtNodeOp gt_onnx_quantization[];
extern const GtNodeOp gt_onnx_random[];
extern const GtNodeOp gt_onnx_rearrange[];
extern const GtNodeOp gt_onnx_recurrent[];
extern const GtNodeOp gt_onnx_reduction[];
extern const GtNodeOp gt_onnx_regions[];
extern const GtNodeOp gt_onnx_resize[];
extern const GtNodeOp gt_onnx_sampling[];
extern const GtNodeOp gt_onnx_scan[];
extern const GtNodeOp gt_onnx_selection[];
extern const GtNodeOp gt_onnx_sequence[];
extern const GtNodeOp gt_onnx_signal[];
extern const GtNodeOp gt_onnx_suppression[];
extern const GtNodeOp gt_onnx_views[];

/* clang-format off */
const GtNodeOp *const gt_onnx_families[] = {
  gt_onnx_activation,
  gt_onnx_attention,
  gt_onnx_control,
  gt_onnx_convolution,
  gt_onnx_creation,
  gt_onnx_elementwise,
  gt_onnx_experimental,
  gt_onnx_gated,
  gt_onnx_indexing,
  gt_onnx_integer_products,
  gt_onnx_linear_attention,
  gt_onnx_loss,
  gt_onnx_ngrams,
  gt_onnx_normalization,
  gt_onnx_optional,
  gt_onnx_packing,
  gt_onnx_pooling,
  gt_onnx_product,
  gt_onnx_quantization,
  gt_onnx_random,
  gt_onnx_rearrange,
  gt_onnx_recurrent,
  gt_onnx_reduction,
  gt_onnx_regions,
  gt_onnx_resize,
  gt_onnx_sampling,
  gt_onnx_scan,
  gt_onnx_selection,
  gt_onnx_sequence,
  gt_onnx_signal,
  gt_onnx_suppression,
  gt_onnx_views,
  gt_microsoft_attention,
  gt_microsoft_blocks,
  gt_microsoft_embedding,
  gt_microsoft_fused,
  gt_microsoft_gather_blocks,
  gt_microsoft_grouped_attention,
  gt_microsoft_lstm,
  gt_microsoft_qlinear,
  NULL,
};
/* clang-format on */
