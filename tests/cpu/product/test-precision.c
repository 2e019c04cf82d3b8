/* Layers at a lower precision, against the definition of a convolution. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/precision.h"
#include "tests/cpu/convolution/problem.h"

static GtTensor *
random_floats (const GtShape *shape)
{
  GtTensor *tensor = ok (gt_tensor_new (GT_FLOAT32, gt_shape_sizes (shape), MUST));

  for (gint64 i = 0; i < tensor->numel; i++)
    ((float *) gt_tensor_data (tensor))[i] = (float) g_test_rand_double_range (-1, 1);
  return tensor;
}

static GtTensor *
apply (const Problem *problem, GtPackedWeights *packed, GtTensor *input, GtPrecision precision)
{
  const GtWindow *window = &problem->convolution.window;
  GtLayer layer = { packed, .activation = GT_NO_ACTIVATION, .may_lower = TRUE };
  g_auto (GtPrecisionScope) scope = gt_precision_enter (precision);

  gt_set_num_threads (between (1, 3));
  return ok (window->rank > 0 ? gt_layer_convolve (&layer, input, window,
                                                   gt_shape_sizes (&problem->output), MUST)
                              : gt_layer_multiply (&layer, input, MUST));
}

/* Over some of the outputs. */
static double
find_largest_error (const Problem *problem, GtTensor *output, GtTensor *input, GtTensor *weight)
{
  double largest = 0;

  for (gint64 i = output->numel - 1; i >= 0; i -= between (1, 1 + (int) output->numel / 30))
    largest = fmax (largest, fabs (at (output, i) - convolve_at (problem, input, weight, i)));
  return largest;
}

/* Without the instruction, nothing is rounded. */
static void
test_bfloat16 (void)
{
  GtDType dtype = gt_get_bfloat16_kernel () != NULL ? GT_BFLOAT16 : GT_FLOAT32;

  /* About the heights of one and two of AMX's tiles. */
  static const int n_rows[] = { 1, 2, 15, 16, 17, 31, 33, 49, 300 };

  for (gsize round = 0; round < 3 * G_N_ELEMENTS (n_rows); round++)
    {
      int rank = round % 3;
      Problem problem = random_window (rank, rank > 0 ? between (1, 2) : 1,
                                       between (16, rank > 0 ? 41 : 100), between (16, 50));

      problem.input.sizes[0] = rank == 0 ? n_rows[round / 3] : 2;
      complete_problem (&problem);

      g_autoptr (GtTensor) input = random_floats (&problem.input);
      g_autoptr (GtTensor) weight = random_floats (&problem.weight);
      g_autoptr (GtPackedWeights) packed =
          ok (gt_packed_weights_new (weight, problem.convolution.groups, NULL, MUST));
      g_autoptr (GtTensor) output = apply (&problem, packed, input, GT_PRECISION_BFLOAT16);

      /* A single row is not rounded. */
      if (output->numel > output->sizes[1])
        gt_replace (&input, ok (gt_cpu_clone (input, dtype, MUST)));
      gt_replace (&weight, ok (gt_cpu_clone (weight, dtype, MUST)));
      g_assert_cmpfloat (find_largest_error (&problem, output, input, weight), <, 1e-4);
    }
}

/* Each of the two roundings is off by up to 1/254, and the terms' errors add as a random walk. */
static void
test_int8 (void)
{
  for (int round = 0; round < 12; round++)
    {
      Problem problem = random_window (0, 1, between (64, 200), between (64, 100));

      problem.input.sizes[0] = between (1, 40);
      complete_problem (&problem);

      g_autoptr (GtTensor) input = random_floats (&problem.input);
      g_autoptr (GtTensor) weight = random_floats (&problem.weight);
      gboolean is_finite = round > 0;
      if (!is_finite)
        *(float *) gt_tensor_data (weight) = NAN;

      g_autoptr (GtPackedWeights) packed = ok (gt_packed_weights_new (weight, 1, NULL, MUST));
      g_autoptr (GtTensor) rough = apply (&problem, packed, input, GT_PRECISION_INT8);
      g_autoptr (GtTensor) exact = apply (&problem, packed, input, GT_PRECISION_EXACT);
      double error = find_largest_error (&problem, rough, input, weight);

      g_assert_cmpfloat (error, <, is_finite ? 3 * sqrt ((double) weight->sizes[1]) / 254 : 1e-4);
      g_assert_true (is_finite ? error > 1e-4 : isnan (at (rough, 0)));
      g_assert_cmpfloat (find_largest_error (&problem, exact, input, weight), <, 1e-4);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/precision/bfloat16", test_bfloat16);
  g_test_add_func ("/precision/int8", test_int8);
  return g_test_run ();
}
