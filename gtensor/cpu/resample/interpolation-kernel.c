#include "gtensor/cpu/resample/interpolation-kernel.h"

#include <math.h>

double
gt_interpolation_kernel_weigh (const GtInterpolationKernel *kernel, double distance)
{
  double a = kernel->cubic;
  double x = fabs (distance);

  if (kernel->radius == 1)
    return MAX (1 - x, 0);
  if (x < 1)
    return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

gboolean
gt_interpolation_kernel_init_taps (const GtInterpolationKernel *kernel, GtTaps *taps,
                                   gint64 n_inputs, gint64 n_outputs, GError **error)
{
  double most_taps = 2 * ceil (kernel->radius * kernel->stretch);

  return gt_taps_init (taps, n_outputs, (gint64) MIN (most_taps, (double) n_inputs), error);
}

void
gt_interpolation_kernel_set_taps (const GtInterpolationKernel *kernel, GtTaps *taps,
                                  gint64 n_inputs, gint64 output, double position)
{
  double support = kernel->radius * kernel->stretch;
  double *weights = &taps->weights[output * taps->n_weights];
  GtTapRange *range = &taps->ranges[output];
  gint64 last = (gint64) floor (position + support);
  gint64 first =
      MAX ((gint64) floor (position - support) + 1, last + 1 - 2 * (gint64) ceil (support));
  double total = 0;

  range->first = CLAMP (first, 0, n_inputs - 1);
  range->count = CLAMP (last, 0, n_inputs - 1) - range->first + 1;
  for (gint64 input = first; input <= last; input++)
    if (!kernel->drops_outside || (input >= 0 && input < n_inputs))
      {
        double weight =
            gt_interpolation_kernel_weigh (kernel, (position - (double) input) / kernel->stretch);

        weights[CLAMP (input, 0, n_inputs - 1) - range->first] += weight;
        total += weight;
      }
  for (gint64 tap = 0; tap < range->count && total != 0; tap++)
    weights[tap] /= total;
}
