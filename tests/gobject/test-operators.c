#include "tests/support/support.h"

#define FLOAT32 G_TENSOR_DTYPE_FLOAT32

static GTensor *
floats (const double *values, gsize n_values, const gint64 *sizes, gsize rank)
{
  return ok (g_tensor_new_from_doubles (values, n_values, sizes, rank, FLOAT32, MUST));
}

static GTensor *
ones (const gint64 *sizes, gsize rank)
{
  return ok (g_tensor_ones (sizes, rank, FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));
}

static void
test_bad_arguments (void)
{
  g_autoptr (GTensor) matrix = ones (LIST (2, 3));
  g_autoptr (GTensor) vector = ones (LIST (4));

  assert_fails (g_tensor_add (matrix, vector, &error), SHAPE,
                "add: sizes [2, 3] and [4] do not broadcast");
  assert_fails (g_tensor_add (matrix, NULL, &error), ARGUMENT, "“other” is missing");
  assert_fails (g_tensor_cast (matrix, (GTensorDType) 99, &error), DTYPE, "99");
  assert_fails (g_tensor_empty (LIST (1), FLOAT32, (GTensorLayout) -1, &error), ARGUMENT, "layout");
  assert_fails (g_tensor_sum (matrix, LIST (2), FALSE, &error), INDEX, "dimension 2");
  assert_fails (g_tensor_sum (matrix, LIST (1, -1), FALSE, &error), ARGUMENT, "twice");
  assert_fails (g_tensor_reshape (matrix, LIST (4, -1), &error), SHAPE, "6 elements");
  assert_fails (g_tensor_narrow (matrix, 1, 2, G_MAXINT64, &error), INDEX, "out of range");
  assert_fails (g_tensor_topk (vector, 5, 0, TRUE, NULL, &error), INDEX, "5 of 4");
  assert_fails (g_tensor_linear (vector, matrix, NULL, &error), SHAPE, "[2, 3]");
  assert_fails (g_tensor_zeros (LIST (1 << 30, 1 << 26), FLOAT32, G_TENSOR_LAYOUT_STRIDED, &error),
                NO_MEMORY, "zeros");
}

static void
test_zero_windows (void)
{
  g_autoptr (GTensor) dense = ones (LIST (1, 2, 4, 4));
  g_autoptr (GTensor) opaque =
      ok ((gtensor_has_dnnl () ? g_tensor_to_dnnl : g_tensor_clone) (dense, MUST));
  g_autoptr (GTensor) weight = ones (LIST (2, 2, 3, 3));
  g_autoptr (GTensor) flat_weight = ones (LIST (2, 2, 0, 3));
  GTensor *inputs[] = { dense, opaque };

  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++)
    {
      GTensor *x = inputs[i];

      assert_fails (g_tensor_conv2d (x, weight, NULL, LIST (0), NULL, 0, NULL, 0, 1, &error),
                    ARGUMENT, "stride");
      assert_fails (g_tensor_conv2d (x, weight, NULL, NULL, 0, NULL, 0, NULL, 0, 0, &error),
                    ARGUMENT, "groups");
      assert_fails (g_tensor_conv2d (x, flat_weight, NULL, NULL, 0, NULL, 0, NULL, 0, 1, &error),
                    ARGUMENT, "kernel");
      assert_fails (g_tensor_conv2d (x, weight, NULL, NULL, 0, NULL, 0, LIST (3), 1, &error), SHAPE,
                    "does not fit");
      assert_fails (g_tensor_max_pool2d (x, LIST (0), NULL, 0, NULL, 0, NULL, 0, FALSE, &error),
                    ARGUMENT, "kernel");
      assert_fails (g_tensor_avg_pool2d (x, LIST (2), LIST (1, 0), NULL, 0, FALSE, TRUE, &error),
                    ARGUMENT, "stride");
    }
}

static void
test_weak_scalars (void)
{
  g_autoptr (GTensor) bytes =
      ok (g_tensor_new_from_doubles (DOUBLES (51, 255), LIST (2), G_TENSOR_DTYPE_UINT8, MUST));
  g_autoptr (GTensor) small = g_tensor_new_int_scalar (255);
  g_autoptr (GTensor) large = g_tensor_new_int_scalar (256);
  g_autoptr (GTensor) wrapped = ok (g_tensor_add (bytes, small, MUST));
  g_autoptr (GTensor) scaled = ok (g_tensor_div (bytes, small, MUST));

  g_assert_cmpint (g_tensor_get_dtype (wrapped), ==, G_TENSOR_DTYPE_UINT8);
  g_assert_cmpint (g_tensor_get_dtype (scaled), ==, FLOAT32);
  assert_elements (wrapped, DOUBLES (50, 254));
  assert_elements (scaled, DOUBLES (0.2, 1));
  assert_fails (g_tensor_add (bytes, large, &error), DTYPE, "256 does not fit in uint8");
  assert_fails (g_tensor_div_out (bytes, small, bytes, &error), DTYPE, "cannot go into");
}

static void
test_add_own_transpose (void)
{
  g_autoptr (GTensor) matrix = floats (DOUBLES (1, 2, 3, 4), LIST (2, 2));
  g_autoptr (GTensor) transposed = ok (g_tensor_transpose (matrix, 0, 1, MUST));

  g_assert_true (g_tensor_add_out (matrix, transposed, matrix, NULL) == matrix);
  assert_elements (matrix, DOUBLES (2, 5, 5, 8));
}

static void
test_dnnl_in_place (void)
{
  skip_without_dnnl ();
  g_autoptr (GTensor) dense = floats (DOUBLES (1, 2, 3), LIST (3));
  g_autoptr (GTensor) opaque = ok (g_tensor_to_dnnl (dense, MUST));
  g_autoptr (GTensor) twin = ok (g_tensor_detach (opaque, MUST));
  g_autoptr (GTensor) clone = ok (g_tensor_clone (opaque, MUST));
  g_autoptr (GTensor) half = g_tensor_new_scalar (0.5);

  ok (g_tensor_add_out (opaque, half, opaque, MUST));
  assert_elements (twin, DOUBLES (1.5, 2.5, 3.5));
  assert_elements (clone, DOUBLES (1, 2, 3));
  assert_elements (dense, DOUBLES (1, 2, 3));
}

/* Each step is small enough to work out by hand. */
static void
test_pixels_to_top_two (void)
{
  for (int uses_dnnl = FALSE; uses_dnnl <= gtensor_has_dnnl (); uses_dnnl++)
    {
      g_autoptr (GTensor) pixels = floats (DOUBLES (0, 4, 8, 12), LIST (1, 1, 2, 2));
      g_autoptr (GTensor) large = ok (g_tensor_interpolate (
          pixels, LIST (3, 3), G_TENSOR_INTERPOLATION_LINEAR, FALSE, TRUE, MUST));
      g_autoptr (GTensor) input =
          ok ((uses_dnnl ? g_tensor_to_dnnl : g_tensor_clone) (large, MUST));
      g_autoptr (GTensor) filters = floats (DOUBLES (1, -1), LIST (2, 1, 1, 1));
      g_autoptr (GTensor) features =
          ok (g_tensor_conv2d (input, filters, NULL, NULL, 0, NULL, 0, NULL, 0, 1, MUST));
      g_autoptr (GTensor) fours = floats (DOUBLES (4, 4), LIST (2));
      g_autoptr (GTensor) normal =
          ok (g_tensor_batch_norm (features, fours, fours, NULL, fours, 1e-9, MUST));
      g_autoptr (GTensor) maxima =
          ok (g_tensor_max_pool2d (normal, LIST (2), LIST (1), NULL, 0, NULL, 0, FALSE, MUST));
      g_autoptr (GTensor) means =
          ok (g_tensor_avg_pool2d (maxima, LIST (2), NULL, 0, NULL, 0, FALSE, TRUE, MUST));
      g_autoptr (GTensor) row = ok (g_tensor_reshape (means, LIST (-1), MUST));
      g_autoptr (GTensor) matrix = floats (DOUBLES (0, 0, 0, 2, 1, -9), LIST (3, 2));
      g_autoptr (GTensor) logits = ok (g_tensor_linear (row, matrix, NULL, MUST));
      g_autoptr (GTensor) scores = ok (g_tensor_softmax (logits, 0, MUST));
      g_autoptr (GTensor) indices = NULL;
      g_autoptr (GTensor) best = ok (g_tensor_topk (scores, 2, 0, TRUE, &indices, MUST));
      double total = 1 + G_E + G_E * G_E;

      g_assert_cmpint (G_IS_DNNL_TENSOR (scores), ==, uses_dnnl);
      assert_elements (large, DOUBLES (0, 2, 4, 4, 6, 8, 8, 10, 12));
      assert_elements (maxima, DOUBLES (5, 6, 7, 8, 2, 1, 0, -1));
      assert_elements (logits, DOUBLES (0, 1, 2));
      assert_elements (best, DOUBLES (G_E * G_E / total, G_E / total));
      assert_elements (indices, DOUBLES (2, 1));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/operators/bad-arguments", test_bad_arguments);
  g_test_add_func ("/operators/zero-windows", test_zero_windows);
  g_test_add_func ("/operators/weak-scalars", test_weak_scalars);
  g_test_add_func ("/operators/add-own-transpose", test_add_own_transpose);
  g_test_add_func ("/operators/dnnl-in-place", test_dnnl_in_place);
  g_test_add_func ("/operators/pixels-to-top-two", test_pixels_to_top_two);
  return g_test_run ();
}
