#include "gtensor/base/threads.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

#define EPSILON 0.25

/* Of (samples, channels, positions). Between them they take every path. */
static const gint64 shapes[][3] = {
  { 1, 1, 1 },  { 0, 2, 3 },  { 2, 0, 3 },    { 2, 4, 0 },     { 3, 2, 7 },
  { 5, 34, 1 }, { 2, 6, 37 }, { 1, 4, 2100 }, { 1, 1, 50001 },
};

#define FOR_EACH_INPUT(x)                                                                          \
  for (gsize round = 0; round < 4 * G_N_ELEMENTS (shapes); round++)                                \
    for (g_autoptr (GtTensor) x = make_input (round); x != NULL; gt_replace (&x, NULL))

/* Each shape comes contiguous and in random layouts, in two dtypes. */
static GtTensor *
make_input (gsize round)
{
  GtInts sizes = { shapes[round / 4], 3 };

  gt_set_num_threads (3);
  return (round % 4 < 2 ? tensor_random
                        : tensor_random_strided) (round % 2 ? GT_FLOAT64 : GT_FLOAT32, sizes);
}

static double
at (const GtTensor *tensor, gint64 position)
{
  return tensor_at (tensor, gt_tensor_sizes (tensor), position);
}

static void
assert_near (const GtTensor *tensor, gint64 position, double expected)
{
  g_assert_cmpfloat_with_epsilon (at (tensor, position), expected, 1e-5 * (1 + fabs (expected)));
}

/* Rows are @length elements in row-major order, and a parameter serves @run of them. */
static void
assert_normalized (GtTensor *taken, const GtTensor *x, gint64 length, const GtTensor *weight,
                   const GtTensor *bias, gint64 run, gboolean centers)
{
  g_autoptr (GtTensor) result = taken;

  assert_sizes (result, gt_tensor_sizes (x));
  for (gint64 start = 0; start < x->numel; start += length)
    {
      double mean = 0;
      double variance = 0;

      for (gint64 i = start; i < start + length && centers; i++)
        mean += at (x, i) / (double) length;
      for (gint64 i = start; i < start + length; i++)
        variance += pow (at (x, i) - mean, 2) / (double) length;
      for (gint64 i = start; i < start + length; i++)
        assert_near (result, i,
                     (at (x, i) - mean) / sqrt (variance + EPSILON)
                             * (weight != NULL ? at (weight, i / run) : 1)
                         + (bias != NULL ? at (bias, i / run) : 0));
    }
}

static void
test_norms (void)
{
  FOR_EACH_INPUT (x)
  {
    gint64 length = x->sizes[2];
    gint64 groups = x->sizes[1] % 2 == 0 ? 2 : 1;
    g_autoptr (GtTensor) a = tensor_random_strided (GT_FLOAT32, GT_INTS (length));
    g_autoptr (GtTensor) b = tensor_random_strided (GT_FLOAT16, GT_INTS (x->sizes[1]));

    assert_normalized (ok (gt_layer_norm (x, GT_NO_INTS, a, a, EPSILON, MUST)), x, length, a, a, 1,
                       TRUE);
    assert_normalized (
        ok (gt_rms_norm (x, GT_INTS (x->sizes[1], length), NULL, NULL, EPSILON, MUST)), x,
        x->sizes[1] * length, NULL, NULL, 1, FALSE);
    assert_normalized (ok (gt_group_norm (x, groups, b, NULL, EPSILON, MUST)), x,
                       x->sizes[1] / groups * length, b, NULL, length, TRUE);
    assert_normalized (ok (gt_instance_norm (x, NULL, b, EPSILON, MUST)), x, length, NULL, b,
                       length, TRUE);
  }
}

static void
test_channels_last_is_kept (void)
{
  g_autoptr (GtTensor) plain = tensor_random (GT_FLOAT32, GT_INTS (2, 18, 45, 47));
  g_autoptr (GtTensor) x = ok (gt_to_channels_last (plain, MUST));
  g_autoptr (GtTensor) a = tensor_random_strided (GT_FLOAT32, GT_INTS (18));
  gint64 n_pixels = x->sizes[2] * x->sizes[3];

  gt_set_num_threads (3);
  GtTensor *result = ok (gt_group_norm (x, 6, a, a, EPSILON, MUST));
  g_assert_true (result->is_channels_last);
  assert_normalized (result, x, 3 * n_pixels, a, a, n_pixels, TRUE);
  assert_normalized (ok (gt_instance_norm (x, NULL, NULL, EPSILON, MUST)), x, n_pixels, NULL, NULL,
                     1, TRUE);
  assert_fails (gt_instance_norm (x, NULL, NULL, -1, &error), ARGUMENT, "epsilon");
}

static void
test_batch_norm (void)
{
  FOR_EACH_INPUT (x)
  {
    g_autoptr (GtTensor) a = tensor_random_strided (GT_FLOAT32, GT_INTS (x->sizes[1]));
    g_autoptr (GtTensor) b = tensor_random_strided (GT_INT8, GT_INTS (x->sizes[1]));
    g_autoptr (GtTensor) result = ok (gt_batch_norm (x, a, b, a, b, EPSILON, MUST));

    assert_sizes (result, gt_tensor_sizes (x));
    for (gint64 i = 0; i < x->numel; i++)
      {
        double p = at (a, i / x->sizes[2]);
        double q = at (b, i / x->sizes[2]);

        assert_near (result, i, (at (x, i) - p) / sqrt (q + EPSILON) * p + q);
      }
  }
}

static void
check_softmax (GtTensor *x, int dim)
{
  g_autoptr (GtTensor) chances = ok (gt_softmax (x, dim, MUST));
  g_autoptr (GtTensor) logarithms = ok (gt_log_softmax (x, dim, MUST));
  gint64 stride = dim == 1 ? x->sizes[2] : 1;
  gint64 span = x->sizes[dim] * stride;

  assert_sizes (chances, gt_tensor_sizes (x));
  for (gint64 lane = 0; lane * x->sizes[dim] < x->numel; lane++)
    {
      gint64 start = lane / stride * span + lane % stride;
      double sum = 0;

      for (gint64 i = start; i < start + span; i += stride)
        sum += exp (at (x, i));
      for (gint64 i = start; i < start + span; i += stride)
        {
          assert_near (logarithms, i, at (x, i) - log (sum));
          g_assert_cmpfloat_with_epsilon (at (chances, i) * sum / exp (at (x, i)), 1, 1e-5);
        }
    }
}

static void
test_softmax (void)
{
  FOR_EACH_INPUT (x)
  {
    check_softmax (x, 1);
    check_softmax (x, 2);
  }
}

static void
test_thread_counts_agree (void)
{
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (1, 100003));
  g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func (gt_unref);

  for (int n_threads = 1; n_threads <= 3; n_threads += 2)
    {
      gt_set_num_threads (n_threads);
      g_ptr_array_add (results, ok (gt_softmax (x, 1, MUST)));
      g_ptr_array_add (results, ok (gt_layer_norm (x, GT_NO_INTS, NULL, NULL, EPSILON, MUST)));
    }
  for (int i = 0; i < 2; i++)
    g_assert_cmpmem (gt_tensor_data (results->pdata[i]), gt_tensor_n_bytes (x),
                     gt_tensor_data (results->pdata[i + 2]), gt_tensor_n_bytes (x));
}

static void
test_dnnl_layout_is_kept (void)
{
  skip_without_dnnl ();
  g_autoptr (GtTensor) dense = tensor_random (GT_FLOAT32, GT_INTS (2, 3, 4));
  g_autoptr (GtTensor) x = ok (gt_to_dnnl (dense, MUST));
  GtTensor *results[] = {
    ok (gt_layer_norm (x, GT_NO_INTS, NULL, NULL, EPSILON, MUST)),
    ok (gt_rms_norm (x, GT_NO_INTS, NULL, NULL, EPSILON, MUST)),
    ok (gt_group_norm (x, 3, NULL, NULL, EPSILON, MUST)),
    ok (gt_instance_norm (x, NULL, NULL, EPSILON, MUST)),
    ok (gt_log_softmax (x, 1, MUST)),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (results); i++)
    {
      g_assert_cmpint (results[i]->kind, ==, GT_TENSOR_OPAQUE);
      gt_unref (results[i]);
    }
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (2, 6, 4));
  g_autoptr (GtTensor) vector = tensor_random (GT_FLOAT32, GT_INTS (5));
  g_autoptr (GtTensor) scalar = tensor_random (GT_FLOAT32, GT_NO_INTS);
  g_autoptr (GtTensor) phases = tensor_random (GT_COMPLEX64, GT_INTS (4));

  assert_fails (gt_layer_norm (x, GT_INTS (6), NULL, NULL, 0, &error), SHAPE, "do not end in [6]");
  assert_fails (gt_layer_norm (x, GT_INTS (1, 2, 6, 4), NULL, NULL, 0, &error), SHAPE,
                "do not end");
  assert_fails (gt_layer_norm (x, GT_NO_INTS, vector, NULL, 0, &error), SHAPE, "“weight”");
  assert_fails (gt_layer_norm (x, GT_NO_INTS, NULL, phases, 0, &error), DTYPE, "“bias”");
  assert_fails (gt_rms_norm (x, GT_NO_INTS, NULL, NULL, -1, &error), ARGUMENT, "epsilon");
  assert_fails (gt_rms_norm (scalar, GT_NO_INTS, NULL, NULL, 0, &error), SHAPE, "no dimension");
  assert_fails (gt_group_norm (x, 4, NULL, NULL, 0, &error), ARGUMENT, "6 channels into 4");
  assert_fails (gt_group_norm (x, 0, NULL, NULL, 0, &error), ARGUMENT, "into 0");
  assert_fails (gt_group_norm (vector, 1, NULL, NULL, 0, &error), SHAPE, "[5]");
  assert_fails (gt_instance_norm (x, NULL, vector, 0, &error), SHAPE, "“bias”");
  assert_fails (gt_instance_norm (vector, NULL, NULL, 0, &error), SHAPE, "[5]");
  assert_fails (gt_log_softmax (x, 3, &error), INDEX, "dimension 3");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/normalization/norms", test_norms);
  g_test_add_func ("/normalization/channels-last-is-kept", test_channels_last_is_kept);
  g_test_add_func ("/normalization/batch-norm", test_batch_norm);
  g_test_add_func ("/normalization/softmax", test_softmax);
  g_test_add_func ("/normalization/thread-counts-agree", test_thread_counts_agree);
  g_test_add_func ("/normalization/dnnl-layout-is-kept", test_dnnl_layout_is_kept);
  g_test_add_func ("/normalization/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
