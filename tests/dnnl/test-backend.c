#include "gtensor/base/allocator.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

static GtTensor *
convolve (GtTensor *input, GtTensor *weight)
{
  return ok (gt_conv2d (input, weight, NULL, GT_NO_INTS, GT_INTS (weight->sizes[2] / 2), GT_NO_INTS,
                        1, MUST));
}

static GtTensor *
random_dnnl (GtInts sizes)
{
  g_autoptr (GtTensor) dense = tensor_random (GT_FLOAT32, sizes);

  return ok (gt_to_dnnl (dense, MUST));
}

/* A 3x3 convolution of one image with padding 1, by its definition. */
static void
assert_convolution (GtTensor *result, GtTensor *input, GtTensor *weight)
{
  g_autoptr (GtTensor) image = ok (gt_to_dense (input, MUST));
  gint64 channels = image->sizes[1], height = image->sizes[2], width = image->sizes[3];
  g_autofree double *expected = g_new0 (double, result->numel);

  for (gint64 i = 0; i < result->numel; i++)
    for (gint64 tap = 0; tap < channels * 9; tap++)
      {
        gint64 y = i / width % height + tap / 3 % 3 - 1;
        gint64 x = i % width + tap % 3 - 1;

        if (y >= 0 && y < height && x >= 0 && x < width)
          expected[i] +=
              tensor_at (image, gt_tensor_sizes (image), (tap / 9 * height + y) * width + x)
              * tensor_at (weight, gt_tensor_sizes (weight),
                           i / (width * height) * channels * 9 + tap);
      }
  assert_values (result, expected, result->numel);
}

static void
test_round_trip (void)
{
  static const GtDType dtypes[] = { GT_FLOAT32, GT_BFLOAT16, GT_FLOAT16, GT_INT8, GT_UINT8 };
  static const gint64 sizes[][GT_DNNL_MAX_RANK] = { { 2, 3, 4, 1, 5 }, { 3, 0, 2, 2, 2 } };

  for (int round = 0; round < 60; round++)
    {
      GtInts shape = { sizes[round / 30], round % 6 };
      g_autoptr (GtTensor) input = tensor_random_strided (dtypes[round % 5], shape);
      g_autoptr (GtTensor) opaque = ok (gt_to_dnnl (input, MUST));
      g_autoptr (GtTensor) dense = ok (gt_to_dense (opaque, MUST));

      g_assert_true (gt_dnnl_is_tensor (opaque) && dense->is_contiguous
                     && dense->dtype == input->dtype);
      assert_sizes (dense, shape);
      for (gint64 i = 0; i < input->numel; i++)
        g_assert_cmpfloat (tensor_at (dense, shape, i), ==, tensor_at (input, shape, i));
    }
}

static GtTensor *
run_block (GtTensor *input, GtTensor *weight, GtTensor *statistic)
{
  g_autoptr (GtTensor) x = convolve (input, weight);

  gt_replace (&x, ok (gt_batch_norm (x, statistic, statistic, statistic, statistic, 1e-5, MUST)));
  gt_replace (&x, ok (gt_relu (x, MUST)));
  gt_replace (&x, ok (gt_add (x, x, MUST)));
  gt_replace (
      &x, ok (gt_max_pool2d (x, GT_INTS (3), GT_INTS (1), GT_INTS (1), GT_NO_INTS, FALSE, MUST)));
  return convolve (x, weight);
}

static void
test_nothing_is_repeated (void)
{
  g_autoptr (GtTensor) x = random_dnnl (GT_INTS (1, 16, 9, 9));
  /* Filters of 3×3 would go to our own Winograd kernel. */
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (16, 16, 5, 5));
  g_autoptr (GtTensor) statistic = tensor_random (GT_FLOAT32, GT_INTS (16));

  gt_replace (&x, run_block (x, weight, statistic));
  GtDnnlCounters before = gt_dnnl_counters;
  gt_replace (&x, run_block (x, weight, statistic));

  g_assert_true (gt_dnnl_is_tensor (x));
#ifdef __x86_64__
  /* On ARM, oneDNN may take these weights as they are. */
  g_assert_cmpuint (before.weights_packed, >, 0);
#endif
  g_assert_cmpmem (&gt_dnnl_counters, sizeof gt_dnnl_counters, &before, sizeof before);
}

static void
test_maxima_keep_special_values (void)
{
  static const double specials[] = { NAN, -INFINITY, INFINITY, -FLT_MAX };

  for (gsize i = 0; i < G_N_ELEMENTS (specials); i++)
    {
      double s = specials[i];
      g_autoptr (GtTensor) dense =
          tensor_of (GT_FLOAT32, GT_INTS (1, 1, 2, 4), DOUBLES (s, s, 1, s, s, s, 3, 2));
      g_autoptr (GtTensor) input = ok (gt_to_dnnl (dense, MUST));
      GtTensor *results[] = {
        ok (gt_max_pool2d (input, GT_INTS (2), GT_NO_INTS, GT_NO_INTS, GT_NO_INTS, FALSE, MUST)),
        ok (gt_adaptive_max_pool (input, GT_INTS (1, 2), MUST)),
      };

      for (gsize r = 0; r < G_N_ELEMENTS (results); r++)
        {
          g_autoptr (GtTensor) result = results[r];
          g_autoptr (GtTensor) maxima = ok (gt_to_dense (result, MUST));

          g_assert_true (gt_dnnl_is_tensor (result));
          for (int x = 0; x < 2; x++)
            {
              double actual = tensor_at (maxima, gt_tensor_sizes (maxima), x);

              g_assert_true (isnan (s) ? isnan (actual) : actual == (x == 0 || s > 0 ? s : 3));
            }
        }
    }
}

/* oneDNN would pass the NaN over, and send the gradient of −∞ into the padding. */
static void
test_gradients_reach_special_maxima (void)
{
  g_autoptr (GTensor) x = ok (g_tensor_new_from_doubles (
      DOUBLES (-INFINITY, 1, NAN), LIST (1, 1, 3), G_TENSOR_DTYPE_FLOAT32, MUST));

  ok (g_tensor_set_requires_grad (x, TRUE, MUST));
  g_autoptr (GTensor) input = ok (g_tensor_to_dnnl (x, MUST));
  g_autoptr (GTensor) maxima =
      ok (g_tensor_max_pool1d (input, LIST (2), LIST (2), LIST (1), LIST (1), FALSE, MUST));
  g_autoptr (GTensor) sum = ok (g_tensor_sum (maxima, NULL, 0, FALSE, MUST));
  ok (g_tensor_backward (sum, NULL, FALSE, MUST));
  g_autoptr (GTensor) gradient = g_tensor_get_grad (x);
  assert_elements (gradient, DOUBLES (1, 0, 1));
}

static void
test_changed_weights_are_packed_again (void)
{
  g_autoptr (GtTensor) input = random_dnnl (GT_INTS (1, 16, 5, 4));
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (16, 16, 3, 3));
  g_autoptr (GtTensor) first_filter = ok (gt_narrow (weight, 0, 0, 1, MUST));
  GtArg result;

  gt_unref (convolve (input, weight));
  ok (gt_op_invoke (&gt_op_add, (GtArg[]){ { .tensor = first_filter }, { .tensor = first_filter } },
                    first_filter, &result, MUST));
  gt_unref (result.tensor);

  g_autoptr (GtTensor) output = convolve (input, weight);
  assert_convolution (output, input, weight);
}

/* The next convolution reads the padding of a block, so a NaN left there would show. */
static void
test_padding_stays_zero (void)
{
  for (gint64 channels = 3; channels <= 17; channels += 14)
    {
      g_autoptr (GtTensor) x = random_dnnl (GT_INTS (1, 16, 4, 4));
      g_autoptr (GtTensor) first = tensor_random (GT_FLOAT32, GT_INTS (channels, 16, 3, 3));
      g_autoptr (GtTensor) second = tensor_random (GT_FLOAT32, GT_INTS (16, channels, 3, 3));
      g_autoptr (GtTensor) one = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (1));

      gt_replace (&x, convolve (x, first));
      gt_replace (&x, ok (gt_div (x, x, MUST)));
      gt_replace (&x, ok (gt_add (x, one, MUST)));
      g_autoptr (GtTensor) output = convolve (x, second);
      g_assert_true (gt_dnnl_is_tensor (x));
      assert_convolution (output, x, second);
    }
}

static void
test_caches_are_bounded (void)
{
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (8, 8, 1, 1));
  g_autoptr (GtTensor) first = random_dnnl (GT_INTS (1, 8, 1, 2));
  gsize used = gt_allocator_get_used_bytes ();

  gt_unref (convolve (first, weight));
  for (gint64 i = 0; i < GT_DNNL_MAX_PRIMITIVES; i++)
    {
      g_autoptr (GtTensor) input = random_dnnl (GT_INTS (1, 8, 2 + i / 20, 1 + i % 20));

      gt_unref (convolve (input, weight));
    }
  g_assert_cmpuint (gt_allocator_get_used_bytes () - used, <, 1 << 16);

  guint64 made = gt_dnnl_counters.primitives_made;
  gt_unref (convolve (first, weight));
  g_assert_cmpuint (gt_dnnl_counters.primitives_made, >, made);
}

static gint64
resident_pages (void)
{
  g_autofree char *text = NULL;

  ok (g_file_get_contents ("/proc/self/statm", &text, NULL, MUST));
  return g_ascii_strtoll (strchr (text, ' '), NULL, 10);
}

/* The first shapes fill our cache and oneDNN's own. The process must then stop growing. */
static void
test_ten_thousand_shapes (void)
{
  if (!g_test_slow ())
    {
      g_test_skip ("it compiles thousands of kernels; run with -m slow");
      return;
    }

  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (8, 8, 1, 1));
  gint64 filled = 0;

  for (gint64 i = 0; i < 10000; i++)
    {
      gint64 shuffled = i * 7919 % 10000;
      g_autoptr (GtTensor) input =
          ok (gt_zeros (GT_INTS (1, 8, 1 + shuffled / 100, 1 + shuffled % 100), GT_FLOAT32,
                        GT_LAYOUT_STRIDED, MUST));

      gt_unref (convolve (input, weight));
      if (i == 2500)
        filled = resident_pages ();
    }
  g_assert_cmpint (resident_pages (), <, filled + filled / 2);
}

static void
test_transposed_weights_are_packed_once (void)
{
  g_autoptr (GtTensor) input = random_dnnl (GT_INTS (1, 16, 5, 4));
  g_autoptr (GtTensor) strided = tensor_random (GT_FLOAT32, GT_INTS (16, 8, 3, 3));
  g_autoptr (GtTensor) opaque = random_dnnl (GT_INTS (16, 8, 3, 3));
  guint64 packed = gt_dnnl_counters.weights_packed;

  for (int round = 0; round < 4; round++)
    gt_unref (ok (gt_conv_transpose2d (input, round % 2 ? strided : opaque, NULL, GT_INTS (2),
                                       GT_INTS (1), GT_INTS (1), 2, GT_NO_INTS, MUST)));
  g_assert_cmpuint (gt_dnnl_counters.weights_packed - packed, ==, 2);
}

/* Nothing is allocated for shapes that our own kernels must take. */
static void
test_int_limits_are_refused (void)
{
  g_autoptr (GtTensor) point = tensor_random (GT_FLOAT32, GT_INTS (1, 1, 1));
  g_autoptr (GtTensor) input = ok (gt_expand (point, GT_INTS (1, 1, 1 << 29), MUST));
  GtWindow window = { .rank = 1, .kernel = { 1 }, .stride = { 1 }, .dilation = { 1 } };

  assert_fails (gt_dnnl_convolve (input, point, NULL, &window, 1, gt_tensor_sizes (input), &error),
                NOT_SUPPORTED, "oneDNN");
}

static gpointer
convolve_often (gpointer data)
{
  GtTensor **operands = data;

  for (int round = 0; round < 20; round++)
    {
      g_autoptr (GtTensor) output = convolve (operands[0], operands[1]);

      assert_convolution (output, operands[0], operands[1]);
    }
  return NULL;
}

static void
test_threads_share_primitives (void)
{
  g_autoptr (GtTensor) input = random_dnnl (GT_INTS (1, 8, 7, 6));
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (24, 8, 3, 3));
  GtTensor *operands[] = { input, weight };
  GThread *threads[4];

  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, convolve_often, operands);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/backend/round-trip", test_round_trip);
  g_test_add_func ("/backend/nothing-is-repeated", test_nothing_is_repeated);
  g_test_add_func ("/backend/changed-weights-are-packed-again",
                   test_changed_weights_are_packed_again);
  g_test_add_func ("/backend/maxima-keep-special-values", test_maxima_keep_special_values);
  g_test_add_func ("/backend/gradients-reach-special-maxima", test_gradients_reach_special_maxima);
  g_test_add_func ("/backend/padding-stays-zero", test_padding_stays_zero);
  g_test_add_func ("/backend/caches-are-bounded", test_caches_are_bounded);
  g_test_add_func ("/backend/ten-thousand-shapes", test_ten_thousand_shapes);
  g_test_add_func ("/backend/transposed-weights-are-packed-once",
                   test_transposed_weights_are_packed_once);
  g_test_add_func ("/backend/int-limits-are-refused", test_int_limits_are_refused);
  g_test_add_func ("/backend/threads-share-primitives", test_threads_share_primitives);
  return g_test_run ();
}
