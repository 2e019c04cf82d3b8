#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/normalization/normalize.h"
#include "gtensor/cpu/normalization/softmax.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/normalization/channels.h"

/* A norm whose input is rows of @length, in @n_groups that each have their own weights. */
typedef struct
{
  int weight_position; /* bias and epsilon follow */
  gboolean centers;
  gint64 n_groups;
  gint64 length;
} Rows;

/* Fills @gradients with those of the input, the weight and the bias. */
static void
normalize_backward (const GtBackward *back, GtSteps *steps, const Rows *rows, GtTensor **gradients)
{
  GtTensor *self = OPERAND (0);
  GtTensor *weight = OPERAND (rows->weight_position);
  const GtTensor *parameter = weight != NULL ? weight : OPERAND (rows->weight_position + 1);
  GtDType dtype = gt_dtype_for_compute (self->dtype);
  GtInts by_group =
      GT_INTS (rows->n_groups, parameter != NULL ? parameter->numel / rows->n_groups : 1);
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
    gradients[1 + i] = DO (reshape, DO (select, sums, 0, i), gt_tensor_sizes (parameter));
  gradients[0] = self->is_channels_last && !self->is_contiguous && gt_wants (back, 0)
                     ? DO (to_channels_last, input_grad)
                     : input_grad;
}

static gboolean
rows_backward (const GtBackward *back, const Rows *rows, GError **error)
{
  GtTensor *gradients[3] = { NULL };
  GtSteps steps = { 0 };
  gboolean has_given = TRUE;

  if (back->grad->numel == 0)
    return TRUE;
  normalize_backward (back, &steps, rows, gradients);
  for (int i = 0; i < 3 && has_given && steps.first_error == NULL; i++)
    has_given = gradients[i] == NULL
                || GT_GIVE (i == 0 ? 0 : rows->weight_position + i - 1, gt_ref (gradients[i]));
  return gt_steps_finish (&steps, error) && has_given;
}

static gboolean
last_dims_backward (const GtBackward *back, GError **error)
{
  GtInts sizes = back->args[1].ints;
  gint64 length =
      sizes.length > 0 ? gt_ints_product (sizes) : back->grad->sizes[back->grad->rank - 1];

  return rows_backward (back,
                        &(Rows){ .weight_position = 2,
                                 .centers = back->op == &gt_op_layer_norm,
                                 .n_groups = 1,
                                 .length = length },
                        error);
}

static gboolean
groups_backward (const GtBackward *back, GError **error)
{
  const GtTensor *self = OPERAND (0);
  gboolean has_groups = back->op == &gt_op_group_norm;
  gint64 n_groups = has_groups ? back->args[1].integer : MAX (self->sizes[1], 1);
  gint64 length = gt_ints_product ((GtInts){ self->sizes + 1, self->rank - 1 }) / n_groups;

  return rows_backward (back,
                        &(Rows){ .weight_position = 1 + has_groups,
                                 .centers = TRUE,
                                 .n_groups = n_groups,
                                 .length = length },
                        error);
}

#define INPUT_AND(weight) (GT_ARG (0) | GT_ARG (weight))
#define ROW_READS(weight)                                                                          \
  .reads = {                                                                                       \
    [0] = INPUT_AND (weight), [weight] = INPUT_AND (weight), [(weight) + 1] = INPUT_AND (weight)   \
  }

GT_GRADIENT_FROM (layer_norm, last_dims_backward, ROW_READS (2));
GT_GRADIENT_FROM (rms_norm, last_dims_backward, ROW_READS (2));
GT_GRADIENT_FROM (group_norm, groups_backward, ROW_READS (2));
GT_GRADIENT_FROM (instance_norm, groups_backward, ROW_READS (1));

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
  GtDType dtype = gt_dtype_for_compute (back->grad->dtype);
  int rank = back->grad->rank - 1;

  /* With the channels last, the other dimensions are those that a parameter was broadcast along. */
  if (position == BIAS)
    return DO (transpose, grad, 1, -1);

#define PARAMETER(position) DO (cast, DO (channels_align, OPERAND (position), rank), dtype)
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

#define SOFTMAX_GRADIENT(name)                                                                     \
  GT_GRADIENT (name, .reads = { GT_RESULT (0) })                                                   \
  {                                                                                                \
    return back->grad->rank == 0                                                                   \
           || GT_GIVE (                                                                            \
               0, softmax_gradient (back, GT_ISA_SELECT (gt_kernel_##name##_backward), error));    \
  }

SOFTMAX_GRADIENT (softmax)
SOFTMAX_GRADIENT (log_softmax)
