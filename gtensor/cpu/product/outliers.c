#include "gtensor/cpu/product/outliers.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

#include <string.h>

#define TERM_CHANNELS 4
#define MAX_TERM (TERM_CHANNELS * GT_MAX_PANEL_WIDTH)
/* 255 times this fits 16 bits. */
#define MAX_PAIR 128
/* The other product takes a quarter longer. */
#define TERMS_PER_OUTLIER 6

static gboolean
fits (const gint16 *values, gint64 count)
{
  gint16 lowest = 0, highest = 0;

  for (gint64 i = 0; i < count; i += 2)
    {
      gint16 a = values[i], b = values[i + 1], sum = (gint16) (a + b);
      gint16 least = MIN (a, b), most = (gint16) (MAX (a, b) + 1);

      lowest = MIN (lowest, MIN (least, sum));
      highest = MAX (highest, MAX (most, sum));
    }
  return lowest >= -MAX_PAIR && highest <= MAX_PAIR;
}

/* Moves as much of @values to @weights as fits. FALSE if that was all. */
static gboolean
take_clipped (gint8 *weights, gint16 *values, gint64 count)
{
  gboolean has_more = !fits (values, count);

  for (gint64 i = 0; i < count && !has_more; i++)
    weights[i] = (gint8) values[i];
  for (gint64 i = 0; i < count && has_more; i += 2)
    {
      int a = CLAMP (values[i], G_MININT8, G_MAXINT8);
      int b = CLAMP (values[i + 1], -MAX_PAIR - MIN (a, 0), MIN (MAX_PAIR - a, G_MAXINT8));

      values[i] = (gint16) (values[i] - (weights[i] = (gint8) a));
      values[i + 1] = (gint16) (values[i + 1] - (weights[i + 1] = (gint8) b));
    }
  return has_more;
}

/* Returns the number of the panel's extra terms. With no room for @outliers, it only counts. */
static gint64
split_panel (const GtPackedWeights *packed, gint64 index, char *outliers)
{
  gint64 length = TERM_CHANNELS * packed->width, n_rows = packed->n_taps * packed->n_channels,
         count = 0;
  gint8 *weights = (gint8 *) gt_packed_weights_panel (packed, index), spare[MAX_TERM];
  gint16 zero_points[MAX_TERM] = { 0 }, values[MAX_TERM] = { 0 };

  for (gint64 i = 0; i < length && packed->zero_points != NULL; i++)
    zero_points[i] = (gint16) packed->zero_points[index * packed->width + i / TERM_CHANNELS];
  for (gint32 term = 0; (gint64) term * TERM_CHANNELS < n_rows; term++, weights += length)
    {
      gint64 n_left = n_rows - (gint64) term * TERM_CHANNELS;

      for (gint64 i = 0; i < length; i++)
        values[i] = (gint16) (weights[i] - zero_points[i]);
      for (gint64 i = 0; i < length && n_left < TERM_CHANNELS; i++)
        if (i % TERM_CHANNELS >= n_left)
          values[i] = 0;
      for (gint8 *to = outliers != NULL ? weights : spare; take_clipped (to, values, length);
           count++)
        if (outliers != NULL)
          {
            GtOutlier *outlier =
                (GtOutlier *) (outliers + count * GT_OUTLIER_BYTES (packed->width));

            outlier->term = term;
            to = outlier->weights;
          }
    }
  return count;
}

static void
count_panel (gint64 index, int thread, gpointer data)
{
  GtPackedWeights *packed = data;

  packed->first_outliers[index + 1] = split_panel (packed, index, NULL);
}

static void
write_panel (gint64 index, int thread, gpointer data)
{
  GtPackedWeights *packed = data;

  if (packed->zero_points != NULL
      || packed->first_outliers[index + 1] > packed->first_outliers[index])
    split_panel (packed, index,
                 packed->outliers
                     + packed->first_outliers[index] * GT_OUTLIER_BYTES (packed->width));
  for (gint64 i = index * packed->width;
       i < (index + 1) * packed->width && packed->zero_points != NULL; i++)
    packed->sums[i] =
        (gint32) (packed->sums[i] - packed->zero_points[i] * packed->n_taps * packed->n_channels);
}

gboolean
gt_packed_weights_split_outliers (GtPackedWeights *packed, gboolean *is_split, GError **error)
{
  gint64 n_panels = packed->total_panels;
  gint64 *firsts = packed->first_outliers = gt_alloc_n (n_panels + 1, sizeof (gint64), error);
  int n_threads = gt_threads_for (n_panels * packed->panel_bytes, GT_GRAIN);

  if (firsts == NULL)
    return FALSE;
  gt_parallel_tasks (n_panels, n_threads, count_panel, packed);
  firsts[0] = 0;
  for (gint64 i = 0; i < n_panels; i++)
    firsts[i + 1] += firsts[i];
  *is_split = firsts[n_panels] * TERMS_PER_OUTLIER <= n_panels * packed->panel_rows / TERM_CHANNELS;
  if (!*is_split)
    return TRUE;
  if ((packed->outliers = gt_alloc_n (firsts[n_panels], GT_OUTLIER_BYTES (packed->width), error))
      == NULL)
    return FALSE;
  gt_parallel_tasks (n_panels, n_threads, write_panel, packed);
  g_clear_pointer (&packed->zero_points, gt_free);
  return TRUE;
}
