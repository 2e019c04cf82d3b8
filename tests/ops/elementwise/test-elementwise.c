/* The elementwise driver on every layout, and what only C can pass it. The values of the functions
 * are the business of tests/peers/ and tests/cpu/elementwise/test-accuracy.c. */
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

static const GtOp *const hand_written[] = { &gt_op_eq,      &gt_op_ne,   &gt_op_lt,
                                            &gt_op_le,      &gt_op_gt,   &gt_op_ge,
                                            &gt_op_isclose, &gt_op_clip, &gt_op_gelu };

static gboolean
is_elementwise (const GtOp *op)
{
  for (gsize i = 0; i < G_N_ELEMENTS (hand_written); i++)
    if (op == hand_written[i])
      return TRUE;
  return op->run == gt_elementwise_driver;
}

/* Calls @op with tensors[i] for a tensor in place i, and with the defaults of its other arguments.
 */
static GtTensor *
invoke (const GtOp *op, GtTensor *const *tensors, GtTensor *out, GError **error)
{
  GtArg args[GT_MAX_PARAMS], result;

  for (int i = 0; i < op->n_params; i++)
    args[i] = op->params[i].type == GT_ARG_TENSOR ? (GtArg){ .tensor = tensors[i] }
                                                  : op->params[i].fallback;
  gt_op_invoke (op, args, out, &result, error);
  return result.tensor;
}

/* A loop's vector and scalar parts may round differently. */
static void
assert_close (const GtOp *op, GtTensor *actual, GtTensor *expected)
{
  g_autoptr (GtTensor) dense = ok (gt_tensor_to_dense (actual, MUST));
  g_autoptr (GtTensor) wide = ok (gt_cpu_clone (dense, GT_FLOAT64, MUST));
  g_autoptr (GtTensor) wanted = ok (gt_cpu_clone (expected, GT_FLOAT64, MUST));
  double tolerance = gt_dtype_size (actual->dtype) == 2 ? 1e-2 : 1e-6;

  g_assert_cmpint (actual->dtype, ==, expected->dtype);
  assert_sizes (actual, gt_tensor_sizes (expected));
  for (gint64 i = 0; i < wide->numel; i++)
    {
      double a = ((double *) gt_tensor_data (wide))[i], b = ((double *) gt_tensor_data (wanted))[i];

      if (!(a == b || (isnan (a) && isnan (b)) || fabs (a - b) < tolerance * fabs (b)))
        g_error ("%s gives %g for %g at %" PRId64, op->name, a, b, i);
    }
}

static GtTensor *
written_out (GtTensor *tensor, GtInts sizes)
{
  GtTensor *copy = ok (gt_tensor_new (tensor->dtype, sizes, MUST));

  gt_cpu_copy (copy, tensor);
  return copy;
}

/* Strided and broadcast operands, and work in place, must give what plain operands do. */
static void
check_layouts (const GtOp *op, GtDType dtype, GtInts sizes)
{
  GtTensor *odd[3], *plain[3];
  int full =
      g_test_rand_int_range (0, op->n_params > 1 && op->params[1].type == GT_ARG_TENSOR ? 2 : 1);
  g_autoptr (GError) error = NULL;

  for (int i = 0; i < 3; i++)
    {
      gsize dropped = i == full ? 0 : g_test_rand_int_range (0, (int) sizes.length + 1);

      odd[i] =
          tensor_random_strided (dtype, (GtInts){ sizes.values + dropped, sizes.length - dropped });
      plain[i] = written_out (odd[i], sizes);
    }

  g_autoptr (GtTensor) expected = invoke (op, plain, NULL, &error);
  if (expected == NULL)
    g_assert_error (error, gt_error_quark (), GT_ERROR_DTYPE);
  else
    {
      g_autoptr (GtTensor) actual = ok (invoke (op, odd, NULL, MUST));

      assert_close (op, actual, expected);
      if (expected->dtype == dtype)
        {
          g_autoptr (GtTensor) in_place = ok (invoke (op, plain, plain[0], MUST));

          g_assert_true (in_place == plain[0]);
          assert_close (op, in_place, expected);
        }
    }
  for (int i = 0; i < 3; i++)
    {
      gt_unref (odd[i]);
      gt_unref (plain[i]);
    }
}

static void
test_layouts (void)
{
  for (const GtOp *const *op = gt_ops; *op != NULL; op++)
    for (GtDType dtype = GT_BOOL; dtype < GT_N_DTYPES && is_elementwise (*op); dtype++)
      {
        check_layouts (*op, dtype,
                       GT_INTS (g_test_rand_int_range (1, 4), g_test_rand_int_range (1, 150)));
        check_layouts (*op, dtype, g_test_rand_bit () ? GT_INTS (2, 0) : GT_NO_INTS);
        if (dtype == GT_FLOAT32)
          check_layouts (*op, dtype, GT_INTS (3, 15001));
      }
}

static void
test_expanded_operand (void)
{
  g_autoptr (GtTensor) one = tensor_of (GT_FLOAT32, GT_INTS (1), DOUBLES (-2));
  g_autoptr (GtTensor) expanded = ok (gt_expand (one, GT_INTS (3), MUST));
  g_autoptr (GtTensor) leaked = ok (gt_leaky_relu (expanded, 0.25, MUST));

  assert_values (leaked, DOUBLES (-0.5, -0.5, -0.5));
  assert_fails (invoke (&gt_op_cos, &expanded, expanded, &error), NOT_WRITABLE, "cos: ");
  assert_values (one, DOUBLES (-2));
}

static void
test_large_angles_in_place (void)
{
  g_autoptr (GtTensor) angles = tensor_of (GT_FLOAT64, GT_INTS (3), DOUBLES (0, 1e22, -1e300));

  gt_unref (ok (invoke (&gt_op_sin, &angles, angles, MUST)));
  assert_values (angles, DOUBLES (0, sin (1e22), sin (-1e300)));
}

static void
assert_result (GtTensor *result, const double *values, gsize n_values)
{
  g_assert_no_error (must_error);
  assert_values (result, values, n_values);
  gt_unref (result);
}

static GtTensor *
integer (gint64 value)
{
  return ok (gt_tensor_new_weak_scalar (GT_INT64, &value, MUST));
}

static void
test_integer_edges (void)
{
  for (GtDType dtype = GT_INT8; dtype <= GT_INT64; dtype++)
    {
      double bits = 8 * gt_dtype_size (dtype), lowest = -exp2 (bits - 1);
      g_autoptr (GtTensor) a = tensor_of (dtype, GT_INTS (5), DOUBLES (lowest, 7, -7, -1, -7));
      g_autoptr (GtTensor) b = tensor_of (dtype, GT_INTS (5), DOUBLES (-1, 0, 2, -3, bits));

      assert_result (gt_floor_divide (a, b, MUST), DOUBLES (lowest, 0, -4, 0, -1));
      assert_result (gt_remainder (a, b, MUST), DOUBLES (0, 0, 1, -1, bits - 7));
      assert_result (gt_fmod (a, b, MUST), DOUBLES (0, 0, -1, -1, -7));
      assert_result (gt_bitwise_left_shift (a, b, MUST), DOUBLES (0, 7, -28, 0, 0));
      assert_result (gt_bitwise_right_shift (a, b, MUST), DOUBLES (-1, 7, -2, -1, -1));
      assert_result (gt_pow (b, a, MUST), DOUBLES (1, 0, 0, 0, 0));
      assert_result (gt_abs (a, MUST), DOUBLES (lowest, 7, 7, 1, 7));
    }
}

static void
test_comparisons_with_numbers (void)
{
  g_autoptr (GtTensor) bytes = tensor_of (GT_UINT8, GT_INTS (3), DOUBLES (0, 44, 255));
  g_autoptr (GtTensor) huge = tensor_of (GT_UINT64, GT_INTS (2), DOUBLES (0, 0x1p63));
  g_autoptr (GtTensor) minus_one = integer (-1);
  g_autoptr (GtTensor) too_large = integer (300);
  g_autoptr (GtTensor) tenth = ok (gt_tensor_new_weak_scalar (GT_FLOAT64, &(double){ 0.1 }, MUST));

  assert_result (gt_eq (bytes, minus_one, MUST), DOUBLES (0, 0, 0));
  assert_result (gt_lt (bytes, too_large, MUST), DOUBLES (1, 1, 1));
  assert_result (gt_ne (too_large, bytes, MUST), DOUBLES (1, 1, 1));
  assert_result (gt_gt (huge, minus_one, MUST), DOUBLES (1, 1));
  assert_result (gt_ge (minus_one, huge, MUST), DOUBLES (0, 0));
  assert_result (gt_gt (bytes, tenth, MUST), DOUBLES (0, 1, 1));
  for (GtDType dtype = GT_FLOAT16; dtype <= GT_COMPLEX128; dtype++)
    {
      g_autoptr (GtTensor) floats = tensor_of (dtype, GT_INTS (2), DOUBLES (0.1, 0.2));

      assert_result (gt_eq (floats, tenth, MUST), DOUBLES (1, 0));
      assert_result (gt_isclose (floats, tenth, 0, 0, FALSE, MUST), DOUBLES (1, 0));
    }
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) matrix = tensor_range (GT_FLOAT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) pair = tensor_range (GT_FLOAT32, GT_INTS (2));
  g_autoptr (GtTensor) complexes = tensor_range (GT_COMPLEX64, GT_INTS (3));
  g_autoptr (GtTensor) bools = tensor_range (GT_BOOL, GT_INTS (2));

  assert_fails (gt_lt (matrix, complexes, &error), DTYPE, "lt: complex64 is not supported");
  assert_fails (gt_clip (complexes, NULL, NULL, &error), DTYPE, "complex64");
  assert_fails (gt_bitwise_and (matrix, matrix, &error), DTYPE, "float32");
  assert_fails (gt_neg (bools, &error), DTYPE, "bool");
  assert_fails (gt_eq (matrix, pair, &error), SHAPE, "[2, 3] and [2]");
  assert_fails (gt_where (bools, matrix, matrix, &error), SHAPE, "do not broadcast");
  assert_fails (gt_where (bools, pair, NULL, &error), ARGUMENT, "“y” is missing");
  assert_fails (gt_isclose (pair, pair, -1, 0, FALSE, &error), ARGUMENT, "-1");
  assert_fails (gt_isclose (pair, pair, 0, NAN, FALSE, &error), ARGUMENT, "tolerances");
  assert_fails (gt_prelu (matrix, pair, &error), SHAPE, "weight of sizes [2]");
  assert_fails (gt_prelu (pair, pair, &error), SHAPE, "input of sizes [2]");
  assert_fails (gt_prelu (pair, matrix, &error), SHAPE, "weight of sizes [2, 3]");
  assert_fails (gt_gelu (pair, (GtGeluApproximation) 2, &error), ARGUMENT, "approximate");
}

/* A convolution leaves 17 channels in a padded layout, whose padding a sigmoid must not fill. */
static void
test_dnnl (void)
{
  skip_without_dnnl ();

  g_autoptr (GtTensor) image = tensor_random (GT_FLOAT32, GT_INTS (1, 16, 3, 3));
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (17, 16, 1, 1));
  g_autoptr (GtTensor) input = ok (gt_to_dnnl (image, MUST));
  g_autoptr (GtTensor) opaque =
      ok (gt_conv2d (input, weight, NULL, GT_NO_INTS, GT_NO_INTS, GT_NO_INTS, 1, MUST));
  g_autoptr (GtTensor) dense = ok (gt_to_dense (opaque, MUST));
  g_autoptr (GtTensor) low = integer (1);
  g_autoptr (GtTensor) high = integer (6);
  g_autoptr (GtTensor) slopes = tensor_range (GT_FLOAT32, GT_INTS (17));

  for (const GtOp *const *op = gt_ops; *op != NULL; op++)
    {
      GtTensor *second = *op == &gt_op_prelu ? slopes : low;

      if (!is_elementwise (*op) && *op != &gt_op_prelu)
        continue;

      g_autoptr (GtTensor) expected =
          invoke (*op, (GtTensor *[]){ dense, second, high }, NULL, NULL);
      g_autoptr (GtTensor) actual =
          invoke (*op, (GtTensor *[]){ opaque, second, high }, NULL, NULL);

      g_assert_cmpint (actual == NULL, ==, expected == NULL);
      if (actual == NULL)
        continue;
      g_assert_cmpint (gt_dnnl_is_tensor (actual), ==, (*op)->keeps_dnnl);
      assert_close (*op, actual, expected);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/elementwise/layouts", test_layouts);
  g_test_add_func ("/elementwise/expanded-operand", test_expanded_operand);
  g_test_add_func ("/elementwise/large-angles-in-place", test_large_angles_in_place);
  g_test_add_func ("/elementwise/integer-edges", test_integer_edges);
  g_test_add_func ("/elementwise/comparisons-with-numbers", test_comparisons_with_numbers);
  g_test_add_func ("/elementwise/bad-arguments", test_bad_arguments);
  g_test_add_func ("/elementwise/dnnl", test_dnnl);
  return g_test_run ();
}
