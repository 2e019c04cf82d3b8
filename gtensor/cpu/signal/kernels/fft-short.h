/* Transforms of short lines, one in each lane. */
#pragma once

#include "gtensor/cpu/signal/kernels/fft-passes.h"

/* Gathers @length numbers, of one part or two, from each of @count rows. The rest are zeros. */
INLINE void
gather_rows (Complexes *restrict to, gint64 n_points, const GtTile *tile, gint64 first,
             gint64 count, gint64 length, gboolean is_real)
{
  memset (to, 0, n_points * sizeof *to);
  for (gint64 lane = 0; lane < count; lane++)
    {
      const Real *row = (const Real *) (tile->data + (first + lane) * tile->row_stride);

      for (gint64 j = 0; j < length; j++)
        {
          to[j].re[lane] = row[is_real ? j : 2 * j];
          if (!is_real)
            to[j].im[lane] = row[2 * j + 1];
        }
    }
}

INLINE void
scatter_rows (const GtTile *tile, gint64 first, gint64 count, gint64 length,
              const Complexes *restrict from, gboolean is_real)
{
  for (gint64 lane = 0; lane < count; lane++)
    {
      Real *row = (Real *) (tile->data + (first + lane) * tile->row_stride);

      for (gint64 j = 0; j < length; j++)
        {
          row[is_real ? j : 2 * j] = from[j].re[lane];
          if (!is_real)
            row[2 * j + 1] = from[j].im[lane];
        }
    }
}

/* A real signal's bins 0 and @n / 2 are real. */
static void
make_end_bins_real (Complexes *bins, gint64 n)
{
  bins[0].im = (Reals){ 0 };
  if (n % 2 == 0)
    bins[n / 2].im = (Reals){ 0 };
}

static void
transform_short_lines (const GtTile *tiles, const gint64 *lengths, gint64 n_lines, gpointer scratch,
                       gconstpointer data)
{
  const GtFftJob *job = data;
  const GtFft *fft = job->fft;
  Complexes *points = scratch,
            *window = (Complexes *) ((Complex *) scratch + job->plan->pass_items);
  gboolean takes_reals = fft->is_real && !fft->is_inverse,
           gives_reals = fft->is_real && fft->is_inverse;
  Real sign = fft->is_inverse ? -1 : 1, scale = (Real) fft->scale;
  gint64 n = fft->length;

  for (gint64 first = 0; first < n_lines; first += N_LANES)
    {
      gint64 count = MIN (n_lines - first, N_LANES);

      gather_rows (points, n, &tiles[1], first, count, lengths[1], takes_reals);
      if (job->has_window)
        gather_rows (window, n, &tiles[2], first, count, n, takes_reals);
      if (gives_reals)
        make_end_bins_real (points, n);
      for (gint64 j = n - 1; j >= 0; j--)
        points[j] = job->has_window            ? multiply (points[j], window[j])
                    : gives_reals && 2 * j > n ? points[n - j]
                                               : scale_parts (points[j], 1, sign);

      Complexes *results = transform_lanes (job->plan, scratch);
      for (gint64 j = 0; j < lengths[0]; j++)
        results[j] = scale_parts (results[j], scale, sign * scale);
      if (takes_reals)
        make_end_bins_real (results, n);
      scatter_rows (&tiles[0], first, count, lengths[0], results, gives_reals);
    }
}
