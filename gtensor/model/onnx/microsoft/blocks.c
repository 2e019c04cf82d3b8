/* Products with weights of a few bits that have a scale for each block. */
#include "gtensor/model/onnx/microsoft/blocks.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/model/onnx/standard/quantized/blocks.h"

#include <string.h>

#define MIN_BLOCK 16
/* The accuracy level that lets the input be rounded to int8. */
#define INT8_ACCURACY 4

/* bitsandbytes' FP4 and NF4. */
static const float bnb4_tables[2][16] = {
  { 0, 1 / 192.0F, 2 / 3.0F, 1, 1 / 3.0F, 0.5F, 1 / 6.0F, 0.25F, -0.0F, -1 / 192.0F, -2 / 3.0F, -1,
    -1 / 3.0F, -0.5F, -1 / 6.0F, -0.25F },
  { -1, -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F, 0,
    0.0795802996F, 0.160930201F, 0.246112302F, 0.337915242F, 0.440709829F, 0.562617004F,
    0.722956836F, 1 },
};

static gboolean
is_bnb4 (const GtNode *node)
{
  return node->op->data == bnb4_tables;
}

/* Input @index with @sizes, whatever sizes the file gives those elements. */
static GtTensor *
read_as (const GtNode *node, GtTensor *const *inputs, int index, GtDType dtype, GtInts sizes,
         GError **error)
{
  GtTensor *given = inputs[index];

  if (!gt_sizes_check (sizes, error))
    return NULL;
  if (given->dtype != dtype || given->numel != gt_ints_product (sizes))
    return gt_fail_null (error, given->dtype != dtype ? GT_ERROR_DTYPE : GT_ERROR_SHAPE,
                         _ ("“%s” must hold %s %s, not %s %s"), node->inputs[index]->name,
                         gt_dtype_name (dtype), GT_TEXT (sizes), gt_dtype_name (given->dtype),
                         GT_SIZES_TEXT (given));

  g_autoptr (GtTensor) dense = gt_cpu_contiguous (given, dtype, error);
  return dense != NULL ? gt_reshape (dense, sizes, error) : NULL;
}

static GtDType
get_float_dtype (GtTensor *const *inputs)
{
  GtDType dtype = inputs[GT_NBIT_SCALES]->dtype;

  return gt_dtype_for_compute (dtype) == GT_FLOAT32 ? dtype : GT_FLOAT32;
}

static gboolean
read_linear (const GtNode *node, GtTensor *const *inputs, GtNbitMatrix *m, GError **error)
{
  gint64 n_blocks = gt_ceil_div (m->n_channels, m->block_length);
  GtInts blocks = GT_INTS (m->n_outputs, n_blocks);
  GtDType dtype = get_float_dtype (inputs);
  const GtTensor *zero_points = inputs[GT_NBIT_ZERO_POINTS];
  g_autoptr (GtTensor) bias = NULL;

  m->zero_point = 1 << (m->bits - 1);
  m->may_round_input = gt_node_get_int (node, "accuracy_level", 0) == INT8_ACCURACY;
  if (!gt_replace (&m->levels,
                   read_as (node, inputs, GT_NBIT_LEVELS, GT_UINT8,
                            GT_INTS (m->n_outputs, n_blocks * (m->block_length * m->bits / 8)),
                            error))
      || !gt_replace (&m->scales, read_as (node, inputs, GT_NBIT_SCALES, dtype, blocks, error))
      || (inputs[GT_NBIT_BIAS] != NULL
          && !gt_replace (
              &bias, read_as (node, inputs, GT_NBIT_BIAS, dtype, GT_INTS (m->n_outputs), error))))
    return FALSE;
  if (zero_points == NULL)
    return TRUE;
  if (zero_points->dtype != GT_UINT8)
    return gt_replace (&m->zero_points,
                       read_as (node, inputs, GT_NBIT_ZERO_POINTS, dtype, blocks, error));
  return gt_replace (&m->zero_points,
                     read_as (node, inputs, GT_NBIT_ZERO_POINTS, GT_UINT8,
                              GT_INTS (m->n_outputs, gt_ceil_div (n_blocks * m->bits, 8)), error))
         && gt_replace (&m->zero_points, gt_unpack_rows (m->zero_points, n_blocks, m->bits, error));
}

/* Its blocks run on from row to row, so ours are the longest that lie within both. Its first level
 * is in the high bits of a byte. */
static gboolean
read_bnb4 (const GtNode *node, GtTensor *const *inputs, GtNbitMatrix *m, GError **error)
{
  gint64 count = m->n_outputs * m->n_channels, given_length = m->block_length;

  while (m->n_channels % m->block_length != 0)
    m->block_length /= 2;
  m->table = bnb4_tables[gt_node_get_int (node, "quant_type", 0)];
  if (!gt_replace (&m->levels, read_as (node, inputs, GT_NBIT_LEVELS, GT_UINT8,
                                        GT_INTS ((count + 1) / 2), error))
      || !gt_replace (&m->levels, gt_cpu_clone (m->levels, GT_UINT8, error))
      || !gt_replace (&m->scales, read_as (node, inputs, GT_NBIT_SCALES, get_float_dtype (inputs),
                                           GT_INTS (gt_ceil_div (count, given_length)), error))
      || !gt_replace (&m->scales, gt_spread_blocks (m->scales, 0, given_length / m->block_length,
                                                    count / m->block_length, error))
      || !gt_replace (&m->scales, gt_reshape (m->scales, GT_INTS (m->n_outputs, -1), error)))
    return FALSE;

  guint8 *bytes = gt_tensor_data (m->levels);
  for (gint64 i = 0, end = m->levels->numel; i < end; i++)
    bytes[i] = (guint8) (bytes[i] << 4 | bytes[i] >> 4);
  m->is_packed = m->block_length >= MIN_BLOCK;
  return (m->is_packed || gt_replace (&m->levels, gt_unpack_rows (m->levels, count, 4, error)))
         && gt_replace (&m->levels, gt_reshape (m->levels, GT_INTS (m->n_outputs, -1), error));
}

gboolean
gt_onnx_read_nbit_matrix (const GtNode *node, GtTensor *const *inputs, GtNbitMatrix *matrix,
                          GError **error)
{
  *matrix = (GtNbitMatrix){
    .n_outputs = gt_node_get_int (node, "N", 0),
    .n_channels = gt_node_get_int (node, "K", 0),
    .bits = (int) gt_node_get_int (node, "bits", 4),
    .block_length = gt_node_get_int (node, "block_size", 0),
    .is_packed = TRUE,
  };
  return (is_bnb4 (node) ? read_bnb4 : read_linear) (node, inputs, matrix, error);
}

static GtTensor *
new_table (const float *values, GError **error)
{
  GtTensor *table = gt_tensor_new (GT_FLOAT32, GT_INTS (16), error);

  if (table != NULL)
    memcpy (gt_tensor_data (table), values, gt_tensor_n_bytes (table));
  return table;
}

/* A parameter for each weight. @groups, if there are any, name the block of each channel. */
static GtTensor *
spread (const GtNbitMatrix *m, GtTensor *parameter, GtTensor *groups, GError **error)
{
  g_autoptr (GtTensor) floats = gt_cast (parameter, GT_FLOAT32, error);

  if (floats == NULL)
    return NULL;
  return groups != NULL ? gt_index_select (floats, 1, groups, error)
                        : gt_spread_blocks (floats, 1, m->block_length, m->n_channels, error);
}

static GtTensor *
dequantize (const GtNbitMatrix *m, GtTensor *groups, GError **error)
{
  g_autoptr (GtTensor) weights =
      m->is_packed ? gt_unpack_rows (m->levels, m->n_channels, m->bits, error) : gt_ref (m->levels);
  g_autoptr (GtTensor) other = weights == NULL    ? NULL
                               : m->table != NULL ? new_table (m->table, error)
                               : m->zero_points != NULL
                                   ? spread (m, m->zero_points, groups, error)
                                   : gt_number_new (GT_FLOAT32, m->zero_point, error);

  if (other == NULL
      || !gt_replace (&weights, m->table != NULL ? gt_index_select (other, 0, weights, error)
                                                 : gt_sub (weights, other, error))
      || !gt_replace (&other, spread (m, m->scales, groups, error)))
    return NULL;
  return gt_mul (weights, other, error);
}

/* For weights that are no constants, or whose channels are reordered. The rest become layers. */
static gboolean
run_product (GtStep *step, GError **error)
{
  GtTensor *inputs[GT_MAX_NBIT_INPUTS];
  g_auto (GtNbitMatrix) matrix = { 0 };

  for (int i = 0; i < GT_MAX_NBIT_INPUTS; i++)
    inputs[i] = gt_step_tensor (step, i);
  if (!gt_onnx_read_nbit_matrix (step->node, inputs, &matrix, error)
      || !gt_step_expect_dtype_of (step, GT_NBIT_INPUT, GT_NBIT_SCALES, error)
      || !gt_step_expect_sizes (step, GT_NBIT_GROUPS, GT_INTS (matrix.n_channels), error))
    return FALSE;

  g_autoptr (GtTensor) weights = dequantize (&matrix, inputs[GT_NBIT_GROUPS], error);
  return weights != NULL
         && gt_step_give_as (
             step, 0, gt_linear (inputs[GT_NBIT_INPUT], weights, inputs[GT_NBIT_BIAS], error),
             inputs[GT_NBIT_INPUT]->dtype, error);
}

gboolean
gt_node_is_nbit_product (const GtNode *node)
{
  return node->op->run == run_product;
}

gboolean
gt_node_check_blocks (GtNode *node, GError **error)
{
  gint64 bits = gt_node_get_int (node, "bits", 4),
         length = gt_node_get_int (node, "block_size", 128);

  if (bits != 2 && bits != 4 && bits != 8)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“bits” must be 2, 4 or 8, not %" PRId64),
                    bits);
  if (length < MIN_BLOCK || length > G_MAXINT32 || (length & (length - 1)) != 0)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("“block_size” must be a power of 2 from 16 up, not %" PRId64), length);
  return TRUE;
}

static gboolean
prepare_product (GtNode *node, GError **error)
{
  return gt_node_check_blocks (node, error) && gt_node_expect_at_least (node, "K", 1, error)
         && gt_node_expect_at_least (node, "N", 1, error)
         && gt_sizes_check (
             GT_INTS (gt_node_get_int (node, "N", 0), gt_node_get_int (node, "K", 0)), error)
         && gt_node_refuse_int (node, "weight_prepacked", 0, error)
         && gt_node_refuse_int (node, "transB", 1, error)
         && (gt_node_get_int (node, "quant_type", 0) == 0
             || gt_node_refuse_int (node, "quant_type", 1, error));
}

const GtNodeOp gt_microsoft_blocks[] = {
  { "MatMulNBits", MICROSOFT, .n_inputs = 3, .n_optional_inputs = 3, .run = run_product,
    .prepare = prepare_product,
    GT_ATTRIBUTES (GT_REQUIRED ("K", INT), GT_REQUIRED ("N", INT), GT_REQUIRED ("block_size", INT),
                   GT_OPTIONAL ("accuracy_level", INT), GT_OPTIONAL ("bits", INT),
                   GT_OPTIONAL ("weight_prepacked", INT)) },
  { "MatMulBnb4", MICROSOFT, .n_inputs = 3, .run = run_product, .data = bnb4_tables,
    .prepare = prepare_product,
    GT_ATTRIBUTES (GT_REQUIRED ("K", INT), GT_REQUIRED ("N", INT), GT_REQUIRED ("block_size", INT),
                   GT_REQUIRED ("quant_type", INT), GT_OPTIONAL ("training_mode", INT),
                   GT_OPTIONAL ("transB", INT)) },
  { NULL },
};
