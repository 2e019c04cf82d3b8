#include "gtensor/base/threads.h"
#include "gtensor/cpu/winograd.h"
#include "tests/support/support.h"

static float
pixel (const GtBlockedImages *images, gint64 image, gint64 channel, gint64 y, gint64 x)
{
  gint64 plane = (image * images->channels + channel) / images->block;

  if (y < 0 || y >= images->height || x < 0 || x >= images->width)
    return 0;
  return images->data[((plane * images->height + y) * images->width + x) * images->block
                      + channel % images->block];
}

static void
assert_convolution (const GtWinograd *problem, const float *weights)
{
  const GtBlockedImages *output = &problem->output;
  gint64 channels = problem->input.channels;
  gint64 area = output->height * output->width;

  for (gint64 i = 0; i < problem->batch * output->channels * area;
       i += g_test_rand_int_range (1, 20))
    {
      gint64 image = i / area / output->channels, filter = i / area % output->channels;
      gint64 y = i % area / output->width, x = i % output->width;
      double sum = problem->bias != NULL ? problem->bias[filter] : 0;

      for (gint64 tap = 0; tap < channels * 9; tap++)
        sum += weights[filter * channels * 9 + tap]
               * pixel (&problem->input, image, tap / 9, y + tap / 3 % 3 - problem->padding_top,
                        x + tap % 3 - problem->padding_left);
      /* The sums are near 12 for each tap. */
      g_assert_cmpfloat_with_epsilon (pixel (output, image, filter, y, x), sum,
                                      2e-5 * 12 * 9 * (double) channels);
    }
}

static void
test_random_shapes (void)
{
  gint64 lanes = gt_winograd_get_lanes ();

  for (int round = 0; round < 40; round++)
    {
      gint64 channels = 2 * lanes * g_test_rand_int_range (1, 3),
             filters = 2 * lanes * g_test_rand_int_range (1, 4);
      gint64 height = g_test_rand_int_range (3, 26), width = g_test_rand_int_range (3, 26);
      GtWinograd problem = { .batch = g_test_rand_int_range (1, 4),
                             .padding_top = g_test_rand_int_range (0, 3),
                             .padding_left = g_test_rand_int_range (0, 3) };
      gint64 out_height = height + 2 * problem.padding_top - 2,
             out_width = width + 2 * problem.padding_left - 2;
      g_autoptr (GtTensor) input =
          tensor_random (GT_FLOAT32, GT_INTS (problem.batch, channels, height, width));
      g_autoptr (GtTensor) output =
          tensor_random (GT_FLOAT32, GT_INTS (problem.batch, filters, out_height, out_width));
      g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (filters, channels, 3, 3));
      g_autoptr (GtTensor) bias = tensor_random (GT_FLOAT32, GT_INTS (filters));
      g_autoptr (GtTensor) packed = ok (gt_winograd_pack (weight, MUST));

      problem.input = (GtBlockedImages){ gt_tensor_data (input), channels, height, width,
                                         round % 2 ? lanes : channels };
      problem.output = (GtBlockedImages){ gt_tensor_data (output), filters, out_height, out_width,
                                          round % 2 ? lanes : filters };
      problem.filters = gt_tensor_data (packed);
      problem.bias = g_test_rand_bit () ? gt_tensor_data (bias) : NULL;
      gt_set_num_threads (1 + round % 3);
      ok (gt_winograd_run (&problem, MUST));
      assert_convolution (&problem, gt_tensor_data (weight));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/winograd/random-shapes", test_random_shapes);
  return g_test_run ();
}
