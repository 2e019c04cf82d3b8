#include "gtensor/ops/signal/fourier.h"

#include "gtensor/ops/signal/checks.h"

#include <math.h>

GtTensor *
gt_fourier_run (const GtCall *call, GtFft fft, GtFftNorm norm, GtTensor *input, GtTensor *window,
                int dim, GError **error)
{
  GtShape shape;

  fft.precision = gt_dtype_real_part (gt_dtype_promote (call->operand_dtype, GT_COMPLEX64));
  fft.scale = norm == GT_FFT_NORM_ORTHO                          ? 1 / sqrt ((double) fft.length)
              : fft.is_inverse == (norm == GT_FFT_NORM_BACKWARD) ? 1 / (double) fft.length
                                                                 : 1;
  gt_shape_init (&shape, gt_tensor_sizes (input));
  shape.sizes[dim] = fft.is_real && !fft.is_inverse ? fft.length / 2 + 1 : fft.length;

  g_autoptr (GtTensor) output = gt_tensor_new (call->dtype, gt_shape_sizes (&shape), error);
  return output != NULL && gt_cpu_fft (&fft, output, input, window, dim, error)
             ? g_steal_pointer (&output)
             : NULL;
}

static GtTensor *
transform_dim (const GtCall *call, GtTensor *self, GtFft fft, gint64 dim, GtFftNorm norm,
               GError **error)
{
  gboolean takes_half = fft.is_inverse && fft.is_real;

  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;
  if (fft.length == GT_DEFAULT_LENGTH)
    fft.length = takes_half ? 2 * (self->sizes[dim] - 1) : self->sizes[dim];
  if (!gt_check_positive ("n", fft.length, error))
    return NULL;

  gint64 needed = takes_half ? fft.length / 2 + 1 : fft.length;
  g_autoptr (GtTensor) input =
      self->sizes[dim] > needed ? gt_narrow (self, dim, 0, needed, error) : gt_ref (self);
  return input != NULL ? gt_fourier_run (call, fft, norm, input, NULL, (int) dim, error) : NULL;
}

GtTensor *
gt_fft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
             GError **error)
{
  return transform_dim (call, self, (GtFft){ n }, dim, norm, error);
}

GtTensor *
gt_ifft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
              GError **error)
{
  return transform_dim (call, self, (GtFft){ n, .is_inverse = TRUE }, dim, norm, error);
}

GtTensor *
gt_rfft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
              GError **error)
{
  return transform_dim (call, self, (GtFft){ n, .is_real = TRUE }, dim, norm, error);
}

GtTensor *
gt_irfft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
               GError **error)
{
  return transform_dim (call, self, (GtFft){ n, .is_inverse = TRUE, .is_real = TRUE }, dim, norm,
                        error);
}

GtTensor *
gt_hfft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
              GError **error)
{
  g_autoptr (GtTensor) conjugate = gt_conj (self, error);

  return conjugate != NULL ? gt_irfft (conjugate, n, dim, gt_fft_norm_swap (norm), error) : NULL;
}

GtTensor *
gt_ihfft_impl (const GtCall *call, GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm,
               GError **error)
{
  g_autoptr (GtTensor) conjugate = gt_rfft (self, n, dim, gt_fft_norm_swap (norm), error);

  return conjugate != NULL ? gt_conj (conjugate, error) : NULL;
}

typedef GtTensor *Transform (GtTensor *self, gint64 n, gint64 dim, GtFftNorm norm, GError **error);

/* Runs @last along the last of @dims, and @others along the rest. Those need complex numbers, so
 * they come after a transform of a real signal, and before one that gives a real signal. */
static GtTensor *
transform_dims (const GtCall *call, GtTensor *self, GtInts sizes, GtInts dims, GtFftNorm norm,
                Transform *last, Transform *others, GError **error)
{
  gint64 count = (gint64) (dims.length ?: sizes.length ?: (gsize) self->rank);
  GtDimSet unused;

  if (sizes.length > 0 && (gint64) sizes.length != count)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("sizes %s and dimensions %s differ in length"), GT_TEXT (sizes),
                         GT_TEXT (dims));
  if (!gt_dims_resolve (dims, self->rank, &unused, error))
    return NULL;
  if (count == 0)
    return last == others ? gt_cast (self, call->dtype, error)
                          : last (self, GT_DEFAULT_LENGTH, -1, norm, error);

  GtTensor *result = gt_ref (self);
  for (gint64 step = 0; step < count && result != NULL; step++)
    {
      gint64 i = last == gt_irfft ? step : count - 1 - step;
      Transform *transform = i == count - 1 ? last : others;

      gt_replace (&result,
                  transform (result, sizes.length > 0 ? sizes.values[i] : GT_DEFAULT_LENGTH,
                             dims.length > 0 ? dims.values[i] : i - count, norm, error));
    }
  /* A 16-bit float was widened on the way. */
  if (result != NULL && result->dtype != call->dtype)
    gt_replace (&result, gt_cast (result, call->dtype, error));
  return result;
}

GtTensor *
gt_fftn_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInts dims, GtFftNorm norm,
              GError **error)
{
  return transform_dims (call, self, sizes, dims, norm, gt_fft, gt_fft, error);
}

GtTensor *
gt_ifftn_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInts dims, GtFftNorm norm,
               GError **error)
{
  return transform_dims (call, self, sizes, dims, norm, gt_ifft, gt_ifft, error);
}

GtTensor *
gt_rfftn_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInts dims, GtFftNorm norm,
               GError **error)
{
  return transform_dims (call, self, sizes, dims, norm, gt_rfft, gt_fft, error);
}

GtTensor *
gt_irfftn_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInts dims, GtFftNorm norm,
                GError **error)
{
  return transform_dims (call, self, sizes, dims, norm, gt_irfft, gt_ifft, error);
}
