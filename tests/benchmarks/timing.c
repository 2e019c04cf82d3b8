#include "timing.h"

/* Shorter calls are timed in batches, or the clock would be most of what is measured. */
#define MIN_SAMPLE_SECONDS 2e-4

static double
time_batch (TimedFunc call, gpointer data, gint64 size)
{
  gint64 start = g_get_monotonic_time ();

  for (gint64 i = 0; i < size; i++)
    call (data);
  return (double) (g_get_monotonic_time () - start) / G_USEC_PER_SEC;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

double
median_time (TimedFunc call, gpointer data, double seconds)
{
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (double));
  gint64 size = 1;

  while (time_batch (call, data, size) < MIN_SAMPLE_SECONDS)
    size *= 2;
  do
    {
      double sample = time_batch (call, data, size);

      g_array_append_val (samples, sample);
      seconds -= sample;
    }
  while (seconds > 0);

  g_array_sort (samples, compare_doubles);
  return g_array_index (samples, double, samples->len / 2) / (double) size;
}
