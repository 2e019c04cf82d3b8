#include "gtensor/model/fused/upsampling.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/window.h"
#include "gtensor/ops/convolution/layer.h"
#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/operators.h"

GtLayerState *
gt_upsampling_state_new (GtTensor *weight, GtTensor *bias, gint64 stride, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (GtLayerState) state = gt_layer_state_new (gt_tensor_sizes (weight), weight->dtype);
  gint64 n_channels = weight->sizes[0], n_filters = weight->sizes[1];
  GtSteps *steps = &(GtSteps){ NULL };

  if (bias != NULL
      && !(gt_replace (&state->bias, gt_expand (bias, GT_INTS (stride, n_filters), error))
           && gt_replace (&state->bias, gt_cpu_clone (state->bias, GT_FLOAT32, error))))
    return NULL;

  /* From (channels, filters, steps, phases) to (phases, filters, channels, steps). */
  GtTensor *phases = DO (reshape, weight, GT_INTS (n_channels, n_filters, -1, stride));
  phases = DO (permute, DO (flip, phases, GT_INTS (2)), GT_INTS (3, 1, 0, 2));

  g_autoptr (GtTensor) filters = gt_steps_return (
      steps, DO (reshape, phases, GT_INTS (stride * n_filters, n_channels, -1)), error);
  state->packed = filters != NULL ? gt_packed_weights_new (filters, 1, cancellable, error) : NULL;
  return state->packed != NULL ? g_steal_pointer (&state) : NULL;
}

/* Gives @sizes, from the place @first on. */
static GtTensor *
upsample (const GtLayerState *state, GtTensor *input, gint64 stride, gint64 first, GtInts sizes,
          GError **error)
{
  GtLayer layer = { state->packed, state->bias != NULL ? gt_tensor_data (state->bias) : NULL,
                    .activation = GT_NO_ACTIVATION };
  gint64 n_places = MAX (gt_ceil_div (first + sizes.values[2], stride), input->sizes[2]);
  GtWindow window = GT_POINT_WINDOW (1);

  window.kernel[0] = state->packed->n_taps;
  window.padding_before[0] = window.kernel[0] - 1;
  window.padding_after[0] = n_places - input->sizes[2];

  GtInts phase_sizes = GT_INTS (sizes.values[0], state->packed->n_outputs, n_places);
  g_autoptr (GtTensor) phases = gt_sizes_check (phase_sizes, error)
                                    ? gt_layer_convolve (&layer, input, &window, phase_sizes, error)
                                    : NULL;
  if (phases == NULL)
    return NULL;

  gint64 n_filters = sizes.values[1];
  return gt_tensor_new_view (phases,
                             &(GtGeometry){ 3,
                                            first * n_filters,
                                            { sizes.values[0], n_filters, sizes.values[2] },
                                            { n_places * stride * n_filters, 1, n_filters } },
                             error);
}

static gboolean
run (GtStep *step, GError **error)
{
  const GtLayerState *state = (const GtLayerState *) step->node->state;
  const GtPackedWeights *packed = state->packed;
  GtTensor *input = gt_step_tensor (step, 0);
  gint64 stride = gt_node_get_ints (step->node, "strides").values[0];
  GtInts weight_sizes =
      GT_INTS (packed->n_channels, packed->n_outputs / stride, packed->n_taps * stride);
  GtWindow window;
  GtShape shape;

  if (!gt_step_expect_dtype (step, 0, state->dtype, error)
      || !gt_convolution_check_channels (input, weight_sizes, 1, TRUE, error)
      || !gt_onnx_fit_transposed_window (step->node, input, weight_sizes, &window, &shape, error))
    return FALSE;
  shape.sizes[1] = weight_sizes.values[1];

  GtInts sizes = gt_shape_sizes (&shape);
  if (!gt_sizes_check (sizes, error))
    return FALSE;
  return gt_step_give_as (
      step, 0,
      gt_ints_product (sizes) == 0
          ? gt_tensor_new (state->dtype, sizes, error)
          : upsample (state, input, stride, window.padding_before[0], sizes, error),
      state->dtype, error);
}

const GtNodeOp gt_fused_upsampling = { "FusedConvTranspose", .run = run };
