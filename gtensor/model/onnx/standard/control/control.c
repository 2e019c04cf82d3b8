/* Branches and loops. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/standard/control/body.h"

/* A loop's inputs, and its body's, start with a count and a condition. The body's outputs start
 * with a condition. */
#define LOOP_HEAD 2
#define BODY_OUTPUT_HEAD 1

/* A loop of unknown length counts as half done after this many iterations. */
#define HALFWAY_ITERATIONS 16.0
/* Exporters give a loop that ends by its condition a count of the largest integer. */
#define MAX_CREDIBLE_COUNT G_MAXINT16

static gboolean
read_condition (const GtValue *value, gboolean *condition, GError **error)
{
  const GtTensor *tensor = gt_value_peek_tensor (value);

  if (tensor == NULL)
    return gt_fail (error, GT_ERROR_TYPE, _ ("the condition must be a tensor, not %s"),
                    gt_tag_name (value->tag));
  if (tensor->dtype != GT_BOOL || tensor->numel != 1)
    return gt_fail (error, tensor->dtype != GT_BOOL ? GT_ERROR_DTYPE : GT_ERROR_SHAPE,
                    _ ("the condition must be one bool, not %s %s"), gt_dtype_name (tensor->dtype),
                    GT_SIZES_TEXT (tensor));
  *condition = *(const guint8 *) gt_tensor_data (tensor) != 0;
  return TRUE;
}

static gboolean
prepare_if (GtNode *node, GError **error)
{
  return gt_node_check_subgraph (node, "then_branch", 0, node->n_outputs, error)
         && gt_node_check_subgraph (node, "else_branch", 0, node->n_outputs, error);
}

static gboolean
run_if (GtStep *step, GError **error)
{
  g_auto (GtValues) results = { 0 };
  gboolean condition;

  if (!read_condition (&step->inputs[0], &condition, error))
    return FALSE;

  const GtGraph *branch = gt_node_get_graph (step->node, condition ? "then_branch" : "else_branch");
  if (!gt_values_init (&results, branch->outputs->len, error)
      || !gt_run_graph (step->run, branch, step->inputs + 1, results.items, GT_WHOLE_RANGE, error))
    return FALSE;
  for (int i = 0; i < step->node->n_outputs; i++)
    step->outputs[i] = gt_value_move (&results.items[i]);
  return TRUE;
}

static int
count_carried (const GtNode *loop)
{
  return MAX (gt_node_count_declared_inputs (loop) - LOOP_HEAD, 0);
}

static gboolean
prepare_loop (GtNode *node, GError **error)
{
  int n_carried = count_carried (node);

  return gt_node_check_subgraph (node, "body", LOOP_HEAD + n_carried,
                                 BODY_OUTPUT_HEAD + MAX (n_carried, node->n_outputs), error);
}

static gboolean
set_scalar (GtValue *value, GtDType dtype, gint64 number, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, GT_NO_INTS, error);

  if (tensor != NULL)
    {
      gt_cpu_fill_int (tensor, number);
      *value = gt_value_take (GT_TAG_TENSOR, tensor);
    }
  return tensor != NULL;
}

static GtProgressRange
range_of_iteration (gint64 index, gint64 count)
{
  double done = (double) index;

  if (count <= MAX_CREDIBLE_COUNT)
    return gt_iteration_range (GT_WHOLE_RANGE, index, count);
  return (GtProgressRange){ 1 - HALFWAY_ITERATIONS / (HALFWAY_ITERATIONS + done),
                            1 - HALFWAY_ITERATIONS / (HALFWAY_ITERATIONS + done + 1) };
}

/* Leaves the last carried values among the body's inputs. */
static gboolean
iterate (GtBody *body, GError **error)
{
  GtStep *step = body->step;
  GtValue *inputs = body->inputs.items;
  /* Without a condition to begin with, the one that the body gives is ignored. */
  gboolean has_condition = gt_node_input (step->node, 1) != NULL, goes_on = TRUE;
  gint64 count = G_MAXINT64;

  if (gt_node_input (step->node, 0) != NULL
      && (!gt_step_check_tag (step, 0, GT_TAG_TENSOR, error)
          || !gt_step_read_int (step, 0, &count, error)))
    return FALSE;
  if (!has_condition && !set_scalar (&inputs[1], GT_BOOL, TRUE, error))
    return FALSE;
  for (int i = has_condition ? 1 : LOOP_HEAD; i < gt_node_count_declared_inputs (step->node); i++)
    inputs[i] = gt_value_move (&step->inputs[i]);

  for (gint64 index = 0; index < count; index++)
    {
      if (has_condition && !read_condition (&inputs[1], &goes_on, error))
        return FALSE;
      if (!goes_on)
        break;
      if (!set_scalar (&inputs[0], GT_INT64, index, error)
          || !gt_body_run (body, range_of_iteration (index, count), error))
        return FALSE;
      for (int i = 0; i < body->first_collected; i++)
        inputs[1 + i] = gt_value_move (&body->outputs.items[i]);
    }
  return TRUE;
}

static gboolean
run_loop (GtStep *step, GError **error)
{
  int n_carried = count_carried (step->node);
  g_auto (GtBody) body = { 0 };

  if (!gt_body_init (&body, step, BODY_OUTPUT_HEAD + n_carried, error) || !iterate (&body, error))
    return FALSE;
  for (int i = 0; i < step->node->n_outputs; i++)
    if (i < n_carried)
      step->outputs[i] = gt_value_move (&body.inputs.items[LOOP_HEAD + i]);
    else if (gt_step_wants (step, i)
             && !gt_step_give (step, i, gt_body_stack (&body, i - n_carried, error)))
      return FALSE;
  return TRUE;
}

static gboolean
prepare_map (GtNode *node, GError **error)
{
  return gt_node_check_subgraph (node, "body", gt_node_count_declared_inputs (node),
                                 node->n_outputs, error);
}

static gboolean
run_map (GtStep *step, GError **error)
{
  int n_inputs = gt_node_count_declared_inputs (step->node);
  g_auto (GtBody) body = { 0 };

  if (!gt_step_check_tag (step, 0, GT_TAG_LIST, error) || !gt_body_init (&body, step, 0, error))
    return FALSE;

  gsize length = step->inputs[0].container->n_items;
  for (int i = 1; i < n_inputs; i++)
    if (step->inputs[i].tag == GT_TAG_LIST && step->inputs[i].container->n_items != length)
      return gt_fail (error, GT_ERROR_SHAPE, _ ("the sequences differ in length: %zu and %zu"),
                      length, step->inputs[i].container->n_items);

  for (gsize index = 0; index < length; index++)
    {
      for (int i = 0; i < n_inputs; i++)
        body.inputs.items[i] = gt_value_copy (step->inputs[i].tag == GT_TAG_LIST
                                                  ? &step->inputs[i].container->items[index]
                                                  : &step->inputs[i]);
      if (!gt_body_run (&body, gt_iteration_range (GT_WHOLE_RANGE, (gint64) index, (gint64) length),
                        error))
        return FALSE;
    }
  for (int i = 0; i < step->node->n_outputs; i++)
    step->outputs[i] = gt_value_move (&body.collected.items[i]);
  return TRUE;
}

const GtNodeOp gt_onnx_control[] = {
  { "If", .n_inputs = 1, .n_extra_outputs = GT_ANY_NUMBER, .run = run_if,
    .flags = GT_NODE_TAKES_VALUES, .prepare = prepare_if,
    GT_ATTRIBUTES (GT_REQUIRED ("else_branch", GRAPH), GT_REQUIRED ("then_branch", GRAPH)) },
  { "Loop", .n_optional_inputs = GT_ANY_NUMBER, .n_extra_outputs = GT_ANY_NUMBER, .run = run_loop,
    .flags = GT_NODE_TAKES_VALUES, .prepare = prepare_loop,
    GT_ATTRIBUTES (GT_REQUIRED ("body", GRAPH)) },
  { "SequenceMap", .since = 17, .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER,
    .n_extra_outputs = GT_ANY_NUMBER, .run = run_map, .flags = GT_NODE_TAKES_VALUES,
    .prepare = prepare_map, GT_ATTRIBUTES (GT_REQUIRED ("body", GRAPH)) },
  { NULL },
};
