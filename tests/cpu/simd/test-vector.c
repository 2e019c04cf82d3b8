/* The operations of vector.h against scalar arithmetic. This is built for the baseline back end and
 * for the generic one, which no kernel uses on x86 or ARM. */
#include "gtensor/cpu/simd/vector.h"
#include "tests/support/support.h"

#define between(low, high) g_test_rand_int_range (low, (high) + 1)

static void
assert_same (float value, float expected)
{
  g_assert_true (isnan (expected) ? isnan (value)
                                  : value == expected && !signbit (value) == !signbit (expected));
}

static void
test_limits (void)
{
  const float values[] = { NAN, -INFINITY, -2, -0.0F, 0, 3, INFINITY };

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    for (gsize j = 0; j < G_N_ELEMENTS (values); j++)
      {
        float value = values[i], limit = values[j];

        assert_same (at_least (splat (value), splat (limit))[1], value < limit ? limit : value);
        assert_same (at_most (splat (value), splat (limit))[1], value > limit ? limit : value);
      }
}

static void
test_float16 (void)
{
  for (guint first = 0; first <= G_MAXUINT16; first += LANES)
    {
      guint16 halves[LANES];

      for (guint i = 0; i < LANES; i++)
        halves[i] = first + i;
      for (guint i = 0; i < LANES; i++)
        {
          int exponent = halves[i] >> 10 & 31, fraction = halves[i] & 1023;
          float magnitude = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                            : exponent == 0 ? ldexpf ((float) fraction, -24)
                                            : ldexpf ((float) (1024 + fraction), exponent - 25);

          assert_same (load_float16 (halves)[i], halves[i] >> 15 ? -magnitude : magnitude);
        }
    }
}

static void
test_integers (void)
{
  for (int round = 0; round < 1000; round++)
    {
      gint8 weights[2 * LANES];
      Ints a, b, pairs;

      for (int i = 0; i < LANES; i++)
        {
          a[i] = g_test_rand_int ();
          b[i] = g_test_rand_int () / 2;
          pairs[i] = between (0, 255) | between (0, 255) << 16;
          weights[2 * i] = (gint8) between (-128, 127);
          weights[2 * i + 1] = (gint8) between (-128, 127);
        }

      Ints dots = add_int16_dots (b, pairs, load_int8_pairs (weights));
      Longs products = multiply_low_halves ((Longs) a, (Longs) b);
      for (int i = 0; i < LANES; i++)
        {
          g_assert_cmpint (max_ints (a, b)[i], ==, MAX (a[i], b[i]));
          g_assert_cmpint (dots[i] - b[i], ==,
                           pairs[i] % 256 * weights[2 * i] + (pairs[i] >> 16) * weights[2 * i + 1]);
          g_assert_cmpuint (products[i / 2], ==,
                            (guint64) (guint32) a[i & ~1] * (guint32) b[i & ~1]);
        }
    }
}

static void
test_floats (void)
{
  _Alignas(VECTOR_BYTES) float stored[LANES];
  Vector ramp;
  float total = 0;

  for (int i = 0; i < LANES; i++)
    total += ramp[i] = (float) i;
  store_streamed (stored, add_product (splat (0.5F), ramp, splat (3)));
  fence_streamed_stores ();
  for (int i = 0; i < LANES; i++)
    g_assert_cmpfloat (stored[i], ==, 0.5 + 3 * i);
  g_assert_cmpfloat (sum_lanes (ramp), ==, total);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/vector/limits", test_limits);
  g_test_add_func ("/vector/float16", test_float16);
  g_test_add_func ("/vector/integers", test_integers);
  g_test_add_func ("/vector/floats", test_floats);
  return g_test_run ();
}
