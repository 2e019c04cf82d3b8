#include "tests/support/support.h"

#define DEFAULT G_TENSOR_DTYPE_DEFAULT

static void
test_ranges (void)
{
  const GTensorDType dtypes[] = { DEFAULT, G_TENSOR_DTYPE_INT32, G_TENSOR_DTYPE_FLOAT32 };
  const gint64 lengths[] = { 0, 1, 1025, 70001 };

  for (gsize i = 0; i < G_N_ELEMENTS (dtypes) * G_N_ELEMENTS (lengths); i++)
    {
      GTensorDType dtype = dtypes[i % G_N_ELEMENTS (dtypes)];
      gint64 length = lengths[i / G_N_ELEMENTS (dtypes)];
      g_autoptr (GTensor) start = g_tensor_new_int_scalar (5);
      g_autoptr (GTensor) stop = g_tensor_new_int_scalar (5 - 3 * length);
      g_autoptr (GTensor) step = g_tensor_new_int_scalar (-3);
      g_autoptr (GTensor) counted = ok (g_tensor_arange (start, stop, step, dtype, MUST));
      g_autoptr (GTensor) spaced = ok (g_tensor_linspace (start, stop, length, FALSE, dtype, MUST));
      g_autofree double *expected = g_new (double, length + 1);

      for (gint64 k = 0; k < length; k++)
        expected[k] = (double) (5 - 3 * k);
      assert_elements (counted, expected, length);
      assert_elements (spaced, expected, length);
    }
}

static void
test_complex_line (void)
{
  g_autoptr (GTensor) start = g_tensor_new_bool_scalar (7);
  g_autoptr (GTensor) stop = g_tensor_new_complex_scalar (2, -1);
  g_autoptr (GTensor) line = ok (g_tensor_linspace (stop, start, 5, TRUE, DEFAULT, MUST));
  g_autoptr (GTensor) second = ok (g_tensor_index (line, "1", NULL, 0, MUST));
  double imag;

  g_assert_cmpint (g_tensor_get_dtype (line), ==, G_TENSOR_DTYPE_COMPLEX64);
  g_assert_cmpfloat (ok (g_tensor_to_complex (second, &imag, MUST)), ==, 1.75);
  g_assert_cmpfloat (imag, ==, -0.75);
  assert_fails (g_tensor_to_complex (line, NULL, &error) != 0, SHAPE, "not one number");
  assert_fails (g_tensor_linspace (stop, stop, 2, TRUE, G_TENSOR_DTYPE_FLOAT32, &error), DTYPE,
                "complex");
}

static void
test_bad_arguments (void)
{
  g_autoptr (GTensor) large = g_tensor_new_int_scalar (300);
  g_autoptr (GTensor) zero = g_tensor_new_int_scalar (0);
  g_autoptr (GTensor) bytes = ok (g_tensor_full (LIST (2), zero, G_TENSOR_DTYPE_UINT8, MUST));

  assert_fails (g_tensor_full_like (bytes, large, DEFAULT, &error), DTYPE, "300 does not fit");
  assert_fails (g_tensor_full (LIST (3), bytes, DEFAULT, &error), SHAPE, "do not broadcast");
  assert_fails (g_tensor_arange (bytes, NULL, NULL, DEFAULT, &error), SHAPE, "not one number");
  assert_fails (g_tensor_arange (zero, large, zero, DEFAULT, &error), ARGUMENT, "step");
  assert_fails (g_tensor_linspace (zero, large, -1, TRUE, DEFAULT, &error), SHAPE, "negative");
  assert_fails (g_tensor_eye (2, -2, 0, DEFAULT, &error), SHAPE, "negative");
}

static void
test_bad_dtype_questions (void)
{
  const GTensorDType invalid[] = { DEFAULT, (GTensorDType) -1, (GTensorDType) 99 };
  g_autoptr (GTensor) released = g_tensor_new_scalar (1);
  gsize rank;

  for (gsize i = 0; i < G_N_ELEMENTS (invalid); i++)
    {
      g_assert_null (gtensor_dtype_get_name (invalid[i]));
      g_assert_cmpint (gtensor_dtype_get_size (invalid[i]), ==, 0);
      g_assert_cmpint (gtensor_dtype_get_kind (invalid[i]), ==, G_TENSOR_DTYPE_KIND_NONE);
      g_assert_false (gtensor_can_cast (invalid[i], G_TENSOR_DTYPE_FLOAT64));
      assert_fails (gtensor_iinfo (invalid[i], NULL, NULL, &error), DTYPE, "not a dtype");
      assert_fails (gtensor_promote_types (G_TENSOR_DTYPE_BOOL, invalid[i], &error), DTYPE,
                    "not a dtype");
    }
  assert_fails (gtensor_finfo (G_TENSOR_DTYPE_INT8, NULL, NULL, NULL, NULL, &error), DTYPE, "int8");
  assert_fails (gtensor_iinfo (G_TENSOR_DTYPE_BOOL, NULL, NULL, &error), DTYPE, "bool");

  g_tensor_release (released);
  assert_fails (gtensor_result_type (&released, 1, &error), UNDEFINED, "released");
  assert_fails (gtensor_result_type ((GTensor *[]){ NULL }, 1, &error), ARGUMENT, "missing");
  assert_fails (gtensor_broadcast_shapes (LIST (2), LIST (3), &rank, &error), SHAPE, "[2] and [3]");
  assert_fails (gtensor_broadcast_shapes (LIST (-1), LIST (1), &rank, &error), SHAPE, "negative");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/factory/ranges", test_ranges);
  g_test_add_func ("/factory/complex-line", test_complex_line);
  g_test_add_func ("/factory/bad-arguments", test_bad_arguments);
  g_test_add_func ("/factory/bad-dtype-questions", test_bad_dtype_questions);
  return g_test_run ();
}
