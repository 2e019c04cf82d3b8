/* Convolutions of bytes against their definition. Every sum must be exact. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "tests/cpu/convolution/problem.h"

typedef enum
{
  ANY_LEVELS,
  /* As in trained weights: a few pairs of them would saturate a product of 16 bits. */
  FEW_LARGE_LEVELS,
  EXTREME_LEVELS,
} Spread;

static GtTensor *
random_bytes (GtDType dtype, GtInts sizes, Spread spread)
{
  GtTensor *bytes = ok (gt_tensor_new (dtype, sizes, MUST));

  for (gint64 i = 0; i < bytes->numel; i++)
    {
      int level = spread == EXTREME_LEVELS                            ? 255 * (between (0, 9) > 0)
                  : spread == FEW_LARGE_LEVELS && between (0, 40) > 0 ? between (100, 156)
                                                                      : between (0, 255);

      ((guint8 *) gt_tensor_data (bytes))[i] = dtype == GT_INT8 ? level ^ 128 : level;
    }
  return bytes;
}

/* @zero_points has one element, or one for each index of the first dimension. */
static GtTensor *
centre (GtTensor *bytes, const GtTensor *zero_points)
{
  GtTensor *values = ok (gt_cpu_clone (bytes, GT_FLOAT32, MUST));

  for (gint64 i = 0; zero_points != NULL && i < values->numel; i++)
    ((float *) gt_tensor_data (values))[i] -=
        (float) at (zero_points, i / (values->numel / zero_points->numel));
  return values;
}

static void
check (Problem *problem, gboolean is_dense_window)
{
  const GtWindow *window = &problem->convolution.window;
  const GtDType dtypes[] = { GT_INT8, GT_UINT8, GT_FLOAT32 };

  complete_problem (problem);
  GtInts sizes = gt_shape_sizes (&problem->output);
  gint64 n_outputs = sizes.values[1];
  g_autoptr (GtTensor) input =
      random_bytes (dtypes[between (0, 1)], gt_shape_sizes (&problem->input),
                    between (0, 3) ? 0 : EXTREME_LEVELS);
  g_autoptr (GtTensor) input_zero = random_bytes (input->dtype, GT_INTS (1), ANY_LEVELS);
  g_autoptr (GtTensor) weight =
      random_bytes (dtypes[between (0, 1)], gt_shape_sizes (&problem->weight), between (0, 2));
  g_autoptr (GtTensor) weight_zeros =
      weight->dtype == GT_INT8 && between (0, 3)
          ? NULL
          : random_bytes (weight->dtype, GT_INTS (between (0, 1) ? n_outputs : 1), ANY_LEVELS);
  g_autoptr (GtTensor) multipliers =
      ok (gt_tensor_new (GT_FLOAT32, GT_INTS (between (0, 1) ? n_outputs : 1), MUST));
  g_autoptr (GtTensor) offsets =
      between (0, 1) ? tensor_random (GT_INT32, GT_INTS (n_outputs)) : NULL;

  /* Powers of 2 round nothing. */
  for (gint64 i = 0; i < multipliers->numel; i++)
    ((float *) gt_tensor_data (multipliers))[i] = ldexpf (1, -between (8, 13));

  g_autoptr (GtPackedWeights) packed = ok (gt_packed_weights_new_quantized (
      weight, problem->convolution.groups, is_dense_window, NULL, weight_zeros, NULL, MUST));
  GtIntegerLayer integer = { (gint32) at (input_zero, 0), multipliers, offsets,
                             dtypes[between (0, 2)], between (0, 100) };
  GtLayer layer = { packed, .activation = GT_NO_ACTIVATION, .integer = &integer };

  if (between (0, 2) == 0)
    layer.activation = (GtActivation){ 0, 60 };
  gt_set_num_threads (between (1, 3));
  g_autoptr (GtTensor) output =
      ok (window->rank > 0 ? gt_layer_convolve (&layer, input, window, sizes, MUST)
                           : gt_layer_multiply (&layer, input, MUST));
  g_autoptr (GtTensor) reals = centre (input, input_zero);
  g_autoptr (GtTensor) filters = centre (weight, weight_zeros);

  assert_sizes (output, sizes);
  g_assert_cmpint (output->dtype, ==, integer.output_dtype);
  for (gint64 i = output->numel - 1; i >= 0; i -= between (1, 1 + (int) output->numel / 60))
    {
      gint64 column = i / (output->numel / sizes.values[0] / n_outputs) % n_outputs;
      double sum = convolve_at (problem, reals, filters, i) + (offsets ? at (offsets, column) : 0);
      double value = (float) sum * at (multipliers, column % multipliers->numel);
      double lowest = output->dtype == GT_INT8 ? G_MININT8 : 0;

      value = CLAMP (value, layer.activation.lowest, layer.activation.highest);
      if (output->dtype != GT_FLOAT32)
        value = CLAMP (nearbyint (value) + integer.output_zero_point, lowest, lowest + G_MAXUINT8);
      g_assert_cmpfloat (at (output, i), ==, value);
    }
}

static void
test_direct (void)
{
  for (int round = 0; round < 150; round++)
    {
      Problem problem =
          random_window (1 + round % 3, between (0, 1) ? 1 : 3, between (1, 20), between (1, 40));

      check (&problem, FALSE);
    }
}

static void
test_depthwise (void)
{
  for (int round = 0; round < 150; round++)
    {
      Problem problem = random_window (1 + round % 3, between (1, 70), 1, 1);

      check (&problem, FALSE);
    }
}

static void
test_linear (void)
{
  for (int round = 0; round < 150; round++)
    {
      Problem problem = random_window (0, 1, between (1, 700), between (1, 100));

      problem.input.sizes[0] = between (0, 1) ? between (1, 9) : between (1, 200);
      check (&problem, FALSE);
    }
}

/* Pointwise windows, and those that suit Winograd's algorithm. */
static void
test_dense (void)
{
  for (int round = 0; round < 80; round++)
    {
      gint64 side = round % 4 > 0 ? 3 : 1, channels = between (16, 140);
      Problem problem = {
        { { 2, { side, side }, { 1, 1 }, { 1, 1 }, { between (0, 1), side / 2 }, { side / 2 } },
          1 },
        { 0, { between (1, 2), channels, between (1, 20), between (1, 20) } },
        { 0, { between (16, 70), channels } },
      };

      check (&problem, TRUE);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/integer-layer/direct", test_direct);
  g_test_add_func ("/integer-layer/depthwise", test_depthwise);
  g_test_add_func ("/integer-layer/linear", test_linear);
  g_test_add_func ("/integer-layer/dense", test_dense);
  return g_test_run ();
}
