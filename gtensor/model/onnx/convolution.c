#include "gtensor/model/onnx/convolution.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/patch.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/ops/layer.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/window.h"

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
  return gt_step_expect (step, "f3+ f3+ f1", error)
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

  return gt_step_expect (step, "f3+ f3+ f1", error)
         && gt_onnx_fit_transposed_window (step->node, input, gt_tensor_sizes (weight),
                                           &convolution.window, &shape, error)
         && gt_step_give (step, 0,
                          gt_convolve (input, weight, gt_step_tensor (step, 2), &convolution,
                                       gt_shape_sizes (&shape), error));
}

/* Both tensors are contiguous floats, and @columns has the sizes of the window's grid at the end.
 */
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

/* Gives @image the sizes of the result, and @grid those of the input with its blocks laid out. */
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

  if (!gt_step_expect (step, "r3 i1 i1", error)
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
  { "Conv", 1, 2, 3, 1, GT_ONNX_CONV_ATTRIBUTES, run_conv, .flags = GT_NODE_IS_QUADRATIC,
    .prepare = gt_onnx_prepare_window },
  { "ConvTranspose", 1, 2, 3, 1, GT_ONNX_CONV_ATTRIBUTES " output_padding=I output_shape=I",
    run_conv_transpose, .flags = GT_NODE_IS_QUADRATIC, .prepare = gt_onnx_prepare_window },
  { "Col2Im", 18, 3, 3, 1, "dilations=I pads=I strides=I", run_col2im },
  { NULL },
};
