#include "gtensor/model/onnx/standard/control/sequence.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

gboolean
gt_step_check_tag (const GtStep *step, int index, GtTag tag, GError **error)
{
  const GtEdge *edge = gt_node_input (step->node, index);

  if (edge == NULL || step->inputs[index].tag == tag)
    return TRUE;

  GtTag given = step->inputs[index].tag;
  return gt_fail (error, GT_ERROR_TYPE,
                  given == GT_TAG_TENSOR ? _ ("the input “%s” must be a sequence, not a tensor")
                  : given == GT_TAG_LIST ? _ ("the input “%s” must be a tensor, not a sequence")
                  : tag == GT_TAG_LIST
                      ? _ ("the input “%s” must be a sequence, not an empty optional")
                      : _ ("the input “%s” must be a tensor, not an empty optional"),
                  edge->name);
}

static gboolean
check_length (gint64 length, GError **error)
{
  if (length > GT_MAX_SEQUENCE_LENGTH)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("a sequence of %" PRId64 " tensors is past the limit of %d"), length,
                    GT_MAX_SEQUENCE_LENGTH);
  return TRUE;
}

static gboolean
insert (GtValue *sequence, gint64 position, const GtValue *item, GError **error)
{
  const GtContainer *items = sequence->container;

  if (item->tag != GT_TAG_TENSOR)
    return gt_fail (error, GT_ERROR_TYPE,
                    item->tag == GT_TAG_LIST
                        ? _ ("a sequence holds tensors, not a sequence")
                        : _ ("a sequence holds tensors, not an empty optional"));
  if (items->n_items > 0 && items->items[0].tensor->dtype != item->tensor->dtype)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("a sequence of %s cannot hold %s"),
                    gt_dtype_name (items->items[0].tensor->dtype),
                    gt_dtype_name (item->tensor->dtype));
  return check_length ((gint64) items->n_items + 1, error)
         && gt_list_insert (sequence->list, position, item, error);
}

gboolean
gt_onnx_append (GtValue *sequence, const GtValue *tensor, GError **error)
{
  return insert (sequence, (gint64) sequence->container->n_items, tensor, error);
}

GtTensor *
gt_onnx_join (const GtValue *sequence, gint64 axis, gboolean is_new_axis, GError **error)
{
  gsize length = sequence->container->n_items;

  if (length == 0)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the sequence is empty"));

  gt_autofree GtTensor **tensors = gt_alloc (length * sizeof (GtTensor *), error);
  if (tensors == NULL)
    return NULL;
  for (gsize i = 0; i < length; i++)
    tensors[i] = sequence->container->items[i].tensor;
  return (is_new_axis ? gt_stack : gt_cat) ((GtTensors){ tensors, length }, axis, error);
}

static gboolean
run_construct (GtStep *step, GError **error)
{
  gboolean ok = gt_onnx_new_sequence (&step->outputs[0], error);

  for (int i = 0; ok && i < step->node->n_inputs; i++)
    ok = gt_onnx_append (&step->outputs[0], &step->inputs[i], error);
  return ok;
}

static gboolean
prepare_empty (GtNode *node, GError **error)
{
  return gt_onnx_dtype (gt_node_get_int (node, "dtype", 1), error) != GT_DTYPE_NONE;
}

static gboolean
run_length (GtStep *step, GError **error)
{
  GtTensor *length = gt_step_check_tag (step, 0, GT_TAG_LIST, error)
                         ? gt_tensor_new (GT_INT64, GT_NO_INTS, error)
                         : NULL;

  if (length != NULL)
    gt_cpu_fill_int (length, (gint64) step->inputs[0].container->n_items);
  return gt_step_give (step, 0, length);
}

static gboolean
read_position (const GtStep *step, int index, gint64 *position, GError **error)
{
  return gt_step_check_tag (step, index, GT_TAG_TENSOR, error)
         && gt_step_read_int (step, index, position, error);
}

static gboolean
run_at (GtStep *step, GError **error)
{
  gint64 position = 0;

  if (!gt_step_check_tag (step, 0, GT_TAG_LIST, error)
      || !read_position (step, 1, &position, error))
    return FALSE;

  const GtValue *item = gt_sequence_get (step->inputs[0].container, position, error);
  return item != NULL && gt_step_give (step, 0, gt_ref (item->tensor));
}

/* Makes the output a sequence with the input's tensors. Without taking over the input where it can,
 * a loop that appends would take quadratic time. */
static gboolean
pass_sequence_on (GtStep *step, GError **error)
{
  GtValue *input = &step->inputs[0];

  if (!gt_step_check_tag (step, 0, GT_TAG_LIST, error))
    return FALSE;
  if (!gt_is_unique (input->object))
    return gt_value_new_list (GT_TAG_TENSOR, input->container->items, input->container->n_items,
                              &step->outputs[0], error);
  step->outputs[0] = gt_value_move (input);
  return TRUE;
}

static gboolean
run_insert (GtStep *step, GError **error)
{
  if (!pass_sequence_on (step, error))
    return FALSE;

  gint64 position = (gint64) step->outputs[0].container->n_items;
  return read_position (step, 2, &position, error)
         && insert (&step->outputs[0], position, &step->inputs[1], error);
}

static gboolean
run_erase (GtStep *step, GError **error)
{
  g_auto (GtValue) erased = GT_NONE;
  gint64 position = -1;

  return pass_sequence_on (step, error) && read_position (step, 1, &position, error)
         && gt_list_remove (step->outputs[0].list, position, &erased, error);
}

static gboolean
run_concat (GtStep *step, GError **error)
{
  return gt_step_check_tag (step, 0, GT_TAG_LIST, error)
         && gt_step_give (step, 0,
                          gt_onnx_join (&step->inputs[0], gt_node_get_int (step->node, "axis", 0),
                                        gt_node_get_int (step->node, "new_axis", 0) != 0, error));
}

/* Takes @part, which is NULL after a failure. */
static gboolean
append_part (GtStep *step, GtTensor *part, GError **error)
{
  g_auto (GtValue) value = gt_value_take (GT_TAG_TENSOR, part);

  return part != NULL && gt_onnx_append (&step->outputs[0], &value, error);
}

static gboolean
split_by_sizes (GtStep *step, gint64 axis, GError **error)
{
  g_autoptr (GtTensor) sizes = gt_cpu_contiguous (gt_step_tensor (step, 1), GT_INT64, error);

  if (sizes == NULL || !check_length (sizes->numel, error))
    return FALSE;

  g_autoptr (GPtrArray) parts = gt_split (
      gt_step_tensor (step, 0), (GtInts){ gt_tensor_data (sizes), sizes->numel }, axis, error);
  gboolean ok = parts != NULL;
  for (guint i = 0; ok && i < parts->len; i++)
    ok = append_part (step, gt_ref (parts->pdata[i]), error);
  return ok;
}

static gboolean
split_evenly (GtStep *step, gint64 axis, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  gboolean drops_axis =
      gt_step_tensor (step, 1) == NULL && gt_node_get_int (step->node, "keepdims", 1) == 0;
  gint64 length = input->sizes[axis], size = 1;

  if (!gt_step_read_int (step, 1, &size, error))
    return FALSE;
  if (size <= 0)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the size of the parts must be positive, not %" PRId64), size);

  gint64 n_parts = gt_ceil_div (length, size);
  gboolean ok = check_length (n_parts, error);
  for (gint64 i = 0; ok && i < n_parts; i++)
    ok = append_part (step,
                      drops_axis
                          ? gt_select (input, axis, i, error)
                          : gt_narrow (input, axis, i * size, MIN (size, length - i * size), error),
                      error);
  return ok;
}

static gboolean
run_split (GtStep *step, GError **error)
{
  gint64 axis = gt_node_get_int (step->node, "axis", 0);

  if (!gt_step_check_tag (step, 0, GT_TAG_TENSOR, error)
      || !gt_step_check_tag (step, 1, GT_TAG_TENSOR, error))
    return FALSE;

  const GtTensor *input = gt_step_tensor (step, 0), *split = gt_step_tensor (step, 1);
  if (input->rank == 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("a scalar cannot be split"));
  return gt_dim_resolve (&axis, input->rank, error)
         && gt_onnx_new_sequence (&step->outputs[0], error)
         && (split != NULL && split->rank > 0 ? split_by_sizes : split_evenly) (step, axis, error);
}

/* Plans cache only tensors, so the operators that make a sequence have GT_NODE_TAKES_VALUES too,
 * which keeps them out of plans. */
const GtNodeOp gt_onnx_sequence[] = {
  { "ConcatFromSequence", .since = 11, .n_inputs = 1, .run = run_concat,
    .flags = GT_NODE_TAKES_VALUES,
    GT_ATTRIBUTES (GT_REQUIRED ("axis", INT), GT_OPTIONAL ("new_axis", INT)) },
  { "SequenceAt", .since = 11, .n_inputs = 2, .run = run_at, .flags = GT_NODE_TAKES_VALUES },
  { "SequenceConstruct", .since = 11, .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER,
    .run = run_construct, .flags = GT_NODE_TAKES_VALUES },
  { "SequenceEmpty", .since = 11, .run = run_construct, .flags = GT_NODE_TAKES_VALUES,
    .prepare = prepare_empty, GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT)) },
  { "SequenceErase", .since = 11, .n_inputs = 1, .n_optional_inputs = 1, .run = run_erase,
    .flags = GT_NODE_TAKES_VALUES },
  { "SequenceInsert", .since = 11, .n_inputs = 2, .n_optional_inputs = 1, .run = run_insert,
    .flags = GT_NODE_TAKES_VALUES },
  { "SequenceLength", .since = 11, .n_inputs = 1, .run = run_length,
    .flags = GT_NODE_TAKES_VALUES },
  { "SplitToSequence", .since = 11, .n_inputs = 1, .n_optional_inputs = 1, .run = run_split,
    .flags = GT_NODE_TAKES_VALUES,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("keepdims", INT)) },
  { NULL },
};
