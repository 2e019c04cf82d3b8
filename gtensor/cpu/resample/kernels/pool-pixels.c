/* Vectors run along the channels. Where those are not whole vectors, the last ones overlap. */
#include "gtensor/cpu/resample/pool-pixels.h"

#include "gtensor/cpu/simd/vector.h"

#include <math.h>

#define MAX_VECTORS 4

#define EACH_VECTOR UNROLLED for (int v = 0; v < n_vectors; v++)

/* With a @width that is not 0, the window is that many pixels wide. */
INLINE void
pool_window (const GtPoolLine *line, gint64 x, gboolean is_mean, int n_vectors, int width)
{
  GtTapRange range = line->columns->ranges[x];
  gint64 channels = line->channels, step = line->columns->step * line->pitch;
  gint64 n_rows = line->n_rows, row_stride = line->row_stride;
  const float *window = line->input + range.first * line->pitch;
  float *output = line->output + x * channels;
  float divisor = is_mean ? line->divisor * (float) line->columns->weights[x] : 1;

  for (gint64 next = 0; next < channels; next += (gint64) n_vectors * LANES)
    {
      gint64 channel = MIN (next, channels - (gint64) n_vectors * LANES);
      Vector results[MAX_VECTORS];
      Ints has_nan[MAX_VECTORS] = { 0 };

      EACH_VECTOR results[v] = splat (is_mean ? -0.0F : -INFINITY);
      for (gint64 row = 0; row < n_rows; row++)
        for (gint64 tap = 0; tap < (width > 0 ? width : range.count); tap++)
          {
            const Vector *pixel =
                (const Vector *) (window + row * row_stride + tap * step + channel);

            EACH_VECTOR
            {
              if (is_mean)
                results[v] += pixel[v];
              else
                results[v] = at_least (results[v], pixel[v]);
              has_nan[v] |= pixel[v] != pixel[v]; /* NOLINT(misc-redundant-expression) */
            }
          }
      /* A float with all its bits set is a NaN. */
      EACH_VECTOR
      {
        if (is_mean)
          ((Vector *) (output + channel))[v] = results[v] / divisor;
        else
          ((Ints *) (output + channel))[v] = (Ints) results[v] | has_nan[v];
      }
    }
}

INLINE void
pool_windows (const GtPoolLine *shared, gboolean is_mean, int n_vectors)
{
  const GtPoolLine line = *shared;

  for (gint64 x = 0; x < line.columns->n_outputs; x++)
    if (!is_mean && line.columns->ranges[x].count == 2)
      pool_window (&line, x, is_mean, n_vectors, 2);
    else if (!is_mean && line.columns->ranges[x].count == 3)
      pool_window (&line, x, is_mean, n_vectors, 3);
    else
      pool_window (&line, x, is_mean, n_vectors, 0);
}

INLINE void
pool_line (const GtPoolLine *line, gboolean is_mean)
{
  if (line->channels >= (gint64) MAX_VECTORS * LANES)
    pool_windows (line, is_mean, MAX_VECTORS);
  else if (line->channels >= (gint64) 2 * LANES)
    pool_windows (line, is_mean, 2);
  else
    pool_windows (line, is_mean, 1);
}

static void
find_maxima (const GtPoolLine *line)
{
  pool_line (line, FALSE);
}

static void
find_means (const GtPoolLine *line)
{
  pool_line (line, TRUE);
}

const GtPixelPoolKernel GT_ISA_NAME (gt_kernel_pixel_pool) = { find_maxima, find_means };
