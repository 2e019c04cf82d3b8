#include "gtensor/base/threads.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

static void
check_sum (GtTensor *input, GtInts dims)
{
  g_autoptr (GtTensor) sum = ok (gt_sum (input, dims, TRUE, MUST));
  g_autoptr (GtTensor) places = tensor_range (GT_FLOAT64, gt_tensor_sizes (sum));
  g_autofree double *expected = g_new0 (double, sum->numel + 1);
  GtInts sizes = gt_tensor_sizes (input);

  for (gint64 i = 0; i < input->numel; i++)
    expected[(gint64) tensor_at (places, sizes, i)] += tensor_at (input, sizes, i);
  assert_values (sum, expected, sum->numel);
}

static void
test_random_layouts (void)
{
  static const gint64 shapes[][3] = { { 2, 3, 4 },     { 0, 3, 20 },   { 1, 1, 70001 },
                                      { 300, 1, 300 }, { 9000, 3, 3 }, { 3, 5, 5000 },
                                      { 70, 33, 31 } };
  static const GtDType dtypes[] = { GT_UINT8, GT_INT64, GT_FLOAT32, GT_FLOAT64 };

  for (int round = 0; round < 250; round++)
    {
      GtInts sizes = { shapes[round % G_N_ELEMENTS (shapes)], 3 };
      g_autoptr (GtTensor) input =
          tensor_random_strided (dtypes[g_test_rand_int_range (0, G_N_ELEMENTS (dtypes))], sizes);
      gint64 first = g_test_rand_int_range (0, 3);

      gt_set_num_threads (1 + round % 3);
      check_sum (input,
                 (GtInts){ (gint64[]){ first, (first + 1) % 3 }, g_test_rand_int_range (0, 3) });
    }
}

/* A float32 that counts one by one stops at 2^24. */
static void
test_long_sums_stay_exact (void)
{
  g_autoptr (GtTensor) ones = ok (gt_ones (GT_INTS (1), GT_FLOAT32, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) many = ok (gt_expand (ones, GT_INTS (100000000), MUST));
  g_autoptr (GtTensor) sum = ok (gt_sum (many, GT_NO_INTS, FALSE, MUST));

  g_assert_cmpfloat (tensor_at (sum, GT_NO_INTS, 0), ==, 1e8);
}

static void
test_same_at_any_thread_count (void)
{
  g_autoptr (GtTensor) whole = tensor_random (GT_FLOAT32, GT_INTS (10001, 40));
  g_autoptr (GtTensor) input = ok (gt_sqrt (whole, MUST));

  for (gsize n_dims = 0; n_dims < 2; n_dims++)
    {
      GtInts dims = { (gint64[]){ 0 }, n_dims };

      gt_set_num_threads (1);
      g_autoptr (GtTensor) alone = ok (gt_sum (input, dims, FALSE, MUST));
      gt_set_num_threads (3);
      g_autoptr (GtTensor) shared = ok (gt_sum (input, dims, FALSE, MUST));
      g_assert_cmpmem (gt_tensor_data (alone), gt_tensor_n_bytes (alone), gt_tensor_data (shared),
                       gt_tensor_n_bytes (shared));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/reduce/random-layouts", test_random_layouts);
  g_test_add_func ("/reduce/long-sums-stay-exact", test_long_sums_stay_exact);
  g_test_add_func ("/reduce/same-at-any-thread-count", test_same_at_any_thread_count);
  return g_test_run ();
}
