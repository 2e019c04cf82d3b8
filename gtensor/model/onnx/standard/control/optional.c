/* An empty optional is None and a full one is its content, so wrapping one changes nothing. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/step.h"

static gboolean
run_identity (GtStep *step, GError **error)
{
  if (step->node->n_inputs > 0)
    step->outputs[0] = gt_value_move (&step->inputs[0]);
  return TRUE;
}

static gboolean
run_get_element (GtStep *step, GError **error)
{
  if (step->inputs[0].tag == GT_TAG_NONE)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the optional “%s” is empty"),
                    step->node->inputs[0]->name);
  return run_identity (step, error);
}

static gboolean
run_has_element (GtStep *step, GError **error)
{
  GtTensor *answer = gt_tensor_new (GT_BOOL, GT_NO_INTS, error);

  if (answer != NULL)
    gt_cpu_fill_int (answer, step->node->n_inputs > 0 && step->inputs[0].tag != GT_TAG_NONE);
  return gt_step_give (step, 0, answer);
}

const GtNodeOp gt_onnx_optional[] = {
  { "Identity", .n_inputs = 1, .run = run_identity, .flags = GT_NODE_TAKES_VALUES },
  { "Optional", .since = 15, .n_optional_inputs = 1, .run = run_identity,
    .flags = GT_NODE_TAKES_VALUES, GT_ATTRIBUTES (GT_OPTIONAL ("type", TYPE)) },
  { "OptionalGetElement", .since = 15, .n_inputs = 1, .run = run_get_element,
    .flags = GT_NODE_TAKES_VALUES },
  { "OptionalHasElement", .since = 15, .n_optional_inputs = 1, .run = run_has_element,
    .flags = GT_NODE_TAKES_VALUES },
  { NULL },
};
