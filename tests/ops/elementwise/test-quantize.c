#include "tests/support/values.h"

#include <math.h>

#define INT8 G_TENSOR_DTYPE_INT8

static void
test_per_tensor (void)
{
  GTensorQuantizer *quantizer =
      keep (g_tensor_quantizer_new_per_tensor (0.5, 11, G_TENSOR_DTYPE_DEFAULT, MUST));
  GTensor *integers = keep (
      g_tensor_quantizer_quantize (quantizer, VECTOR (0, 0.25, 0.75, -1, -9, INFINITY), MUST));

  g_assert_cmpint (g_tensor_get_dtype (integers), ==, G_TENSOR_DTYPE_UINT8);
  assert_elements (integers, DOUBLES (11, 11, 13, 9, 0, 255));
  assert_elements (keep (g_tensor_quantizer_dequantize (quantizer, integers, MUST)),
                   DOUBLES (0, 0, 1, -1, -5.5, 122));
}

static void
test_per_channel (void)
{
  GTensor *matrix = keep (g_tensor_reshape (VECTOR (2, 4, 6, 8), LIST (2, 2), MUST));
  GTensorQuantizer *rows =
      keep (g_tensor_quantizer_new_per_channel (DOUBLES (1, 2), LIST (0, -10), 0, INT8, MUST));
  GTensorQuantizer *columns =
      keep (g_tensor_quantizer_new_per_channel (DOUBLES (1, 2), LIST (0, -10), -1, INT8, MUST));
  GTensor *integers = keep (g_tensor_quantizer_quantize (columns, matrix, MUST));

  assert_elements (keep (g_tensor_quantizer_quantize (rows, matrix, MUST)), DOUBLES (2, 4, -7, -6));
  assert_elements (integers, DOUBLES (2, -8, 6, -6));
  assert_elements (keep (g_tensor_quantizer_dequantize (columns, integers, MUST)),
                   DOUBLES (2, 4, 6, 8));
  assert_fails (g_tensor_quantizer_quantize (rows, VECTOR (1), &error), SHAPE, "2 channels");
  assert_fails (g_tensor_quantizer_quantize (rows, integers, &error), DTYPE, "expected floats");
  assert_fails (g_tensor_quantizer_dequantize (rows, matrix, &error), DTYPE, "expected int8");
}

static void
test_int32_is_exact (void)
{
  GTensorQuantizer *quantizer =
      keep (g_tensor_quantizer_new_per_tensor (1, 1 << 30, G_TENSOR_DTYPE_INT32, MUST));
  GTensor *integer = keep (g_tensor_quantizer_quantize (quantizer, VECTOR (1), MUST));

  g_assert_cmpint (ok (g_tensor_to_int (integer, MUST)), ==, (1 << 30) + 1);
  assert_elements (keep (g_tensor_quantizer_dequantize (quantizer, integer, MUST)), DOUBLES (1));
}

static void
test_bad_parameters (void)
{
  assert_fails (g_tensor_quantizer_new_per_tensor (0, 0, INT8, &error), ARGUMENT, "scale 0");
  assert_fails (g_tensor_quantizer_new_per_tensor (NAN, 0, INT8, &error), ARGUMENT, "scale");
  assert_fails (g_tensor_quantizer_new_per_tensor (1, 128, INT8, &error), ARGUMENT, "128");
  assert_fails (g_tensor_quantizer_new_per_tensor (1, 0, G_TENSOR_DTYPE_INT64, &error), DTYPE,
                "int64");
  assert_fails (g_tensor_quantizer_new_per_channel (DOUBLES (1), LIST (0, 0), 0, INT8, &error),
                ARGUMENT, "1 and 2");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/quantize/per-tensor", test_per_tensor);
  g_test_add_func ("/quantize/per-channel", test_per_channel);
  g_test_add_func ("/quantize/int32-is-exact", test_int32_is_exact);
  g_test_add_func ("/quantize/bad-parameters", test_bad_parameters);
  return g_test_run ();
}
