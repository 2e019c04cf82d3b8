#include "gtensor/ops/operators.h"
#include "gtensor/ops/signal/checks.h"

#include <math.h>

typedef struct
{
  GtMelVariant variant;
  double n_fft, n_mels, sample_rate;
  /* The ends of the range, in mels. */
  double lowest, highest;
} Bank;

/* Slaney's scale has 15 mels up to 1 kHz, and then 27 for each factor of 6.4. */
#define KNEE_HERTZ 1000.0
#define KNEE_MELS 15.0
#define LOG_STEP (log (6.4) / 27)

static double
hertz_to_mel (GtMelVariant variant, double hertz)
{
  if (variant != GT_MEL_VARIANT_SLANEY)
    return 2595 * log10 (1 + hertz / 700);
  return hertz < KNEE_HERTZ ? hertz / KNEE_HERTZ * KNEE_MELS
                            : KNEE_MELS + log (hertz / KNEE_HERTZ) / LOG_STEP;
}

static double
mel_to_hertz (GtMelVariant variant, double mel)
{
  if (variant != GT_MEL_VARIANT_SLANEY)
    return 700 * (pow (10, mel / 2595) - 1);
  return mel < KNEE_MELS ? mel / KNEE_MELS * KNEE_HERTZ
                         : KNEE_HERTZ * exp ((mel - KNEE_MELS) * LOG_STEP);
}

/* In bins: where filter @index starts, the one before it peaks, and the one before that ends. */
static double
find_corner (const Bank *bank, gint64 index)
{
  gboolean is_onnx = bank->variant == GT_MEL_VARIANT_ONNX;
  double spacing = (bank->highest - bank->lowest) / (bank->n_mels + (is_onnx ? 2 : 1));
  double hertz = mel_to_hertz (bank->variant, bank->lowest + (double) index * spacing);

  return is_onnx ? floor ((bank->n_fft + 1) * hertz / bank->sample_rate)
                 : bank->n_fft * hertz / bank->sample_rate;
}

/* @matrix holds zeros of float64. */
static void
draw_triangles (const Bank *bank, GtTensor *matrix)
{
  double *weights = gt_tensor_data (matrix);
  double n_bins = (double) matrix->sizes[0];
  gint64 n_mels = matrix->sizes[1];

  for (gint64 mel = 0; mel < n_mels; mel++)
    {
      double left = find_corner (bank, mel), peak = find_corner (bank, mel + 1),
             right = find_corner (bank, mel + 2);
      gint64 end = (gint64) fmin (fmax (ceil (right), floor (peak) + 1), n_bins);
      double height = bank->variant == GT_MEL_VARIANT_SLANEY && right > left
                          ? 2 * bank->n_fft / ((right - left) * bank->sample_rate)
                          : 1;

      for (gint64 bin = (gint64) fmin (ceil (left), n_bins); bin < end; bin++)
        {
          double place = (double) bin;

          weights[bin * n_mels + mel] = place < peak   ? (place - left) / (peak - left)
                                        : place > peak ? (right - place) / (right - peak)
                                                       : 1;
          weights[bin * n_mels + mel] *= height;
        }
    }
}

GtTensor *
gt_mel_filters_impl (const GtCall *call, gint64 n_fft, gint64 n_mels, gint64 sample_rate,
                     double f_min, double f_max, GtMelVariant variant, GtDType dtype,
                     GError **error)
{
  if (!gt_check_positive ("n_fft", n_fft, error)
      || !gt_check_positive ("sample_rate", sample_rate, error))
    return NULL;
  if (!(f_min >= 0 && f_min <= f_max && isfinite (f_max)))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%g to %g Hz is not a range of frequencies"),
                         f_min, f_max);

  Bank bank = { .variant = variant,
                .n_fft = (double) n_fft,
                .n_mels = (double) n_mels,
                .sample_rate = (double) sample_rate,
                .lowest = hertz_to_mel (variant, f_min),
                .highest = hertz_to_mel (variant, f_max) };
  g_autoptr (GtTensor) matrix =
      gt_zeros (GT_INTS (n_fft / 2 + 1, n_mels), GT_FLOAT64, GT_LAYOUT_STRIDED, error);
  if (matrix == NULL)
    return NULL;

  draw_triangles (&bank, matrix);
  return gt_cast (matrix, call->dtype, error);
}
