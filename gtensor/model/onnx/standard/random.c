/* A node with a seed has a stream of its own, which starts at load and goes on from run to run.
 * Any other draws from the default generator. */
#include "gtensor/model/onnx/apply.h"

#include <string.h>

static gboolean
prepare_stream (GtNode *node, GError **error)
{
  const GtAttribute *real = gt_node_find_attribute (node, "seed", GT_ATTRIBUTE_FLOAT);
  const GtAttribute *integer = gt_node_find_attribute (node, "seed", GT_ATTRIBUTE_INT);
  guint32 bits = 0;

  if (real != NULL)
    memcpy (&bits, &real->real, sizeof bits);
  if (real != NULL || integer != NULL)
    node->state = &gt_generator_new (integer != NULL ? (guint64) integer->integer : bits)->object;
  return gt_node_check_result_dtype (node, error);
}

static GtGenerator *
stream_of (const GtStep *step)
{
  return (GtGenerator *) step->node->state;
}

/* Draws with gt_rand() or gt_randn(), in the sizes of the input or of the attribute. */
static gboolean
draw (GtStep *step, __typeof__ (gt_rand) *sample, double scale, double shift, GError **error)
{
  const GtTensor *like = gt_step_tensor (step, 0);
  GtDType dtype = gt_node_get_result_dtype (step->node, like != NULL ? like->dtype : GT_FLOAT32);
  GtTensor *values =
      sample (like != NULL ? gt_tensor_sizes (like) : gt_node_get_ints (step->node, "shape"), dtype,
              GT_LAYOUT_STRIDED, stream_of (step), error);

  return values != NULL && (scale == 1 || gt_rewrite_real (&values, &gt_op_mul, scale, error))
         && (shift == 0 || gt_rewrite_real (&values, &gt_op_add, shift, error))
         && gt_step_give (step, 0, values);
}

static gboolean
run_uniform (GtStep *step, GError **error)
{
  double low = gt_node_get_float (step->node, "low", 0);

  return draw (step, gt_rand, gt_node_get_float (step->node, "high", 1) - low, low, error);
}

static gboolean
run_normal (GtStep *step, GError **error)
{
  return draw (step, gt_randn, gt_node_get_float (step->node, "scale", 1),
               gt_node_get_float (step->node, "mean", 0), error);
}

static gboolean
run_bernoulli (GtStep *step, GError **error)
{
  GtTensor *chances = gt_step_tensor (step, 0);

  return gt_step_give_as (step, 0, gt_bernoulli (chances, stream_of (step), error),
                          gt_node_get_result_dtype (step->node, chances->dtype), error);
}

/* The input holds logarithms of weights. */
static gboolean
run_multinomial (GtStep *step, GError **error)
{
  gint64 n_samples = gt_node_get_int (step->node, "sample_size", 1);
  g_autoptr (GtTensor) chances =
      gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .rank = 2 }), error)
          ? gt_softmax (gt_step_tensor (step, 0), 1, error)
          : NULL;

  return chances != NULL
         && gt_step_give_as (step, 0,
                             gt_multinomial (chances, n_samples, TRUE, stream_of (step), error),
                             gt_node_get_result_dtype (step->node, GT_INT32), error);
}

/* Before opset 10 the mask has the dtype of the data. */
static gboolean
keep_all (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);

  return (!gt_step_wants (step, 1)
          || gt_step_give (step, 1,
                           gt_ones (gt_tensor_sizes (x),
                                    step->node->opset < 10 ? x->dtype : GT_BOOL, GT_LAYOUT_STRIDED,
                                    error)))
         && gt_step_give (step, 0, gt_step_take (step, 0));
}

static gboolean
run_dropout (GtStep *step, GError **error)
{
  gint64 is_training = FALSE;
  double ratio = 0.5;

  if (!gt_step_read_int (step, 2, &is_training, error))
    return FALSE;
  if (!is_training)
    return keep_all (step, error);
  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error)
      || !gt_step_read_real (step, 1, &ratio, error))
    return FALSE;
  if (!(ratio >= 0 && ratio < 1))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the ratio must be from 0 to below 1, not %g"),
                    ratio);

  g_autoptr (GtTensor) x = gt_step_take (step, 0);
  g_autoptr (GtTensor) mask =
      gt_rand (gt_tensor_sizes (x), GT_FLOAT32, GT_LAYOUT_STRIDED, stream_of (step), error);
  return mask != NULL && gt_rewrite_real (&mask, &gt_op_ge, ratio, error)
         && gt_rewrite (&x, &gt_op_mul, mask, error)
         && gt_rewrite_real (&x, &gt_op_div, 1 - ratio, error)
         && gt_step_give (step, 0, g_steal_pointer (&x))
         && gt_step_give (step, 1, g_steal_pointer (&mask));
}

#define SEEDED .flags = GT_NODE_IS_RANDOM, .prepare = prepare_stream

const GtNodeOp gt_onnx_random[] = {
  { "RandomUniform", .run = run_uniform, SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("seed", FLOAT),
                   GT_OPTIONAL ("low", FLOAT), GT_OPTIONAL ("high", FLOAT),
                   GT_REQUIRED ("shape", INTS)) },
  { "RandomUniformLike", .n_inputs = 1, .run = run_uniform, SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("seed", FLOAT),
                   GT_OPTIONAL ("low", FLOAT), GT_OPTIONAL ("high", FLOAT)) },
  { "RandomNormal", .run = run_normal, SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("seed", FLOAT),
                   GT_OPTIONAL ("mean", FLOAT), GT_OPTIONAL ("scale", FLOAT),
                   GT_REQUIRED ("shape", INTS)) },
  { "RandomNormalLike", .n_inputs = 1, .run = run_normal, SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("seed", FLOAT),
                   GT_OPTIONAL ("mean", FLOAT), GT_OPTIONAL ("scale", FLOAT)) },
  { "Bernoulli", .since = 15, .n_inputs = 1, .run = run_bernoulli, SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("seed", FLOAT)) },
  { "Multinomial", .since = 7, .n_inputs = 1, .run = run_multinomial, SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("dtype", INT), GT_OPTIONAL ("seed", FLOAT),
                   GT_OPTIONAL ("sample_size", INT)) },
  { "Dropout", .n_inputs = 1, .n_optional_inputs = 2, .n_extra_outputs = 1, .run = run_dropout,
    SEEDED,
    GT_ATTRIBUTES (GT_OPTIONAL ("seed", INT), GT_OPTIONAL ("ratio", FLOAT),
                   GT_OPTIONAL ("is_test", INT)) },
  { NULL },
};
