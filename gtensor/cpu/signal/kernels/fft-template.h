/* Transforms of one line, of any length, real or complex. */
#pragma once

#include "gtensor/cpu/signal/kernels/fft-passes.h"
#include "gtensor/cpu/signal/kernels/fft-short.h"

typedef struct
{
  Complex *passes, *halves, *convolution;
} Buffers;

/* @to = @a × @b, with the imaginary parts of @a times @sign, and the product's parts times
 * @factors. */
static void
multiply_lines (Complex *to, const Complex *a, const Complex *b, gint64 count, Real sign,
                Complex factors)
{
  for (gint64 i = 0; i < count; i += N_LANES)
    {
      Complexes product = multiply (scale_parts (load_some (a + i, count - i), 1, sign),
                                    load_some (b + i, count - i));

      store_some (to + i, scale_parts (product, factors.re, factors.im), count - i);
    }
}

static void
transform_points (const GtFftPlan *plan, Complex *to, const Complex *from, Real sign, Real scale,
                  const Buffers *buffers)
{
  Complex *work = buffers->convolution;

  if (plan->chirp == NULL)
    {
      run_passes (plan, to, from, sign, scale, buffers->passes);
      return;
    }
  multiply_lines (work, from, plan->chirp, plan->points, sign, (Complex){ 1, 1 });
  memset (work + plan->points, 0, (plan->size - plan->points) * sizeof *work);
  run_passes (plan, work, work, 1, 1, buffers->passes);
  multiply_lines (work, work, plan->filter, plan->size, 1, (Complex){ 1, 1 });
  run_passes (plan, work, work, -1, 1, buffers->passes);
  multiply_lines (to, work, plan->chirp, plan->points, 1, (Complex){ scale, sign * scale });
}

/* Goes between the spectrum of a real signal and that of its even samples plus i times its odd
 * ones. Both have an element number points here. */
static void
untangle (const GtFftPlan *plan, Complex *restrict to, const Complex *restrict from, Real sign,
          Real scale)
{
  const Complex *roots = plan->real_roots;

  for (gint64 k = 0, mirror = plan->points + 1 - N_LANES; k <= plan->points / 2;
       k += N_LANES, mirror -= N_LANES)
    {
      Complexes a = load (from + k), b = reverse (load (from + mirror));
      Complexes even = { a.re + b.re, a.im - b.im };
      Complexes odd = multiply ((Complexes){ a.re - b.re, a.im + b.im },
                                scale_parts (load (roots + k), 1, sign));

      store (to + k, scale_parts (add (even, odd), scale, scale));
      store (to + mirror, reverse (scale_parts (subtract (even, odd), scale, -scale)));
    }
}

static void
transform_real (const GtFftPlan *plan, Complex *to, const Real *from, Real scale,
                const Buffers *buffers)
{
  Complex *work = buffers->halves;
  gint64 n = plan->length;

  if (plan->points < n)
    {
      transform_points (plan, work, (const Complex *) from, 1, 1, buffers);
      work[plan->points] = work[0];
      untangle (plan, to, work, 1, scale / 2);
    }
  else
    {
      for (gint64 i = 0; i < n; i++)
        work[i] = (Complex){ from[i], 0 };
      transform_points (plan, work, work, 1, scale, buffers);
      memcpy (to, work, (n / 2 + 1) * sizeof *to);
    }
  /* These bins are real. Rounding there could turn a phase of π to −π. */
  to[0].im = 0;
  if (n % 2 == 0)
    to[n / 2].im = 0;
}

/* The imaginary parts of bins 0 and n / 2 play no part. */
static void
invert_real (const GtFftPlan *plan, Real *to, const Complex *from, Real scale,
             const Buffers *buffers)
{
  Complex *work = buffers->halves;
  gint64 n = plan->length;

  if (plan->points < n)
    {
      untangle (plan, work, from, -1, 1);
      work[0] = (Complex){ from[0].re + from[n / 2].re, from[0].re - from[n / 2].re };
      transform_points (plan, (Complex *) to, work, -1, scale, buffers);
      return;
    }
  work[0] = (Complex){ from[0].re, 0 };
  for (gint64 k = 1; k <= n / 2; k++)
    {
      work[k] = from[k];
      work[n - k] = (Complex){ from[k].re, 2 * k < n ? -from[k].im : 0 };
    }
  transform_points (plan, work, work, -1, scale, buffers);
  for (gint64 i = 0; i < n; i++)
    to[i] = work[i].re;
}

static void
apply_window (Real *restrict to, const Real *restrict from, const Real *restrict window,
              gint64 count)
{
  for (gint64 i = 0; i < count; i++)
    to[i] = from[i] * window[i];
}

static void
transform_line (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  const GtFftJob *job = data;
  const GtFftPlan *plan = job->plan;
  const GtFft *fft = job->fft;
  Complex *padded = (Complex *) scratch + 2 * plan->pass_items;
  Buffers buffers = { scratch, padded + plan->line_items, padded + 2 * plan->line_items };
  gboolean takes_reals = fft->is_real && !fft->is_inverse;
  gint64 needed = fft->is_real && fft->is_inverse ? fft->length / 2 + 1 : fft->length;
  gsize item_size = takes_reals ? sizeof (Real) : sizeof (Complex);
  gconstpointer from = job->has_window || lengths[1] < needed ? (char *) padded : lanes[1];
  Real scale = (Real) fft->scale;

  if (job->has_window && takes_reals)
    apply_window ((Real *) padded, (Real *) lanes[1], (Real *) lanes[2], needed);
  else if (job->has_window)
    multiply_lines (padded, (Complex *) lanes[1], (Complex *) lanes[2], needed, 1,
                    (Complex){ 1, 1 });
  else if (lengths[1] < needed)
    {
      memcpy (padded, lanes[1], lengths[1] * item_size);
      memset ((char *) padded + lengths[1] * item_size, 0, (needed - lengths[1]) * item_size);
    }

  if (!fft->is_real)
    transform_points (plan, (Complex *) lanes[0], from, fft->is_inverse ? -1 : 1, scale, &buffers);
  else if (fft->is_inverse)
    invert_real (plan, (Real *) lanes[0], from, scale, &buffers);
  else
    transform_real (plan, (Complex *) lanes[0], from, scale, &buffers);
}

static void
transform_in_place (const GtFftPlan *plan, gpointer points, double scale, gpointer scratch)
{
  run_passes (plan, points, points, 1, (Real) scale, scratch);
}

const GtFftKernel KERNEL = {
  .dtype = sizeof (Real) == sizeof (float) ? GT_FLOAT32 : GT_FLOAT64,
  .n_lanes = N_LANES,
  .transform_line = transform_line,
  .transform_short_lines = transform_short_lines,
  .run_passes = transform_in_place,
};
