#include "gtensor/model/fused/upsampling.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/images.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/window.h"
#include "gtensor/ops/convolution/layer.h"
#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/operators.h"

GtLayerState *
gt_upsampling_state_new (GtTensor *weight, GtTensor *bias, GtInts strides, GError **error)
{
  gint64 n_channels = weight->sizes[0], n_filters = weight->sizes[1];
  /* A signal is one line. */
  gint64 down = strides.length > 1 ? strides.values[0] : 1,
         across = strides.values[strides.length - 1];
  gint64 columns = weight->sizes[weight->rank - 1] / across;
  g_autoptr (GtLayerState) state = gt_layer_state_new (gt_tensor_sizes (weight), weight->dtype);
  GtSteps *steps = &(GtSteps){ NULL };

  state->shape.sizes[0] = n_filters;
  state->shape.sizes[1] = n_channels;
  state->n_phases = down * across;
  if (bias != NULL && (state->bias = gt_layer_state_spread (state, bias, error)) == NULL)
    return NULL;

  /* Along each dimension the taps are steps of phases. The phases go first, and the steps
   * backwards. */
  GtTensor *phases =
      DO (reshape, weight, GT_INTS (n_channels, n_filters, -1, down, columns, across));
  phases = DO (permute, DO (flip, phases, GT_INTS (2, 4)), GT_INTS (3, 5, 1, 0, 2, 4));

  GtInts sizes = GT_INTS (state->n_phases * n_filters, n_channels, -1, columns);
  state->weight =
      gt_steps_return (steps, DO (reshape, phases, (GtInts){ sizes.values, weight->rank }), error);
  return state->weight != NULL ? g_steal_pointer (&state) : NULL;
}

typedef struct
{
  GtTensor *output;
  const GtTensor *phases;
  const gint64 *strides;
  /* Where the output starts among the interleaved phases. */
  gint64 firsts[2];
} Interleaving;

static void
interleave_lines (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Interleaving *job = data;
  const GtTensor *phases = job->phases;
  const gint64 *sizes = job->output->sizes, size = sizeof (float);
  gint64 n_filters = sizes[1], across = job->strides[1];

  for (gint64 line = begin; line < end; line++)
    for (gint64 x = 0; x < MIN (across, sizes[3]); x++)
      {
        gint64 row = job->firsts[0] + line % sizes[2], column = job->firsts[1] + x;
        gint64 pixel =
            (line / sizes[2] * phases->sizes[2] + row / job->strides[0]) * phases->sizes[3]
            + column / across;
        gint64 phase = row % job->strides[0] * across + column % across;
        float *to = (float *) gt_tensor_data (job->output) + (line * sizes[3] + x) * n_filters;
        float *from =
            (float *) gt_tensor_data (phases) + pixel * phases->sizes[1] + phase * n_filters;

        gt_tile_copy (&(GtTile){ (char *) to, GT_FLOAT32, size, across * n_filters * size },
                      &(GtTile){ (char *) from, GT_FLOAT32, size, phases->sizes[1] * size },
                      n_filters, gt_ceil_div (sizes[3] - x, across));
      }
}

static GtTensor *
upsample (const GtLayerState *state, GtTensor *input, const GtWindow *transposed, GtInts sizes,
          GError **error)
{
  GtLayer layer;
  GtWindow window = GT_POINT_WINDOW (transposed->rank);
  Interleaving job = { .strides = transposed->stride };
  GtShape shape;

  gt_shape_init (&shape, sizes);
  shape.sizes[1] = state->packed->n_outputs;
  for (int d = 0; d < window.rank; d++)
    {
      gint64 stride = transposed->stride[d], reach = state->packed->shape.sizes[2 + d] - 1;
      /* Places whose phases are all cut off are not computed. */
      gint64 n_skipped = MIN (transposed->padding_before[d] / stride, reach);

      job.firsts[d] = transposed->padding_before[d] - n_skipped * stride;
      shape.sizes[2 + d] = MAX (gt_ceil_div (job.firsts[d] + sizes.values[2 + d], stride),
                                input->sizes[2 + d] - n_skipped);
      window.kernel[d] = reach + 1;
      window.padding_before[d] = reach - n_skipped;
      window.padding_after[d] = shape.sizes[2 + d] + n_skipped - input->sizes[2 + d];
    }

  g_autoptr (GtTensor) phases =
      gt_sizes_check (gt_shape_sizes (&shape), error) ? gt_layer_convolve (
          gt_layer_state_describe (state, &layer), input, &window, gt_shape_sizes (&shape), error)
                                                      : NULL;
  if (phases == NULL)
    return NULL;

  /* With the channels innermost, a signal's phases are interleaved already. */
  gint64 n_filters = sizes.values[1];
  if (window.rank == 1)
    return gt_tensor_new_view (phases,
                               &(GtGeometry){ 3,
                                              job.firsts[0] * n_filters,
                                              { sizes.values[0], n_filters, sizes.values[2] },
                                              { shape.sizes[2] * shape.sizes[1], 1, n_filters } },
                               error);

  job.phases = phases;
  if ((job.output = gt_images_new (GT_FLOAT32, sizes, error)) != NULL)
    gt_skippable_for (sizes.values[0] * sizes.values[2],
                      gt_threads_for (job.output->numel, GT_GRAIN), interleave_lines, &job);
  return job.output;
}

static gboolean
run (GtStep *step, GError **error)
{
  const GtLayerState *state = gt_node_get_layer (step->node);
  GtTensor *input = gt_step_tensor (step, 0);
  GtShape weight = state->shape, shape;
  GtWindow window;

  weight.sizes[0] = state->shape.sizes[1];
  weight.sizes[1] = state->shape.sizes[0];
  if (!gt_step_expect_dtype (step, 0, state->dtype, error)
      || !gt_convolution_check_channels (input, gt_shape_sizes (&weight), 1, TRUE, error)
      || !gt_onnx_fit_transposed_window (step->node, input, gt_shape_sizes (&weight), &window,
                                         &shape, error))
    return FALSE;
  shape.sizes[1] = weight.sizes[1];

  GtInts sizes = gt_shape_sizes (&shape);
  if (!gt_sizes_check (sizes, error))
    return FALSE;
  return gt_step_give_as (step, 0,
                          gt_ints_product (sizes) == 0
                              ? gt_tensor_new (state->dtype, sizes, error)
                              : upsample (state, input, &window, sizes, error),
                          state->dtype, error);
}

const GtNodeOp gt_fused_upsampling = { "FusedConvTranspose", .run = run };
