#include "gtensor/cpu/signal/fft.h"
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

/* Compares a few bins of every line, or all bins of a short one. */
static void
check_transform (gint64 n_lines, gint64 length)
{
  gsize n_bytes = n_lines * length * sizeof (double complex);
  g_autofree double complex *lines = g_malloc (n_bytes);

  for (gint64 i = 0; i < n_lines * length; i++)
    lines[i] = g_test_rand_double_range (-1, 1) + I * g_test_rand_double_range (-1, 1);

  g_autofree double complex *spectra = g_memdup2 (lines, n_bytes);
  ok (gt_cpu_fft ((double *) spectra, n_lines, length, MUST));
  for (gint64 line = 0; line < n_lines; line++)
    for (gint64 bin = length - 1; bin >= 0; bin -= length <= 70 ? 1 : length / 3)
      g_assert_cmpfloat (cabs (spectra[line * length + bin]
                               - sum_by_definition (lines + line * length, length, bin)),
                         <, 1e-12 * (double) length);
}

static void
test_short (void)
{
  for (gint64 length = 1; length <= 70; length++)
    check_transform (2, length);
}

/* Enough lines for threads, with small factors and with a large one; then a long prime. */
static void
test_long (void)
{
  check_transform (100, 400);
  check_transform (100, 202);
  check_transform (1, 65537);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/fft/short", test_short);
  g_test_add_func ("/fft/long", test_long);
  return g_test_run ();
}
