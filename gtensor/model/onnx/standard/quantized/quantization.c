/* From reals to integers and back. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/quantize-rows.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/elementwise/quantize.h"
#include "gtensor/ops/normalization/channels.h"

enum
{
  INPUT,
  SCALE,
  ZERO_POINT
};

/* Repeats each index of @axis @block_size times, up to @length. */
static GtTensor *
spread_blocks (GtTensor *parameter, gint64 axis, gint64 block_size, gint64 length, GError **error)
{
  g_autoptr (GtTensor) blocks = gt_tensor_new (GT_INT64, GT_INTS (length), error);

  if (blocks == NULL)
    return NULL;
  for (gint64 i = 0; i < length; i++)
    ((gint64 *) gt_tensor_data (blocks))[i] = i / block_size;
  return gt_index_select (parameter, axis, blocks, error);
}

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
             ? spread_blocks (parameter, axis, block_size, length, error)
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
  *dtype = gt_onnx_dtype (data_type, error);
  if (*dtype != GT_DTYPE_NONE && gt_dtype_category (*dtype) != category)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” cannot be %s"), name, gt_dtype_name (*dtype));
  return *dtype != GT_DTYPE_NONE;
}

static gboolean
prepare_scaling (GtNode *node, GError **error)
{
  GtDType dtype;

  return gt_node_expect_at_least (node, "block_size", 0, error)
         && read_dtype (node, "output_dtype", *(const GtCategory *) node->op->data, &dtype, error)
         && read_dtype (node, "precision", GT_CATEGORY_FLOAT, &dtype, error);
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
  return gt_step_give (step, 0, gt_quantize_linear (input, &scaling, dtype, error));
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
  g_autoptr (GtTensor) input =
      gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
          ? gt_cpu_contiguous (gt_step_tensor (step, INPUT), GT_FLOAT32, error)
          : NULL;
  g_auto (GtScaling) scaling = { .precision = GT_FLOAT32 };
  float range[2] = { 0, 0 };
  gint32 zero_point;

  if (input == NULL || !gt_replace (&scaling.scales, gt_tensor_new (GT_FLOAT32, GT_NO_INTS, error))
      || !gt_replace (&scaling.zero_points, gt_tensor_new (GT_UINT8, GT_NO_INTS, error)))
    return FALSE;

  GT_ISA_SELECT (gt_kernel_quantize_rows)
      ->widen_range (range, gt_tensor_data (input), input->numel);
  gt_quantize_fit_range (range, gt_tensor_data (scaling.scales), &zero_point);
  *(guint8 *) gt_tensor_data (scaling.zero_points) = (guint8) zero_point;
  return gt_step_give (step, 0, gt_quantize_linear (input, &scaling, GT_UINT8, error))
         && gt_step_give (step, 1, gt_ref (scaling.scales))
         && gt_step_give (step, 2, gt_ref (scaling.zero_points));
}

const GtNodeOp gt_onnx_quantization[] = {
  { "QuantizeLinear", .since = 10, .n_inputs = 2, .n_optional_inputs = 1, .run = run_quantize,
    .data = &(const GtCategory){ GT_CATEGORY_INTEGER }, .prepare = prepare_scaling,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("block_size", INT),
                   GT_OPTIONAL ("output_dtype", INT), GT_OPTIONAL ("precision", INT),
                   GT_OPTIONAL ("saturate", INT)) },
  { "DequantizeLinear", .since = 10, .n_inputs = 2, .n_optional_inputs = 1, .run = run_dequantize,
    .data = &(const GtCategory){ GT_CATEGORY_FLOAT }, .prepare = prepare_scaling,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("block_size", INT),
                   GT_OPTIONAL ("output_dtype", INT)) },
  { "DynamicQuantizeLinear", .since = 11, .n_inputs = 1, .n_extra_outputs = 2,
    .run = run_dynamic_quantize },
  { NULL },
};
