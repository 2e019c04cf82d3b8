#include "gtensor/ops/operators.h"
#include "gtensor/ops/value/print.h"
#include "tests/support/support.h"

#include <math.h>

/* Takes @tensor. */
static void
assert_text (GtTensor *tensor, const char *expected)
{
  g_autofree char *text = gt_tensor_to_string (tensor);

  g_assert_cmpstr (text, ==, expected);
  gt_unref (tensor);
}

static void
test_numbers (void)
{
  assert_text (tensor_of (GT_BOOL, GT_INTS (2), DOUBLES (1, 0)),
               "tensor([ true, false], dtype=bool)");
  assert_text (tensor_of (GT_UINT64, GT_NO_INTS, DOUBLES (1e19)),
               "tensor(10000000000000000000, dtype=uint64)");
  assert_text (tensor_of (GT_FLOAT16, GT_INTS (3), DOUBLES (-1, NAN, INFINITY)),
               "tensor([-1., nan, inf], dtype=float16)");
  assert_text (tensor_of (GT_FLOAT32, GT_INTS (2), DOUBLES (0.25, 10)),
               "tensor([ 0.2500, 10.0000], dtype=float32)");
  assert_text (tensor_of (GT_FLOAT64, GT_INTS (2), DOUBLES (1e-9, 1)),
               "tensor([1.0000e-09, 1.0000e+00], dtype=float64)");
  assert_text (tensor_of (GT_COMPLEX64, GT_INTS (1), DOUBLES (2)),
               "tensor([2.+0.j], dtype=complex64)");
}

static void
test_nesting (void)
{
  assert_text (tensor_range (GT_INT8, GT_INTS (2, 2, 3)), "tensor([[[ 0,  1,  2],\n"
                                                          "         [ 3,  4,  5]],\n"
                                                          "\n"
                                                          "        [[ 6,  7,  8],\n"
                                                          "         [ 9, 10, 11]]], dtype=int8)");
  assert_text (tensor_range (GT_INT8, GT_INTS (20)),
               "tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16, 17,\n"
               "        18, 19], dtype=int8)");
}

static void
test_large_is_summarised (void)
{
  g_autoptr (GtTensor) one = tensor_range (GT_INT8, GT_NO_INTS);
  g_autoptr (GtTensor) vast =
      ok (gt_expand (one, GT_INTS (9, 9, 9, 9, 9, 9, 9, 9, 1000000000), MUST));
  g_autofree char *text = gt_tensor_to_string (vast);

  g_assert_cmpuint (strlen (text), <, 30000);
  assert_text (tensor_range (GT_INT32, GT_INTS (2, 501)),
               "tensor([[   0,    1,    2, ...,  498,  499,  500],\n"
               "        [ 501,  502,  503, ...,  999, 1000, 1001]], sizes=[2, 501], dtype=int32)");
}

static void
test_other_kinds (void)
{
  g_autoptr (GtTensor) values = tensor_of (GT_FLOAT32, GT_INTS (1), DOUBLES (5));
  g_autoptr (GtTensor) indices = tensor_range (GT_INT64, GT_INTS (1, 1));

  assert_text (&gt_undefined_tensor, "tensor(undefined)");
  assert_text (tensor_range (GT_FLOAT32, GT_INTS (3, 0)),
               "tensor([], sizes=[3, 0], dtype=float32)");
  assert_text (ok (gt_tensor_new_sparse (GT_TENSOR_COO, GT_INTS (4),
                                         (GtTensor *[]){ values, indices, NULL }, MUST)),
               "tensor(indices=[[0]],\n"
               "       values=[5.], sizes=[4], dtype=float32, layout=sparse_coo)");
  skip_without_dnnl ();
  assert_text (ok (gt_to_dnnl (values, MUST)), "tensor([5.], dtype=float32, layout=dnnl)");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/print/numbers", test_numbers);
  g_test_add_func ("/print/nesting", test_nesting);
  g_test_add_func ("/print/large-is-summarised", test_large_is_summarised);
  g_test_add_func ("/print/other-kinds", test_other_kinds);
  return g_test_run ();
}
