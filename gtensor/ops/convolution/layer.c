#include "gtensor/ops/convolution/layer.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/convolution/convolution.h"
#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/convolution/winograd.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/convolution/bands.h"
#include "gtensor/ops/convolution/window.h"
#include "gtensor/ops/normalization/channels.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/product/matrices.h"
#include "gtensor/ops/quantized/quantized.h"

/* The operands of a layer, strided or oneDNN ones, and the sizes of its result. */
typedef struct
{
  const GtCall *call;
  GtTensor *input, *weight, *bias;
  GtShape shape;
} Layer;

static gboolean
has_products (const Layer *layer)
{
  return layer->input->numel > 0 && layer->weight->numel > 0;
}

static gboolean
has_float_products (const Layer *layer)
{
  return has_products (layer) && gt_dtype_for_compute (layer->call->dtype) == GT_FLOAT32;
}

static GtTensor *
to_contiguous (GtTensor *tensor, GtDType dtype, GError **error)
{
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (tensor, error);

  return dense != NULL ? gt_cpu_contiguous (dense, dtype, error) : NULL;
}

/* The result before any product is added. */
static GtTensor *
broadcast_bias (const Layer *layer, GtDType dtype, GError **error)
{
  g_autoptr (GtTensor) result = gt_tensor_new (dtype, gt_shape_sizes (&layer->shape), error);
  g_autoptr (GtTensor) bias = NULL;

  if (result == NULL
      || (layer->bias != NULL
          && (bias = gt_channels_align (layer->bias, result->rank - 1, error)) == NULL))
    return NULL;
  if (bias != NULL)
    gt_cpu_copy (result, bias);
  else
    gt_cpu_fill_int (result, 0);
  return g_steal_pointer (&result);
}

static GtTensor *
convolve_strided (const Layer *layer, const GtConvolution *convolution, GError **error)
{
  GtDType dtype = gt_dtype_for_compute (layer->call->dtype);
  g_autoptr (GtTensor) result = broadcast_bias (layer, dtype, error);
  if (result == NULL || !has_products (layer))
    return g_steal_pointer (&result);

  g_autoptr (GtTensor) input = to_contiguous (layer->input, dtype, error);
  g_autoptr (GtTensor) weight = input != NULL ? to_contiguous (layer->weight, dtype, error) : NULL;
  if (weight == NULL || !gt_cpu_convolve (result, input, weight, convolution, error))
    return NULL;
  return g_steal_pointer (&result);
}

/* A linear layer has no @convolution. */
static GtTensor *
run_packed (const Layer *layer, const GtConvolution *convolution, GError **error)
{
  GtTensor *weight = layer->weight;
  g_autoptr (GtTensor) source =
      gt_dnnl_is_tensor (weight) ? gt_dnnl_get_buffer (weight, weight, error) : gt_ref (weight);
  g_autoptr (GtPackedWeights) weights =
      source != NULL ? gt_packed_weights_obtain (
          weight, source, convolution != NULL ? convolution->groups : 1, NULL, error)
                     : NULL;
  g_autoptr (GtTensor) bias = NULL;
  if (weights == NULL
      || (layer->bias != NULL && (bias = to_contiguous (layer->bias, GT_FLOAT32, error)) == NULL))
    return NULL;

  gboolean is_dnnl = gt_dnnl_is_tensor (layer->input);
  g_autoptr (GtTensor) input = is_dnnl && convolution != NULL
                                   ? gt_dnnl_borrow_channels_last (layer->input, error)
                                   : gt_tensor_to_dense (layer->input, error);
  if (input == NULL)
    return NULL;

  /* Winograd rounds differently, so it is used only when the caller opts for speed by passing a
   * oneDNN tensor. */
  GtLayer packed = {
    .weights = weights,
    .bias = bias != NULL ? gt_tensor_data (bias) : NULL,
    .activation = GT_NO_ACTIVATION,
    .may_use_winograd = is_dnnl,
  };
  return convolution != NULL ? gt_layer_convolve (&packed, input, &convolution->window,
                                                  gt_shape_sizes (&layer->shape), error)
                             : gt_layer_multiply (&packed, input, error);
}

/* The packed kernels take channels-last images, and other oneDNN layouts where Winograd saves more
 * than the reorder costs. */
static gboolean
suits_packed (const Layer *layer, const GtConvolution *convolution)
{
  const GtTensor *input = layer->input;

  if (!has_float_products (layer) || convolution->is_transposed)
    return FALSE;
  if (!gt_dnnl_is_tensor (input))
    return input->is_channels_last && (!input->is_contiguous || input->sizes[1] == 1);
  return gt_dnnl_is_channels_last (input)
         || gt_winograd_suits (gt_tensor_sizes (layer->weight), convolution->groups,
                               &convolution->window, gt_shape_sizes (&layer->shape));
}

/* The one place that chooses a backend. Our own kernels take whatever oneDNN refuses. */
static GtTensor *
run_convolution (const Layer *layer, const GtConvolution *convolution, GError **error)
{
  GtTensor *result = NULL;

  if (suits_packed (layer, convolution))
    return run_packed (layer, convolution, error);
  if (gt_dnnl_is_available () && has_float_products (layer))
    result = (convolution->is_transposed ? gt_dnnl_convolve_transposed : gt_dnnl_convolve) (
        layer->input, layer->weight, layer->bias, &convolution->window, convolution->groups,
        gt_shape_sizes (&layer->shape), NULL);
  return result != NULL ? result : convolve_strided (layer, convolution, error);
}

gboolean
gt_convolution_check_channels (const GtTensor *input, GtInts weights, gint64 groups,
                               gboolean is_transposed, GError **error)
{
  const gint64 *sizes = weights.values;

  gint64 all_groups = 0;

  if (groups < 1)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“groups” must be at least 1, not %" PRId64),
                    groups);
  if ((gsize) input->rank != weights.length || sizes[0] % groups != 0
      || __builtin_mul_overflow (sizes[1], groups, &all_groups)
      || input->sizes[1] != (is_transposed ? sizes[0] : all_groups))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("weights of sizes %s with groups = %" PRId64
                       " do not match the channels of an input of sizes %s"),
                    GT_TEXT (weights), groups, GT_SIZES_TEXT (input));
  return TRUE;
}

/* Also gives the result its channels. */
static gboolean
check_weights (Layer *layer, const GtConvolution *convolution, GError **error)
{
  const gint64 *sizes = layer->weight->sizes;

  if (!gt_convolution_check_channels (layer->input, gt_tensor_sizes (layer->weight),
                                      convolution->groups, convolution->is_transposed, error))
    return FALSE;
  layer->shape.sizes[1] = convolution->is_transposed ? sizes[1] * convolution->groups : sizes[0];
  return gt_channels_check ("bias", layer->bias, layer->shape.sizes[1], error);
}

GtTensor *
gt_convolve (GtTensor *input, GtTensor *weight, GtTensor *bias, const GtConvolution *convolution,
             GtInts sizes, GError **error)
{
  Layer layer = { &(GtCall){ .dtype = input->dtype }, input, weight, bias };

  if (gt_dtype_category (input->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("the input must hold floats, not %s"),
                         gt_dtype_name (input->dtype));
  gt_shape_init (&layer.shape, sizes);
  if (!check_weights (&layer, convolution, error)
      || !gt_sizes_check (gt_shape_sizes (&layer.shape), error))
    return NULL;
  if (has_products (&layer) && !suits_packed (&layer, convolution)
      && gt_convolution_needs_bands (input, weight, convolution, gt_shape_sizes (&layer.shape)))
    return gt_convolve_in_bands (gt_convolve, input, weight, bias, convolution,
                                 gt_shape_sizes (&layer.shape), error);

  g_autoptr (GtTensor) result = run_convolution (&layer, convolution, error);
  if (result == NULL || !gt_replace (&result, gt_tensor_to_dense (result, error)))
    return NULL;
  return result->dtype == input->dtype ? g_steal_pointer (&result)
                                       : gt_cast (result, input->dtype, error);
}

/* With @output_padding the convolution is a transposed one. */
static GtTensor *
convolve (Layer *layer, int rank, GtWindowArgs args, const GtInts *output_padding, gint64 groups,
          GError **error)
{
  GtConvolution convolution = { .groups = groups, .is_transposed = output_padding != NULL };
  GtWindow *window = &convolution.window;

  if (layer->weight->rank != rank + 2)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("the weights need %d dimensions, but have sizes %s"), rank + 2,
                         GT_SIZES_TEXT (layer->weight));

  args.kernel = (GtInts){ layer->weight->sizes + 2, rank };
  if (!gt_window_init (window, rank, &args, layer->input, error)
      || !(output_padding != NULL
               ? gt_window_fit_transposed (window, layer->input, *output_padding, &layer->shape,
                                           error)
               : gt_window_fit (window, layer->input, FALSE, &layer->shape, error))
      || !check_weights (layer, &convolution, error)
      || !gt_sizes_check (gt_shape_sizes (&layer->shape), error))
    return NULL;
  return run_convolution (layer, &convolution, error);
}

#define CONVOLUTIONS(rank)                                                                         \
  GtTensor *gt_conv##rank##d_impl (const GtCall *call, GtTensor *self, GtTensor *weight,           \
                                   GtTensor *bias, GtInts stride, GtInts padding, GtInts dilation, \
                                   gint64 groups, GError **error)                                  \
  {                                                                                                \
    GtWindowArgs args = { .stride = stride, .padding = padding, .dilation = dilation };            \
                                                                                                   \
    return convolve (&(Layer){ call, self, weight, bias }, rank, args, NULL, groups, error);       \
  }                                                                                                \
                                                                                                   \
  GtTensor *gt_conv_transpose##rank##d_impl (                                                      \
      const GtCall *call, GtTensor *self, GtTensor *weight, GtTensor *bias, GtInts stride,         \
      GtInts padding, GtInts output_padding, gint64 groups, GtInts dilation, GError **error)       \
  {                                                                                                \
    GtWindowArgs args = { .stride = stride, .padding = padding, .dilation = dilation };            \
                                                                                                   \
    return convolve (&(Layer){ call, self, weight, bias }, rank, args, &output_padding, groups,    \
                     error);                                                                       \
  }

CONVOLUTIONS (1)
CONVOLUTIONS (2)
CONVOLUTIONS (3)

static GtTensor *
linear_strided (const Layer *layer, GError **error)
{
  GtInts sizes = gt_shape_sizes (&layer->shape);
  g_autoptr (GtTensor) input = gt_tensor_to_dense (layer->input, error);
  g_autoptr (GtTensor) weight = input != NULL ? gt_tensor_to_dense (layer->weight, error) : NULL;
  g_autoptr (GtTensor) bias = NULL;

  if (weight == NULL || !gt_replace (&weight, gt_transpose (weight, 0, 1, error))
      || (layer->bias != NULL && (bias = gt_tensor_to_dense (layer->bias, error)) == NULL))
    return NULL;
  if (input->rank > 1)
    return gt_multiply_matrices (input, weight, bias, layer->call->dtype, sizes, error);

  if (!gt_replace (&input, gt_unsqueeze (input, 0, error)))
    return NULL;
  g_autoptr (GtTensor) row = gt_multiply_matrices (input, weight, bias, layer->call->dtype,
                                                   GT_INTS (1, sizes.values[0]), error);
  return row != NULL ? gt_tensor_new_on_storage (row->storage, row->dtype, sizes, error) : NULL;
}

GtTensor *
gt_linear_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GtTensor *bias,
                GError **error)
{
  Layer layer = { call, self, weight, bias };

  if (self->rank == 0 || weight->rank != 2 || self->sizes[self->rank - 1] != weight->sizes[1])
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("an input of sizes %s does not match weights of sizes %s, which are (outputs, inputs)"),
        GT_SIZES_TEXT (self), GT_SIZES_TEXT (weight));

  gt_shape_init (&layer.shape, gt_tensor_sizes (self));
  layer.shape.sizes[self->rank - 1] = weight->sizes[0];
  GtInts sizes = gt_shape_sizes (&layer.shape);
  if (!gt_channels_check ("bias", bias, weight->sizes[0], error) || !gt_sizes_check (sizes, error))
    return NULL;

  if (gt_tensor_is_quantized (weight))
    return gt_quantized_linear_suits (self, weight, bias)
               ? gt_quantized_linear (self, weight, bias, error)
               : linear_strided (&layer, error);

  /* Packing weights that cannot be kept would cost more than it saves. */
  gboolean can_keep = gt_dnnl_is_tensor (weight) || gt_storage_sees_all_writes (weight->storage);
  return has_float_products (&layer) && can_keep ? run_packed (&layer, NULL, error)
                                                 : linear_strided (&layer, error);
}
