#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

static void
assert_resized (GtTensor *input, GtInterpolation mode, gboolean antialias, const double *values,
                gsize n_values)
{
  g_autoptr (GtTensor) result =
      ok (gt_interpolate (input, GT_INTS ((gint64) n_values), mode, antialias, FALSE, MUST));

  assert_values (result, values, n_values);
}

static void
test_modes (void)
{
  g_autoptr (GtTensor) ramp = tensor_range (GT_FLOAT32, GT_INTS (4));
  g_autoptr (GtTensor) edge = tensor_of (GT_UINT8, GT_INTS (2), DOUBLES (0, 255));

  assert_resized (ramp, GT_INTERPOLATION_NEAREST, FALSE, DOUBLES (0, 1, 2));
  assert_resized (ramp, GT_INTERPOLATION_NEAREST_EXACT, FALSE, DOUBLES (0, 2, 3));
  assert_resized (ramp, GT_INTERPOLATION_LINEAR, FALSE, DOUBLES (0.5, 2.5));
  assert_resized (ramp, GT_INTERPOLATION_LINEAR, TRUE, DOUBLES (5.0 / 7, 16.0 / 7));
  /* The cubic overshoots at both ends. */
  assert_resized (edge, GT_INTERPOLATION_CUBIC, FALSE, DOUBLES (0, 58, 197, 255));
}

static void
test_constants_stay (void)
{
  g_autoptr (GtTensor) five = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (5));

  for (int round = 0; round < 400; round++)
    {
      GtGeometry view = { 2, 0, { g_test_rand_int_range (1, 20), g_test_rand_int_range (1, 40) } };
      GtInts sizes = GT_INTS (g_test_rand_int_range (1, 9), g_test_rand_int_range (1, 40));
      g_autoptr (GtTensor) input = ok (gt_tensor_new_view (five, &view, MUST));
      g_autoptr (GtTensor) result =
          ok (gt_interpolate (input, sizes, round % 4, round & 4, round & 8, MUST));

      assert_sizes (result, sizes);
      for (gint64 i = 0; i < result->numel; i++)
        g_assert_cmpfloat_with_epsilon (tensor_at (result, sizes, i), 5, 1e-5);
    }
}

static void
test_channels_stay_last (void)
{
  g_autoptr (GtTensor) pixels = tensor_random (GT_UINT8, GT_INTS (4, 5, 3));
  g_autoptr (GtTensor) planes = ok (gt_permute (pixels, GT_INTS (2, 0, 1), MUST));
  g_autoptr (GtTensor) result =
      ok (gt_interpolate (planes, GT_INTS (2, 7), GT_INTERPOLATION_LINEAR, FALSE, FALSE, MUST));

  g_assert_true (gt_ints_equal ((GtInts){ result->strides, 3 }, GT_INTS (1, 21, 3)));
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (0, 4));

  assert_fails (gt_interpolate (x, GT_INTS (0), 0, FALSE, FALSE, &error), SHAPE, "to [0]");
  assert_fails (gt_interpolate (x, GT_INTS (2, 2), 0, FALSE, FALSE, &error), SHAPE, "[0, 4]");
  assert_fails (gt_interpolate (x, GT_INTS (1, 1, 1), 0, FALSE, FALSE, &error), SHAPE, "[1, 1, 1]");
  assert_fails (gt_interpolate (x, GT_INTS (G_MAXINT64), 0, FALSE, FALSE, &error), SHAPE,
                "too large");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/interpolation/modes", test_modes);
  g_test_add_func ("/interpolation/constants-stay", test_constants_stay);
  g_test_add_func ("/interpolation/channels-stay-last", test_channels_stay_last);
  g_test_add_func ("/interpolation/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
