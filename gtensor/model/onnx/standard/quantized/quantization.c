/* From reals to integers and back. */
#include "gtensor/cpu/integer/bytes.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/quantized/blocks.h"
#include "gtensor/ops/elementwise/quantize.h"
#include "gtensor/ops/normalization/channels.h"

enum
{
  INPUT,
  SCALE,
  ZERO_POINT
};

/* Input @index in a form that broadcasts to the node's first input. */
static GtTensor *
align_parameter (const GtStep *step, int index, GError **error)
{
  const GtTensor *input = gt_step_tensor (step, INPUT);
  GtTensor *parameter = gt_step_tensor (step, index);
  gint64 block_size = gt_node_get_int (step->node, "block_size", 0);
  gint64 axis = gt_node_get_int (step->node, "axis", 1);
  GtShape blocks;

  if (parameter == NULL || input->numel == 0)
    return gt_int_scalar (0, error);
  if (parameter->numel == 1)
    return parameter->rank == 0 ? gt_ref (parameter) : gt_reshape (parameter, GT_NO_INTS, error);
  if (!gt_dim_resolve (&axis, input->rank, error))
    return NULL;

  gint64 length = input->rank > 0 ? input->sizes[axis] : 1;
  if (block_size == 0)
    return gt_step_expect_sizes (step, index, GT_INTS (length), error)
               ? gt_channels_align (parameter, input->rank - (int) axis, error)
               : NULL;
  gt_shape_init (&blocks, gt_tensor_sizes (input));
  blocks.sizes[axis] = (length - 1) / block_size + 1;
  return gt_step_expect_sizes (step, index, gt_shape_sizes (&blocks), error)
             ? gt_spread_blocks (parameter, axis, block_size, length, error)
             : NULL;
}

static gboolean
read_scaling (GtScaling *scaling, const GtStep *step, GError **error)
{
  return gt_replace (&scaling->scales, align_parameter (step, SCALE, error))
         && gt_replace (&scaling->zero_points, align_parameter (step, ZERO_POINT, error));
}

/* @dtype stays as it is unless the attribute names one, which must be of @category. */
static gboolean
read_dtype (const GtNode *node, const char *name, GtCategory category, GtDType *dtype,
            GError **error)
{
  gint64 data_type = gt_node_get_int (node, name, 0);

  if (data_type == 0)
    return TRUE;
  *dtype = gt_onnx_4_bit_dtype (data_type) ?: gt_onnx_dtype (data_type, error);
  if (*dtype != GT_DTYPE_NONE && gt_dtype_category (*dtype) != category)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” cannot be %s"), name, gt_dtype_name (*dtype));
  return *dtype != GT_DTYPE_NONE;
}

static gboolean
prepare_scaling (GtNode *node, GError **error)
{
  const GtEdge *zero_point = gt_node_input (node, ZERO_POINT);
  GtDType dtype;

  if (node->inputs[INPUT]->is_4_bit || (zero_point != NULL && zero_point->is_4_bit)
      || gt_onnx_4_bit_dtype (gt_node_get_int (node, "output_dtype", 0)) != GT_DTYPE_NONE)
    gt_node_add_int (node, "bits", 4);
  return gt_node_expect_at_least (node, "block_size", 0, error)
         && read_dtype (node, "output_dtype", *(const GtCategory *) node->op->data, &dtype, error)
         && read_dtype (node, "precision", GT_CATEGORY_FLOAT, &dtype, error);
}

static gboolean
saturate_to_4_bits (GtTensor **levels, GError **error)
{
  gint64 lowest = (*levels)->dtype == GT_INT8 ? -8 : 0;
  g_autoptr (GtTensor) bound = gt_int_scalar (lowest, error);

  return bound != NULL && gt_rewrite (levels, &gt_op_maximum, bound, error)
         && gt_replace (&bound, gt_int_scalar (lowest + 15, error))
         && gt_rewrite (levels, &gt_op_minimum, bound, error);
}

static gboolean
run_quantize (GtStep *step, GError **error)
{
  GtTensor *zero_point = gt_step_tensor (step, ZERO_POINT);
  GtDType dtype = zero_point != NULL ? zero_point->dtype : GT_UINT8;
  GtDType precision = gt_step_tensor (step, SCALE)->dtype;
  g_autoptr (GtTensor) input = gt_ref (gt_step_tensor (step, INPUT));
  g_auto (GtScaling) scaling = { NULL };

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL }, { GT_ANY_REAL }, { GT_ANY_INTEGER }),
                       error)
      || !read_dtype (step->node, "output_dtype", GT_CATEGORY_INTEGER, &dtype, error)
      || !read_dtype (step->node, "precision", GT_CATEGORY_FLOAT, &precision, error)
      || !read_scaling (&scaling, step, error))
    return FALSE;
  if (zero_point != NULL && zero_point->dtype != dtype)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“output_dtype” is %s, but the zero point is %s"),
                    gt_dtype_name (dtype), gt_dtype_name (zero_point->dtype));

  /* A quotient of 16-bit floats is rounded to one before it is rounded to an integer. */
  if (gt_dtype_for_compute (precision) != precision
      && !(gt_replace (&input, gt_cast (input, precision, error))
           && gt_replace (&scaling.scales, gt_cast (scaling.scales, precision, error))
           && gt_rewrite (&input, &gt_op_div, scaling.scales, error)
           && gt_replace (&scaling.scales, gt_real_scalar (1, error))))
    return FALSE;
  scaling.precision = gt_dtype_for_compute (precision) == GT_FLOAT32 ? GT_FLOAT32 : GT_FLOAT64;
  return gt_replace (&input, gt_quantize_linear (input, &scaling, dtype, error))
         && (gt_node_get_int (step->node, "bits", 0) != 4 || saturate_to_4_bits (&input, error))
         && gt_step_give (step, 0, g_steal_pointer (&input));
}

static gboolean
run_dequantize (GtStep *step, GError **error)
{
  GtDType dtype = gt_step_tensor (step, SCALE)->dtype;
  g_auto (GtScaling) scaling = { NULL };

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_INTEGER }, { GT_ANY_FLOAT }, { GT_ANY_INTEGER }),
                       error)
      || !gt_step_expect_dtype_of (step, ZERO_POINT, INPUT, error)
      || !read_dtype (step->node, "output_dtype", GT_CATEGORY_FLOAT, &dtype, error)
      || !read_scaling (&scaling, step, error))
    return FALSE;
  scaling.precision = gt_dtype_for_compute (dtype);
  return gt_step_give (step, 0,
                       gt_dequantize_linear (gt_step_tensor (step, INPUT), &scaling, dtype, error));
}

static gboolean
run_dynamic_quantize (GtStep *step, GError **error)
{
  GtByteScale scale;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
      || !gt_step_give (step, 0,
                        gt_bytes_quantize_dynamic (gt_step_tensor (step, INPUT), &scale, error)))
    return FALSE;
  return gt_step_give (step, 1, gt_number_new (GT_FLOAT32, scale.scale, error))
         && gt_step_give (step, 2, gt_number_new (GT_UINT8, scale.zero_point, error));
}

const GtNodeOp gt_onnx_quantization[] = {
  { "QuantizeLinear", .since = 10, .n_inputs = 2, .n_optional_inputs = 1, .run = run_quantize,
    .data = &(const GtCategory){ GT_CATEGORY_INTEGER }, .prepare = prepare_scaling,
    .flags = GT_NODE_TAKES_4_BITS,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("block_size", INT),
                   GT_OPTIONAL ("output_dtype", INT), GT_OPTIONAL ("precision", INT),
                   GT_OPTIONAL ("saturate", INT)) },
  { "DequantizeLinear", .since = 10, .n_inputs = 2, .n_optional_inputs = 1, .run = run_dequantize,
    .data = &(const GtCategory){ GT_CATEGORY_FLOAT }, .prepare = prepare_scaling,
    .flags = GT_NODE_TAKES_4_BITS,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("block_size", INT),
                   GT_OPTIONAL ("output_dtype", INT)) },
  { "DynamicQuantizeLinear", .since = 11, .n_inputs = 1, .n_extra_outputs = 2,
    .run = run_dynamic_quantize },
  { NULL },
};
