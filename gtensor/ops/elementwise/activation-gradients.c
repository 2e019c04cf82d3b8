/* The activations whose gradients have kernels. The rarer ones are in elementwise-gradients.c. */
#include "gtensor/ops/elementwise/activation.h"

#include "gtensor/cpu/elementwise/activation.h"
#include "gtensor/cpu/map.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/dispatch/formula.h"

#include <math.h>

/* A gradient that nobody else holds is overwritten. */
static GtTensor *
run_kernel (const GtKernel *kernel, GtTensor *grad, GtTensor *saved, GtTensor *slope,
            GError **error)
{
  GtDType dtype = gt_dtype_for_compute (grad->dtype);
  GtMap map = { .loop = kernel->loops[dtype],
                .n_operands = 3 + (slope != NULL),
                .operands = { NULL, grad, saved, slope },
                .dtypes = { dtype, dtype, dtype, dtype } };
  /* The result follows the saved tensor's layout, which the layer before expects. */
  gboolean has_same_layout = grad->is_contiguous == saved->is_contiguous
                             && grad->is_channels_last == saved->is_channels_last;
  g_autoptr (GtTensor) out =
      has_same_layout && gt_is_scratch (grad)
          ? gt_ref (grad)
          : gt_tensor_new_ordered_like (grad->dtype, gt_tensor_sizes (saved), saved, error);

  map.operands[0] = out;
  if (out != NULL)
    gt_map_run (&map);
  return g_steal_pointer (&out);
}

/* Every kernel gives 0 for a gradient of 0, so oneDNN's padding stays valid. */
static GtTensor *
run_on_buffers (const GtKernel *kernel, GtTensor *grad, GtTensor *saved, GtTensor *slope,
                GError **error)
{
  g_autoptr (GtTensor) grads = gt_dnnl_get_buffer (grad, saved, error);
  g_autoptr (GtTensor) values = grads != NULL ? gt_dnnl_get_buffer (saved, saved, error) : NULL;
  g_autoptr (GtTensor) buffer =
      values != NULL ? run_kernel (kernel, grads, values, slope, error) : NULL;

  return buffer != NULL ? gt_dnnl_new_like (saved, buffer, error) : NULL;
}

static GtTensor *
activate_backward (const GtKernel *kernel, GtTensor *grad, GtTensor *saved, GtTensor *slope,
                   GError **error)
{
  if (gt_dnnl_is_tensor (grad) && gt_dnnl_is_tensor (saved))
    return run_on_buffers (kernel, grad, saved, slope, error);

  g_autoptr (GtTensor) values = gt_to_dense (saved, error);
  if (values == NULL)
    return NULL;
  if (!gt_dnnl_is_tensor (grad))
    return run_kernel (kernel, grad, values, slope, error);

  g_autoptr (GtTensor) dense = gt_to_dense (grad, error);
  return dense != NULL ? run_kernel (kernel, dense, values, slope, error) : NULL;
}

static GtTensor *
silu_slope (GtSteps *steps, GtTensor *x)
{
  return DO (mul, DO (sigmoid, x), DO (add, DO (mul, x, DO (sigmoid, DO (neg, x))), NUMBER (1)));
}

/* GELU is x times a gate: the normal distribution, or a sigmoid of a cubic. Beyond ±40 the gate is
 * flat, and the clip keeps the powers of x finite. */
static GtTensor *
gelu_slope (GtSteps *steps, GtTensor *input, int approximation)
{
  GtTensor *x = DO (clip, input, NUMBER (-40), NUMBER (40));
  GtTensor *square = DO (square, x);
  double root = M_2_SQRTPI * M_SQRT1_2;

  if (approximation != GT_GELU_APPROXIMATION_TANH)
    {
      GtTensor *density = DO (mul, DO (exp, DO (mul, square, NUMBER (-0.5))), NUMBER (root));
      GtTensor *gate = DO (add, DO (erf, DO (mul, x, NUMBER (M_SQRT1_2))), NUMBER (1));

      return DO (mul, DO (add, gate, DO (mul, x, density)), NUMBER (0.5));
    }

  GtTensor *linear = DO (mul, x, NUMBER (2 * root));
  GtTensor *cubic = DO (mul, linear, DO (mul, square, NUMBER (0.044715)));
  GtTensor *logit = DO (add, linear, cubic);
  GtTensor *rise = DO (add, linear, DO (mul, cubic, NUMBER (3)));
  return DO (mul, DO (sigmoid, logit),
             DO (add, DO (mul, rise, DO (sigmoid, DO (neg, logit))), NUMBER (1)));
}

/* The kernel takes the gradient and @saved. A recorded pass evaluates @expression instead. */
#define KERNEL_GRADIENT(name, read, saved, expression)                                             \
  static GtTensor *name##_formula (const GtBackward *back, int position, GtSteps *steps)           \
  {                                                                                                \
    return expression;                                                                             \
  }                                                                                                \
  GT_GRADIENT (name, .reads = { read }, .takes_dnnl = TRUE, .recorded = name##_formula)            \
  {                                                                                                \
    return GT_GIVE (0, activate_backward (GT_ISA_SELECT (gt_kernel_##name##_backward), back->grad, \
                                          saved, NULL, error));                                    \
  }

KERNEL_GRADIENT (relu, GT_RESULT (0), RESULT, ONLY_WHERE (RESULT, back->grad))
KERNEL_GRADIENT (sigmoid, GT_RESULT (0), RESULT,
                 DO (mul, back->grad, DO (mul, RESULT, DO (sub, NUMBER (1), RESULT))))
KERNEL_GRADIENT (tanh, GT_RESULT (0), RESULT,
                 DO (mul, back->grad, DO (sub, NUMBER (1), DO (square, WIDENED (RESULT)))))
KERNEL_GRADIENT (silu, GT_ARG (0), OPERAND (0),
                 DO (mul, back->grad, silu_slope (steps, WIDENED (OPERAND (0)))))

static const GtKernel *
select_gelu_backward (int approximation)
{
  return approximation == GT_GELU_APPROXIMATION_TANH ? GT_ISA_SELECT (gt_kernel_gelu_tanh_backward)
                                                     : GT_ISA_SELECT (gt_kernel_gelu_backward);
}

static GtTensor *
gelu_formula (const GtBackward *back, int position, GtSteps *steps)
{
  return DO (mul, back->grad, gelu_slope (steps, WIDENED (OPERAND (0)), back->args[1].choice));
}

GT_GRADIENT (gelu, .reads = { GT_ARG (0) }, .takes_dnnl = TRUE, .recorded = gelu_formula)
{
  return GT_GIVE (0, activate_backward (select_gelu_backward (back->args[1].choice), back->grad,
                                        OPERAND (0), NULL, error));
}

/* The gradient of the gate of a gated activation. */
static GtTensor *
gate_backward (const GtBackward *back, GtSteps *steps, const GtKernel *kernel)
{
  GtTensor *grad = DO (mul, back->grad, OPERAND (1));
  if (gt_grad_is_enabled ())
    return DO (mul, grad,
               back->op == &gt_op_swiglu
                   ? silu_slope (steps, WIDENED (OPERAND (0)))
                   : gelu_slope (steps, WIDENED (OPERAND (0)), back->args[2].choice));

  GtTensor *gate = DO (expand, OPERAND (0), gt_tensor_sizes (back->grad));
  if (grad == NULL || gate == NULL)
    return NULL;
  return gt_steps_keep (steps, run_kernel (kernel, grad, gate, NULL, &steps->latest_error));
}

GT_FORMULA (swiglu, .reads = { GT_ARG (0) | GT_ARG (1), GT_ARG (0) })
{
  return position == 0 ? gate_backward (back, steps, GT_ISA_SELECT (gt_kernel_silu_backward))
                       : DO (swiglu, OPERAND (0), back->grad);
}

GT_FORMULA (geglu, .reads = { GT_ARG (0) | GT_ARG (1), GT_ARG (0) })
{
  return position == 0 ? gate_backward (back, steps, select_gelu_backward (back->args[2].choice))
                       : DO (geglu, OPERAND (0), back->grad, back->args[2].choice);
}

/* A condition of floats keeps the gradient dependent on the input, as in PyTorch. */
static GtTensor *
leaky_relu_formula (const GtBackward *back, int position, GtSteps *steps)
{
  return DO (where, DO (relu, OPERAND (0)), back->grad,
             DO (mul, back->grad, NUMBER (back->args[1].real)));
}

GT_GRADIENT (leaky_relu, .reads = { GT_ARG (0) }, .takes_dnnl = TRUE,
             .recorded = leaky_relu_formula)
{
  g_autoptr (GtTensor) slope = gt_tensor_new_weak_scalar (GT_FLOAT64, &back->args[1].real, error);

  return slope != NULL
         && GT_GIVE (0, activate_backward (GT_ISA_SELECT (gt_kernel_leaky_relu_backward),
                                           back->grad, OPERAND (0), slope, error));
}

GT_FORMULA (prelu, .reads = { GT_ARG (0) | GT_ARG (1), GT_ARG (0) })
{
  GtTensor *self = OPERAND (0);
  GtTensor *is_positive = DO (gt, self, NUMBER (0));

  if (position == 0)
    return DO (where, is_positive, back->grad,
               DO (mul, back->grad, DO (prelu_align_slopes, self, OPERAND (1))));

  GtTensor *products = EXCEPT_WHERE (is_positive, DO (mul, back->grad, self));
  return OPERAND (1)->rank == 1 && self->rank > 1 ? DO (transpose, products, 1, -1) : products;
}
