#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

static const gint64 shapes[][3] = { { 2, 3, 4 },    { 1, 1, 70001 }, { 300, 1, 250 },
                                    { 3000, 3, 3 }, { 3, 5, 2100 },  { 70, 33, 31 },
                                    { 1, 1, 1 } };
static const GtDType dtypes[] = { GT_BOOL,    GT_INT8,    GT_UINT16, GT_INT64,
                                  GT_FLOAT16, GT_FLOAT32, GT_FLOAT64 };

static GtTensor *
random_input (int round)
{
  gt_set_num_threads (1 + round % 3);
  return tensor_random_strided (dtypes[g_test_rand_int_range (0, G_N_ELEMENTS (dtypes))],
                                (GtInts){ shapes[round % G_N_ELEMENTS (shapes)], 3 });
}

/* What plain loops find out about the values behind one result. */
typedef struct
{
  double count, sum, squares, exponentials, n_nonzero, max, min, argmax, argmin;
} Tally;

static Tally *
tally (const GtTensor *input, const GtTensor *result)
{
  g_autoptr (GtTensor) places = tensor_range (GT_FLOAT64, gt_tensor_sizes (result));
  Tally *tallies = g_new0 (Tally, result->numel);
  GtInts sizes = gt_tensor_sizes (input);

  for (gint64 i = 0; i < input->numel; i++)
    {
      Tally *so_far = &tallies[(gint64) tensor_at (places, sizes, i)];
      double x = tensor_at (input, sizes, i);

      if (so_far->count == 0 || x > so_far->max)
        so_far->max = x, so_far->argmax = so_far->count;
      if (so_far->count == 0 || x < so_far->min)
        so_far->min = x, so_far->argmin = so_far->count;
      so_far->count++;
      so_far->sum += x;
      so_far->squares += x * x;
      so_far->exponentials += exp (x);
      so_far->n_nonzero += x != 0;
    }
  return tallies;
}

/* Compares each element of what @call gives with an expression of its tally t. */
#define assert_tallied(call, expected)                                                             \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (GtTensor) result = ok (call);                                                       \
    double tolerance = result->dtype == GT_FLOAT16 ? 1e-3 : 1e-6;                                  \
                                                                                                   \
    for (gint64 i = 0; i < result->numel; i++)                                                     \
      {                                                                                            \
        Tally t = tallies[i];                                                                      \
        g_assert_cmpfloat_with_epsilon (tensor_at (result, gt_tensor_sizes (result), i), expected, \
                                        tolerance *(1 + (expected)));                              \
      }                                                                                            \
  }                                                                                                \
  G_STMT_END

static void
test_random_layouts (void)
{
  for (int round = 0; round < 100; round++)
    {
      g_autoptr (GtTensor) x = random_input (round);
      gint64 first = g_test_rand_int_range (0, 3);
      GtInts dims = { (gint64[]){ first, (first + 1) % 3 }, g_test_rand_int_range (0, 3) };
      g_autoptr (GtTensor) model = ok (gt_any (x, dims, TRUE, MUST));
      g_autofree Tally *tallies = tally (x, model);

      assert_tallied (gt_any (x, dims, FALSE, MUST), t.n_nonzero > 0);
      assert_tallied (gt_all (x, dims, FALSE, MUST), t.n_nonzero == t.count);
      assert_tallied (gt_count_nonzero (x, dims, FALSE, MUST), t.n_nonzero);
      assert_tallied (gt_max (x, dims, FALSE, MUST), t.max);
      assert_tallied (gt_min (x, dims, FALSE, MUST), t.min);
      assert_tallied (gt_argmax (x, dims, FALSE, MUST), t.argmax);
      assert_tallied (gt_argmin (x, dims, FALSE, MUST), t.argmin);
      assert_tallied (gt_var (x, dims, FALSE, 0, MUST),
                      (t.squares - t.sum * t.sum / t.count) / t.count);
      assert_tallied (gt_logsumexp (x, dims, FALSE, MUST), log (t.exponentials));
      assert_tallied (gt_vector_norm (x, dims, FALSE, 2, MUST), sqrt (t.squares));
    }
}

static void
test_running_sums (void)
{
  for (int round = 0; round < 80; round++)
    {
      g_autoptr (GtTensor) input = random_input (round);
      if (input->dtype == GT_FLOAT16)
        gt_replace (&input, ok (gt_cast (input, GT_FLOAT32, MUST)));

      gint64 dim = round % 2 ? 2 : g_test_rand_int_range (0, 2);
      gboolean include_initial = g_test_rand_bit ();
      g_autoptr (GtTensor) sums = ok (gt_cumsum (input, dim, include_initial, MUST));
      g_autoptr (GtTensor) first = ok (gt_narrow (input, dim, 0, 1, MUST));
      g_autoptr (GtTensor) zeros =
          ok (gt_zeros (gt_tensor_sizes (first), sums->dtype, GT_LAYOUT_STRIDED, MUST));
      g_autoptr (GtTensor) steps =
          ok (gt_diff (sums, 1, dim, include_initial ? NULL : zeros, NULL, MUST));
      g_autoptr (GtTensor) expected = ok (gt_cpu_clone (input, GT_FLOAT64, MUST));

      assert_values (steps, gt_tensor_data (expected), expected->numel);
    }
}

static void
test_same_at_any_thread_count (void)
{
  g_autoptr (GtTensor) whole = tensor_random (GT_FLOAT64, GT_INTS (5001, 40));
  g_autoptr (GtTensor) matrix = ok (gt_sqrt (whole, MUST));
  g_autoptr (GtTensor) line = ok (gt_reshape (matrix, GT_INTS (-1), MUST));
  g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func (gt_unref);

  for (int n_threads = 1; n_threads <= 3; n_threads += 2)
    for (int i = 0; i < 2; i++)
      {
        GtTensor *input = i == 0 ? line : matrix;

        gt_set_num_threads (n_threads);
        g_ptr_array_add (results, ok (gt_var (input, GT_INTS (0), FALSE, 1, MUST)));
        g_ptr_array_add (results, ok (gt_logsumexp (input, GT_INTS (0), FALSE, MUST)));
        g_ptr_array_add (results, ok (gt_cumsum (input, 0, FALSE, MUST)));
      }
  for (guint i = 0; i < results->len / 2; i++)
    {
      const GtTensor *alone = results->pdata[i];
      const GtTensor *shared = results->pdata[i + results->len / 2];

      g_assert_cmpmem (gt_tensor_data (alone), gt_tensor_n_bytes (alone), gt_tensor_data (shared),
                       gt_tensor_n_bytes (shared));
    }
}

static double
scalar_of (GtTensor *result)
{
  g_autoptr (GtTensor) owned = result;

  g_assert_no_error (must_error);
  return tensor_at (owned, GT_NO_INTS, 0);
}

static void
test_too_few_elements (void)
{
  g_autoptr (GtTensor) none = tensor_range (GT_FLOAT32, GT_INTS (0));
  g_autoptr (GtTensor) one = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (5));
  g_autoptr (GtTensor) products = ok (gt_cumprod (none, 0, TRUE, MUST));

  assert_values (products, DOUBLES (1));
  g_assert_cmpfloat (scalar_of (gt_prod (none, GT_NO_INTS, FALSE, MUST)), ==, 1);
  g_assert_cmpfloat (scalar_of (gt_logsumexp (none, GT_NO_INTS, FALSE, MUST)), ==, -INFINITY);
  g_assert_cmpfloat (scalar_of (gt_vector_norm (none, GT_NO_INTS, FALSE, -INFINITY, MUST)), ==,
                     INFINITY);
  g_assert_true (isnan (scalar_of (gt_var (none, GT_NO_INTS, FALSE, 0, MUST))));
  g_assert_true (isnan (scalar_of (gt_std (one, GT_NO_INTS, FALSE, 1, MUST))));
  g_assert_true (isnan (scalar_of (gt_var (one, GT_NO_INTS, FALSE, 2, MUST))));
  g_assert_cmpfloat (scalar_of (gt_max (one, GT_NO_INTS, FALSE, MUST)), ==, 5);
  g_assert_cmpfloat (scalar_of (gt_argmin (one, GT_NO_INTS, FALSE, MUST)), ==, 0);
}

static void
test_count_past_2_to_the_31 (void)
{
  gint64 length = ((gint64) 1 << 19) + 1;
  g_autoptr (GtTensor) row = ok (gt_ones (GT_INTS (4096), GT_BOOL, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) many = ok (gt_expand (row, GT_INTS (length, 4096), MUST));

  g_assert_cmpfloat (scalar_of (gt_count_nonzero (many, GT_NO_INTS, FALSE, MUST)), ==,
                     length * 4096);
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) empty = tensor_range (GT_FLOAT32, GT_INTS (2, 0));
  g_autoptr (GtTensor) pairs = tensor_range (GT_COMPLEX64, GT_INTS (2));

  assert_fails (gt_max (empty, GT_NO_INTS, FALSE, &error), SHAPE, "dimension 1 of sizes [2, 0]");
  assert_fails (gt_argmin (empty, GT_INTS (1), FALSE, &error), SHAPE, "no elements");
  assert_fails (gt_min (pairs, GT_NO_INTS, FALSE, &error), DTYPE, "complex64");
  assert_fails (gt_logsumexp (pairs, GT_NO_INTS, FALSE, &error), DTYPE, "complex64");
  assert_fails (gt_var (pairs, GT_INTS (1), FALSE, 1, &error), INDEX, "dimension 1");
  assert_fails (gt_vector_norm (pairs, GT_NO_INTS, FALSE, NAN, &error), ARGUMENT, "NaN");
  assert_fails (gt_cumsum (pairs, -2, FALSE, &error), INDEX, "dimension -2");
  assert_fails (gt_diff (pairs, -1, 0, NULL, NULL, &error), ARGUMENT, "-1 times");
  assert_fails (gt_diff (pairs, 1, 0, empty, NULL, &error), SHAPE, "[2, 0]");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/reduction/random-layouts", test_random_layouts);
  g_test_add_func ("/reduction/running-sums", test_running_sums);
  g_test_add_func ("/reduction/same-at-any-thread-count", test_same_at_any_thread_count);
  g_test_add_func ("/reduction/too-few-elements", test_too_few_elements);
  g_test_add_func ("/reduction/count-past-2-to-the-31", test_count_past_2_to_the_31);
  g_test_add_func ("/reduction/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
