#include "gtensor/core/overlap.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

static void
assert_strides (const GtTensor *tensor, GtInts strides)
{
  g_assert_cmpmem (tensor->strides, tensor->rank * sizeof (gint64), strides.values,
                   strides.length * sizeof (gint64));
}

static void
test_scalar (void)
{
  g_autoptr (GtTensor) tensor = ok (gt_tensor_new (GT_FLOAT32, GT_NO_INTS, MUST));

  g_assert_cmpint (tensor->numel, ==, 1);
  g_assert_true (tensor->is_contiguous);
}

static void
test_views_share_storage (void)
{
  g_autoptr (GtTensor) tensor = tensor_range (GT_INT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) transposed = ok (gt_transpose (tensor, 0, 1, MUST));
  g_autoptr (GtTensor) reversed = ok (gt_as_strided (tensor, GT_INTS (3), GT_INTS (-2), 5, MUST));

  g_assert_cmpuint (gt_use_count (tensor->storage), ==, 3);
  g_assert_false (transposed->is_contiguous);
  assert_strides (transposed, GT_INTS (1, 3));
  g_clear_pointer (&tensor, gt_unref);
  assert_values (transposed, DOUBLES (0, 3, 1, 4, 2, 5));
  assert_values (reversed, DOUBLES (5, 3, 1));
}

static void
test_bad_geometry (void)
{
  g_autoptr (GtTensor) tensor = tensor_range (GT_FLOAT32, GT_INTS (6));
  static const gint64 many[GT_MAX_RANK + 1];

  assert_fails (gt_tensor_new (GT_BOOL, GT_INTS (2, -1), &error), SHAPE, "negative");
  assert_fails (gt_tensor_new (GT_BOOL, GT_INTS (G_MAXINT64, 0, 4), &error), SHAPE, "too large");
  assert_fails (gt_tensor_new (GT_BOOL, (GtInts){ many, G_N_ELEMENTS (many) }, &error), SHAPE,
                "rank 17");
  assert_fails (gt_as_strided (tensor, GT_INTS (4), GT_INTS (2), 0, &error), SHAPE,
                "leave the storage");
  assert_fails (gt_as_strided (tensor, GT_INTS (2), GT_INTS (-1), 0, &error), SHAPE,
                "leave the storage");
  assert_fails (gt_as_strided (tensor, GT_INTS (3), GT_INTS (G_MININT64), 0, &error), SHAPE,
                "leave the storage");
}

static void
test_reshape_keeps_order (void)
{
  static const gint64 shapes[][4] = {
    { 2, 3, 4, 1 }, { 6, 1, 2, 2 }, { 1, 24, 1, 1 }, { 4, 1, 3, 2 }, { 2, 2, 2, 3 }
  };

  for (int round = 0; round < 2000; round++)
    {
      GtInts from = { shapes[g_test_rand_int_range (0, G_N_ELEMENTS (shapes))], 4 };
      GtInts to = { shapes[g_test_rand_int_range (0, G_N_ELEMENTS (shapes))], 4 };
      g_autoptr (GtTensor) tensor = tensor_random_strided (GT_INT16, from);
      g_autoptr (GtTensor) reshaped = ok (gt_reshape (tensor, to, MUST));

      g_assert_true (from.values != to.values || reshaped->storage == tensor->storage);
      for (gint64 i = 0; i < tensor->numel; i++)
        g_assert_cmpfloat (tensor_at (reshaped, to, i), ==, tensor_at (tensor, from, i));
    }
}

static void
test_overlap (void)
{
  g_autoptr (GtTensor) tensor = tensor_range (GT_FLOAT32, GT_INTS (8));
  g_autoptr (GtTensor) twin = gt_tensor_detach (tensor);
  g_autoptr (GtTensor) head = ok (gt_narrow (tensor, 0, 0, 4, MUST));
  g_autoptr (GtTensor) tail = ok (gt_narrow (tensor, 0, 4, 4, MUST));
  g_autoptr (GtTensor) windows =
      ok (gt_as_strided (tensor, GT_INTS (3, 2), GT_INTS (1, 1), 0, MUST));
  g_autoptr (GtTensor) woven = ok (gt_as_strided (tensor, GT_INTS (3, 2), GT_INTS (2, 3), 0, MUST));

  g_assert_cmpint (gt_tensor_get_overlap (tensor, twin), ==, GT_OVERLAP_EXACT);
  g_assert_cmpint (gt_tensor_get_overlap (head, tail), ==, GT_OVERLAP_NONE);
  g_assert_cmpint (gt_tensor_get_overlap (tensor, tail), ==, GT_OVERLAP_POSSIBLE);
  assert_fails (gt_tensor_check_no_self_overlap (windows, &error), NOT_WRITABLE, "share memory");
  g_assert_true (gt_tensor_check_no_self_overlap (woven, NULL));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/tensor/scalar", test_scalar);
  g_test_add_func ("/tensor/views-share-storage", test_views_share_storage);
  g_test_add_func ("/tensor/bad-geometry", test_bad_geometry);
  g_test_add_func ("/tensor/reshape-keeps-order", test_reshape_keeps_order);
  g_test_add_func ("/tensor/overlap", test_overlap);
  return g_test_run ();
}
