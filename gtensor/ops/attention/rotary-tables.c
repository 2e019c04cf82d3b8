#include "gtensor/base/error.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/normalization/channels.h"
#include "gtensor/ops/operators.h"

#include <math.h>

typedef struct
{
  gint64 n_pairs;
  double base;
  GtRotaryScaling scaling;
  double factor, original_length, low_turns, high_turns;
} Spectrum;

/* The index of the pair that makes so many turns in the original length. */
static double
find_pair (const Spectrum *spectrum, double turns)
{
  return (double) spectrum->n_pairs * log (spectrum->original_length / (2 * G_PI * turns))
         / log (spectrum->base);
}

/* The share of a frequency that is not divided by the factor. */
static double
find_kept_share (const Spectrum *spectrum, gint64 pair, double frequency)
{
  if (spectrum->scaling == GT_ROTARY_SCALING_LLAMA3)
    {
      double turns = spectrum->original_length * frequency / (2 * G_PI);

      return turns >= spectrum->high_turns ? 1
             : turns <= spectrum->low_turns
                 ? 0
                 : (turns - spectrum->low_turns) / (spectrum->high_turns - spectrum->low_turns);
    }
  if (spectrum->scaling != GT_ROTARY_SCALING_YARN)
    return spectrum->scaling == GT_ROTARY_SCALING_NONE;

  double first = fmax (floor (find_pair (spectrum, spectrum->high_turns)), 0);
  double last =
      fmin (ceil (find_pair (spectrum, spectrum->low_turns)), 2 * (double) spectrum->n_pairs - 1);
  return 1 - fmin (fmax (((double) pair - first) / (last == first ? 1e-3 : last - first), 0), 1);
}

static double
find_frequency (const Spectrum *spectrum, gint64 pair)
{
  double frequency = pow (spectrum->base, (double) -pair / (double) spectrum->n_pairs);
  double kept = find_kept_share (spectrum, pair, frequency);

  return frequency * (kept + (1 - kept) / spectrum->factor);
}

static gboolean
check_positive (const char *name, double value, GError **error)
{
  return (value > 0 && isfinite (value))
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be positive, not %g"), name, value);
}

static gboolean
check_spectrum (const Spectrum *spectrum, GError **error)
{
  return check_positive ("base", spectrum->base, error)
         && check_positive ("factor", spectrum->factor, error)
         && (spectrum->scaling < GT_ROTARY_SCALING_LLAMA3
             || (check_positive ("original_length", spectrum->original_length, error)
                 && check_positive ("low_turns", spectrum->low_turns, error)
                 && check_positive ("high_turns", spectrum->high_turns, error)));
}

typedef struct
{
  const float *positions, *frequencies;
  gint64 n_pairs;
  float magnitude;
  float *cosines, *sines;
} Tables;

/* The angles are float32, as they were when the models were trained. */
static void
fill_tables (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Tables *tables = data;

  for (gint64 row = begin; row < end; row++)
    for (gint64 pair = 0; pair < tables->n_pairs; pair++)
      {
        float angle = tables->positions[row] * tables->frequencies[pair];

        tables->cosines[row * tables->n_pairs + pair] = cosf (angle) * tables->magnitude;
        tables->sines[row * tables->n_pairs + pair] = sinf (angle) * tables->magnitude;
      }
}

/* @divisors may be NULL. */
static GtTensor *
make_frequencies (const Spectrum *spectrum, GtTensor *divisors, GError **error)
{
  GtTensor *result = divisors != NULL
                         ? gt_cpu_clone (divisors, GT_FLOAT32, error)
                         : gt_tensor_new (GT_FLOAT32, GT_INTS (spectrum->n_pairs), error);
  float *values = result != NULL ? gt_tensor_data (result) : NULL;

  for (gint64 pair = 0; values != NULL && pair < spectrum->n_pairs; pair++)
    values[pair] =
        (float) (find_frequency (spectrum, pair) / (divisors != NULL ? values[pair] : 1));
  return result;
}

GtTensor *
gt_rotary_tables_impl (const GtCall *call, GtTensor *self, gint64 features, double base,
                       GtRotaryScaling scaling, double factor, gint64 original_length,
                       double low_turns, double high_turns, double magnitude, GtTensor *divisors,
                       GtTensor **sin, GError **error)
{
  gboolean is_yarn = scaling == GT_ROTARY_SCALING_YARN;
  Spectrum spectrum = { .n_pairs = features / 2,
                        .base = base,
                        .scaling = scaling,
                        .factor = factor,
                        .original_length = (double) original_length,
                        .low_turns = low_turns,
                        .high_turns = high_turns != 0 ? high_turns
                                      : is_yarn       ? 32
                                                      : 4 };
  GtShape shape;

  if (features < 0 || features % 2 != 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("cannot rotate %" PRId64 " features in pairs"), features);
  if (!check_spectrum (&spectrum, error) || !gt_rank_check (self->rank + 1, error)
      || !gt_channels_check ("divisors", divisors, spectrum.n_pairs, error))
    return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (self));
  shape.sizes[shape.rank++] = spectrum.n_pairs;

  g_autoptr (GtTensor) cos = NULL;
  g_autoptr (GtTensor) positions = NULL;
  g_autoptr (GtTensor) frequencies = NULL;
  if (!gt_replace (&cos, gt_tensor_new (GT_FLOAT32, gt_shape_sizes (&shape), error))
      || !gt_replace (sin, gt_tensor_new (GT_FLOAT32, gt_shape_sizes (&shape), error)))
    return NULL;
  if (cos->numel == 0)
    return g_steal_pointer (&cos);
  if (!gt_replace (&positions, gt_cpu_contiguous (self, GT_FLOAT32, error))
      || !gt_replace (&frequencies, make_frequencies (&spectrum, divisors, error)))
    return NULL;

  if (magnitude == 0)
    magnitude = is_yarn && factor > 1 ? 1 + log (factor) / 10 : 1;
  Tables tables = {
    gt_tensor_data (positions), gt_tensor_data (frequencies), spectrum.n_pairs,
    (float) magnitude,          gt_tensor_data (cos),         gt_tensor_data (*sin)
  };
  return gt_monitored_for (self->numel, gt_threads_for (cos->numel, GT_GRAIN / 16), fill_tables,
                           &tables, error)
             ? g_steal_pointer (&cos)
             : NULL;
}
