#include "gtensor/ops/signal/windows.h"

#include "gtensor/base/error.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/* I₀ overflows a little past this. */
#define MAX_KAISER_BETA 700

/* The value of a window at @place, which runs from 0 to 1. */
typedef double Shape (double place, const double *parameters);

static double
sum_cosines (double place, const double *weights)
{
  return weights[0] + weights[2] * cos (4 * G_PI * place) + weights[1] * cos (2 * G_PI * place);
}

static double
triangle (double place, const double *unused)
{
  return 1 - fabs (2 * place - 1);
}

/* The modified Bessel function I₀, by its power series. */
static double
bessel_i0 (double x)
{
  double sum = 1, term = 1;

  for (int k = 1; term > sum * DBL_EPSILON; k++)
    {
      term *= x * x / (4.0 * k * k);
      sum += term;
    }
  return sum;
}

static double
kaiser (double place, const double *beta_and_peak)
{
  return bessel_i0 (2 * beta_and_peak[0] * sqrt (place * (1 - place))) / beta_and_peak[1];
}

static GtTensor *
sample (Shape *shape, const double *parameters, gint64 length, gboolean is_periodic, GError **error)
{
  GtTensor *window = gt_tensor_new (GT_FLOAT64, GT_INTS (length), error);
  double period = (double) length - !is_periodic;

  for (gint64 i = 0; window != NULL && i < length; i++)
    ((double *) gt_tensor_data (window))[i] = shape ((double) i / period, parameters);
  return window;
}

GtTensor *
gt_cosine_window (gint64 length, gboolean is_periodic, const double *weights, GError **error)
{
  return sample (sum_cosines, weights, length, is_periodic, error);
}

static GtTensor *
make_window (const GtCall *call, Shape *shape, const double *parameters, gint64 length,
             gboolean is_periodic, GError **error)
{
  if (length == 1)
    return gt_ones (GT_INTS (1), call->dtype, GT_LAYOUT_STRIDED, error);

  g_autoptr (GtTensor) window = sample (shape, parameters, length, is_periodic, error);
  return window != NULL ? gt_cast (window, call->dtype, error) : NULL;
}

GtTensor *
gt_hann_window_impl (const GtCall *call, gint64 length, gboolean periodic, GtDType dtype,
                     GError **error)
{
  return make_window (call, sum_cosines, (double[3]){ 0.5, -0.5 }, length, periodic, error);
}

GtTensor *
gt_hamming_window_impl (const GtCall *call, gint64 length, gboolean periodic, double alpha,
                        double beta, GtDType dtype, GError **error)
{
  return make_window (call, sum_cosines, (double[3]){ alpha, -beta }, length, periodic, error);
}

GtTensor *
gt_blackman_window_impl (const GtCall *call, gint64 length, gboolean periodic, GtDType dtype,
                         GError **error)
{
  return make_window (call, sum_cosines, (double[3]){ 0.42, -0.5, 0.08 }, length, periodic, error);
}

GtTensor *
gt_bartlett_window_impl (const GtCall *call, gint64 length, gboolean periodic, GtDType dtype,
                         GError **error)
{
  return make_window (call, triangle, NULL, length, periodic, error);
}

GtTensor *
gt_kaiser_window_impl (const GtCall *call, gint64 length, gboolean periodic, double beta,
                       GtDType dtype, GError **error)
{
  if (!(beta >= 0 && beta <= MAX_KAISER_BETA))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“beta” must be from 0 to %d, not %g"),
                         MAX_KAISER_BETA, beta);
  return make_window (call, kaiser, (double[]){ beta, bessel_i0 (beta) }, length, periodic, error);
}
