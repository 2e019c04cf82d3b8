/* Sorting, and the searches and sets that are built on it. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

typedef enum
{
  UNIFORM,
  FEW_VALUES,
  GEOMETRIC,
  ONE_OUTLIER,
  RISING,
  WITH_SPECIALS,
  N_SPREADS
} Spread;

static double
draw (Spread spread, gint64 place)
{
  static const double specials[] = { NAN, INFINITY, -INFINITY, 0.0, -0.0 };
  double x = g_test_rand_double_range (-1, 1);

  switch (spread)
    {
    case FEW_VALUES:
      return round (x);
    case GEOMETRIC:
      return exp2 (60 * x);
    case ONE_OUTLIER:
      return place == 1 ? 1e18 : 1e5 * x;
    case RISING:
      return (double) place;
    case WITH_SPECIALS:
      return x < 0 ? specials[place % G_N_ELEMENTS (specials)] : 100 * x;
    default:
      return 1e9 * x;
    }
}

static GtTensor *
random_line (Spread spread, gint64 length)
{
  static const GtDType dtypes[] = { GT_INT16,   GT_INT32,   GT_UINT32, GT_INT64,
                                    GT_FLOAT32, GT_FLOAT32, GT_FLOAT64 };
  g_autofree double *values = g_new (double, length + 1);

  for (gint64 i = 0; i < length; i++)
    values[i] = draw (spread, i);
  return tensor_of (dtypes[g_test_rand_int_range (0, G_N_ELEMENTS (dtypes))], GT_INTS (length),
                    values, length);
}

static int
compare (double a, double b)
{
  return isnan (a) || isnan (b) ? !!isnan (a) - !!isnan (b) : (a > b) - (a < b);
}

static void
assert_starts_with (const GtTensor *whole, const GtTensor *start)
{
  g_assert_cmpmem (gt_tensor_data (whole), gt_tensor_n_bytes (start), gt_tensor_data (start),
                   gt_tensor_n_bytes (start));
}

/* Pairs of value and index that rise strictly are the one stable order. */
static void
check_line (GtTensor *line, gboolean descending)
{
  g_autoptr (GtTensor) order = ok (gt_argsort (line, 0, descending, MUST));
  g_autoptr (GtTensor) expected = ok (gt_index_select (line, 0, order, MUST));
  g_autoptr (GtTensor) doubles = ok (gt_cpu_clone (expected, GT_FLOAT64, MUST));
  g_autoptr (GtTensor) sorted = ok (gt_sort (line, 0, descending, MUST));
  const gint64 *indices = gt_tensor_data (order);
  const double *values = gt_tensor_data (doubles);

  for (gint64 i = 1; i < line->numel; i++)
    {
      int rise = compare (values[i], values[i - 1]) * (descending ? -1 : 1);

      g_assert_true (rise > 0 || (rise == 0 && indices[i] > indices[i - 1] && indices[i - 1] >= 0));
    }
  assert_starts_with (expected, sorted);

  for (gint64 k = line->numel; k > 0; k /= 5)
    {
      g_autoptr (GtTensor) best_indices = NULL;
      g_autoptr (GtTensor) best = ok (gt_topk (line, k, 0, descending, &best_indices, MUST));

      assert_starts_with (order, best_indices);
      assert_starts_with (expected, best);
    }
}

static void
test_lines (void)
{
  static const gint64 lengths[] = { 0, 1, 8, 9, 33, 100, 513, 5000, 49152, 49153, 130001 };

  for (gsize i = 0; i < G_N_ELEMENTS (lengths); i++)
    for (int round = 0; round < N_SPREADS * (lengths[i] < 1000 ? 10 : 1); round++)
      {
        g_autoptr (GtTensor) line = random_line (round % N_SPREADS, lengths[i]);

        gt_set_num_threads (g_test_rand_int_range (1, 4));
        check_line (line, g_test_rand_bit ());
      }
}

/* Each lane must come out as it does alone, when long ones share the threads too. */
static void
test_lanes (void)
{
  static const gint64 shapes[][2] = { { 300, 70 }, { 3, 50000 } };

  gt_set_num_threads (3);
  for (int round = 0; round < 12; round++)
    {
      g_autoptr (GtTensor) matrix = tensor_random_strided (round % 3 ? GT_FLOAT32 : GT_UINT8,
                                                           (GtInts){ shapes[round % 2], 2 });
      gint64 row = g_test_rand_int_range (0, (int) matrix->sizes[0]);
      g_autoptr (GtTensor) order = ok (gt_argsort (matrix, 1, TRUE, MUST));
      g_autoptr (GtTensor) best_indices = NULL;
      g_autoptr (GtTensor) best = ok (gt_topk (matrix, 7, 1, TRUE, &best_indices, MUST));
      g_autoptr (GtTensor) lane = ok (gt_narrow (matrix, 0, row, 1, MUST));
      g_autoptr (GtTensor) alone = ok (gt_argsort (lane, 1, TRUE, MUST));

      gt_replace (&order, ok (gt_narrow (order, 0, row, 1, MUST)));
      gt_replace (&best_indices, ok (gt_narrow (best_indices, 0, row, 1, MUST)));
      assert_starts_with (alone, order);
      assert_starts_with (alone, best_indices);
    }
}

static void
check_nonzero (GtTensor *input)
{
  g_autoptr (GtTensor) rows = ok (gt_nonzero (input, MUST));
  const gint64 *index = gt_tensor_data (rows);
  gint64 n_found = 0;

  for (gint64 i = 0; i < input->numel; i++)
    if (tensor_at (input, gt_tensor_sizes (input), i) != 0)
      {
        g_assert_cmpint (index[2 * n_found], ==, i / input->sizes[1]);
        g_assert_cmpint (index[2 * n_found++ + 1], ==, i % input->sizes[1]);
      }
  assert_sizes (rows, GT_INTS (n_found, 2));
}

/* The elements are whole numbers below 8. */
static void
check_counts (GtTensor *input)
{
  GtInts sizes = gt_tensor_sizes (input);
  g_autoptr (GtTensor) flat = ok (gt_reshape (input, GT_INTS (input->numel), MUST));
  g_autoptr (GtTensor) bins = ok (gt_bincount (flat, NULL, 8, MUST));
  g_autoptr (GtTensor) firsts = NULL;
  g_autoptr (GtTensor) inverse = NULL;
  g_autoptr (GtTensor) counts = NULL;
  g_autoptr (GtTensor) values = ok (gt_unique_all (input, &firsts, &inverse, &counts, MUST));
  g_autoptr (GtTensor) places = ok (gt_searchsorted (values, input, GT_SIDE_LEFT, NULL, MUST));
  g_autoptr (GtTensor) counts_by_bin = ok (gt_index_select (bins, 0, values, MUST));
  g_autoptr (GtTensor) values_by_first = ok (gt_index_select (flat, 0, firsts, MUST));
  g_autoptr (GtTensor) primes = tensor_of (input->dtype, GT_INTS (4), DOUBLES (7, 2, 5, 3));
  g_autoptr (GtTensor) is_prime = ok (gt_isin (input, primes, FALSE, MUST));
  double expected[8] = { 0 };

  for (gint64 i = 0; i < input->numel; i++)
    {
      int x = (int) tensor_at (input, sizes, i);

      expected[x]++;
      g_assert_cmpint (tensor_at (is_prime, sizes, i), ==, x == 2 || x == 3 || x == 5 || x == 7);
      g_assert_cmpint (tensor_at (values, gt_tensor_sizes (values), tensor_at (inverse, sizes, i)),
                       ==, x);
    }
  assert_values (bins, expected, G_N_ELEMENTS (expected));
  assert_starts_with (inverse, places);
  assert_starts_with (counts, counts_by_bin);
  assert_starts_with (values, values_by_first);
}

static void
test_searches (void)
{
  static const gint64 shapes[][2] = { { 0, 3 }, { 1, 1 }, { 2, 3 }, { 2049, 1 }, { 33, 3001 } };

  for (int round = 0; round < 15; round++)
    {
      g_autoptr (GtTensor) input = tensor_random_strided (
          round % 2 ? GT_UINT8 : GT_INT64, (GtInts){ shapes[round % G_N_ELEMENTS (shapes)], 2 });

      gt_set_num_threads (1 + round % 3);
      check_nonzero (input);
      check_counts (input);
    }
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) scalar = tensor_range (GT_INT64, GT_NO_INTS);
  g_autoptr (GtTensor) line = tensor_of (GT_INT64, GT_INTS (2), DOUBLES (0, 2));
  g_autoptr (GtTensor) negative = tensor_of (GT_INT8, GT_INTS (2), DOUBLES (1, -3));
  g_autoptr (GtTensor) huge = tensor_of (GT_UINT64, GT_INTS (1), DOUBLES (0x1p63));
  g_autoptr (GtTensor) matrix = tensor_range (GT_INT64, GT_INTS (2, 3));
  g_autoptr (GtTensor) pairs = tensor_range (GT_COMPLEX64, GT_INTS (2));

  assert_fails (gt_sort (pairs, 0, FALSE, &error), DTYPE, "complex64");
  assert_fails (gt_argsort (scalar, 0, FALSE, &error), INDEX, "rank 0");
  assert_fails (gt_nonzero (scalar, &error), SHAPE, "rank 0");
  assert_fails (gt_searchsorted (scalar, line, GT_SIDE_LEFT, NULL, &error), SHAPE, "[]");
  assert_fails (gt_searchsorted (matrix, line, GT_SIDE_LEFT, NULL, &error), SHAPE, "[2, 3]");
  assert_fails (gt_searchsorted (line, line, GT_SIDE_LEFT, matrix, &error), SHAPE, "sorter");
  assert_fails (gt_searchsorted (line, line, GT_SIDE_LEFT, line, &error), INDEX, "2");
  assert_fails (gt_bincount (pairs, NULL, 0, &error), DTYPE, "complex64");
  assert_fails (gt_bincount (matrix, NULL, 0, &error), SHAPE, "[2, 3]");
  assert_fails (gt_bincount (line, matrix, 0, &error), SHAPE, "weights");
  assert_fails (gt_bincount (line, NULL, -1, &error), ARGUMENT, "-1 bins");
  assert_fails (gt_bincount (negative, NULL, 0, &error), INDEX, "-3 is negative");
  assert_fails (gt_bincount (huge, NULL, 0, &error), INDEX, "too large");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/sorting/lines", test_lines);
  g_test_add_func ("/sorting/lanes", test_lanes);
  g_test_add_func ("/sorting/searches", test_searches);
  g_test_add_func ("/sorting/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
