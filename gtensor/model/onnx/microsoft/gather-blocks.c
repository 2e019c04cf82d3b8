/* GatherBlockQuantized. Data of uint8 has several levels in each byte of its last dimension. */
#include "gtensor/base/allocator.h"
#include "gtensor/model/onnx/microsoft/blocks.h"
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/model/onnx/standard/quantized/blocks.h"
#include "gtensor/ops/elementwise/quantize.h"

enum
{
  DATA,
  INDICES,
  SCALES,
  ZERO_POINTS
};

typedef struct
{
  gint64 gather_axis, quantize_axis, block_size;
  /* 0 if a level has a byte to itself. */
  int packed_bits;
  /* Of the levels, and of their scales. */
  GtShape shape, blocks;
} Table;

static gboolean
read_table (const GtStep *step, Table *table, GError **error)
{
  const GtNode *node = step->node;
  const GtTensor *data = gt_step_tensor (step, DATA);
  int last = data->rank - 1;

  *table = (Table){
    gt_node_get_int (node, "gather_axis", 0), gt_node_get_int (node, "quantize_axis", 1),
    gt_node_get_int (node, "block_size", 128),
    gt_node_get_int (node, "is_unpacked", FALSE) ? 0 : (int) gt_node_get_int (node, "bits", 4)
  };
  if (!gt_step_expect (
          step, GT_INPUTS ({ GT_ANY_8_BIT, .min_rank = 1 }, { GT_ANY_INTEGER }, { GT_ANY_FLOAT }),
          error)
      || (table->packed_bits > 0 && !gt_step_expect_dtype (step, DATA, GT_UINT8, error))
      || !gt_step_expect_dtype_of (step, ZERO_POINTS, DATA, error)
      || !gt_dim_resolve (&table->gather_axis, data->rank, error)
      || !gt_dim_resolve (&table->quantize_axis, data->rank, error))
    return FALSE;
  if (table->packed_bits > 0 && (table->gather_axis == last || table->quantize_axis != last))
    return gt_fail (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("packed data must be quantized along its last axis, and gathered along another"));

  gt_shape_init (&table->shape, gt_tensor_sizes (data));
  table->shape.sizes[last] *= table->packed_bits > 0 ? 8 / table->packed_bits : 1;
  table->blocks = table->shape;
  table->blocks.sizes[table->quantize_axis] =
      gt_ceil_div (table->shape.sizes[table->quantize_axis], table->block_size);

  GtShape zero_points = table->blocks;
  if (table->packed_bits > 0)
    zero_points.sizes[last] = gt_ceil_div (zero_points.sizes[last] * table->packed_bits, 8);
  return gt_step_expect_sizes (step, SCALES, gt_shape_sizes (&table->blocks), error)
         && gt_step_expect_sizes (step, ZERO_POINTS, gt_shape_sizes (&zero_points), error);
}

/* What the indices pick of input @index, with a value for each level. */
static GtTensor *
pick (const GtStep *step, const Table *table, int index, GError **error)
{
  GtTensor *source = gt_step_tensor (step, index), *indices = gt_step_tensor (step, INDICES);
  gint64 axis = table->quantize_axis, length = table->shape.sizes[axis];
  g_autoptr (GtTensor) picked = gt_ref (source);

  if (index != DATA && axis == table->gather_axis)
    return gt_replace (&picked, gt_spread_blocks (picked, axis, table->block_size, length, error))
               ? gt_index_select (picked, axis, indices, error)
               : NULL;
  if (!gt_replace (&picked, gt_index_select (picked, table->gather_axis, indices, error))
      || (table->packed_bits > 0 && index != SCALES
          && !gt_replace (
              &picked, gt_unpack_rows (picked, index == DATA ? length : table->blocks.sizes[axis],
                                       table->packed_bits, error))))
    return NULL;
  return index == DATA
             ? g_steal_pointer (&picked)
             : gt_spread_blocks (picked,
                                 axis > table->gather_axis ? axis + indices->rank - 1 : axis,
                                 table->block_size, length, error);
}

static gboolean
run_gather (GtStep *step, GError **error)
{
  g_auto (GtScaling) scaling = { .precision = GT_FLOAT32 };
  Table table;

  if (!read_table (step, &table, error))
    return FALSE;

  g_autoptr (GtTensor) levels = pick (step, &table, DATA, error);
  gint64 zero_point = gt_node_get_int (step->node, "zero_point",
                                       table.packed_bits > 0 ? 1 << (table.packed_bits - 1) : 0);
  return levels != NULL && gt_replace (&scaling.scales, pick (step, &table, SCALES, error))
         && gt_replace (&scaling.zero_points, gt_step_tensor (step, ZERO_POINTS) != NULL
                                                  ? pick (step, &table, ZERO_POINTS, error)
                                                  : gt_int_scalar (zero_point, error))
         && gt_step_give (step, 0,
                          gt_dequantize_linear (levels, &scaling, scaling.scales->dtype, error));
}

/* A constant of 4 bits as packed uint8, or NULL for no @edge. Signed levels go up by 8. */
static GtEdge *
emit_packed (GtEmitter *emitter, const GtEdge *edge)
{
  const GtTensor *levels = gt_edge_tensor (edge);
  GError *failure = NULL;
  GtShape shape;

  if (levels == NULL)
    return NULL;

  gint64 length = gt_size_from_end (levels, 1), n_bytes = (length + 1) / 2;
  int shift = levels->dtype == GT_INT8 ? 8 : 0;
  gt_shape_init (&shape, gt_tensor_sizes (levels));
  shape.sizes[shape.rank - 1] = n_bytes;

  GtTensor *packed = gt_tensor_new (GT_UINT8, gt_shape_sizes (&shape), &failure);
  for (gint64 row = 0; packed != NULL && row * n_bytes < packed->numel; row++)
    {
      const gint8 *from = (const gint8 *) gt_tensor_data (levels) + row * length;
      guint8 *to = (guint8 *) gt_tensor_data (packed) + row * n_bytes;

      for (gint64 i = 0; i < n_bytes; i++)
        to[i] = (from[2 * i] + shift) | (2 * i + 1 < length ? from[2 * i + 1] + shift : 0) << 4;
    }
  return gt_emit_constant (emitter, packed, &failure);
}

/* The importer gave each 4-bit level a byte. A table of the usual kind is packed again. */
static void
pack_table (GtEmitter *emitter)
{
  GtNode *node = emitter->node;
  const GtTensor *data = gt_edge_tensor (IN (DATA)),
                 *zero_points = gt_edge_tensor (IN (ZERO_POINTS));

  if (!IN (DATA)->is_4_bit)
    return;
  if (data->rank != 2 || data->sizes[1] % 2 != 0 || gt_node_get_int (node, "bits", 4) != 4
      || gt_node_get_int (node, "gather_axis", 0) != 0
      || gt_node_get_int (node, "quantize_axis", 1) != 1
      || (IN (ZERO_POINTS) != NULL
          && !(IN (ZERO_POINTS)->is_4_bit && zero_points->dtype == data->dtype
               && zero_points->rank == 2)))
    return gt_node_add_int (node, "is_unpacked", TRUE);

  gt_node_add_int (node, "zero_point", data->dtype == GT_INT8 ? 8 : 0);
  gt_node_take_over (node, node, node->op,
                     GT_EDGES (emit_packed (emitter, IN (DATA)), IN (INDICES), IN (SCALES),
                               emit_packed (emitter, IN (ZERO_POINTS))));
}

const GtNodeOp gt_microsoft_gather_blocks[] = {
  { "GatherBlockQuantized", MICROSOFT, .n_inputs = 3, .n_optional_inputs = 1,
    .flags = GT_NODE_TAKES_4_BITS, .run = run_gather, .expand = pack_table,
    .prepare = gt_node_check_blocks,
    GT_ATTRIBUTES (GT_OPTIONAL ("bits", INT), GT_OPTIONAL ("block_size", INT),
                   GT_OPTIONAL ("gather_axis", INT), GT_OPTIONAL ("quantize_axis", INT)) },
  { NULL },
};
