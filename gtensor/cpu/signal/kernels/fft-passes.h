/* The forward transform of a plan's size, as fft-plan.h lays it out. */
#pragma once

#include "gtensor/cpu/signal/fft-plan.h"
#include "gtensor/cpu/signal/kernels/complex-vectors.h"

/* (@a − @b) × W(16)^@power, for a constant power below 8. */
INLINE Complexes
turn_difference (Complexes a, Complexes b, int power)
{
  const Real c = (Real) 0.92387953251128675613, s = (Real) 0.38268343236508977173;
  const Real r = (Real) M_SQRT1_2;
  Complexes z = power < 4 ? subtract (a, b) : (Complexes){ a.im - b.im, b.re - a.re };

  if (power % 4 == 0)
    return z;
  if (power % 4 == 2)
    return (Complexes){ (z.re + z.im) * r, (z.im - z.re) * r };
  return multiply (z, broadcast (power % 4 == 1 ? (Complex){ c, -s } : (Complex){ s, -c }));
}

/* For a constant power of two, up to 16. It overwrites @x. */
INLINE void
butterfly_of_halves (Complexes *y, Complexes *x, int radix)
{
  static const guint8 reversed_bits[] = { 0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15 };

  FULLY_UNROLLED
  for (int step = 1; step <= __builtin_ctz (radix); step++)
    {
      int half = radix >> step;

      FULLY_UNROLLED
      for (int i = 0; i < radix; i++)
        if ((i & half) == 0)
          {
            Complexes a = x[i], b = x[i + half];

            x[i] = add (a, b);
            x[i + half] = turn_difference (a, b, i % half * 8 / half);
          }
    }
  FULLY_UNROLLED
  for (int i = 0; i < radix; i++)
    y[i] = x[reversed_bits[i] * radix / 16];
}

/* Pairs each point with its mirror image, which halves the products. Power j of W(radix) is
 * @roots[j × @step]. It overwrites @x. */
INLINE void
odd_butterfly (Complexes *y, Complexes *x, int radix, const Complex *roots, gint64 step)
{
  y[0] = x[0];
  for (int j = 1; j <= radix / 2; j++)
    {
      Complexes sum = add (x[j], x[radix - j]);

      x[radix - j] = subtract (x[j], x[radix - j]);
      x[j] = sum;
      y[0] = add (y[0], sum);
    }
  for (int k = 1; k <= radix / 2; k++)
    {
      Complexes even = x[0], odd = { 0 };

      for (int j = 1, power = k; j <= radix / 2; j++)
        {
          Complex root = roots[power * step];
          Complexes term = scale_parts (x[radix - j], root.im, root.im);

          even = add (even, scale_parts (x[j], root.re, root.re));
          odd = j == 1 ? term : add (odd, term);
          power += power + k < radix ? k : k - radix;
        }
      y[k] = (Complexes){ even.re - odd.im, even.im + odd.re };
      y[radix - k] = (Complexes){ even.re + odd.im, even.im - odd.re };
    }
}

/* Splits each of @stride interleaved transforms into @radix shorter ones. The radix is constant, or
 * else odd. */
INLINE void
run_pass (const GtFftPlan *plan, Complexes *restrict to, const Complexes *restrict from,
          gint64 stride, int radix, gboolean is_odd)
{
  const Complex *restrict roots = plan->roots;
  gint64 part = plan->depth / radix;

  for (gint64 first = 0; first < part; first += stride)
    for (gint64 i = 0; i < stride; i++)
      {
        Complexes x[GT_FFT_MAX_RADIX], y[GT_FFT_MAX_RADIX];

        for (int j = 0; j < radix; j++)
          x[j] = from[first + i + j * part];
        if (is_odd)
          odd_butterfly (y, x, radix, roots, part);
        else
          butterfly_of_halves (y, x, radix);

        Complexes *written = to + first * radix + i;
        written[0] = y[0];
        if (first == 0)
          for (int k = 1; k < radix; k++)
            written[k * stride] = y[k];
        else
          for (int k = 1; k < radix; k++)
            written[k * stride] = multiply (y[k], broadcast (roots[first * k]));
      }
}

static __attribute__ ((noinline)) void
run_any_pass (const GtFftPlan *plan, Complexes *restrict to, const Complexes *restrict from,
              gint64 stride, int radix)
{
  if (radix == 8)
    run_pass (plan, to, from, stride, 8, FALSE);
  else if (radix == 4)
    run_pass (plan, to, from, stride, 4, FALSE);
  else if (radix == 2)
    run_pass (plan, to, from, stride, 2, FALSE);
  else if (radix == 3)
    run_pass (plan, to, from, stride, 3, TRUE);
  else if (radix == 5)
    run_pass (plan, to, from, stride, 5, TRUE);
  else
    run_pass (plan, to, from, stride, radix, TRUE);
}

/* Transforms each lane of the first of two buffers in @scratch. Returns the one with the result. */
static Complexes *
transform_lanes (const GtFftPlan *plan, Complex *scratch)
{
  Complexes *current = (Complexes *) scratch, *spare = (Complexes *) (scratch + plan->pass_items);
  gint64 stride = 1;

  for (const guint8 *radix = plan->radices; *radix != 0; stride *= *radix++)
    {
      Complexes *written = spare;

      run_any_pass (plan, written, current, stride, *radix);
      spare = current;
      current = written;
    }
  return current;
}

/* For a width below the number of lanes. */
static __attribute__ ((noinline)) void
narrow_butterfly (const GtFftPlan *plan, Complexes *y, Complexes *x)
{
  if (plan->width == 8)
    butterfly_of_halves (y, x, 8);
  else if (plan->width == 4)
    butterfly_of_halves (y, x, 4);
  else if (plan->width == 2)
    butterfly_of_halves (y, x, 2);
  else
    odd_butterfly (y, x, plan->width, plan->width_roots, 1);
}

/* The last pass, on squares that it transposes. The last square overlaps the one before. If
 * @is_full, the width is the number of lanes, and the depth is no less. */
INLINE void
combine_lanes (const GtFftPlan *plan, Complex *restrict to, const Complexes *restrict from,
               Complex factors, gboolean is_full)
{
  const Complexes *restrict roots = plan->lane_roots;
  gint64 depth = plan->depth;

  for (gint64 next = 0; next < depth; next += N_LANES)
    {
      gint64 first = MAX (MIN (next, depth - N_LANES), 0);
      Reals re[N_LANES], im[N_LANES];
      Complexes x[16], y[16];

      FULLY_UNROLLED
      for (int i = 0; i < N_LANES; i++)
        {
          gint64 k = is_full ? first + i : MIN (first + i, depth - 1);
          Complexes z = multiply (from[k], roots[k]);

          re[i] = z.re;
          im[i] = z.im;
        }
      transpose (re);
      transpose (im);
      FULLY_UNROLLED
      for (int i = 0; i < N_LANES; i++)
        x[i] = (Complexes){ re[i], im[i] };

      if (is_full || plan->width == N_LANES)
        butterfly_of_halves (y, x, N_LANES);
      else
        narrow_butterfly (plan, y, x);

      /* Rows that are shorter than a vector each write over the surplus of the one before. */
      Complex short_rows[N_LANES * N_LANES];
      Complex *rows = is_full || depth >= N_LANES ? to + first : short_rows;
      for (int i = 0; i < (is_full ? N_LANES : plan->width); i++)
        store (rows + i * depth, scale_parts (y[i], factors.re, factors.im));
      if (!is_full && depth < N_LANES)
        memcpy (to, short_rows, plan->size * sizeof *to);
    }
}

/* The inverse transform is the conjugate of the forward one of the conjugates, so @sign is −1 for
 * it. @to may be @from. */
static void
run_passes (const GtFftPlan *plan, Complex *to, const Complex *from, Real sign, Real scale,
            Complex *scratch)
{
  gint64 size = plan->size, width = plan->width;

  for (gint64 j = 0, at = 0; at < size; j++, at += width)
    ((Complexes *) scratch)[j] = scale_parts (load_some (from + at, size - at), 1, sign);

  const Complexes *current = transform_lanes (plan, scratch);
  if (width == N_LANES && plan->depth >= N_LANES)
    combine_lanes (plan, to, current, (Complex){ scale, sign * scale }, TRUE);
  else
    combine_lanes (plan, to, current, (Complex){ scale, sign * scale }, FALSE);
}
