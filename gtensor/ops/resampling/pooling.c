/* A window's maximum and mean can be taken one dimension after another, which is how strided
 * tensors are pooled. oneDNN tensors go to oneDNN, unless it refuses. */
#include "gtensor/ops/resampling/pooling.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/integer/pool.h"
#include "gtensor/cpu/resample/pool-pixels.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"

/* The taps of one dimension's windows, less those that fall in the padding. */
static gboolean
make_taps (GtTaps *taps, GtPoolKind kind, const GtWindow *window, int dim, gint64 n_inputs,
           gint64 n_outputs, GError **error)
{
  gint64 kernel = window->kernel[dim];
  gint64 padding = window->padding_before[dim];

  if (!gt_taps_init (taps, n_outputs, kind != GT_POOL_MAX, error))
    return FALSE;
  taps->step = window->dilation[dim];

  for (gint64 i = 0; i < n_outputs; i++)
    {
      gint64 start = i * window->stride[dim] - padding;
      gint64 skipped = gt_ceil_div (MAX (-start, 0), taps->step);
      gint64 count = MIN (kernel, gt_ceil_div (MAX (n_inputs - start, 0), taps->step)) - skipped;
      gint64 padded_count =
          MIN (kernel, gt_ceil_div (n_inputs + window->padding_after[dim] - start, taps->step));

      if (count < 1)
        return gt_fail (error, GT_ERROR_ARGUMENT,
                        _ ("with this padding and dilation a window holds only padding"));
      taps->ranges[i] = (GtTapRange){ start + skipped * taps->step, count };
      if (kind != GT_POOL_MAX)
        taps->weights[i] = (double) (kind == GT_POOL_MEAN ? count : padded_count);
    }
  return TRUE;
}

/* Output i covers the inputs from ⌊i × scale⌋ to below ⌈(i + 1) × scale⌉. */
static gboolean
make_adaptive_taps (GtTaps *taps, GtPoolKind kind, gint64 n_inputs, gint64 n_outputs,
                    GError **error)
{
  gint64 first = 0;
  gint64 remainder = 0;

  if (!gt_taps_init (taps, n_outputs, kind != GT_POOL_MAX, error))
    return FALSE;
  for (gint64 i = 0; i < n_outputs; i++)
    {
      gint64 reach = remainder + n_inputs;

      taps->ranges[i] = (GtTapRange){ first, gt_ceil_div (reach, n_outputs) };
      if (kind != GT_POOL_MAX)
        taps->weights[i] = (double) taps->ranges[i].count;
      first += reach / n_outputs;
      remainder = reach % n_outputs;
    }
  return TRUE;
}

gboolean
gt_pool_plan (GtResampling *resampling, const GtTensor *input, GtPoolKind kind,
              const GtWindow *window, const GtShape *shape, GError **error)
{
  resampling->kind = kind == GT_POOL_MAX ? GT_RESAMPLE_MAX : GT_RESAMPLE_MEAN;
  for (int dim = 2; dim < shape->rank; dim++)
    {
      GtTaps *taps = &resampling->taps[dim];
      gint64 n_inputs = input->sizes[dim];
      gint64 n_outputs = shape->sizes[dim];

      if (n_inputs == n_outputs
          && (window == NULL || (window->kernel[dim - 2] == 1 && window->stride[dim - 2] == 1)))
        continue;
      if (window != NULL ? !make_taps (taps, kind, window, dim - 2, n_inputs, n_outputs, error)
                         : !make_adaptive_taps (taps, kind, n_inputs, n_outputs, error))
        return FALSE;
    }
  return TRUE;
}

GtTensor *
gt_pool (GtTensor *input, GtPoolKind kind, const GtWindow *window, const GtShape *shape,
         GError **error)
{
  g_auto (GtResampling) resampling = { 0 };

  if (input->numel == 0)
    return gt_tensor_new (input->dtype, gt_shape_sizes (shape), error);
  if (!gt_pool_plan (&resampling, input, kind, window, shape, error))
    return NULL;

  g_autoptr (GtTensor) dense = gt_tensor_to_dense (input, error);
  if (dense != NULL && gt_pixels_suit_pool (dense, &resampling, gt_shape_sizes (shape)))
    return gt_pixels_pool (dense, &resampling, gt_shape_sizes (shape), error);
  if (dense == NULL || !gt_dtype_is_byte (dense->dtype) || !dense->is_channels_last
      || dense->is_contiguous)
    return dense != NULL ? gt_resample (dense, &resampling, error) : NULL;

  GtByteScale same = gt_byte_scale (dense->dtype, 1, 0);
  return gt_bytes_pool (dense, &resampling, gt_shape_sizes (shape), (GtByteScale[]){ same, same },
                        error);
}

/* oneDNN would count the margin that ceil_mode adds as padding, and refuses some odd windows. */
static gboolean
suits_dnnl (GtPoolKind kind, const GtWindow *window)
{
  for (int d = 0; d < window->rank; d++)
    if (window->dilation[d] > 1
        || (kind == GT_POOL_PADDED_MEAN && window->padding_after[d] != window->padding_before[d]))
      return FALSE;
  return TRUE;
}

gboolean
gt_pooling_init (GtPooling *pooling, const GtTensor *input, GtPoolKind kind, int rank,
                 GtWindowArgs args, gboolean ceil_mode, GError **error)
{
  GtWindow *window = &pooling->window;

  *pooling = (GtPooling){ kind };
  if (args.stride.length == 0)
    args.stride = args.kernel;
  if (!gt_window_init (window, rank, &args, input, error))
    return FALSE;
  for (int d = 0; d < rank; d++)
    if (window->padding_before[d] > window->kernel[d] / 2)
      return gt_fail (error, GT_ERROR_ARGUMENT, _ ("padding %s is more than half of kernel %s"),
                      GT_TEXT (args.padding), GT_TEXT (args.kernel));

  pooling->grown = *window;
  if (!gt_window_fit (&pooling->grown, input, ceil_mode, &pooling->shape, error))
    return FALSE;
  pooling->suits_dnnl = suits_dnnl (kind, &pooling->grown);
  /* oneDNN visits every tap, even of a window that lies mostly outside the input. */
  for (int d = 0; d < rank; d++)
    pooling->suits_dnnl &= window->kernel[d] / 2 <= input->sizes[2 + d];
  return TRUE;
}

static GtTensor *
run_pooling (GtTensor *input, const GtPooling *pooling, GError **error)
{
  if (pooling->suits_dnnl && gt_dnnl_is_tensor (input) && input->numel > 0)
    {
      GtTensor *result = gt_dnnl_pool (input, pooling->kind, &pooling->grown,
                                       gt_shape_sizes (&pooling->shape), NULL);

      if (result != NULL)
        return result;
    }
  return gt_pool (input, pooling->kind, pooling->is_adaptive ? NULL : &pooling->window,
                  &pooling->shape, error);
}

static GtTensor *
pool (GtTensor *input, GtPoolKind kind, int rank, GtWindowArgs args, gboolean ceil_mode,
      GError **error)
{
  GtPooling pooling;

  return gt_pooling_init (&pooling, input, kind, rank, args, ceil_mode, error)
             ? run_pooling (input, &pooling, error)
             : NULL;
}

GtTensor *
gt_max_pool1d_impl (const GtCall *call, GtTensor *self, GtInts kernel_size, GtInts stride,
                    GtInts padding, GtInts dilation, gboolean ceil_mode, GError **error)
{
  return pool (
      self, GT_POOL_MAX, 1,
      (GtWindowArgs){
          .kernel = kernel_size, .stride = stride, .padding = padding, .dilation = dilation },
      ceil_mode, error);
}

GtTensor *
gt_max_pool2d_impl (const GtCall *call, GtTensor *self, GtInts kernel_size, GtInts stride,
                    GtInts padding, GtInts dilation, gboolean ceil_mode, GError **error)
{
  return pool (
      self, GT_POOL_MAX, 2,
      (GtWindowArgs){
          .kernel = kernel_size, .stride = stride, .padding = padding, .dilation = dilation },
      ceil_mode, error);
}

GtTensor *
gt_max_pool3d_impl (const GtCall *call, GtTensor *self, GtInts kernel_size, GtInts stride,
                    GtInts padding, GtInts dilation, gboolean ceil_mode, GError **error)
{
  return pool (
      self, GT_POOL_MAX, 3,
      (GtWindowArgs){
          .kernel = kernel_size, .stride = stride, .padding = padding, .dilation = dilation },
      ceil_mode, error);
}

GtTensor *
gt_avg_pool1d_impl (const GtCall *call, GtTensor *self, GtInts kernel_size, GtInts stride,
                    GtInts padding, gboolean ceil_mode, gboolean count_include_pad, GError **error)
{
  return pool (
      self, count_include_pad ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN, 1,
      (GtWindowArgs){
          .kernel = kernel_size, .stride = stride, .padding = padding, .dilation = GT_INTS (1) },
      ceil_mode, error);
}

GtTensor *
gt_avg_pool2d_impl (const GtCall *call, GtTensor *self, GtInts kernel_size, GtInts stride,
                    GtInts padding, gboolean ceil_mode, gboolean count_include_pad, GError **error)
{
  return pool (
      self, count_include_pad ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN, 2,
      (GtWindowArgs){
          .kernel = kernel_size, .stride = stride, .padding = padding, .dilation = GT_INTS (1) },
      ceil_mode, error);
}

GtTensor *
gt_avg_pool3d_impl (const GtCall *call, GtTensor *self, GtInts kernel_size, GtInts stride,
                    GtInts padding, gboolean ceil_mode, gboolean count_include_pad, GError **error)
{
  return pool (
      self, count_include_pad ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN, 3,
      (GtWindowArgs){
          .kernel = kernel_size, .stride = stride, .padding = padding, .dilation = GT_INTS (1) },
      ceil_mode, error);
}

gboolean
gt_pooling_init_adaptive (GtPooling *pooling, const GtTensor *input, GtPoolKind kind, GtInts sizes,
                          GError **error)
{
  GtWindow window = { .rank = (gint64) sizes.length };
  gboolean is_regular = TRUE;
  GtShape shape;

  if (sizes.length < 1 || sizes.length > GT_MAX_WINDOW_RANK || input->rank != window.rank + 2)
    return gt_fail (
        error, GT_ERROR_SHAPE,
        _ ("“sizes” needs a value for each of 1 to 3 dimensions after batch and channels, but is %s for an input of sizes %s"),
        GT_TEXT (sizes), GT_SIZES_TEXT (input));

  gt_shape_init (&shape, gt_tensor_sizes (input));
  for (int d = 0; d < window.rank; d++)
    {
      gint64 n_inputs = input->sizes[d + 2];
      gint64 n_outputs = shape.sizes[d + 2] = sizes.values[d];

      if (n_inputs < 1 || n_outputs < 1)
        return gt_fail (error, GT_ERROR_SHAPE, _ ("cannot pool sizes %s to %s"),
                        GT_SIZES_TEXT (input), GT_TEXT (sizes));
      window.kernel[d] = window.stride[d] = n_inputs / n_outputs;
      window.dilation[d] = 1;
      is_regular &= n_inputs % n_outputs == 0 && window.kernel[d] <= GT_MAX_WINDOW_VALUE;
    }

  *pooling = (GtPooling){
    .kind = kind, .is_adaptive = TRUE, .shape = shape, .suits_dnnl = is_regular, .grown = window
  };
  return TRUE;
}

static GtTensor *
pool_adaptively (GtTensor *input, GtPoolKind kind, GtInts sizes, GError **error)
{
  GtPooling pooling;

  return gt_pooling_init_adaptive (&pooling, input, kind, sizes, error)
             ? run_pooling (input, &pooling, error)
             : NULL;
}

GtTensor *
gt_adaptive_max_pool_impl (const GtCall *call, GtTensor *self, GtInts sizes, GError **error)
{
  return pool_adaptively (self, GT_POOL_MAX, sizes, error);
}

GtTensor *
gt_adaptive_avg_pool_impl (const GtCall *call, GtTensor *self, GtInts sizes, GError **error)
{
  return pool_adaptively (self, GT_POOL_MEAN, sizes, error);
}
