/* Here the image is the tensor that the window slides over, and the grid has a position for each
 * window. A convolution maps image to grid, and its transpose grid to image. So each is the other's
 * input gradient, and the weights' gradient is the same for both. Our own kernels take whatever
 * oneDNN refuses. */
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/convolution/layer.h"
#include "gtensor/ops/convolution/window.h"
#include "gtensor/ops/dispatch/formula.h"

/* The most elements that a batch of images is unfolded to at once (im2col). */
#define MAX_UNFOLDED_ELEMENTS (1 << 20)

enum
{
  INPUT,
  WEIGHT,
  BIAS,
  STRIDE,
  PADDING,
};

static gboolean
is_channels_last (const GtTensor *tensor)
{
  return tensor->is_channels_last && !tensor->is_contiguous;
}

static gboolean
suits_dnnl (const GtTensor *grad)
{
  return gt_dnnl_is_available () && gt_dtype_for_compute (grad->dtype) == GT_FLOAT32;
}

/* The window of the convolution, with flipped weights, that takes the grid back to the image. FALSE
 * if there is none. */
static gboolean
mirror_window (GtWindow *window)
{
  for (int d = 0; d < window->rank; d++)
    {
      window->padding_before[d] = window->padding_after[d] =
          gt_window_extent (window, d) - 1 - window->padding_before[d];
      if (window->stride[d] != 1 || window->padding_before[d] < 0)
        return FALSE;
    }
  return TRUE;
}

static GtTensor *
flip_weights (GtSteps *steps, GtTensor *weight, gint64 groups)
{
  GtShape shape = { 0 };

  gt_shape_init (&shape, gt_tensor_sizes (weight));
  GtTensor *grouped = DO (reshape, DO (to_dense, weight),
                          GT_INTS (groups, shape.sizes[0] / groups, shape.sizes[1], -1));
  shape.sizes[0] = weight->sizes[1] * groups;
  shape.sizes[1] = weight->sizes[0] / groups;
  return DO (reshape, DO (flip, DO (transpose, grouped, 1, 2), GT_INTS (3)),
             gt_shape_sizes (&shape));
}

/* gt_convolve() with operands of any layout, which may be NULL after a failed step. */
static GtTensor *
convolve (GtSteps *steps, GtTensor *grad, GtTensor *weight, const GtConvolution *convolution,
          GtInts sizes)
{
  GtTensor *input = DO (to_dense, grad);
  GtTensor *dense_weight = DO (to_dense, weight);

  return input != NULL && dense_weight != NULL
             ? DO (convolve, input, dense_weight, NULL, convolution, sizes)
             : NULL;
}

static GtTensor *
image_gradient (const GtBackward *back, GtSteps *steps, const GtConvolution *convolution)
{
  const GtTensor *input = OPERAND (INPUT);
  GtInts sizes = gt_tensor_sizes (input);
  GtTensor *grad = back->grad;
  GtConvolution opposite = *convolution;

  /* The packed kernels read and write channels-last images without a reorder. */
  if (is_channels_last (input) && !gt_dnnl_is_tensor (grad) && mirror_window (&opposite.window))
    return convolve (steps, DO (to_channels_last, grad),
                     flip_weights (steps, OPERAND (WEIGHT), convolution->groups), &opposite, sizes);

  GtTensor *gradient =
      suits_dnnl (grad) ? gt_steps_keep (
          steps, gt_dnnl_convolve_backward (grad, OPERAND (WEIGHT), &convolution->window,
                                            convolution->groups, sizes, NULL))
                        : NULL;
  if (gradient != NULL)
    return is_channels_last (input) && input->rank == 4 ? DO (dnnl_borrow_channels_last, gradient)
                                                        : gradient;

  opposite = (GtConvolution){ convolution->window, convolution->groups, TRUE };
  return convolve (steps, grad, OPERAND (WEIGHT), &opposite, sizes);
}

/* Views of a padded image and a grid, as (batch, groups, channels, three of the grid's dimensions),
 * and for the image the window's three after those. */
static void
view_windows (GtGeometry *windows, GtGeometry *places, const GtTensor *image, const GtTensor *grid,
              const GtConvolution *convolution)
{
  const GtWindow *window = &convolution->window;
  const GtTensor *tensors[] = { image, grid };
  GtGeometry *views[] = { windows, places };

  for (int i = 0; i < 2; i++)
    {
      const GtTensor *tensor = tensors[i];
      gint64 channels = tensor->sizes[1] / convolution->groups;

      *views[i] =
          (GtGeometry){ i == 0 ? 9 : 6,
                        tensor->offset,
                        { tensor->sizes[0], convolution->groups, channels, 1, 1, 1, 1, 1, 1 },
                        { tensor->strides[0], channels * tensor->strides[1], tensor->strides[1] } };
    }
  for (int d = 0; d < window->rank; d++)
    {
      windows->sizes[3 + d] = places->sizes[3 + d] = grid->sizes[2 + d];
      places->strides[3 + d] = grid->strides[2 + d];
      windows->strides[3 + d] = image->strides[2 + d] * window->stride[d];
      windows->sizes[6 + d] = window->kernel[d];
      windows->strides[6 + d] = image->strides[2 + d] * window->dilation[d];
    }
}

/* The weights' gradient from a few strided images. */
static GtTensor *
correlate (const GtBackward *back, GtSteps *steps, GtTensor *image, GtTensor *grid,
           const GtConvolution *convolution)
{
  const GtWindow *window = &convolution->window;
  GtDType dtype = gt_dtype_for_compute (back->grad->dtype);
  gint64 amounts[2 * GT_MAX_WINDOW_RANK];
  GtGeometry windows, places;

  for (gint64 d = 0; d < window->rank; d++)
    {
      amounts[2 * (window->rank - 1 - d)] = window->padding_before[d];
      amounts[2 * (window->rank - 1 - d) + 1] = window->padding_after[d];
    }
  GtTensor *padded = DO (pad, DO (cast, image, dtype), ((GtInts){ amounts, 2 * window->rank }),
                         GT_PAD_MODE_CONSTANT, NULL);
  if (padded == NULL || grid == NULL)
    return NULL;

  view_windows (&windows, &places, padded, grid, convolution);
  GtTensor *operands[] = { DO (tensor_new_view, grid, &places),
                           DO (tensor_new_view, padded, &windows) };
  return DO (reshape, DO (einsum, "ngoxyz,ngcxyzuvw->gocuvw", ((GtTensors){ operands, 2 })),
             gt_tensor_sizes (OPERAND (WEIGHT)));
}

static gboolean
give_own_weight_gradient (const GtBackward *back, GtTensor *image, GtTensor *grid,
                          const GtConvolution *convolution, GError **error)
{
  const GtTensor *weight = OPERAND (WEIGHT);
  gint64 batch = grid->sizes[0];
  double unfolded = (double) grid->numel / (double) batch / (double) grid->sizes[1]
                    * (double) image->sizes[1]
                    * (double) gt_ints_product ((GtInts){ weight->sizes + 2, weight->rank - 2 });
  gint64 at_once = (gint64) MAX (MAX_UNFOLDED_ELEMENTS / unfolded, 1);
  g_autoptr (GtTensor) images = gt_to_dense (image, error);
  g_autoptr (GtTensor) grids = images != NULL ? gt_to_dense (grid, error) : NULL;
  gboolean is_fine = grids != NULL;

  for (gint64 first = 0; first < batch && is_fine; first += at_once)
    {
      GtSteps *steps = &(GtSteps){ 0 };
      gint64 count = MIN (at_once, batch - first);
      GtTensor *part = correlate (back, steps, DO (narrow, images, 0, first, count),
                                  DO (narrow, grids, 0, first, count), convolution);

      is_fine = part != NULL && GT_GIVE (WEIGHT, gt_ref (part));
      is_fine &= gt_steps_finish (steps, error);
    }
  return is_fine;
}

/* With the channels last, the other dimensions are those that the bias was broadcast along. */
static gboolean
give_bias_gradient (const GtBackward *back, GError **error)
{
  g_autoptr (GtTensor) grad = gt_wants (back, BIAS) ? gt_to_dense (back->grad, error) : NULL;

  return GT_GIVE (BIAS, grad != NULL ? gt_transpose (grad, 1, -1, error) : NULL);
}

static gboolean
give_parameter_gradients (const GtBackward *back, GtTensor *image, GtTensor *grid,
                          const GtConvolution *convolution, GError **error)
{
  g_autoptr (GtTensor) bias_grad = NULL;
  g_autoptr (GtTensor) weight_grad = NULL;

  if (!gt_wants (back, WEIGHT))
    return give_bias_gradient (back, error);
  if (suits_dnnl (back->grad))
    weight_grad = gt_dnnl_convolve_backward_weights (
        image, grid, &convolution->window, convolution->groups, gt_tensor_sizes (OPERAND (WEIGHT)),
        grid == back->grad && gt_wants (back, BIAS) ? &bias_grad : NULL, NULL);
  if (weight_grad == NULL)
    return give_own_weight_gradient (back, image, grid, convolution, error)
           && give_bias_gradient (back, error);
  return GT_GIVE (WEIGHT, g_steal_pointer (&weight_grad))
         && (bias_grad != NULL ? GT_GIVE (BIAS, g_steal_pointer (&bias_grad))
                               : give_bias_gradient (back, error));
}

static gboolean
read_window (GtWindow *window, const GtBackward *back, GtInts dilation, GError **error)
{
  const GtTensor *weight = OPERAND (WEIGHT);
  int rank = weight->rank - 2;
  GtWindowArgs args = { .kernel = { weight->sizes + 2, rank },
                        .stride = back->args[STRIDE].ints,
                        .padding = back->args[PADDING].ints,
                        .dilation = dilation };

  return gt_window_init (window, rank, &args, OPERAND (INPUT), error);
}

static gboolean
has_products (const GtBackward *back)
{
  return OPERAND (INPUT)->numel > 0 && OPERAND (WEIGHT)->numel > 0;
}

static gboolean
convolution_backward (const GtBackward *back, GError **error)
{
  GtConvolution convolution = { .groups = back->args[6].integer };
  GtSteps steps = { 0 };

  if (!has_products (back))
    return give_bias_gradient (back, error);
  return read_window (&convolution.window, back, back->args[5].ints, error)
         && give_parameter_gradients (back, OPERAND (INPUT), back->grad, &convolution, error)
         && GT_GIVE (INPUT,
                     gt_steps_return (&steps, image_gradient (back, &steps, &convolution), error));
}

/* Crops the margin of output_padding that no window reaches, which leaves an ordinary window. */
static GtTensor *
crop_image (GtTensor *grad, GtWindow *window, GError **error)
{
  GtGeometry reached;

  gt_tensor_get_geometry (grad, &reached);
  for (int d = 0; d < window->rank; d++)
    {
      reached.sizes[2 + d] = MAX (reached.sizes[2 + d] + MIN (window->padding_after[d], 0), 0);
      window->padding_after[d] = MAX (window->padding_after[d], 0);
    }
  return gt_tensor_new_view (grad, &reached, error);
}

static gboolean
transposed_backward (const GtBackward *back, GError **error)
{
  GtConvolution convolution = { .groups = back->args[6].integer };
  GtTensor *input = OPERAND (INPUT);
  GtSteps steps = { 0 };
  GtShape shape;

  if (!read_window (&convolution.window, back, back->args[7].ints, error)
      || !gt_window_fit_transposed (&convolution.window, input, back->args[5].ints, &shape, error))
    return FALSE;

  g_autoptr (GtTensor) image = crop_image (back->grad, &convolution.window, error);
  if (image == NULL)
    return FALSE;
  if (!has_products (back) || image->numel == 0)
    return give_bias_gradient (back, error);
  return give_parameter_gradients (back, image, input, &convolution, error)
         && GT_GIVE (INPUT, gt_steps_return (&steps,
                                             convolve (&steps, image, OPERAND (WEIGHT),
                                                       &convolution, gt_tensor_sizes (input)),
                                             error));
}

#define BILINEAR                                                                                   \
  .reads = { GT_ARG (WEIGHT), GT_ARG (INPUT) }, .linear_in = GT_ARG (INPUT) | GT_ARG (WEIGHT)

GT_GRADIENT_FROM (conv1d, convolution_backward, BILINEAR, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (conv2d, convolution_backward, BILINEAR, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (conv3d, convolution_backward, BILINEAR, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (conv_transpose1d, transposed_backward, BILINEAR);
GT_GRADIENT_FROM (conv_transpose2d, transposed_backward, BILINEAR);
GT_GRADIENT_FROM (conv_transpose3d, transposed_backward, BILINEAR);
