/* A window's maximum and mean can be taken one dimension after another, which is how strided
 * tensors are pooled. oneDNN tensors go to oneDNN. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/resample.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/window.h"

/* The taps of one dimension's windows, less those that fall in the padding. */
static gboolean
make_taps (GtTaps *taps, GtPoolKind kind, const GtWindow *window, int dim, gint64 n_inputs,
           gint64 n_outputs, GError **error)
{
  gint64 kernel = window->kernel[dim];
  gint64 padding = window->padding_before[dim];

  if (!gt_taps_init (taps, n_outputs, kind == GT_POOL_MAX ? 0 : MIN (kernel, n_inputs), error))
    return FALSE;
  taps->step = window->dilation[dim];

  for (gint64 i = 0; i < n_outputs; i++)
    {
      gint64 start = i * window->stride[dim] - padding;
      gint64 skipped = gt_ceil_div (MAX (-start, 0), taps->step);
      gint64 count = MIN (kernel, gt_ceil_div (n_inputs - start, taps->step)) - skipped;
      gint64 divisor = kind == GT_POOL_MEAN ? count : MIN (kernel, n_inputs + padding - start);

      if (count < 1)
        return gt_fail (error, GT_ERROR_ARGUMENT,
                        _("with this dilation a window holds only padding"));
      taps->ranges[i] = (GtTapRange){ start + skipped * taps->step, count };
      for (gint64 tap = 0; tap < MIN (count, taps->max_count); tap++)
        taps->weights[i * taps->max_count + tap] = 1.0 / (double) divisor;
    }
  return TRUE;
}

static GtTensor *
pool_strided (GtTensor *input, GtPoolKind kind, const GtWindow *window, const GtShape *shape,
              GError **error)
{
  g_autoptr (GtTensor) result = gt_tensor_to_dense (input, error);

  for (int dim = shape->rank - 1; dim >= 2 && result != NULL; dim--)
    {
      g_auto (GtTaps) taps = { 0 };

      if (!make_taps (&taps, kind, window, dim - 2, input->sizes[dim], shape->sizes[dim], error))
        return NULL;
      gt_replace (&result, kind == GT_POOL_MAX
                               ? gt_resample_max (result, dim, &taps, error)
                               : gt_resample_sum (result, dim, &taps,
                                                  gt_dtype_for_compute (input->dtype), error));
    }
  return g_steal_pointer (&result);
}

/* oneDNN would count the margin that ceil_mode adds as padding, and refuses some odd windows. */
static gboolean
suits_dnnl (const GtTensor *input, GtPoolKind kind, const GtWindow *window)
{
  for (int d = 0; d < window->rank; d++)
    if (window->dilation[d] > 1
        || (kind == GT_POOL_PADDED_MEAN && window->padding_after[d] != window->padding_before[d]))
      return FALSE;
  return gt_dnnl_is_tensor (input) && input->numel > 0;
}

static GtTensor *
pool (GtTensor *input, GtPoolKind kind, int rank, GtWindowArgs args, gboolean ceil_mode,
      GError **error)
{
  GtWindow window;
  GtShape shape;

  if (args.stride.length == 0)
    args.stride = args.kernel;
  if (!gt_window_init (&window, rank, &args, input, error))
    return NULL;
  for (int d = 0; d < rank; d++)
    if (window.padding_before[d] > window.kernel[d] / 2)
      return gt_fail_null (error, GT_ERROR_ARGUMENT,
                           _("padding %s is more than half of kernel %s"), GT_TEXT (args.padding),
                              GT_TEXT (args.kernel));
  if (!gt_window_fit (&window, input, ceil_mode, &shape, error))
    return NULL;

  if (suits_dnnl (input, kind, &window))
    return gt_dnnl_pool (input, kind, &window, gt_shape_sizes (&shape), error);
  return pool_strided (input, kind, &window, &shape, error);
}

GtTensor *
gt_max_pool2d_impl (const GtCall *call, GtTensor *self, GtInts kernel, GtInts stride,
                    GtInts padding, GtInts dilation, gboolean ceil_mode, GError **error)
{
  return pool (self, GT_POOL_MAX, 2, (GtWindowArgs){ kernel, stride, padding, dilation }, ceil_mode,
               error);
}

GtTensor *
gt_avg_pool2d_impl (const GtCall *call, GtTensor *self, GtInts kernel, GtInts stride,
                    GtInts padding, gboolean ceil_mode, gboolean count_include_pad, GError **error)
{
  return pool (self, count_include_pad ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN, 2,
               (GtWindowArgs){ kernel, stride, padding, GT_INTS (1) }, ceil_mode, error);
}
