/* The sampler, against the definitions on sorted logits. */
#include "gtensor/tasks/generation/sampler.h"
#include "tests/support/support.h"

#include <math.h>

static int
compare_descending (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a < *(const double *) b) - (*(const double *) a > *(const double *) b);
}

/* Weights that are 0 for the tokens that may not be drawn. */
static double *
weigh_by_sorting (const float *logits, int count, const GtSampling *sampling)
{
  double *weights = g_new (double, count), maximum = -INFINITY, total = 0, above = 0;

  for (int i = 0; i < count; i++)
    maximum = MAX (maximum, logits[i]);
  for (int i = 0; i < count; i++)
    weights[i] = exp ((logits[i] - maximum) / sampling->temperature);

  g_autofree double *sorted = g_memdup2 (weights, count * sizeof *weights);
  qsort (sorted, count, sizeof *sorted, compare_descending);

  double least = sampling->top_k > 0 ? sorted[MIN (sampling->top_k, count) - 1] : 0;
  for (int i = 0; i < count && sorted[i] >= least; i++)
    total += sorted[i];
  for (int i = 0; sampling->top_p < 1 && sorted[i] > least; i++)
    if ((above += sorted[i]) >= sampling->top_p * total)
      least = sorted[i];
  for (int i = 0; i < count; i++)
    weights[i] *= weights[i] >= MAX (least, sampling->min_p);
  return weights;
}

static gint32
choose (const float *logits, int count, const GtSampling *sampling, double draw)
{
  g_autofree float *copy = g_memdup2 (logits, count * sizeof *logits);
  g_auto (GtSampler) sampler;

  ok (gt_sampler_init (&sampler, sampling, count, MUST));
  return gt_sampler_choose (&sampler, copy, draw);
}

/* With many ties, and perhaps with most tokens ruled out. */
static float *
make_logits (int count)
{
  float *logits = g_new (float, count);
  double masked = g_test_rand_bit () ? 0.98 : 0, spread = g_test_rand_double_range (0, 20);

  for (int i = 0; i < count; i++)
    logits[i] = g_test_rand_double () < masked
                    ? -INFINITY
                    : (float) round (16 * spread * pow (g_test_rand_double (), 8)) / 16 - 5;
  logits[g_test_rand_int_range (0, count)] = 0;
  return logits;
}

static void
test_draws (void)
{
  for (int round = 0; round < 300; round++)
    {
      int count = g_test_rand_int_range (1, round % 4 == 0 ? 20000 : 600);
      g_autofree float *logits = make_logits (count);
      GtSampling sampling = {
        .temperature = g_test_rand_double_range (0.3, 2),
        .top_k = g_test_rand_bit () ? g_test_rand_int_range (1, 100) : 0,
        .top_p = g_test_rand_bit () ? g_test_rand_double () : 1,
        .min_p = g_test_rand_bit () ? pow (g_test_rand_double (), 4) : 0,
        .repetition_penalty = 1,
      };
      g_autofree double *weights = weigh_by_sorting (logits, count, &sampling);
      const double draws[] = { 0, g_test_rand_double (), g_test_rand_double (), nextafter (1, 0) };

      for (gsize d = 0; d < G_N_ELEMENTS (draws); d++)
        {
          gint32 id = choose (logits, count, &sampling, draws[d]);
          double before = 0, total = 0;

          for (int i = 0; i < count; i++)
            {
              before += i < id ? weights[i] : 0;
              total += weights[i];
            }
          g_assert_cmpfloat (weights[id], >, 0);
          g_assert_cmpfloat (before / total, <=, draws[d] + 1e-5);
          g_assert_cmpfloat ((before + weights[id]) / total, >=, draws[d] - 1e-5);
        }
    }
}

static void
test_extremes (void)
{
  static float logits[1000];
  const GtSampling greedy = { .top_p = 1, .repetition_penalty = 1 };
  const GtSampling cold = { .temperature = 1e-300, .top_p = 0.5, .repetition_penalty = 1 };

  logits[700] = logits[999] = 1;
  g_assert_cmpint (choose (logits, 1000, &greedy, 0.9), ==, 700);
  g_assert_cmpint (choose (logits, 1000, &cold, 0.9), ==, 999);
  for (int i = 0; i < 1000; i += 37)
    {
      logits[i] = i % 2 == 0 ? NAN : INFINITY;
      g_assert_cmpint (choose (logits, 1000, &greedy, 0), ==, -1);
      g_assert_cmpint (choose (logits, 1000, &cold, 0), ==, -1);
      logits[i] = 0;
    }
  g_assert_cmpint (choose (&(float){ -INFINITY }, 1, &greedy, 0), ==, -1);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/sampler/draws", test_draws);
  g_test_add_func ("/sampler/extremes", test_extremes);
  return g_test_run ();
}
