#include "gtensor/model/onnx/standard/convolution.h"

#include "gtensor/cpu/convolution/patch.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/convolution/layer.h"
#include "gtensor/ops/convolution/window.h"

GtTensor *
gt_onnx_convolve (const GtNode *node, GtTensor *input, GtTensor *weight, GtTensor *bias,
                  GError **error)
{
  GtConvolution convolution = { .groups = gt_node_get_int (node, "group", 1) };
  GtShape shape;

  if (!gt_onnx_fit_window (node, input, gt_tensor_sizes (weight), &convolution.window, &shape,
                           error))
    return NULL;
  return gt_convolve (input, weight, bias, &convolution, gt_shape_sizes (&shape), error);
}

static gboolean
run_conv (GtStep *step, GError **error)
{
  return gt_step_expect (step,
                         GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 },
                                    { GT_ANY_FLOAT, .min_rank = 3 }, { GT_ANY_FLOAT, .rank = 1 }),
                         error)
         && gt_step_give (step, 0,
                          gt_onnx_convolve (step->node, gt_step_tensor (step, 0),
                                            gt_step_tensor (step, 1), gt_step_tensor (step, 2),
                                            error));
}

static gboolean
run_conv_transpose (GtStep *step, GError **error)
{
  GtConvolution convolution = { .groups = gt_node_get_int (step->node, "group", 1),
                                .is_transposed = TRUE };
  GtTensor *input = gt_step_tensor (step, 0);
  GtTensor *weight = gt_step_tensor (step, 1);
  GtShape shape;

  return gt_step_expect (step,
                         GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 },
                                    { GT_ANY_FLOAT, .min_rank = 3 }, { GT_ANY_FLOAT, .rank = 1 }),
                         error)
         && gt_onnx_fit_transposed_window (step->node, input, gt_tensor_sizes (weight),
                                           &convolution.window, &shape, error)
         && gt_step_give (step, 0,
                          gt_convolve (input, weight, gt_step_tensor (step, 2), &convolution,
                                       gt_shape_sizes (&shape), error));
}

static const char *const causal_activations[] = { "none", "silu", "swish", NULL };

static gboolean
prepare_causal_conv (GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "activation", causal_activations, error) >= 0
         && gt_node_expect_at_least (node, "dilation", 1, error);
}

/* The input after the samples that came before it, which are zeros if they are left out. */
static GtTensor *
join_history (const GtStep *step, gint64 dilation, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0), *past = gt_step_tensor (step, 3);
  gint64 n_taps = gt_step_tensor (step, 1)->sizes[2], length;

  if (!gt_step_expect_sizes (step, 1, GT_INTS (input->sizes[1], 1, MAX (n_taps, 1)), error)
      || !gt_step_expect_sizes (step, 2, GT_INTS (input->sizes[1]), error))
    return NULL;
  if (__builtin_mul_overflow (n_taps - 1, dilation, &length))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the result would be too large"));
  if (past == NULL)
    return gt_pad (input, GT_INTS (length, 0), GT_PAD_MODE_CONSTANT, NULL, error);
  return gt_step_expect_sizes (step, 3, GT_INTS (input->sizes[0], input->sizes[1], length), error)
             ? gt_cat ((GtTensors){ (GtTensor *[]){ past, input }, 2 }, 2, error)
             : NULL;
}

static gboolean
run_causal_conv (GtStep *step, GError **error)
{
  gint64 dilation = gt_node_get_int (step->node, "dilation", 1);
  GtTensor *input = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) y =
      gt_step_expect (step,
                      GT_INPUTS ({ GT_ANY_FLOAT, .rank = 3 }, { GT_ANY_FLOAT, .rank = 3 },
                                 { GT_ANY_FLOAT, .rank = 1 }, { GT_ANY_FLOAT, .rank = 3 }),
                      error)
              && gt_step_expect_alike (step, 0, error)
          ? join_history (step, dilation, error)
          : NULL;

  if (y == NULL
      || !gt_step_give (step, 1, gt_slice_dim (y, 2, input->sizes[2], G_MAXINT64, 1, error)))
    return FALSE;
  if (input->numel == 0)
    return gt_step_give (step, 0, gt_ref (input));
  return gt_replace (&y, gt_cast (y, gt_dtype_for_compute (y->dtype), error))
         && gt_replace (&y, gt_conv1d (y, gt_step_tensor (step, 1), gt_step_tensor (step, 2),
                                       GT_INTS (1), GT_INTS (0), GT_INTS (dilation),
                                       input->sizes[1], error))
         && (gt_node_get_choice (step->node, "activation", causal_activations, NULL) == 0
             || gt_rewrite (&y, &gt_op_silu, NULL, error))
         && gt_step_give_as (step, 0, g_steal_pointer (&y), input->dtype, error);
}

/* The sum of col2im. Both tensors are contiguous floats, and the last sizes of @columns are the
 * numbers of window positions. */
static void
add_columns (GtTensor *image, const GtTensor *columns, const GtWindow *window)
{
  GtSlide slide;

  gt_slide_init (&slide, window, image, columns, G_MAXINT64);
  for (gint64 index = 0; index < slide.n_boxes; index++)
    for (gint64 tap = 0; tap < slide.n_taps; tap++)
      {
        GtBox box = gt_slide_box (&slide, index);
        GtPatch patch = {
          .places = { .data = gt_tensor_data (columns),
                      .channel_stride = slide.n_taps * slide.n_places },
          .pixels = { .data = gt_tensor_data (image), .channel_stride = slide.n_pixels },
          .channels = image->sizes[0] * image->sizes[1],
        };

        if (!gt_slide_patch (&slide, &box, tap, &patch))
          continue;
        patch.places.offset += tap * slide.n_places + box.offset;
        GT_ISA_SELECT (gt_kernel_patch)->loops[image->dtype].add (&patch, TRUE, NULL, 0);
      }
}

/* For Col2Im: sets @image to the result's sizes, and @grid to the input's with the window positions
 * unflattened. */
static gboolean
fit_columns (const GtStep *step, GtWindow *window, GtTensor *image, GtShape *grid, GError **error)
{
  const GtTensor *input = gt_step_tensor (step, 0);
  GtStepInts sizes, block;

  if (!gt_step_read_ints (step, 1, NULL, &sizes, error)
      || !gt_step_read_ints (step, 2, NULL, &block, error)
      || !gt_rank_check (sizes.length + 2, error))
    return FALSE;
  *image = (GtTensor){ .rank = (int) sizes.length + 2, .sizes = { input->sizes[0], 1 } };
  memcpy (image->sizes + 2, sizes.values, sizes.length * sizeof (gint64));
  if (!gt_sizes_check (gt_tensor_sizes (image), error)
      || !gt_onnx_read_window (step->node, image, gt_step_ints (&block), window, error)
      || !gt_window_fit (window, image, FALSE, grid, error)
      || !gt_sizes_check (gt_shape_sizes (grid), error))
    return FALSE;

  gint64 n_taps = gt_ints_product (gt_step_ints (&block));
  gint64 n_places = gt_ints_product ((GtInts){ grid->sizes + 2, window->rank });
  image->sizes[1] = input->sizes[1] / n_taps;
  grid->sizes[1] = input->sizes[1];
  if (input->sizes[1] % n_taps != 0 || input->sizes[2] != n_places)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s are not those of %" PRId64 " blocks of %s"),
                    GT_SIZES_TEXT (input), n_places, GT_TEXT (gt_step_ints (&block)));
  return TRUE;
}

static gboolean
run_col2im (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  GtDType dtype = gt_dtype_for_compute (input->dtype) == GT_FLOAT32 ? GT_FLOAT32 : GT_FLOAT64;
  GtTensor outline;
  GtWindow window;
  GtShape grid;

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_REAL, .rank = 3 }, { GT_ANY_INTEGER, .rank = 1 },
                                  { GT_ANY_INTEGER, .rank = 1 }),
                       error)
      || !fit_columns (step, &window, &outline, &grid, error))
    return FALSE;

  g_autoptr (GtTensor) columns = gt_cpu_contiguous (input, dtype, error);
  if (columns == NULL
      || !gt_replace (&columns, gt_reshape (columns, gt_shape_sizes (&grid), error)))
    return FALSE;
  g_autoptr (GtTensor) image =
      gt_zeros (gt_tensor_sizes (&outline), dtype, GT_LAYOUT_STRIDED, error);
  if (image != NULL && image->numel > 0)
    add_columns (image, columns, &window);
  return image != NULL && gt_step_give (step, 0, gt_cpu_contiguous (image, input->dtype, error));
}

const GtNodeOp gt_onnx_convolution[] = {
  { "Conv", .n_inputs = 2, .n_optional_inputs = 1, .run = run_conv, .flags = GT_NODE_IS_QUADRATIC,
    .prepare = gt_onnx_prepare_window, GT_ATTRIBUTES (GT_ONNX_CONV_ATTRIBUTES) },
  { "ConvTranspose", .n_inputs = 2, .n_optional_inputs = 1, .run = run_conv_transpose,
    .flags = GT_NODE_IS_QUADRATIC, .prepare = gt_onnx_prepare_window,
    GT_ATTRIBUTES (GT_ONNX_CONV_ATTRIBUTES, GT_OPTIONAL ("output_padding", INTS),
                   GT_OPTIONAL ("output_shape", INTS)) },
  { "CausalConvWithState", .since = 27, .n_inputs = 2, .n_optional_inputs = 2, .n_extra_outputs = 1,
    .run = run_causal_conv, .flags = GT_NODE_IS_QUADRATIC, .prepare = prepare_causal_conv,
    GT_ATTRIBUTES (GT_OPTIONAL ("activation", STRING), GT_OPTIONAL ("dilation", INT)) },
  { "Col2Im", .since = 18, .n_inputs = 3, .run = run_col2im,
    GT_ATTRIBUTES (GT_OPTIONAL ("dilations", INTS), GT_OPTIONAL ("pads", INTS),
                   GT_OPTIONAL ("strides", INTS)) },
  { NULL },
};
