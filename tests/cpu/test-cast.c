#include "gtensor/cpu/tile.h"
#include "tests/support/support.h"

#include <math.h>

/* IEEE 754's definition of a binary16 number. */
static double
half_value (guint bits)
{
  int exponent = (int) (bits >> 10 & 31);
  double fraction = bits & 1023;
  double magnitude = exponent == 0 ? ldexp (fraction, -24) : ldexp (1024 + fraction, exponent - 25);

  return bits >> 15 ? -magnitude : magnitude;
}

static guint
to_bits (float value, GtDType dtype)
{
  guint16 bits;

  gt_convert (&bits, dtype, &value, GT_FLOAT32, 1);
  return bits;
}

static void
test_every_float16 (void)
{
  static guint16 halves[1 << 16];
  static float floats[1 << 16];

  for (guint bits = 0; bits < G_N_ELEMENTS (halves); bits++)
    halves[bits] = bits;
  gt_convert (floats, GT_FLOAT32, halves, GT_FLOAT16, G_N_ELEMENTS (halves));

  for (guint bits = 0; bits < G_N_ELEMENTS (halves); bits++)
    {
      if ((bits & 0x7fff) >= 0x7c00)
        {
          g_assert_true (bits & 1023 ? isnan (floats[bits]) : isinf (floats[bits]));
          continue;
        }
      float midpoint = (float) (half_value (bits) + half_value (bits + 1)) / 2;

      g_assert_cmpfloat (floats[bits], ==, half_value (bits));
      g_assert_cmpuint (to_bits (floats[bits], GT_FLOAT16), ==, bits);
      g_assert_cmpuint (to_bits (midpoint, GT_FLOAT16), ==, bits + (bits & 1));
      g_assert_cmpuint (to_bits (nextafterf (midpoint, 0), GT_FLOAT16), ==, bits);
    }
}

static void
test_narrow_float_edges (void)
{
  g_assert_cmphex (to_bits (1e30F, GT_FLOAT16), ==, 0x7c00);
  g_assert_cmphex (to_bits (NAN, GT_FLOAT16) & 0x7fff, >, 0x7c00);
  g_assert_cmphex (to_bits (1 + 0x1p-8F, GT_BFLOAT16), ==, 0x3f80);
  g_assert_cmphex (to_bits (1 + 0x3p-8F, GT_BFLOAT16), ==, 0x3f82);
  g_assert_cmphex (to_bits (NAN, GT_BFLOAT16) & 0x7fff, >, 0x7f80);
}

static void
test_floats_saturate (void)
{
  const float values[] = { NAN, -INFINITY, -1.9F, 200.9F, 1e30F };
  const guint8 expected_bytes[] = { 0, 0, 0, 200, 255 };
  const gint64 expected_longs[] = { 0, G_MININT64, -1, 200, G_MAXINT64 };
  guint8 bytes[G_N_ELEMENTS (values)];
  gint64 longs[G_N_ELEMENTS (values)];

  gt_convert (bytes, GT_UINT8, values, GT_FLOAT32, G_N_ELEMENTS (values));
  gt_convert (longs, GT_INT64, values, GT_FLOAT32, G_N_ELEMENTS (values));
  g_assert_cmpmem (bytes, sizeof bytes, expected_bytes, sizeof expected_bytes);
  g_assert_cmpmem (longs, sizeof longs, expected_longs, sizeof expected_longs);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/cast/every-float16", test_every_float16);
  g_test_add_func ("/cast/narrow-float-edges", test_narrow_float_edges);
  g_test_add_func ("/cast/floats-saturate", test_floats_saturate);
  return g_test_run ();
}
