#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/signal/fft-plan.h"
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>

static double complex
sum_by_definition (const double complex *line, gint64 length, gint64 bin)
{
  double complex sum = 0;

  for (gint64 i = 0; i < length; i++)
    sum += line[i] * cexp (-2 * G_PI * I * (double) (i * bin % length) / (double) length);
  return sum;
}

/* Runs @fft on lines of its own dtypes, so that the kernel works in them, and widens the result. */
static GtTensor *
transform (GtFft fft, GtTensor *lines)
{
  GtDType spectrum = gt_dtype_promote (fft.precision, GT_COMPLEX64);
  GtDType signal = fft.is_real ? fft.precision : spectrum;
  gint64 n_outputs = fft.is_real && !fft.is_inverse ? fft.length / 2 + 1 : fft.length;
  g_autoptr (GtTensor) input = ok (gt_cpu_clone (lines, fft.is_inverse ? spectrum : signal, MUST));
  g_autoptr (GtTensor) output = ok (gt_tensor_new (fft.is_inverse ? signal : spectrum,
                                                   GT_INTS (lines->sizes[0], n_outputs), MUST));

  ok (gt_cpu_fft (&fft, output, input, NULL, 1, MUST));
  return ok (gt_cpu_clone (output, GT_COMPLEX128, MUST));
}

/* Compares a few bins of every line with their definition, and the inverse with the signal. */
static void
check_transform (gint64 n_lines, GtFft fft)
{
  g_autoptr (GtTensor) lines =
      ok (gt_tensor_new (GT_COMPLEX128, GT_INTS (n_lines, fft.length), MUST));
  double complex *signal = gt_tensor_data (lines);
  double tolerance = fft.precision == GT_FLOAT32 ? 2e-6 : 2e-14;

  for (gint64 i = 0; i < lines->numel; i++)
    signal[i] =
        g_test_rand_double_range (-1, 1) + I * !fft.is_real * g_test_rand_double_range (-1, 1);

  fft.scale = 1 / sqrt ((double) fft.length);
  g_autoptr (GtTensor) spectra = transform (fft, lines);
  const double complex *bins = gt_tensor_data (spectra);
  gint64 n_bins = spectra->sizes[1];
  for (gint64 line = 0; line < n_lines; line++)
    for (gint64 bin = n_bins - 1; bin >= 0; bin -= n_bins <= 40 ? 1 : n_bins / 3)
      g_assert_cmpfloat (
          cabs (bins[line * n_bins + bin]
                - fft.scale * sum_by_definition (signal + line * fft.length, fft.length, bin)),
          <, tolerance);

  fft.is_inverse = TRUE;
  g_autoptr (GtTensor) restored = transform (fft, spectra);
  for (gint64 i = 0; i < lines->numel; i++)
    g_assert_cmpfloat (cabs (((double complex *) gt_tensor_data (restored))[i] - signal[i]), <,
                       tolerance);
}

static void
check_length (gint64 n_lines, gint64 length)
{
  for (int kind = 0; kind < 4; kind++)
    check_transform (n_lines,
                     (GtFft){ length, kind % 2 ? GT_FLOAT32 : GT_FLOAT64, .is_real = kind / 2 });
}

static void
test_short (void)
{
  for (gint64 length = 1; length <= 270; length++)
    check_length (2, length);
}

/* Enough lines for threads, with small factors and with a large one; then long ones. */
static void
test_long (void)
{
  check_length (1001, 12);
  check_length (50, 400);
  check_length (100, 202);
  check_length (1, 1 << 13);
  check_length (1, 11L * 13 * 31);
  check_length (1, 16411);
}

static void
test_plans_are_cached (void)
{
  GtFft fft = { 400, GT_FLOAT32 };
  g_autoptr (GtFftPlan) first = ok (gt_fft_plan_get (&fft, MUST));
  g_autoptr (GtFftPlan) again = ok (gt_fft_plan_get (&fft, MUST));

  g_assert_true (first == again);
  g_assert_cmpuint (gt_use_count (first), ==, 3);
  for (fft.length = 1; fft.length <= 16; fft.length++)
    gt_unref (ok (gt_fft_plan_get (&fft, MUST)));
  g_assert_cmpuint (gt_use_count (first), ==, 2);

  g_autoptr (GtFftPlan) last = ok (gt_fft_plan_get (&fft, MUST));
  gt_fft_plans_trim ();
  g_assert_true (gt_is_unique (last));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/fft/short", test_short);
  g_test_add_func ("/fft/long", test_long);
  g_test_add_func ("/fft/plans-are-cached", test_plans_are_cached);
  return g_test_run ();
}
