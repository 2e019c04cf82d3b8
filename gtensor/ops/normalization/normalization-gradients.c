#include "gtensor/ops/normalization/normalization-gradients.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/normalization/normalize.h"
#include "gtensor/cpu/normalization/softmax.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/dispatch/formula.h"

/* A norm whose input is rows of @length, in @n_groups that each have their own weights. */
typedef struct
{
  int weight_position; /* bias and epsilon follow */
  gboolean centers;
  gint64 n_groups;
  gint64 length;
  /* The weight or else the bias, or NULL. */
  const GtTensor *parameter;
  /* How many of its elements a group has. */
  gint64 n_weights;
} Rows;

static Rows
find_rows (const GtBackward *back)
{
  const GtTensor *self = OPERAND (0);
  Rows rows = { .weight_position = back->op == &gt_op_instance_norm ? 1 : 2,
                .centers = back->op != &gt_op_rms_norm,
                .n_groups = 1 };

  if (back->op == &gt_op_layer_norm || back->op == &gt_op_rms_norm)
    rows.length = back->args[1].ints.length > 0 ? gt_ints_product (back->args[1].ints)
                                                : gt_size_from_end (self, 1);
  else
    {
      rows.n_groups = back->op == &gt_op_group_norm ? back->args[1].integer : self->sizes[1];
      rows.length = self->numel / self->sizes[0] / rows.n_groups;
    }
  rows.parameter = OPERAND (rows.weight_position) ?: OPERAND (rows.weight_position + 1);
  rows.n_weights = rows.parameter != NULL ? rows.parameter->numel / rows.n_groups : 1;
  return rows;
}

/* Fills @gradients, by position, with those of the input, the weight and the bias. */
static void
normalize_backward (const GtBackward *back, GtSteps *steps, const Rows *rows, GtTensor **gradients)
{
  GtTensor *self = OPERAND (0);
  GtTensor *weight = OPERAND (rows->weight_position);
  const GtTensor *parameter = rows->parameter;
  GtDType dtype = gt_dtype_for_compute (self->dtype);
  GtInts by_group = GT_INTS (rows->n_groups, rows->n_weights);
  gboolean is_scratch = gt_is_scratch (back->grad);
  GtTensor *grad = DO (cpu_contiguous, back->grad, dtype);
  GtTensor *input = DO (cpu_contiguous, self, dtype);
  GtTensor *factors = weight != NULL ? DO (reshape, DO (cpu_contiguous, weight, dtype), by_group)
                                     : DO (ones, by_group, dtype, GT_LAYOUT_STRIDED);
  GtTensor *input_grad =
      is_scratch || grad != back->grad ? grad : DO (tensor_new, dtype, gt_tensor_sizes (self));
  if (steps->first_error != NULL)
    return;

  GtNorm norm = { rows->centers, back->args[rows->weight_position + 2].real };
  GtTensor *parts =
      DO (normalize_rows_backward, input_grad, grad, input, factors, rows->length, norm);
  GtTensor *sums = DO (sum, parts, GT_INTS (1), FALSE);
  for (int i = 0; i < 2 && parameter != NULL; i++)
    gradients[rows->weight_position + i] =
        DO (reshape, DO (select, sums, 0, i), gt_tensor_sizes (parameter));
  gradients[0] = self->is_channels_last && !self->is_contiguous && gt_wants (back, 0)
                     ? DO (to_channels_last, input_grad)
                     : input_grad;
}

static gboolean
rows_backward (const GtBackward *back, GError **error)
{
  GtTensor *gradients[4] = { NULL };
  GtSteps steps = { 0 };

  if (back->grad->numel == 0)
    return TRUE;

  Rows rows = find_rows (back);
  normalize_backward (back, &steps, &rows, gradients);
  return gt_steps_give (&steps, back, gradients, G_N_ELEMENTS (gradients), error);
}

static GtTensor *
rows_formula (const GtBackward *back, int position, GtSteps *steps)
{
  Rows rows = find_rows (back);
  GtInts sizes = GT_INTS (-1, rows.n_groups, rows.n_weights, rows.length / rows.n_weights);
  GtInts row = GT_INTS (2, 3);
  GtTensor *weight = OPERAND (rows.weight_position);
  GtTensor *grad = DO (reshape, WIDENED (back->grad), sizes);
  GtTensor *x = DO (reshape, WIDENED (OPERAND (0)), sizes);

  if (rows.centers)
    x = DO (sub, x, DO (mean, x, row, TRUE));

  GtTensor *scale = DO (rsqrt, DO (add, DO (mean, DO (square, x), row, TRUE),
                                   NUMBER (back->args[rows.weight_position + 2].real)));
  GtTensor *normalized = DO (mul, x, scale);
  if (position != 0)
    return DO (reshape,
               DO (sum, position == rows.weight_position ? DO (mul, grad, normalized) : grad,
                   GT_INTS (0, 3), FALSE),
               gt_tensor_sizes (rows.parameter));

  if (weight != NULL)
    grad = DO (mul, grad, DO (reshape, weight, GT_INTS (rows.n_groups, rows.n_weights, 1)));
  return DO (reshape,
             gt_steps_normalize_backward (steps, grad, normalized, scale, row, rows.centers),
             gt_tensor_sizes (OPERAND (0)));
}

#define INPUT_AND(weight) (GT_ARG (0) | GT_ARG (weight))
#define BY_ROWS(weight)                                                                            \
  .reads = { [0] = INPUT_AND (weight),                                                             \
             [weight] = INPUT_AND (weight),                                                        \
             [(weight) + 1] = INPUT_AND (weight) },                                                \
  .recorded = rows_formula

GT_GRADIENT_FROM (layer_norm, rows_backward, BY_ROWS (2));
GT_GRADIENT_FROM (rms_norm, rows_backward, BY_ROWS (2));
GT_GRADIENT_FROM (group_norm, rows_backward, BY_ROWS (2));
GT_GRADIENT_FROM (instance_norm, rows_backward, BY_ROWS (1));

enum
{
  INPUT,
  MEAN,
  VARIANCE,
  WEIGHT,
  BIAS,
  EPSILON,
};

static GtTensor *
batch_norm_formula (const GtBackward *back, int position, GtSteps *steps)
{
  GtTensor *grad = DO (to_dense, back->grad);
  GtShape shape = { .rank = back->grad->rank - 1, .sizes = { -1 } };

  for (int d = 1; d < shape.rank; d++)
    shape.sizes[d] = 1;

  /* With the channels last, the other dimensions are those that a parameter was broadcast along. */
  if (position == BIAS)
    return DO (transpose, grad, 1, -1);

#define PARAMETER(position) DO (reshape, WIDENED (OPERAND (position)), gt_shape_sizes (&shape))
  GtTensor *variance = DO (add, PARAMETER (VARIANCE), NUMBER (back->args[EPSILON].real));
  GtTensor *scale = DO (rsqrt, variance);
  if (position != WEIGHT && OPERAND (WEIGHT) != NULL)
    scale = DO (mul, scale, PARAMETER (WEIGHT));
  if (position == VARIANCE)
    scale = DO (div, scale, DO (mul, variance, NUMBER (-2)));

  GtTensor *scaled = DO (mul, grad, scale);
  if (position == INPUT)
    return scaled;
  return DO (transpose,
             position == MEAN
                 ? DO (neg, scaled)
                 : DO (mul, scaled, DO (sub, DO (to_dense, OPERAND (INPUT)), PARAMETER (MEAN))),
             1, -1);
}

#define SCALING (GT_ARG (VARIANCE) | GT_ARG (WEIGHT))
#define ALL_READ (SCALING | GT_ARG (INPUT) | GT_ARG (MEAN))

/* The input is saved only for the parameters, and then oneDNN gives all three gradients at once. */
GT_GRADIENT (batch_norm, .reads = { SCALING, SCALING, ALL_READ, ALL_READ }, .takes_dnnl = TRUE)
{
  GtTensor *input = OPERAND (INPUT);
  double epsilon = back->args[EPSILON].real;
  g_autoptr (GtTensor) weight_grad = NULL;
  g_autoptr (GtTensor) bias_grad = NULL;
  g_autoptr (GtTensor) input_grad = NULL;

  if (gt_wants (back, WEIGHT) && !gt_wants (back, MEAN) && !gt_wants (back, VARIANCE)
      && gt_dnnl_is_tensor (input) && input->numel > 0 && (float) epsilon > 0)
    input_grad =
        gt_dnnl_batch_norm_backward (back->grad, input, OPERAND (MEAN), OPERAND (VARIANCE),
                                     OPERAND (WEIGHT), epsilon, &weight_grad, &bias_grad, NULL);
  if (input_grad == NULL)
    return gt_formula_run (back, batch_norm_formula, error);
  return GT_GIVE (INPUT, g_steal_pointer (&input_grad))
         && GT_GIVE (WEIGHT, g_steal_pointer (&weight_grad))
         && GT_GIVE (BIAS, g_steal_pointer (&bias_grad));
}

static GtTensor *
softmax_gradient (const GtBackward *back, const GtLaneKernel *kernel, GError **error)
{
  GtTensor *grad = back->grad;
  GtDType dtype = gt_dtype_for_compute (grad->dtype);
  g_autoptr (GtTensor) result = gt_to_dense (RESULT, error);
  if (result == NULL)
    return NULL;

  g_autoptr (GtTensor) out =
      gt_is_scratch (grad)
          ? gt_ref (grad)
          : gt_tensor_new_ordered_like (grad->dtype, gt_tensor_sizes (result), result, error);
  GtLanes lanes = {
    .func = kernel->loops[dtype],
    .dim = (int) ((back->args[1].integer + grad->rank) % grad->rank),
    .n_outputs = 1,
    .n_operands = 3,
    .operands = { out, grad, result },
    .dtypes = { dtype, dtype, dtype },
  };
  return out != NULL && gt_lanes_run (&lanes, error) ? g_steal_pointer (&out) : NULL;
}

static GtTensor *
softmax_formula (const GtBackward *back, int position, GtSteps *steps)
{
  GtInts dim = GT_INTS (back->args[1].integer);
  GtTensor *grad = WIDENED (back->grad);

  if (back->grad->rank == 0)
    return NULL;
  if (back->op == &gt_op_softmax)
    return DO (mul, RESULT, DO (sub, grad, DO (sum, DO (mul, grad, RESULT), dim, TRUE)));
  return DO (sub, grad, DO (mul, DO (exp, WIDENED (RESULT)), DO (sum, grad, dim, TRUE)));
}

#define SOFTMAX_GRADIENT(name)                                                                     \
  GT_GRADIENT (name, .reads = { GT_RESULT (0) }, .recorded = softmax_formula)                      \
  {                                                                                                \
    return back->grad->rank == 0                                                                   \
           || GT_GIVE (                                                                            \
               0, softmax_gradient (back, GT_ISA_SELECT (gt_kernel_##name##_backward), error));    \
  }

SOFTMAX_GRADIENT (softmax)
SOFTMAX_GRADIENT (log_softmax)
