#include "gtensor/ops/convolution/bands.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

/* Costs in multiplications. A band takes about 20 ms, and moving one element costs as much as
 * 32. */
#define BAND_COST 1e9
#define ELEMENT_COST 32

/* A band is some lines, along the first spatial dimension, of some images. */
typedef struct
{
  GtConvolveFunc *convolve;
  GtTensor *input, *weight, *bias, *result;
  const GtConvolution *convolution;
  gint64 images, lines, bands_per_image;
  GError *error;
} Bands;

static double
count_bands (const GtTensor *input, const GtTensor *weight, const GtConvolution *convolution,
             GtInts sizes)
{
  double n_inputs = (double) input->numel, n_outputs = (double) gt_ints_product (sizes);
  double weights_per_element = (double) weight->numel / (double) MAX (weight->sizes[0], 1);

  return ((convolution->is_transposed ? n_inputs : n_outputs) * weights_per_element
          + ELEMENT_COST * (n_inputs + n_outputs))
         / BAND_COST;
}

gboolean
gt_convolution_needs_bands (const GtTensor *input, const GtTensor *weight,
                            const GtConvolution *convolution, GtInts sizes)
{
  return gt_monitor_get () != NULL && gt_ints_product (sizes) > 0
         && count_bands (input, weight, convolution, sizes) > 2;
}

/* Finds the input lines that result lines @first to @end need, and sets the padding of @part so
 * that it gives exactly those. */
static GtSpan
fit_lines (GtConvolution *part, gint64 height, gint64 first, gint64 end)
{
  GtWindow *window = &part->window;
  gint64 stride = window->stride[0], extent = gt_window_extent (window, 0);
  gint64 before = window->padding_before[0];

  if (part->is_transposed)
    {
      gint64 top = CLAMP ((first + before - (extent - 1)) / stride, 0, height - 1);
      gint64 last = CLAMP ((end - 1 + before) / stride, top, height - 1);

      window->padding_before[0] = first + before - top * stride;
      window->padding_after[0] = last * stride + extent - (end + before);
      return (GtSpan){ top, last };
    }

  gint64 top = first * stride - before, bottom = (end - 1) * stride + extent - before;
  GtSpan lines = { CLAMP (top, 0, height), CLAMP (bottom, 0, height) - 1 };
  window->padding_before[0] = lines.first - top;
  window->padding_after[0] = bottom - 1 - lines.last;
  return lines;
}

static GtTensor *
cut (GtTensor *tensor, gint64 image, gint64 n_images, GtSpan lines, GError **error)
{
  g_autoptr (GtTensor) images = gt_narrow (tensor, 0, image, n_images, error);

  return images != NULL ? gt_narrow (images, 2, lines.first, lines.last + 1 - lines.first, error)
                        : NULL;
}

static void
run_band (gint64 band, int thread, gpointer data)
{
  Bands *bands = data;
  GtConvolution part = *bands->convolution;
  gint64 image = band / bands->bands_per_image * bands->images;
  gint64 n_images = MIN (bands->images, bands->result->sizes[0] - image);
  gint64 first = band % bands->bands_per_image * bands->lines;
  gint64 end = MIN (first + bands->lines, bands->result->sizes[2]);
  GtSpan lines = fit_lines (&part, bands->input->sizes[2], first, end);
  g_autoptr (GtTensor) from = NULL;
  g_autoptr (GtTensor) to = NULL;

  if (bands->error == NULL
      && gt_replace (
          &to, cut (bands->result, image, n_images, (GtSpan){ first, end - 1 }, &bands->error))
      && gt_replace (&from, cut (bands->input, image, n_images, lines, &bands->error))
      && gt_replace (&from, bands->convolve (from, bands->weight, bands->bias, &part,
                                             gt_tensor_sizes (to), &bands->error)))
    gt_cpu_copy (to, from);
}

GtTensor *
gt_convolve_in_bands (GtConvolveFunc *convolve, GtTensor *input, GtTensor *weight, GtTensor *bias,
                      const GtConvolution *convolution, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) result = gt_tensor_new (input->dtype, sizes, error);
  if (result == NULL)
    return NULL;

  gint64 batch = sizes.values[0], height = sizes.values[2];
  double images = (double) batch / count_bands (input, weight, convolution, sizes);
  /* A transposed convolution repeats the work on input lines that two bands share. */
  gint64 min_lines =
      convolution->is_transposed ? 4 * gt_window_extent (&convolution->window, 0) : 1;
  Bands bands = {
    .convolve = convolve,
    .input = input,
    .weight = weight,
    .bias = bias,
    .result = result,
    .convolution = convolution,
    .images = MAX ((gint64) images, 1),
    .lines = MAX ((gint64) (images * (double) height), min_lines),
  };

  bands.bands_per_image = gt_ceil_div (height, bands.lines);
  /* One at a time, each on all threads. */
  if (!gt_monitored_tasks (gt_ceil_div (batch, bands.images) * bands.bands_per_image, 1, run_band,
                           &bands, error))
    g_clear_error (&bands.error);
  else if (bands.error != NULL)
    g_propagate_error (error, bands.error);
  else
    return g_steal_pointer (&result);
  return NULL;
}
