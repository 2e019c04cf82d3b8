#include "gtensor/base/dtype.h"
#include "tests/support/support.h"

/* From the array API standard's tables, and PyTorch's where categories mix. */
static void
test_promotion (void)
{
  static const GtDType rows[][3] = {
    { GT_INT8, GT_INT32, GT_INT32 },
    { GT_UINT8, GT_UINT64, GT_UINT64 },
    { GT_INT8, GT_UINT8, GT_INT16 },
    { GT_INT16, GT_UINT32, GT_INT64 },
    { GT_INT64, GT_UINT8, GT_INT64 },
    { GT_INT8, GT_UINT64, GT_DTYPE_NONE },
    { GT_BOOL, GT_UINT16, GT_UINT16 },
    { GT_INT64, GT_FLOAT16, GT_FLOAT16 },
    { GT_FLOAT16, GT_BFLOAT16, GT_FLOAT32 },
    { GT_FLOAT32, GT_FLOAT64, GT_FLOAT64 },
    { GT_FLOAT64, GT_COMPLEX64, GT_COMPLEX128 },
    { GT_FLOAT32, GT_COMPLEX64, GT_COMPLEX64 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      g_assert_cmpint (gt_dtype_promote (rows[i][0], rows[i][1]), ==, rows[i][2]);
      g_assert_cmpint (gt_dtype_promote (rows[i][1], rows[i][0]), ==, rows[i][2]);
    }
}

static void
test_weak_promotion (void)
{
  g_assert_cmpint (gt_dtype_promote_weak (GT_UINT8, GT_INT64), ==, GT_UINT8);
  g_assert_cmpint (gt_dtype_promote_weak (GT_BOOL, GT_INT64), ==, GT_INT64);
  g_assert_cmpint (gt_dtype_promote_weak (GT_INT64, GT_FLOAT64), ==, GT_FLOAT32);
  g_assert_cmpint (gt_dtype_promote_weak (GT_FLOAT16, GT_FLOAT64), ==, GT_FLOAT16);
  g_assert_cmpint (gt_dtype_promote_weak (GT_FLOAT32, GT_COMPLEX128), ==, GT_COMPLEX64);
  g_assert_cmpint (gt_dtype_promote_weak (GT_FLOAT64, GT_COMPLEX128), ==, GT_COMPLEX128);
}

static void
test_integer_ranges (void)
{
  g_assert_true (gt_dtype_holds_integer (GT_INT8, -128) && gt_dtype_holds_integer (GT_INT8, 127));
  g_assert_false (gt_dtype_holds_integer (GT_INT8, -129) || gt_dtype_holds_integer (GT_INT8, 128));
  g_assert_true (gt_dtype_holds_integer (GT_UINT8, 255)
                 && gt_dtype_holds_integer (GT_INT64, G_MININT64));
  g_assert_false (gt_dtype_holds_integer (GT_UINT8, 256) || gt_dtype_holds_integer (GT_UINT64, -1));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/dtype/promotion", test_promotion);
  g_test_add_func ("/dtype/weak-promotion", test_weak_promotion);
  g_test_add_func ("/dtype/integer-ranges", test_integer_ranges);
  return g_test_run ();
}
