/* Operators that copy elements to other places. */
#include "gtensor/cpu/convolution/images.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/cache.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/shape/geometry.h"

#include <string.h>

/* Vectors up to this length are mostly lists of sizes, for which planning a copy is all the cost.
 */
#define SHORT_VECTOR 64

/* The registry's operators give contiguous copies. Calling one between these two functions keeps a
 * channels-last tensor channels-last. */
static GtTensor *
move_channels_last (GtTensor *tensor, GError **error)
{
  return gt_movedim (tensor, GT_INTS (1), GT_INTS (-1), error);
}

static GtTensor *
move_channels_back (GtTensor *tensor, GError **error)
{
  return gt_movedim (tensor, GT_INTS (-1), GT_INTS (1), error);
}

static int
dim_with_channels_last (int dim, int rank)
{
  return dim == 0 ? 0 : dim == 1 ? rank - 1 : dim - 1;
}

static gboolean
are_short_vectors (GtTensors pieces)
{
  for (gsize i = 0; i < pieces.length; i++)
    if (pieces.values[i]->rank != 1 || !pieces.values[i]->is_contiguous
        || pieces.values[i]->numel > SHORT_VECTOR)
      return FALSE;
  return TRUE;
}

static GtTensor *
join_vectors (GtTensors pieces, GError **error)
{
  gint64 length = 0;

  for (gsize i = 0; i < pieces.length; i++)
    length += pieces.values[i]->numel;

  GtTensor *result = gt_tensor_new (pieces.values[0]->dtype, GT_INTS (length), error);
  for (gsize i = 0, used = 0; i < pieces.length && result != NULL;
       used += gt_tensor_n_bytes (pieces.values[i++]))
    memcpy ((char *) gt_tensor_data (result) + used, gt_tensor_data (pieces.values[i]),
            gt_tensor_n_bytes (pieces.values[i]));
  return result;
}

/* Whether they differ only in their channels. @shape gets the sizes of all together. */
static gboolean
are_float_images (GtTensors pieces, GtShape *shape)
{
  gint64 total = 0;

  gt_shape_init (shape, gt_tensor_sizes (pieces.values[0]));
  for (gsize i = 0; i < pieces.length; i++)
    {
      const GtTensor *piece = pieces.values[i];

      if (piece->rank < 2 || piece->dtype != GT_FLOAT32
          || __builtin_add_overflow (total, piece->sizes[1], &total))
        return FALSE;
      shape->sizes[1] = piece->sizes[1];
      if (!gt_ints_equal (gt_shape_sizes (shape), gt_tensor_sizes (piece)))
        return FALSE;
    }
  shape->sizes[1] = total;
  return TRUE;
}

static GtTensor *
join_channels (GtTensors pieces, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) whole = gt_images_new (GT_FLOAT32, sizes, error);

  return whole != NULL && gt_images_join (whole, pieces.values, pieces.length, error)
             ? g_steal_pointer (&whole)
             : NULL;
}

/* Fails without an error, since the message would name the dimensions in the permuted order. */
static GtTensor *
try_join_channels_last (GtTensors pieces, int axis)
{
  g_autoptr (GPtrArray) moved = g_ptr_array_new_full (pieces.length, gt_unref);

  for (gsize i = 0; i < pieces.length; i++)
    {
      g_ptr_array_add (moved, move_channels_last (pieces.values[i], NULL));
      if (moved->pdata[i] == NULL)
        return NULL;
    }

  g_autoptr (GtTensor) joined =
      gt_cat ((GtTensors){ (GtTensor **) moved->pdata, moved->len },
              dim_with_channels_last (axis, pieces.values[0]->rank), NULL);
  return joined != NULL ? move_channels_back (joined, NULL) : NULL;
}

static gboolean
run_concat (GtStep *step, GError **error)
{
  g_autofree GtTensor **tensors = gt_step_list_tensors (step);
  const GtTensor *largest = tensors[0];
  GtTensors pieces = { tensors, 0 };
  gint64 axis = gt_node_get_int (step->node, "axis", 1);
  GtShape shape;

  for (int i = 1; i < step->node->n_inputs; i++)
    if (tensors[i]->numel > largest->numel)
      largest = tensors[i];
  if (!gt_step_expect_alike (step, 0, error) || !gt_dim_resolve (&axis, largest->rank, error))
    return FALSE;

  /* PyTorch exports an empty vector as the start of a tensor of any rank. */
  for (int i = 0; i < step->node->n_inputs; i++)
    if (tensors[i]->numel > 0 || tensors[i]->rank != 1 || largest->rank == 1)
      tensors[pieces.length++] = tensors[i];
  if (pieces.length == 2 && gt_node_get_int (step->node, "extends_cache", FALSE))
    return gt_step_give (step, 0, gt_cache_append (tensors[0], tensors[1], axis, error));
  if (are_short_vectors (pieces))
    return gt_step_give (step, 0, join_vectors (pieces, error));

  if (axis == 1 && gt_tensor_has_inner_channels (largest) && are_float_images (pieces, &shape))
    return gt_step_give (step, 0, join_channels (pieces, gt_shape_sizes (&shape), error));

  GtTensor *joined =
      gt_tensor_has_inner_channels (largest) ? try_join_channels_last (pieces, (int) axis) : NULL;
  return gt_step_give (step, 0, joined != NULL ? joined : gt_cat (pieces, axis, error));
}

static gboolean
run_tile (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtStepInts repeats;

  if (!gt_step_read_ints (step, 1, NULL, &repeats, error))
    return FALSE;
  if (repeats.length != (gsize) x->rank)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("repeats %s are not one for each of sizes %s"),
                    GT_TEXT (gt_step_ints (&repeats)), GT_SIZES_TEXT (x));
  return gt_step_give (step, 0, gt_tile (x, gt_step_ints (&repeats), error));
}

/* What is cropped beyond the whole @size comes off the border on the other side. */
static void
carry_crop (gint64 size, gint64 *crop, gint64 *border)
{
  if ((*border > 0) && (*crop < -size))
    {
      *border += *crop + size;
      *crop = -size;
    }
}

/* @pads has what goes before each of @axes, then what goes after. */
static GtTensor *
pad (GtTensor *x, GtInts axes, const gint64 *pads, GtPadMode mode, GtTensor *value, GError **error)
{
  gboolean moves_channels = gt_tensor_has_inner_channels (x);
  gint64 amounts[2 * GT_MAX_RANK] = { 0 };

  for (gsize i = 0; i < axes.length; i++)
    {
      gint64 from_end = x->rank - 1
                        - (moves_channels ? dim_with_channels_last ((int) axes.values[i], x->rank)
                                          : axes.values[i]);
      gint64 *before = &amounts[2 * from_end], *after = before + 1;

      *before = pads[i];
      *after = pads[axes.length + i];
      carry_crop (x->sizes[axes.values[i]], before, after);
      carry_crop (x->sizes[axes.values[i]], after, before);
    }

  g_autoptr (GtTensor) result = moves_channels ? move_channels_last (x, error) : gt_ref (x);
  if (result == NULL
      || !gt_replace (
          &result, gt_pad (result, (GtInts){ amounts, 2 * (gsize) x->rank }, mode, value, error)))
    return NULL;
  return moves_channels ? move_channels_back (result, error) : g_steal_pointer (&result);
}

static const char *const pad_modes[] = { [GT_PAD_MODE_CONSTANT] = "constant",
                                         [GT_PAD_MODE_REFLECT] = "reflect",
                                         [GT_PAD_MODE_REPLICATE] = "edge",
                                         [GT_PAD_MODE_CIRCULAR] = "wrap",
                                         NULL };

static gboolean
prepare_pad (GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "mode", pad_modes, error) >= 0;
}

static GtTensor *
read_pad_value (const GtStep *step, GError **error)
{
  GtTensor *value = gt_step_tensor (step, 2);

  if (value == NULL || value->numel == 0)
    return gt_real_scalar (gt_node_get_float (step->node, "value", 0), error);
  return gt_reshape (value, GT_NO_INTS, error);
}

static gboolean
run_pad (GtStep *step, GError **error)
{
  GtPadMode mode = gt_node_get_choice (step->node, "mode", pad_modes, NULL);
  GtTensor *x = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) value = NULL;
  GtStepInts pads, axes;

  if (!gt_step_require_ints (step, 1, "pads", &pads, error)
      || !gt_step_read_ints (step, 3, NULL, &axes, error)
      || !gt_axes_resolve (&axes, axes.is_given ? axes.length : (gsize) x->rank, x->rank, error)
      || (mode == GT_PAD_MODE_CONSTANT && (value = read_pad_value (step, error)) == NULL))
    return FALSE;
  if (pads.length != 2 * axes.length)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("pads %s are not two for each of %zu axes"),
                    GT_TEXT (gt_step_ints (&pads)), axes.length);
  return gt_step_give (step, 0, pad (x, gt_step_ints (&axes), pads.values, mode, value, error));
}

static gboolean
run_center_crop_pad (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  gint64 pads[2 * GT_MAX_RANK];
  GtStepInts sizes, axes;

  if (!gt_step_read_ints (step, 1, NULL, &sizes, error)
      || !gt_step_read_ints (step, 2, "axes", &axes, error)
      || !gt_sizes_check (gt_step_ints (&sizes), error)
      || !gt_axes_resolve (&axes, sizes.length, x->rank, error))
    return FALSE;
  for (gsize i = 0; i < axes.length; i++)
    {
      gint64 growth = sizes.values[i] - x->sizes[axes.values[i]];

      pads[i] = growth / 2;
      pads[axes.length + i] = growth - pads[i];
    }
  return gt_step_give (step, 0,
                       pad (x, gt_step_ints (&axes), pads, GT_PAD_MODE_CONSTANT, NULL, error));
}

static const char *const block_orders[] = { "DCR", "CRD", NULL };

static gboolean
prepare_blocks (GtNode *node, GError **error)
{
  gint64 block = gt_node_get_int (node, "blocksize", 0);

  if (block < 1 || block > G_MAXINT32)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the block size %" PRId64 " is out of range"),
                    block);
  return gt_node_get_choice (node, "mode", block_orders, error) >= 0;
}

static gboolean
refuse_blocks (const GtTensor *x, gint64 block, GError **error)
{
  return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not divide into blocks of size %" PRId64),
                  GT_SIZES_TEXT (x), block);
}

/* Splits the dimensions into @sizes, puts them in @order, and merges them into @merged. */
static gboolean
shuffle (GtStep *step, GtInts sizes, GtInts order, GtInts merged, GError **error)
{
  g_autoptr (GtTensor) blocks = gt_reshape (gt_step_tensor (step, 0), sizes, error);

  return blocks != NULL && gt_replace (&blocks, gt_permute (blocks, order, error))
         && gt_step_give (step, 0, gt_reshape (blocks, merged, error));
}

static gboolean
run_depth_to_space (GtStep *step, GError **error)
{
  const GtTensor *x = gt_step_tensor (step, 0);
  gint64 block = gt_node_get_int (step->node, "blocksize", 0);

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL, .rank = 4 }), error))
    return FALSE;

  gint64 batch = x->sizes[0], channels = x->sizes[1] / block / block, height = x->sizes[2],
         width = x->sizes[3];
  if (channels * block * block != x->sizes[1]
      || !gt_sizes_check (GT_INTS (height, width, block, block), NULL))
    return refuse_blocks (x, block, error);

  GtInts merged = GT_INTS (batch, channels, height * block, width * block);
  if (gt_node_get_choice (step->node, "mode", block_orders, NULL) == 0)
    return shuffle (step, GT_INTS (batch, block, block, channels, height, width),
                    GT_INTS (0, 3, 4, 1, 5, 2), merged, error);
  return shuffle (step, GT_INTS (batch, channels, block, block, height, width),
                  GT_INTS (0, 1, 4, 2, 5, 3), merged, error);
}

static gboolean
run_space_to_depth (GtStep *step, GError **error)
{
  const GtTensor *x = gt_step_tensor (step, 0);
  gint64 block = gt_node_get_int (step->node, "blocksize", 0);

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL, .rank = 4 }), error))
    return FALSE;

  gint64 batch = x->sizes[0], channels = x->sizes[1], height = x->sizes[2] / block,
         width = x->sizes[3] / block;
  if (x->sizes[2] % block != 0 || x->sizes[3] % block != 0
      || !gt_sizes_check (GT_INTS (channels, block, block), NULL))
    return refuse_blocks (x, block, error);

  gboolean has_blocks_first = gt_node_get_choice (step->node, "mode", block_orders, NULL) == 0;
  return shuffle (step, GT_INTS (batch, channels, height, block, width, block),
                  has_blocks_first ? GT_INTS (0, 3, 5, 1, 2, 4) : GT_INTS (0, 1, 3, 5, 2, 4),
                  GT_INTS (batch, channels * block * block, height, width), error);
}

static gboolean
run_reverse_sequence (GtStep *step, GError **error)
{
  gint64 batch_axis = gt_node_get_int (step->node, "batch_axis", 1);
  gint64 time_axis = gt_node_get_int (step->node, "time_axis", 0);
  GtTensor *x = gt_step_tensor (step, 0);

  if ((guint64) batch_axis > 1 || time_axis != 1 - batch_axis)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the batch and time axes must be 0 and 1 in either order, not %s"),
                    GT_TEXT (GT_INTS (batch_axis, time_axis)));

  g_autoptr (GtTensor) lengths =
      gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL, .min_rank = 2 }), error)
          ? gt_step_read_indices (step, 1, error)
          : NULL;
  if (lengths == NULL)
    return FALSE;
  if (lengths->numel != x->sizes[batch_axis])
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("%" PRId64 " lengths do not suit a batch of %" PRId64), lengths->numel,
                    x->sizes[batch_axis]);

  g_autoptr (GtTensor) result = gt_cpu_clone (x, x->dtype, error);
  for (gint64 b = 0; b < lengths->numel && result != NULL; b++)
    {
      gint64 length = ((const gint64 *) gt_tensor_data (lengths))[b];
      GtGeometry to, from;

      if (length < 0 || length > x->sizes[time_axis])
        return gt_fail (error, GT_ERROR_INDEX,
                        _ ("the length %" PRId64 " is out of range for size %" PRId64), length,
                        x->sizes[time_axis]);
      gt_tensor_get_geometry (result, &to);
      gt_geometry_keep (&to, (int) batch_axis, b, 1, 1);
      gt_geometry_keep (&to, (int) time_axis, 0, length, 1);
      gt_tensor_get_geometry (x, &from);
      gt_geometry_keep (&from, (int) batch_axis, b, 1, 1);
      gt_geometry_keep (&from, (int) time_axis, length - 1, length, -1);
      gt_copy_part (result, &to, x, &from);
    }
  return gt_step_give (step, 0, g_steal_pointer (&result));
}

static gboolean
run_trilu (GtStep *step, GError **error)
{
  gboolean is_upper = gt_node_get_int (step->node, "upper", 1) != 0;
  gint64 diagonal = 0;

  return gt_step_read_int (step, 1, &diagonal, error)
         && gt_step_give (
             step, 0, (is_upper ? gt_triu : gt_tril) (gt_step_tensor (step, 0), diagonal, error));
}

const GtNodeOp gt_onnx_rearrange[] = {
  { "Concat", .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER, .run = run_concat,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "Tile", .since = 6, .n_inputs = 2, .run = run_tile },
  { "Pad", .since = 2, .n_inputs = 1, .n_optional_inputs = 3, .run = run_pad,
    .prepare = prepare_pad,
    GT_ATTRIBUTES (GT_OPTIONAL ("mode", STRING), GT_OPTIONAL ("pads", INTS),
                   GT_OPTIONAL ("value", FLOAT)) },
  { "CenterCropPad", .since = 18, .n_inputs = 2, .run = run_center_crop_pad,
    GT_ATTRIBUTES (GT_OPTIONAL ("axes", INTS)) },
  { "DepthToSpace", .n_inputs = 1, .run = run_depth_to_space, .prepare = prepare_blocks,
    GT_ATTRIBUTES (GT_REQUIRED ("blocksize", INT), GT_OPTIONAL ("mode", STRING)) },
  { "SpaceToDepth", .n_inputs = 1, .run = run_space_to_depth, .prepare = prepare_blocks,
    GT_ATTRIBUTES (GT_REQUIRED ("blocksize", INT), GT_OPTIONAL ("mode", STRING)) },
  { "ReverseSequence", .since = 10, .n_inputs = 2, .run = run_reverse_sequence,
    GT_ATTRIBUTES (GT_OPTIONAL ("batch_axis", INT), GT_OPTIONAL ("time_axis", INT)) },
  { "Trilu", .since = 14, .n_inputs = 1, .n_optional_inputs = 1, .run = run_trilu,
    GT_ATTRIBUTES (GT_OPTIONAL ("upper", INT)) },
  { NULL },
};
