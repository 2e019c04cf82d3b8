/* Operators that make a tensor from sizes and a few numbers. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"

#include <string.h>

static gboolean
prepare_constant_of_shape (GtNode *node, GError **error)
{
  const GtAttribute *value = gt_node_find_attribute (node, "value", GT_ATTRIBUTE_TENSOR);

  node->state =
      (GtObject *) (value != NULL ? gt_reshape (value->tensor, GT_NO_INTS, error)
                                  : gt_zeros (GT_NO_INTS, GT_FLOAT32, GT_LAYOUT_STRIDED, error));
  return node->state != NULL;
}

/* One element, expanded, which costs nothing. */
static gboolean
run_constant_of_shape (GtStep *step, GError **error)
{
  GtStepInts sizes;

  return gt_step_read_ints (step, 0, NULL, &sizes, error)
         && gt_step_give (
             step, 0,
             gt_expand_within_limit ((GtTensor *) step->node->state, gt_step_ints (&sizes), error));
}

static gboolean
run_range (GtStep *step, GError **error)
{
  GtTensor *start = gt_step_tensor (step, 0);

  return gt_step_expect_alike (step, 0, error)
         && gt_step_give (step, 0,
                          gt_arange (start, gt_step_tensor (step, 1), gt_step_tensor (step, 2),
                                     start->dtype, error));
}

static gboolean
run_eye_like (GtStep *step, GError **error)
{
  const GtTensor *x = gt_step_tensor (step, 0);

  return gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL, .rank = 2 }), error)
         && gt_step_give (step, 0,
                          gt_eye (x->sizes[0], x->sizes[1], gt_node_get_int (step->node, "k", 0),
                                  gt_node_get_result_dtype (step->node, x->dtype), error));
}

/* Writes @on where @indices say along @axis. An index that is out of range marks nothing. */
static void
mark_indices (GtTensor *result, const GtTensor *indices, int axis, gboolean counts_from_end,
              const char *on)
{
  gint64 item_size = gt_dtype_size (result->dtype);
  gint64 depth = result->sizes[axis];
  gint64 inner = result->strides[axis];
  const gint64 *index = gt_tensor_data (indices);
  char *data = gt_tensor_data (result);

  for (gint64 i = 0; i < indices->numel; i++)
    {
      gint64 place = index[i] < 0 && counts_from_end ? index[i] + depth : index[i];

      if (place >= 0 && place < depth)
        memcpy (data + ((i / inner * depth + place) * inner + i % inner) * item_size, on,
                item_size);
    }
}

static gboolean
run_one_hot (GtStep *step, GError **error)
{
  gint64 axis = gt_node_get_int (step->node, "axis", -1);
  GtTensor *values = gt_step_tensor (step, 2);
  gint64 depth = 0;
  GtShape shape;

  if (values->rank != 1 || values->numel != 2)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the values must have sizes [2], not %s"),
                    GT_SIZES_TEXT (values));

  g_autoptr (GtTensor) indices = gt_cpu_contiguous (gt_step_tensor (step, 0), GT_INT64, error);
  if (indices == NULL || !gt_step_read_int (step, 1, &depth, error)
      || !gt_replace (&indices, gt_unsqueeze (indices, axis, error)))
    return FALSE;
  axis += axis < 0 ? indices->rank : 0;
  gt_shape_init (&shape, gt_tensor_sizes (indices));
  shape.sizes[axis] = depth;

  const char *off = gt_tensor_data (values);
  GtTensor *result = gt_tensor_new (values->dtype, gt_shape_sizes (&shape), error);
  if (result != NULL)
    {
      gt_cpu_fill (result, off, values->dtype);
      mark_indices (result, indices, (int) axis, step->node->opset >= 11,
                    off + values->strides[0] * gt_dtype_size (values->dtype));
    }
  return gt_step_give (step, 0, result);
}

const GtNodeOp gt_onnx_creation[] = {
  { "ConstantOfShape", .since = 9, .n_inputs = 1, .run = run_constant_of_shape,
    .prepare = prepare_constant_of_shape, GT_ATTRIBUTES (GT_OPTIONAL ("value", TENSOR)) },
  { "Range", .since = 11, .n_inputs = 3, .run = run_range,
    GT_ATTRIBUTES (GT_OPTIONAL ("stash_type", INT)) },
  { "EyeLike", .since = 9, .n_inputs = 1, .run = run_eye_like,
    .prepare = gt_node_check_result_dtype,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("k", INT)) },
  { "OneHot", .since = 9, .n_inputs = 3, .run = run_one_hot,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { NULL },
};
