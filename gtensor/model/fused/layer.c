#include "gtensor/model/fused/layer.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/model/onnx/standard/window.h"
#include "gtensor/ops/convolution/layer.h"
#include "gtensor/ops/operators.h"

static void
state_dispose (GtObject *object)
{
  GtLayerState *state = (GtLayerState *) object;

  gt_unref (state->weight);
  gt_nbit_matrix_clear (&state->matrix);
  gt_unref (state->zero_points);
  gt_unref (state->packed);
  gt_unref (state->bias);
  for (int i = 0; i < state->n_column_ops; i++)
    gt_free ((gpointer) state->column_ops[i].values);
  for (int i = 0; i < state->n_stages; i++)
    gt_free ((gpointer) state->stages[i].operands);
  gt_unref (state->depthwise);
  gt_unref (state->expansion);
}

GtLayerState *
gt_layer_state_new (GtInts sizes, GtDType dtype)
{
  static const GtObjectClass klass = { .dispose = state_dispose };
  GtLayerState *state = gt_object_new0 (&klass, sizeof *state);

  state->dtype = dtype;
  gt_shape_init (&state->shape, sizes);
  state->groups = state->n_phases = 1;
  state->activation = GT_NO_ACTIVATION;
  return state;
}

GtTensor *
gt_layer_state_spread (const GtLayerState *state, GtTensor *values, GError **error)
{
  g_autoptr (GtTensor) vector = gt_reshape (values, GT_INTS (-1), error);

  if (vector == NULL
      || !gt_replace (&vector,
                      gt_expand (vector, GT_INTS (state->n_phases, state->shape.sizes[0]), error))
      || !gt_replace (&vector, gt_cpu_clone (vector, GT_FLOAT32, error)))
    return NULL;
  return gt_reshape (vector, GT_INTS (-1), error);
}

/* A linear layer has no @window. */
static GtTensor *
apply (const GtLayer *layer, GtTensor *input, const GtWindow *window, GtInts sizes, GError **error)
{
  if (!gt_sizes_check (sizes, error))
    return NULL;
  if (gt_ints_product (sizes) == 0)
    return gt_tensor_new (GT_FLOAT32, sizes, error);
  return window != NULL ? gt_layer_convolve (layer, input, window, sizes, error)
                        : gt_layer_multiply (layer, input, error);
}

/* For a residual that is larger than the layer's result. */
static GtTensor *
apply_apart (const GtLayer *layer, GtTensor *input, const GtWindow *window, GtInts sizes,
             GError **error)
{
  const GtActivation *activation = &layer->activation;
  GtLayer bare = *layer;

  bare.residual = NULL;
  if (!layer->adds_residual_last)
    bare.activation = GT_NO_ACTIVATION;
  g_autoptr (GtTensor) result = apply (&bare, input, window, sizes, error);
  if (result == NULL || !gt_replace (&result, gt_add (result, layer->residual, error)))
    return NULL;
  if (layer->adds_residual_last || result->numel == 0)
    return g_steal_pointer (&result);

  float *values = gt_tensor_data (result);
  for (gint64 i = 0; i < result->numel; i++)
    values[i] = CLAMP (values[i], activation->lowest, activation->highest);
  GT_ISA_SELECT (gt_kernel_stages)
      ->run (activation->stages, &(GtStageBlock){ values, result->numel, 1, 1 });
  return g_steal_pointer (&result);
}

GtLayer *
gt_layer_state_describe (const GtLayerState *state, GtLayer *layer)
{
  if (state == NULL)
    return NULL;
  *layer = (GtLayer){
    .weights = state->packed,
    .bias = state->bias != NULL ? gt_tensor_data (state->bias) : NULL,
    .activation = state->activation,
    .may_use_winograd = TRUE,
    .may_lower = !state->stays_exact,
    .adds_residual_last = state->adds_residual_last,
    .column_ops = state->n_column_ops > 0 ? state->column_ops : NULL,
  };
  return layer;
}

static gboolean
read_integer_layer (const GtStep *step, GtIntegerLayer *integer, GError **error)
{
  const GtLayerState *state = gt_node_get_layer (step->node);
  gint64 zero_point = 0;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_8_BIT }), error)
      || !gt_step_expect_dtype_of (step, GT_LAYER_ZERO_POINT, GT_LAYER_INPUT, error)
      || !gt_step_expect_dtype (step, GT_LAYER_MULTIPLIERS, GT_FLOAT32, error)
      || !gt_step_expect_dtype (step, GT_LAYER_OFFSETS, GT_INT32, error)
      || !gt_step_read_int (step, GT_LAYER_ZERO_POINT, &zero_point, error))
    return FALSE;
  *integer = (GtIntegerLayer){ (gint32) zero_point, gt_step_tensor (step, GT_LAYER_MULTIPLIERS),
                               gt_step_tensor (step, GT_LAYER_OFFSETS), state->dtype,
                               state->output_zero_point };
  return TRUE;
}

static gboolean
run_layer (GtStep *step, const GtWindow *window, GtInts sizes, GError **error)
{
  const GtLayerState *state = gt_node_get_layer (step->node);
  GtTensor *input = gt_step_tensor (step, 0), *residual = gt_step_tensor (step, 1);
  GtLayer layer, depthwise, expansion;
  GtIntegerLayer integer;
  gboolean fits = residual == NULL || gt_sizes_broadcast_to (gt_tensor_sizes (residual), sizes);
  g_autoptr (GtTensor) expanded = NULL;
  g_autoptr (GtTensor) destination = NULL;

  gt_layer_state_describe (state, &layer);
  layer.residual = residual;
  layer.depthwise = gt_layer_state_describe (state->depthwise, &depthwise);
  layer.expansion = gt_layer_state_describe (state->expansion, &expansion);
  layer.integer = gt_node_is_integer_layer (step->node) ? &integer : NULL;
  if (!(layer.integer != NULL ? read_integer_layer (step, &integer, error)
                              : gt_step_expect_dtype (step, GT_LAYER_INPUT, state->dtype, error))
      || !gt_step_expect_dtype (step, GT_LAYER_RESIDUAL, state->dtype, error))
    return FALSE;
  if (residual != NULL && fits && !gt_ints_equal (gt_tensor_sizes (residual), sizes)
      && (layer.residual = expanded = gt_expand (residual, sizes, error)) == NULL)
    return FALSE;
  if (state->place.total_channels > 0
      && !gt_join_take_place (step, state->place, sizes, &destination, error))
    return FALSE;
  layer.destination = fits ? destination : NULL;

  g_autoptr (GtTensor) result = (fits ? apply : apply_apart) (&layer, input, window, sizes, error);
  return result != NULL
         && gt_step_give (step, 0,
                          result->dtype == state->dtype ? g_steal_pointer (&result)
                                                        : gt_cast (result, state->dtype, error));
}

static gboolean
run_convolution (GtStep *step, GError **error)
{
  const GtLayerState *state = gt_node_get_layer (step->node);
  const GtLayerState *windowed = state->depthwise != NULL ? state->depthwise : state;
  const GtPackedWeights *packed = (state->expansion != NULL ? state->expansion : windowed)->packed;
  const GtTensor *input = gt_step_tensor (step, 0);
  GtWindow window;
  GtShape shape;

  if (!gt_convolution_check_channels (input, gt_shape_sizes (&packed->shape), packed->groups, FALSE,
                                      error)
      || !gt_onnx_fit_window (step->node, input, gt_shape_sizes (&windowed->packed->shape), &window,
                              &shape, error))
    return FALSE;
  shape.sizes[1] = state->packed->shape.sizes[0];
  return run_layer (step, &window, gt_shape_sizes (&shape), error);
}

static gboolean
run_linear (GtStep *step, GError **error)
{
  const GtLayerState *state = gt_node_get_layer (step->node);
  const GtPackedWeights *packed = state->packed;
  const GtTensor *input = gt_step_tensor (step, 0);
  GtShape shape;

  if (input->rank == 0 || (state->needs_matrix && input->rank != 2)
      || input->sizes[input->rank - 1] != packed->n_channels)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s and %s cannot be multiplied as matrices"),
                    GT_SIZES_TEXT (input),
                    GT_TEXT (GT_INTS (packed->n_channels, packed->n_outputs)));
  gt_shape_init (&shape, gt_tensor_sizes (input));
  shape.sizes[shape.rank - 1] = packed->n_outputs;
  return run_layer (step, NULL, gt_shape_sizes (&shape), error);
}

const GtNodeOp gt_fused_convolution = { "FusedConv", .run = run_convolution };
const GtNodeOp gt_fused_linear = { "FusedLinear", .run = run_linear };
