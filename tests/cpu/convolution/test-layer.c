/* The packed kernels against the definition of a convolution. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/convolution/images.h"
#include "gtensor/cpu/convolution/winograd.h"
#include "gtensor/cpu/copy.h"
#include "tests/cpu/convolution/problem.h"

static void
halve (char *const *data, const gint64 *strides, gint64 count)
{
  for (gint64 i = 0; i < count; i++)
    ((float *) data[0])[i] = ((float *) data[1])[i] * *(float *) data[2];
}

static GtTensor *
make_fractional (GtTensor *whole)
{
  g_autoptr (GtTensor) tensor = ok (gt_cpu_clone (whole, GT_FLOAT32, MUST));

  for (gint64 i = 0; i < tensor->numel; i++)
    ((float *) gt_tensor_data (tensor))[i] *= 0.1F;
  return ok (gt_cpu_clone (tensor, whole->dtype, MUST));
}

static gboolean
suits_winograd (GtPackedWeights *packed)
{
  gboolean is_suitable = FALSE;

  ok (gt_winograd_prepare (packed, &is_suitable, MUST));
  return is_suitable;
}

/* Some channels of wider images, with the values of @tensor. The others are NaN. */
static GtTensor *
put_among_others (GtTensor *tensor)
{
  GtShape shape = { 0 };
  GtGeometry part;

  gt_shape_init (&shape, gt_tensor_sizes (tensor));
  shape.sizes[1] += 5;

  g_autoptr (GtTensor) whole = ok (gt_images_new (GT_FLOAT32, gt_shape_sizes (&shape), MUST));
  gt_cpu_fill (whole, &(double){ NAN }, GT_FLOAT64);
  gt_tensor_get_geometry (whole, &part);
  part.offset = 2;
  part.sizes[1] = tensor->sizes[1];

  GtTensor *view = ok (gt_tensor_new_view (whole, &part, MUST));
  gt_cpu_copy (view, tensor);
  return view;
}

static void
assert_others_untouched (const GtTensor *part)
{
  const float *values = (const float *) gt_tensor_data (part) - 2;
  gint64 channels = part->sizes[1];

  for (gint64 i = 0; i < part->numel / channels * (channels + 5); i++)
    g_assert_true (isnan (values[i])
                   == (i % (channels + 5) < 2 || i % (channels + 5) >= 2 + channels));
}

static void
check (Problem *problem, double tolerance)
{
  const GtWindow *window = &problem->convolution.window;
  gint64 n_outputs = problem->weight.sizes[0];

  complete_problem (problem);
  GtInts sizes = gt_shape_sizes (&problem->output);
  GtDType dtype = (GtDType[]){ GT_FLOAT32, GT_FLOAT16, GT_BFLOAT16 }[between (0, 2)];
  g_autoptr (GtTensor) input =
      between (0, 1) ? tensor_random_strided (GT_FLOAT32, gt_shape_sizes (&problem->input))
                     : tensor_random (dtype, gt_shape_sizes (&problem->input));
  g_autoptr (GtTensor) weight = tensor_random_strided (dtype, gt_shape_sizes (&problem->weight));
  /* Winograd's algorithm leaves whole numbers to the direct kernel. */
  if (tolerance > 0)
    gt_replace (&weight, make_fractional (weight));
  g_autoptr (GtTensor) bias = tensor_random (GT_FLOAT32, GT_INTS (n_outputs));
  g_autoptr (GtTensor) factors =
      tensor_random (GT_FLOAT32, GT_INTS (n_outputs + GT_MAX_PANEL_WIDTH));
  GtColumnOp ops[] = { { gt_tensor_data (factors), TRUE },
                       { gt_tensor_data (factors), FALSE },
                       { NULL } };
  g_autoptr (GtTensor) addend = tensor_random (GT_FLOAT32, sizes);
  g_autoptr (GtTensor) residual = between (0, 1)   ? ok (gt_cpu_clone (addend, GT_FLOAT32, MUST))
                                  : between (0, 1) ? gt_ref (addend)
                                                   : NULL;
  g_autoptr (GtTensor) destination =
      window->rank > 0 && between (0, 2) == 0 ? put_among_others (addend) : NULL;
  if (between (0, 2) == 0)
    gt_replace (&input, put_among_others (input));
  if (residual != NULL && between (0, 2) == 0)
    gt_replace (&residual, put_among_others (residual));
  g_autoptr (GtPackedWeights) packed =
      ok (gt_packed_weights_new (weight, problem->convolution.groups, NULL, MUST));
  GtLayer layer = { packed,
                    between (0, 1) ? gt_tensor_data (bias) : NULL,
                    residual,
                    GT_NO_ACTIVATION,
                    tolerance > 0,
                    .adds_residual_last = between (0, 2) == 0,
                    .destination = destination };
  const GtStage halving[] = { { GT_STAGE_LOOP, 0.5F, .loop = halve }, { GT_STAGE_END } };

  if (between (0, 2) == 0)
    layer.activation = (GtActivation){ 20, 4000, halving };
  if (between (0, 2) == 0)
    layer.column_ops = ops;
  g_assert_true (tolerance == 0 || suits_winograd (packed));
  gt_set_num_threads (between (1, 3));
  g_autoptr (GtTensor) output =
      ok (window->rank > 0 ? gt_layer_convolve (&layer, input, window, sizes, MUST)
                           : gt_layer_multiply (&layer, input, MUST));

  assert_sizes (output, sizes);
  if (destination != NULL)
    {
      g_assert_true (output == destination);
      assert_others_untouched (output);
    }
  for (gint64 i = output->numel - 1; i >= 0; i -= between (1, 1 + (int) output->numel / 60))
    {
      gint64 column = i / (output->numel / sizes.values[0] / n_outputs) % n_outputs;
      double factor = layer.column_ops != NULL ? at (factors, column) : 1;
      double sum =
          convolve_at (problem, input, weight, i) + (layer.bias != NULL ? layer.bias[column] : 0);

      sum = layer.column_ops != NULL ? sum * factor + factor : sum;
      sum += residual != NULL && !layer.adds_residual_last ? at (addend, i) : 0;
      sum = layer.activation.stages != NULL ? CLAMP (sum, 20, 4000) / 2 : sum;
      sum += residual != NULL && layer.adds_residual_last ? at (addend, i) : 0;
      g_assert_cmpfloat (fabs (at (output, i) - sum), <=, tolerance * factor);
    }
}

static void
test_direct (void)
{
  for (int round = 0; round < 120; round++)
    {
      Problem problem =
          random_window (1 + round % 3, between (0, 1) ? 1 : 3, between (1, 9), between (1, 40));

      check (&problem, 0);
    }
}

/* Written out, this padding would take terabytes. */
static void
test_wide_padding (void)
{
  for (int round = 0; round < 30; round++)
    {
      Problem problem = random_window (3, 1, between (1, 4), between (1, 20));
      GtWindow *window = &problem.convolution.window;

      for (int d = 0; d < window->rank; d++)
        {
          window->kernel[d] = 3;
          window->padding_before[d] = window->padding_after[d] = 30000;
          *(between (0, 1) ? &window->stride[d] : &window->dilation[d]) = 30000;
        }
      check (&problem, 0);
    }
}

static void
test_depthwise (void)
{
  for (int round = 0; round < 200; round++)
    {
      gint64 group_size = round < 120 ? 1 : 2 << round % 4;
      Problem problem = random_window (1 + round % 3 % 2, between (1, 40 / (int) group_size),
                                       group_size, group_size);
      GtWindow *window = &problem.convolution.window;

      if (round % 5 >= 3)
        window->kernel[window->rank - 1] = between (0, 1) ? 5 : 7;
      check (&problem, 0);
    }
}

static void
test_several_filters_for_each_channel (void)
{
  for (int round = 0; round < 60; round++)
    {
      Problem problem = random_window (1 + round % 3 % 2, between (3, 37), 1, 2 << round % 4);

      check (&problem, 0);
    }
}

/* They are dot products along the channels. */
static void
test_few_outputs (void)
{
  for (int round = 0; round < 30; round++)
    {
      Problem problem = random_window (round % 3, 1, (gint64) 16 * between (1, 8), between (1, 8));

      problem.input.sizes[0] = round % 3 == 0 ? between (1, 70) : 1;
      check (&problem, 0);
    }
}

static void
test_linear (void)
{
  for (int round = 0; round < 120; round++)
    {
      Problem problem = random_window (0, 1, between (1, 300), between (1, 300));

      problem.input.sizes[0] = round < 90 ? MAX (round % 45 - 4, 1) : between (1, 600);
      check (&problem, 0);
    }
}

/* The last rounds have filters too large to be kept transformed. */
static void
test_winograd (void)
{
  for (int round = 0; round < 28; round++)
    {
      gint64 channels = round < 20 ? between (12, 64) : 208 - round % 2 * 11,
             outputs = round < 20 ? between (12, 64) : 192 + round % 4 / 2 * 5;
      Problem problem = {
        { { 2,
            { 3, 3 },
            { 1, 1 },
            { 1, 1 },
            { between (0, 2), between (0, 2) },
            { between (0, 2), 1 } },
          1 },
        { 0, { between (1, 2), channels, between (7, 26), between (7, 26) } },
        { 0, { outputs, channels } },
      };

      /* The sums are near 1.2 for each tap. */
      check (&problem, 2e-5 * 1.2 * 9 * (double) channels);
      g_assert_true (gt_winograd_suits (gt_shape_sizes (&problem.weight), 1,
                                        &problem.convolution.window,
                                        gt_shape_sizes (&problem.output)));
    }
}

/* Each output is as exact as its own window allows, whatever lies beside that. */
static void
test_winograd_stays_local (void)
{
  const float outliers[] = { 1, 1e6F, 3e38F, INFINITY, -INFINITY, NAN };

  for (int round = 0; round < 24; round++)
    {
      gint64 channels = round < 22 ? 32 : 208, outputs = round < 22 ? 32 : 192,
             side = between (7, 9);
      Problem problem = { { { 2, { 3, 3 }, { 1, 1 }, { 1, 1 }, { 1, 1 }, { 1, 1 } }, 1 },
                          .output = { 4, { 1, outputs, side, side } } };
      g_autoptr (GtTensor) input = tensor_random (GT_FLOAT32, GT_INTS (1, channels, side, side));
      g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (outputs, channels, 3, 3));
      float *pixels = gt_tensor_data (input), *weights = gt_tensor_data (weight);

      for (gint64 i = 0; i < weight->numel; i++)
        weights[i] = (weights[i] + 1) / 11;
      if (round % 5 >= 3)
        gt_replace (&weight,
                    ok (gt_cpu_clone (weight, round % 5 == 3 ? GT_FLOAT16 : GT_BFLOAT16, MUST)));
      if (round % 12 < 6)
        gt_cpu_fill_int (input, 0);
      pixels[between (0, (int) input->numel - 1)] = outliers[round % G_N_ELEMENTS (outliers)];

      g_autoptr (GtPackedWeights) packed = ok (gt_packed_weights_new (weight, 1, NULL, MUST));
      GtLayer layer = { packed, .activation = GT_NO_ACTIVATION, .may_use_winograd = TRUE };
      g_autoptr (GtTensor) output = ok (gt_layer_convolve (
          &layer, input, &problem.convolution.window, gt_shape_sizes (&problem.output), MUST));
      for (gint64 i = 0; i < 2 * side * side; i++)
        {
          double exact = convolve_at (&problem, input, weight, i), value = at (output, i);

          g_assert_true (isnan (exact) ? isnan (value)
                                       : value == exact || fabs (value / exact - 1) < 1e-4);
        }
    }
}

/* Inputs from −100 to 155 have a scale of 1, so that quantizing them loses nothing. */
static void
test_quantized (void)
{
  for (int round = 0; round < 40; round++)
    {
      gint64 n_rows = between (1, 70), channels = between (2, 600), outputs = between (1, 70);
      GtDType dtype = round % 2 ? GT_INT8 : GT_UINT8;
      g_autoptr (GtTensor) input =
          ok (gt_tensor_new (GT_FLOAT32, GT_INTS (n_rows, channels), MUST));
      g_autoptr (GtTensor) weight = ok (gt_tensor_new (dtype, GT_INTS (outputs, channels), MUST));
      g_autoptr (GtTensor) scales =
          tensor_random (GT_FLOAT32, GT_INTS (between (0, 1) ? outputs : 1));
      g_autoptr (GtTensor) zeros = between (0, 1) ? tensor_random (dtype, GT_INTS (outputs)) : NULL;

      for (gint64 i = 0; i < input->numel; i++)
        ((float *) gt_tensor_data (input))[i] =
            (float) (i < 2 ? 255 * i - 100 : between (-100, 155));
      for (gint64 i = 0; i < weight->numel; i++)
        ((guint8 *) gt_tensor_data (weight))[i] =
            round % 4 < 2 ? between (0, 255) : between (-64, 64) + (dtype == GT_UINT8 ? 128 : 0);
      g_autoptr (GtPackedWeights) packed =
          ok (gt_packed_weights_new_quantized (weight, 1, FALSE, scales, zeros, NULL, MUST));
      g_autoptr (GtTensor) output = ok (
          gt_layer_multiply (&(GtLayer){ packed, .activation = GT_NO_ACTIVATION }, input, MUST));

      for (gint64 i = 0; i < output->numel; i += between (1, 9))
        {
          double sum = 0, zero = zeros != NULL ? at (zeros, i % outputs) : 0;

          for (gint64 k = 0; k < channels; k++)
            sum += at (input, i / outputs * channels + k)
                   * (at (weight, i % outputs * channels + k) - zero);
          sum *= at (scales, i % outputs % scales->numel);
          g_assert_cmpfloat (fabs (at (output, i) - sum), <=, 2e-7 * fabs (sum));
        }
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/layer/direct", test_direct);
  g_test_add_func ("/layer/wide-padding", test_wide_padding);
  g_test_add_func ("/layer/depthwise", test_depthwise);
  g_test_add_func ("/layer/several-filters-for-each-channel",
                   test_several_filters_for_each_channel);
  g_test_add_func ("/layer/few-outputs", test_few_outputs);
  g_test_add_func ("/layer/linear", test_linear);
  g_test_add_func ("/layer/winograd", test_winograd);
  g_test_add_func ("/layer/winograd-stays-local", test_winograd_stays_local);
  g_test_add_func ("/layer/quantized", test_quantized);
  return g_test_run ();
}
