/* Scan: a loop over slices of tensors. In opset 8 it runs once for each entry of a batch. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/standard/control/body.h"
#include "gtensor/ops/operators.h"

/* The inputs are the lengths (in opset 8 only), the states and the scanned tensors. */
typedef struct
{
  gboolean is_batched;
  int first;
  int n_states;
  int n_scanned;
} Layout;

static Layout
get_layout (const GtNode *node)
{
  int first = node->opset < 9;
  int n_scanned = (int) CLAMP (gt_node_get_int (node, "num_scan_inputs", 0), 0, G_MAXINT - 1);

  return (Layout){ .is_batched = first == 1,
                   .first = first,
                   .n_states = gt_node_count_declared_inputs (node) - first - n_scanned,
                   .n_scanned = n_scanned };
}

/* Each of the node's lists is all zeros by default. */
static gint64
get_entry (const GtNode *node, const char *name, int index)
{
  GtInts list = gt_node_get_ints (node, name);

  return list.length > 0 ? list.values[index] : 0;
}

static gboolean
check_list (const GtNode *node, const char *name, gsize length, GError **error)
{
  GtInts list = gt_node_get_ints (node, name);

  if (list.length > 0 && list.length != length)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("“%s” has %zu entries, not %zu"), name,
                    list.length, length);
  return TRUE;
}

static gboolean
prepare_scan (GtNode *node, GError **error)
{
  Layout layout = get_layout (node);

  if (layout.n_scanned < 1 || layout.n_states < 0)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("“num_scan_inputs” must be from 1 to %d"),
                    layout.n_states + layout.n_scanned);
  for (int i = layout.first; i < gt_node_count_declared_inputs (node); i++)
    if (node->inputs[i] == NULL)
      return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("input %d is missing"), i);
  if (!gt_node_check_subgraph (node, "body", layout.n_states + layout.n_scanned,
                               MAX (layout.n_states, node->n_outputs), error))
    return FALSE;

  gsize n_stacked = gt_node_get_graph (node, "body")->outputs->len - layout.n_states;
  return check_list (node, "directions", layout.n_scanned, error)
         && check_list (node, "scan_input_axes", layout.n_scanned, error)
         && check_list (node, "scan_input_directions", layout.n_scanned, error)
         && check_list (node, "scan_output_axes", n_stacked, error)
         && check_list (node, "scan_output_directions", n_stacked, error);
}

/* Takes @tensor, which is NULL after a failure. */
static gboolean
set_tensor (GtValue *value, GtTensor *tensor)
{
  gt_value_replace (value, gt_value_take (GT_TAG_TENSOR, tensor));
  return tensor != NULL;
}

/* The one size that dimension @dim has in all of @tensors. */
static gboolean
get_common_size (const GtValue *tensors, int n_tensors, int dim, gint64 *size, GError **error)
{
  for (int i = 0; i < n_tensors; i++)
    {
      const GtTensor *tensor = tensors[i].tensor;

      if (tensor->rank <= dim)
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("an input of sizes %s has too few dimensions to scan"),
                        GT_SIZES_TEXT (tensor));
      if (i > 0 && tensor->sizes[dim] != *size)
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("the inputs differ in length: %" PRId64 " and %" PRId64), *size,
                        tensor->sizes[dim]);
      *size = tensor->sizes[dim];
    }
  return TRUE;
}

/* Moves the states from the start of @operands, and leaves the last ones among the body's inputs.
 * The other operands are scanned along their first dimension. */
static gboolean
iterate (GtBody *body, GtValue *operands, gint64 length, GtProgressRange range, GError **error)
{
  const GtNode *node = body->step->node;
  Layout layout = get_layout (node);
  GtValue *inputs = body->inputs.items;

  for (int i = 0; i < layout.n_states; i++)
    inputs[i] = gt_value_move (&operands[i]);
  for (gint64 index = 0; index < length; index++)
    {
      for (int i = 0; i < layout.n_scanned; i++)
        {
          gboolean is_reversed =
              get_entry (node, layout.is_batched ? "directions" : "scan_input_directions", i) != 0;

          if (!set_tensor (&inputs[layout.n_states + i],
                           gt_select (operands[layout.n_states + i].tensor, 0,
                                      is_reversed ? length - 1 - index : index, error)))
            return FALSE;
        }
      if (!gt_body_run (body, gt_iteration_range (range, index, length), error))
        return FALSE;
      for (int i = 0; i < layout.n_states; i++)
        inputs[i] = gt_value_move (&body->outputs.items[i]);
    }
  return TRUE;
}

static GtTensor *
stack_output (const GtBody *body, int index, GError **error)
{
  const GtNode *node = body->step->node;
  g_autoptr (GtTensor) stack = gt_body_stack (body, index, error);

  if (stack == NULL
      || (get_entry (node, "scan_output_directions", index) != 0
          && !gt_replace (&stack, gt_flip (stack, GT_INTS (0), error))))
    return NULL;
  return gt_movedim (stack, GT_INTS (0), GT_INTS (get_entry (node, "scan_output_axes", index)),
                     error);
}

static gboolean
run_single (GtStep *step, Layout layout, GError **error)
{
  GtValue *scanned = step->inputs + layout.n_states;
  g_auto (GtBody) body = { 0 };
  gint64 length = 0;

  for (int i = 0; i < layout.n_scanned; i++)
    if (!set_tensor (&scanned[i],
                     gt_movedim (scanned[i].tensor,
                                 GT_INTS (get_entry (step->node, "scan_input_axes", i)),
                                 GT_INTS (0), error)))
      return FALSE;
  if (!get_common_size (scanned, layout.n_scanned, 0, &length, error)
      || !gt_body_init (&body, step, layout.n_states, error)
      || !iterate (&body, step->inputs, length, GT_WHOLE_RANGE, error))
    return FALSE;

  for (int i = 0; i < step->node->n_outputs; i++)
    if (i < layout.n_states)
      step->outputs[i] = gt_value_move (&body.inputs.items[i]);
    else if (!gt_step_give (step, i, stack_output (&body, i - layout.n_states, error)))
      return FALSE;
  return TRUE;
}

/* Sequence @index, with zeros after it up to @full_length. */
static GtTensor *
stack_padded (const GtBody *body, int index, gint64 full_length, GError **error)
{
  g_autoptr (GtTensor) stack = gt_body_stack (body, index, error);
  GtShape shape;

  if (stack == NULL)
    return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (stack));
  shape.sizes[0] = full_length - stack->sizes[0];

  g_autoptr (GtTensor) padding = gt_tensor_new (stack->dtype, gt_shape_sizes (&shape), error);
  if (padding == NULL)
    return NULL;
  gt_cpu_fill_int (padding, 0);
  return gt_cat ((GtTensors){ (GtTensor *[]){ stack, padding }, 2 }, 0, error);
}

/* Appends the results for one entry of the batch to the step's outputs, which are sequences. */
static gboolean
run_entry (GtStep *step, Layout layout, gint64 entry, gint64 length, gint64 full_length,
           GError **error)
{
  const GtValue *batches = step->inputs + layout.first;
  g_auto (GtValues) operands = { 0 };
  g_auto (GtBody) body = { 0 };

  if (length < 0 || length > full_length)
    return gt_fail (error, GT_ERROR_INDEX, _ ("the length %" PRId64 " is not from 0 to %" PRId64),
                    length, full_length);

  gboolean ok = gt_values_init (&operands, layout.n_states + layout.n_scanned, error);
  for (gsize i = 0; ok && i < operands.length; i++)
    ok = set_tensor (&operands.items[i], gt_select (batches[i].tensor, 0, entry, error));
  ok = ok && gt_body_init (&body, step, layout.n_states, error)
       && iterate (&body, operands.items, length,
                   gt_iteration_range (GT_WHOLE_RANGE, entry, batches[0].tensor->sizes[0]), error);

  for (int i = 0; ok && i < step->node->n_outputs; i++)
    {
      g_auto (GtValue) result =
          i < layout.n_states ? gt_value_move (&body.inputs.items[i]) : GT_NONE;

      ok = (i < layout.n_states
            || set_tensor (&result, stack_padded (&body, i - layout.n_states, full_length, error)))
           && gt_onnx_append (&step->outputs[i], &result, error);
    }
  return ok;
}

static gboolean
run_batched (GtStep *step, Layout layout, GError **error)
{
  const GtValue *batches = step->inputs + layout.first;
  GtTensor *given_lengths = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) lengths = NULL;
  gint64 n_entries = 0, full_length = 0;

  if (!get_common_size (batches, layout.n_states + layout.n_scanned, 0, &n_entries, error)
      || !get_common_size (batches + layout.n_states, layout.n_scanned, 1, &full_length, error))
    return FALSE;
  if (given_lengths != NULL && given_lengths->numel != n_entries)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("there are %" PRId64 " lengths for a batch of %" PRId64),
                    given_lengths->numel, n_entries);

  gboolean ok = given_lengths == NULL
                || (lengths = gt_cpu_contiguous (given_lengths, GT_INT64, error)) != NULL;
  for (int i = 0; ok && i < step->node->n_outputs; i++)
    ok = gt_onnx_new_sequence (&step->outputs[i], error);
  for (gint64 entry = 0; ok && entry < n_entries; entry++)
    ok = run_entry (step, layout, entry,
                    lengths != NULL ? ((const gint64 *) gt_tensor_data (lengths))[entry]
                                    : full_length,
                    full_length, error);
  for (int i = 0; ok && i < step->node->n_outputs; i++)
    ok = set_tensor (&step->outputs[i], gt_onnx_join (&step->outputs[i], 0, TRUE, error));
  return ok;
}

static gboolean
run_scan (GtStep *step, GError **error)
{
  Layout layout = get_layout (step->node);

  /* Only the captures may be other values. */
  for (int i = 0; i < gt_node_count_declared_inputs (step->node); i++)
    if (!gt_step_check_tag (step, i, GT_TAG_TENSOR, error))
      return FALSE;
  return (layout.is_batched ? run_batched : run_single) (step, layout, error);
}

const GtNodeOp gt_onnx_scan[] = {
  { "Scan", .since = 8, .n_optional_inputs = GT_ANY_NUMBER, .n_extra_outputs = GT_ANY_NUMBER,
    .run = run_scan, .flags = GT_NODE_TAKES_VALUES, .prepare = prepare_scan,
    GT_ATTRIBUTES (GT_REQUIRED ("body", GRAPH), GT_OPTIONAL ("directions", INTS),
                   GT_REQUIRED ("num_scan_inputs", INT), GT_OPTIONAL ("scan_input_axes", INTS),
                   GT_OPTIONAL ("scan_input_directions", INTS),
                   GT_OPTIONAL ("scan_output_axes", INTS),
                   GT_OPTIONAL ("scan_output_directions", INTS)) },
  { NULL },
};
