/* The elementwise kernels on bytes. The scales are powers of 2, so that many values are ties. */
#include "gtensor/cpu/integer/bytes.h"
#include "tests/support/support.h"

#include <math.h>

#define between(low, high) g_test_rand_int_range (low, (high) + 1)

typedef struct
{
  GtDType dtype;
  float scale;
  int lowest, zero_point;
} Scaling;

static Scaling
random_scaling (void)
{
  int lowest = between (0, 1) ? G_MININT8 : 0;

  return (Scaling){ lowest < 0 ? GT_INT8 : GT_UINT8, ldexpf (1, -between (2, 5)), lowest,
                    lowest + between (0, 255) };
}

static GtByteScale
as_byte_scale (Scaling scaling)
{
  return gt_byte_scale (scaling.dtype, scaling.scale, scaling.zero_point);
}

static double
quantize (double real, Scaling to)
{
  return CLAMP (nearbyint (real / to.scale) + to.zero_point, to.lowest, to.lowest + G_MAXUINT8);
}

static void
test_elementwise (void)
{
  for (int round = 0; round < 100; round++)
    {
      GtInts sizes = GT_INTS (between (1, 3), between (1, 150));
      Scaling from[] = { random_scaling (), random_scaling () }, to = random_scaling ();
      GtByteScale scales[] = { as_byte_scale (from[0]), as_byte_scale (from[1]),
                               as_byte_scale (to) };
      g_autoptr (GtTensor) a = ok (gt_tensor_new (from[0].dtype, sizes, MUST));
      g_autoptr (GtTensor) b = tensor_random_strided (
          from[1].dtype, between (0, 1) ? sizes : GT_INTS (sizes.values[0], 1));

      for (gint64 i = 0; i < a->numel; i++)
        ((guint8 *) gt_tensor_data (a))[i] = between (0, 255);
      g_autoptr (GtTensor) reals = ok (gt_bytes_dequantize (a, scales[0], MUST));
      g_autoptr (GtTensor) again = ok (gt_bytes_quantize (reals, scales[2], MUST));
      g_autoptr (GtTensor) sum = ok (gt_bytes_combine (a, b, FALSE, scales, MUST));
      g_autoptr (GtTensor) product = ok (gt_bytes_combine (a, b, TRUE, scales, MUST));

      for (gint64 i = 0; i < a->numel; i++)
        {
          double x = (tensor_at (a, sizes, i) - from[0].zero_point) * from[0].scale;
          double y = (tensor_at (b, sizes, i) - from[1].zero_point) * from[1].scale;

          g_assert_cmpfloat (tensor_at (reals, sizes, i), ==, x);
          g_assert_cmpfloat (tensor_at (again, sizes, i), ==, quantize (x, to));
          g_assert_cmpfloat (tensor_at (sum, sizes, i), ==, quantize (x + y, to));
          g_assert_cmpfloat (tensor_at (product, sizes, i), ==, quantize (x * y, to));
        }
    }
}

static void
test_huge_values_saturate (void)
{
  g_autoptr (GtTensor) reals =
      tensor_of (GT_FLOAT32, GT_INTS (4), DOUBLES (INFINITY, -INFINITY, 3e9, -3e9));
  g_autoptr (GtTensor) bytes = ok (gt_bytes_quantize (reals, gt_byte_scale (GT_INT8, 1, 5), MUST));

  assert_values (bytes, DOUBLES (127, -128, 127, -128));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/bytes/elementwise", test_elementwise);
  g_test_add_func ("/bytes/huge-values-saturate", test_huge_values_saturate);
  return g_test_run ();
}
