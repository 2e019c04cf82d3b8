#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

#define SCALE 0.01
#define N_HEADS 2

static double
element (const GtTensor *tensor, gint64 head, gint64 row, gint64 column)
{
  gint64 rows = tensor->sizes[1], columns = tensor->sizes[2];

  return tensor_at (tensor, GT_INTS (N_HEADS, rows, columns),
                    (head * rows + row) * columns + column);
}

/* The weight of a key before the weights are divided by their sum. */
static double
weight_of (GtTensor *query, GtTensor *key, GtTensor *mask, gint64 head, gint64 row, gint64 column)
{
  double masking = mask != NULL ? element (mask, head, row, column) : 0;
  double score = 0;

  for (gint64 i = 0; i < query->sizes[2]; i++)
    score += element (query, head, row, i) * element (key, head, column, i) * SCALE;
  return mask != NULL && mask->dtype == GT_BOOL ? masking * exp (score) : exp (score + masking);
}

static void
check_attention (GtDType dtype, gint64 n_queries, gint64 n_keys, gboolean is_causal)
{
  static const GtDType mask_dtypes[] = { GT_DTYPE_NONE, GT_BOOL, GT_FLOAT32 };
  GtDType mask_dtype = mask_dtypes[g_test_rand_int_range (0, 3)];
  gint64 n_features = g_test_rand_int_range (0, 6), n_outputs = g_test_rand_int_range (0, 6);
  g_autoptr (GtTensor) query =
      tensor_random_strided (dtype, GT_INTS (N_HEADS, n_queries, n_features));
  g_autoptr (GtTensor) key = tensor_random_strided (GT_FLOAT16, GT_INTS (1, n_keys, n_features));
  g_autoptr (GtTensor) value = tensor_random_strided (dtype, GT_INTS (N_HEADS, n_keys, n_outputs));
  g_autoptr (GtTensor) mask =
      mask_dtype != GT_DTYPE_NONE
          ? tensor_random_strided (mask_dtype, GT_INTS (1, n_queries, n_keys))
          : NULL;
  g_autoptr (GtTensor) result = ok (gt_attention (query, key, value, mask, is_causal, SCALE, MUST));

  assert_sizes (result, GT_INTS (N_HEADS, n_queries, n_outputs));
  for (gint64 i = 0; i < N_HEADS * n_queries; i++)
    {
      gint64 head = i / n_queries, row = i % n_queries;
      double sums[6] = { 0 };
      double total = 0;

      for (gint64 k = 0; k < n_keys && !(is_causal && k > row); k++)
        {
          double weight = weight_of (query, key, mask, head, row, k);

          total += weight;
          for (gint64 j = 0; j < n_outputs; j++)
            sums[j] += weight * element (value, head, k, j);
        }
      for (gint64 j = 0; j < n_outputs; j++)
        g_assert_cmpfloat_with_epsilon (element (result, head, row, j),
                                        total > 0 ? sums[j] / total : 0, 2e-5);
    }
}

static void
test_random (void)
{
  for (int round = 0; round < 200; round++)
    check_attention (round % 2 ? GT_FLOAT64 : GT_FLOAT32, g_test_rand_int_range (0, 12),
                     g_test_rand_int_range (0, 20), g_test_rand_bit ());
}

static void
test_several_blocks (void)
{
  for (int round = 0; round < 6; round++)
    check_attention (GT_FLOAT32, 200, 130, round % 2);
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) y = tensor_random (GT_FLOAT32, GT_INTS (3, 2));
  g_autoptr (GtTensor) vector = tensor_random (GT_FLOAT32, GT_INTS (3));
  g_autoptr (GtTensor) integers = tensor_random (GT_INT32, GT_INTS (2, 2));

  assert_fails (gt_attention (vector, x, x, NULL, FALSE, 0, &error), SHAPE, "[3], [2, 3]");
  assert_fails (gt_attention (x, y, y, NULL, FALSE, 0, &error), SHAPE, "do not match");
  assert_fails (gt_attention (x, x, y, NULL, FALSE, 0, &error), SHAPE, "do not match");
  assert_fails (gt_attention (x, x, x, x, FALSE, 0, &error), SHAPE, "scores of sizes [2, 2]");
  assert_fails (gt_attention (x, x, x, integers, FALSE, 0, &error), DTYPE, "mask");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/attention/random", test_random);
  g_test_add_func ("/attention/several-blocks", test_several_blocks);
  g_test_add_func ("/attention/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
