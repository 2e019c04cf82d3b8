#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

static const GtDType dtypes[] = { GT_UINT8, GT_FLOAT16, GT_FLOAT32, GT_INT64, GT_COMPLEX128 };

static GtTensor *
random_matrix (int min_size)
{
  GtDType dtype = dtypes[g_test_rand_int_range (0, G_N_ELEMENTS (dtypes))];

  return tensor_random_strided (
      dtype, GT_INTS (g_test_rand_int_range (min_size, 6), g_test_rand_int_range (min_size, 20)));
}

static double
at (const GtTensor *matrix, gint64 row, gint64 column)
{
  return tensor_at (matrix, gt_tensor_sizes (matrix), row * matrix->sizes[1] + column);
}

/* Takes the matrix that @call gives, whose element at row r and column c must be @expected. */
#define assert_matrix(call, rows, columns, expected)                                               \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (GtTensor) result = ok (call);                                                       \
                                                                                                   \
    assert_sizes (result, GT_INTS (rows, columns));                                                \
    for (gint64 r = 0; r < (rows); r++)                                                            \
      for (gint64 c = 0; c < (columns); c++)                                                       \
        g_assert_cmpfloat (at (result, r, c), ==, expected);                                       \
  }                                                                                                \
  G_STMT_END

static gint64
modulo (gint64 value, gint64 size)
{
  return (value % size + size) % size;
}

static void
test_random_layouts (void)
{
  for (int round = 0; round < 100; round++)
    {
      g_autoptr (GtTensor) m = random_matrix (0);
      g_autoptr (GtTensor) two = tensor_of (GT_INT32, GT_NO_INTS, DOUBLES (2));
      gint64 rows = m->sizes[0];
      gint64 columns = m->sizes[1];
      gint64 k = g_test_rand_int_range (-7, 8);

      assert_matrix (gt_flip (m, GT_NO_INTS, MUST), rows, columns,
                     at (m, rows - 1 - r, columns - 1 - c));
      assert_matrix (gt_roll (m, GT_INTS (k, 3), GT_INTS (0, 1), MUST), rows, columns,
                     at (m, modulo (r - k, rows), modulo (c - 3, columns)));
      assert_matrix (gt_tile (m, GT_INTS (2, 3), MUST), 2 * rows, 3 * columns,
                     at (m, r % rows, c % columns));
      assert_matrix (gt_repeat_interleave (m, two, 1, MUST), rows, 2 * columns, at (m, r, c / 2));
      assert_matrix (gt_cat ((GtTensors){ (GtTensor *[]){ m, m }, 2 }, 1, MUST), rows, 2 * columns,
                     at (m, r, c % columns));
      assert_matrix (gt_tril (m, k, MUST), rows, columns, c - r <= k ? at (m, r, c) : 0);
      assert_matrix (gt_triu (m, k, MUST), rows, columns, c - r >= k ? at (m, r, c) : 0);
      assert_matrix (gt_eye (rows, columns, k, m->dtype, MUST), rows, columns, c - r == k);
    }
}

static gint64
padded_index (gint64 index, gint64 size, GtPadMode mode)
{
  if (mode == GT_PAD_MODE_CIRCULAR)
    return modulo (index, size);
  if (mode != GT_PAD_MODE_REFLECT || size == 1)
    return CLAMP (index, 0, size - 1);
  return size - 1 - ABS (modulo (index, 2 * size - 2) - (size - 1));
}

static void
test_pad (void)
{
  for (int round = 0; round < 100; round++)
    {
      g_autoptr (GtTensor) m = random_matrix (1);
      GtPadMode mode = (GtPadMode) (round % 4);
      gint64 left = g_test_rand_int_range (0, 25);
      gint64 below = g_test_rand_int_range (0, 25);
      gint64 rows = m->sizes[0];

      assert_matrix (
          gt_pad (m, GT_INTS (left, 0, 0, below), mode, NULL, MUST), rows + below,
          m->sizes[1] + left,
          mode == GT_PAD_MODE_CONSTANT && (r >= rows || c < left)
              ? 0
              : at (m, padded_index (r, rows, mode), padded_index (c - left, m->sizes[1], mode)));
    }
}

static void
test_pieces_join_again (void)
{
  for (int round = 0; round < 30; round++)
    {
      g_autoptr (GtTensor) m = random_matrix (1);
      g_autoptr (GPtrArray) chunks = ok (gt_split (m, GT_INTS (3), 1, MUST));
      g_autoptr (GPtrArray) lines = ok (gt_unstack (m, 0, MUST));

      assert_matrix (gt_cat ((GtTensors){ (GtTensor **) chunks->pdata, chunks->len }, 1, MUST),
                     m->sizes[0], m->sizes[1], at (m, r, c));
      assert_matrix (gt_stack ((GtTensors){ (GtTensor **) lines->pdata, lines->len }, 1, MUST),
                     m->sizes[1], m->sizes[0], at (m, c, r));
    }
}

static void
test_uneven_repeats (void)
{
  g_autoptr (GtTensor) range = tensor_range (GT_FLOAT32, GT_INTS (4));
  g_autoptr (GtTensor) counts = tensor_of (GT_UINT8, GT_INTS (4), DOUBLES (0, 6, 1, 0));
  g_autoptr (GtTensor) result = ok (gt_repeat_interleave (range, counts, 0, MUST));

  assert_values (result, DOUBLES (1, 1, 1, 1, 1, 1, 2));
}

static void
test_extreme_arguments (void)
{
  g_autoptr (GtTensor) m = tensor_range (GT_INT32, GT_INTS (2, 3));

  assert_matrix (gt_slice_dim (m, 1, G_MAXINT64, G_MININT64, G_MININT64, MUST), 2, 1, 3 * r + 2);
  /* 2^63 is 1 less than a multiple of 3. */
  assert_matrix (gt_roll (m, GT_INTS (G_MININT64), GT_INTS (1), MUST), 2, 3, 3 * r + (c + 2) % 3);
  assert_matrix (gt_tril (m, G_MAXINT64, MUST), 2, 3, 3 * r + c);
  assert_matrix (gt_eye (2, 3, G_MININT64, GT_BOOL, MUST), 2, 3, 0);
  assert_fails (gt_tile (m, GT_INTS (G_MAXINT64), &error), SHAPE, "too large");
  assert_fails (gt_pad (m, GT_INTS (G_MAXINT64, 1), GT_PAD_MODE_CONSTANT, NULL, &error), SHAPE,
                "too large");
  assert_fails (gt_pad (m, GT_INTS (G_MININT64, G_MININT64), GT_PAD_MODE_CONSTANT, NULL, &error),
                SHAPE, "crop more");

  ok (gt_replace (&m, gt_expand (m, GT_INTS ((gint64) 1 << 40, 2, 3), MUST)));
  assert_fails (gt_unstack (m, 0, &error), SHAPE, "above the limit");
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) m = tensor_range (GT_INT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) counts = tensor_of (GT_INT32, GT_INTS (2), DOUBLES (1, -1));
  GtTensors unequal = { (GtTensor *[]){ m, counts }, 2 };

  assert_fails (gt_cat (unequal, 0, &error), SHAPE, "[2, 3] and [2] cannot be joined");
  assert_fails (gt_stack ((GtTensors){ NULL, 0 }, 0, &error), ARGUMENT, "missing");
  assert_fails (gt_broadcast_tensors (unequal, &error), SHAPE, "do not broadcast");
  assert_fails (gt_meshgrid (unequal, GT_GRID_ORDER_IJ, &error), SHAPE, "not a vector");
  assert_fails (gt_split (m, GT_INTS (0), 1, &error), SHAPE, "cannot be split");
  assert_fails (gt_split (m, GT_INTS (4, -1), 1, &error), SHAPE, "cannot be split");
  assert_fails (gt_roll (m, GT_INTS (1, 2), GT_INTS (0), &error), ARGUMENT, "differ in length");
  assert_fails (gt_tile (m, GT_INTS (-1), &error), ARGUMENT, "-1 times");
  assert_fails (gt_repeat_interleave (m, counts, 0, &error), ARGUMENT, "-1 times");
  assert_fails (gt_repeat_interleave (m, counts, 1, &error), SHAPE, "do not suit");
  assert_fails (gt_pad (m, GT_INTS (1), GT_PAD_MODE_CONSTANT, NULL, &error), ARGUMENT, "not pairs");
  assert_fails (gt_pad (m, GT_INTS (1, 1), GT_PAD_MODE_REFLECT, m, &error), ARGUMENT, "constant");
  assert_fails (gt_pad (m, GT_INTS (-3, 1), GT_PAD_MODE_CIRCULAR, NULL, &error), SHAPE,
                "no element");
  assert_fails (gt_squeeze (m, GT_INTS (0), &error), SHAPE, "not of size 1");
  assert_fails (gt_flatten (m, 1, 0, &error), ARGUMENT, "comes after");
  assert_fails (gt_movedim (m, GT_INTS (0, 1), GT_INTS (1, 1), &error), ARGUMENT, "twice");
  assert_fails (gt_select (m, 0, 2, &error), INDEX, "index 2");
  assert_fails (gt_diagonal (m, 0, 1, -1, &error), ARGUMENT, "twice");
  assert_fails (gt_view_dtype (m, GT_INT64, &error), SHAPE, "does not divide");
  assert_fails (gt_view_dtype (m, GT_BOOL, &error), DTYPE, "bool");
  assert_fails (gt_tril (counts, 0, &error), SHAPE, "no matrix");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/manipulation/random-layouts", test_random_layouts);
  g_test_add_func ("/manipulation/pad", test_pad);
  g_test_add_func ("/manipulation/pieces-join-again", test_pieces_join_again);
  g_test_add_func ("/manipulation/uneven-repeats", test_uneven_repeats);
  g_test_add_func ("/manipulation/extreme-arguments", test_extreme_arguments);
  g_test_add_func ("/manipulation/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
