#include "gtensor/cpu/resample/resample.h"

#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "tests/support/support.h"

#include <math.h>

static gint64
pick (gint64 low, gint64 high)
{
  return g_test_rand_int_range ((gint32) low, (gint32) high + 1);
}

/* The weights and divisors are such that every sum is exact, in whatever order it is taken. */
static void
make_random_taps (GtTaps *taps, GtResampleKind kind, gint64 n_inputs, gint64 n_outputs, gint64 most)
{
  ok (gt_taps_init (taps, n_outputs, kind == GT_RESAMPLE_WEIGHTED ? most : kind == GT_RESAMPLE_MEAN,
                    MUST));
  taps->step = pick (0, 3) == 0 ? 2 : 1;
  for (gint64 i = 0; i < n_outputs; i++)
    {
      gint64 first = i * n_inputs / n_outputs - pick (0, 1);
      gint64 count = pick (most / 2 + 1, most);

      first = MAX (first, 0);
      taps->ranges[i] = (GtTapRange){ first, MIN (count, (n_inputs - 1 - first) / taps->step + 1) };
      for (gint64 w = 0; w < taps->n_weights; w++)
        taps->weights[i * taps->n_weights + w] =
            kind == GT_RESAMPLE_MEAN ? 1 << pick (0, 2) : (double) pick (-1, 3) / 2;
    }
}

static double
merge_plainly (GtResampleKind kind, const GtTaps *taps, gint64 output, const double *line,
               gint64 stride)
{
  const double *weights = taps->weights + output * taps->n_weights;
  double total = kind == GT_RESAMPLE_MAX ? -INFINITY : 0;

  for (gint64 tap = 0; tap < taps->ranges[output].count; tap++)
    {
      double value = line[(taps->ranges[output].first + tap * taps->step) * stride];

      if (kind == GT_RESAMPLE_MAX)
        total = MAX (total, value);
      else
        total += kind == GT_RESAMPLE_MEAN ? value / weights[0] : value * weights[tap];
    }
  return total;
}

static GtTensor *
resample_plainly (GtTensor *input, const GtResampling *resampling)
{
  GtTensor *result = ok (gt_cpu_clone (input, GT_FLOAT64, MUST));

  for (int dim = input->rank - 1; dim >= 0; dim--)
    {
      const GtTaps *taps = &resampling->taps[dim];
      GtShape shape;

      if (taps->ranges == NULL)
        continue;
      gt_shape_init (&shape, gt_tensor_sizes (result));
      shape.sizes[dim] = taps->n_outputs;

      GtTensor *next = ok (gt_tensor_new (GT_FLOAT64, gt_shape_sizes (&shape), MUST));
      gint64 inner = next->strides[dim];
      for (gint64 i = 0; i < next->numel; i++)
        {
          const double *line = (double *) gt_tensor_data (result)
                               + i / inner / taps->n_outputs * inner * input->sizes[dim]
                               + i % inner;
          double value =
              merge_plainly (resampling->kind, taps, i / inner % taps->n_outputs, line, inner);

          ((double *) gt_tensor_data (next))[i] =
              input->dtype == GT_UINT8 ? CLAMP (floor (value + 0.5), 0, 255) : value;
        }
      gt_replace (&result, next);
    }
  return result;
}

static void
check_random_case (GtInts sizes, gint64 most_taps)
{
  static const GtDType dtypes[GT_N_RESAMPLE_KINDS][4] = {
    [GT_RESAMPLE_WEIGHTED] = { GT_FLOAT32, GT_FLOAT64, GT_UINT8, GT_UINT8 },
    [GT_RESAMPLE_MEAN] = { GT_FLOAT32, GT_FLOAT64, GT_FLOAT32, GT_BFLOAT16 },
    [GT_RESAMPLE_MAX] = { GT_FLOAT32, GT_INT64, GT_INT32, GT_FLOAT16 },
  };
  g_auto (GtResampling) resampling = { (GtResampleKind) pick (0, GT_N_RESAMPLE_KINDS - 1) };
  GtDType dtype = dtypes[resampling.kind][pick (0, 3)];
  g_autoptr (GtTensor) input = tensor_random_strided (dtype, sizes);

  for (int dim = 0; dim < input->rank; dim++)
    if (pick (0, 2) > 0)
      {
        gint64 n_outputs = pick (1, 3 * sizes.values[dim] / 2 / (1 + most_taps / 16) + 1);

        make_random_taps (&resampling.taps[dim], resampling.kind, sizes.values[dim], n_outputs,
                          pick (1, most_taps));
      }

  gt_set_num_threads ((int) pick (1, 3));
  g_autoptr (GtTensor) result = ok (gt_resample (input, &resampling, MUST));
  g_autoptr (GtTensor) exact = resample_plainly (input, &resampling);
  g_autoptr (GtTensor) expected = ok (gt_cpu_clone (exact, dtype, MUST));
  g_autoptr (GtTensor) actual = ok (gt_cpu_clone (result, dtype, MUST));

  assert_sizes (actual, gt_tensor_sizes (expected));
  /* As doubles, for which 0 equals -0. */
  gt_replace (&actual, ok (gt_cpu_clone (actual, GT_FLOAT64, MUST)));
  gt_cpu_copy (exact, expected);
  for (gint64 i = 0; i < actual->numel; i++)
    g_assert_cmpfloat (((double *) gt_tensor_data (actual))[i], ==,
                       ((double *) gt_tensor_data (exact))[i]);
}

static void
test_small (void)
{
  for (int round = 0; round < 600; round++)
    {
      GtShape shape = { (int) pick (1, 4) };

      for (int dim = 0; dim < shape.rank; dim++)
        shape.sizes[dim] = pick (1, pick (0, 2) == 0 ? 3 : 60 / shape.rank);
      check_random_case (gt_shape_sizes (&shape), 4);
    }
}

static void
test_many_boxes (void)
{
  for (int round = 0; round < 6; round++)
    {
      check_random_case (GT_INTS (300, 250, 3), 5);
      check_random_case (GT_INTS (5, 7, 60, 70), 3);
      check_random_case (GT_INTS (150001), 3);
    }
}

static void
test_many_taps (void)
{
  for (int round = 0; round < 20; round++)
    {
      check_random_case (GT_INTS (2500, pick (1, 20)), 2000);
      check_random_case (GT_INTS (pick (1, 20), 2500), 2000);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/resample/small", test_small);
  g_test_add_func ("/resample/many-boxes", test_many_boxes);
  g_test_add_func ("/resample/many-taps", test_many_taps);
  return g_test_run ();
}
