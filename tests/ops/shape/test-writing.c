/* Outputs, overlap, copies, legacy broadcasting and equality. */
#include "gtensor/ops/operators.h"
#include "gtensor/ops/value/equal.h"
#include "tests/support/support.h"

#include <math.h>

#define FLOATS(sizes, ...) tensor_of (GT_FLOAT32, sizes, DOUBLES (__VA_ARGS__))

static gboolean
run_into (const GtOp *op, GtTensor *a, GtTensor *b, gint64 axis, GtTensor *out, GError **error)
{
  GtArg result;
  gboolean has_worked = gt_op_invoke (
      op, (GtArg[]){ { .tensor = a }, { .tensor = b }, { .integer = axis } }, out, &result, error);

  g_assert_true (result.tensor == (has_worked ? out : NULL));
  gt_unref (result.tensor);
  return has_worked;
}

static gboolean
add_into (GtTensor *a, GtTensor *b, GtTensor *out, GError **error)
{
  return run_into (&gt_op_add, a, b, 0, out, error);
}

static GtTensor *
ones (GtInts sizes)
{
  return ok (gt_ones (sizes, GT_FLOAT32, GT_LAYOUT_STRIDED, MUST));
}

static GtTensor *
every (GtTensor *base, gint64 start, gint64 step, gint64 count)
{
  return ok (gt_as_strided (base, GT_INTS (count), GT_INTS (step), start, MUST));
}

static void
test_operand_output_is_not_resized (void)
{
  g_autoptr (GtTensor) a = FLOATS (GT_INTS (3), 1, 2, 3);
  g_autoptr (GtTensor) b = tensor_range (GT_FLOAT32, GT_INTS (2, 3));

  assert_fails (add_into (a, b, a, &error), SHAPE, "cannot replace an operand");
  assert_fails (run_into (&gt_op_mul, b, a, 0, a, &error), SHAPE, "cannot replace an operand");
  assert_values (a, DOUBLES (1, 2, 3));
  ok (add_into (a, b, b, MUST));
  assert_values (b, DOUBLES (1, 3, 5, 4, 6, 8));
}

static void
test_other_output_is_resized (void)
{
  g_autoptr (GtTensor) a = FLOATS (GT_INTS (2), 1, 2);
  g_autoptr (GtTensor) b = FLOATS (GT_INTS (2, 1), 10, 100);
  g_autoptr (GtTensor) view_of_a = gt_tensor_detach (a);
  g_autoptr (GtTensor) integers = tensor_range (GT_INT32, GT_INTS (1));

  assert_fails (add_into (a, b, integers, &error), DTYPE, "cannot go into");
  assert_sizes (integers, GT_INTS (1));
  ok (run_into (&gt_op_mul, a, b, 0, view_of_a, MUST));
  assert_sizes (view_of_a, GT_INTS (2, 2));
  assert_values (view_of_a, DOUBLES (10, 20, 100, 200));
  assert_values (a, DOUBLES (10, 20));
}

static void
test_shifted_overlap_reads_first (void)
{
  g_autoptr (GtTensor) a = tensor_range (GT_FLOAT32, GT_INTS (4));
  g_autoptr (GtTensor) tail = every (a, 1, 1, 3);
  g_autoptr (GtTensor) head = every (a, 0, 1, 3);

  ok (add_into (tail, head, tail, MUST));
  assert_values (a, DOUBLES (0, 1, 3, 5));
  gt_unref (ok (gt_copy (tail, head, MUST)));
  assert_values (a, DOUBLES (0, 0, 1, 3));
  gt_unref (ok (gt_copy_from (tail, a, MUST)));
  assert_values (tail, DOUBLES (0, 0, 1, 3));
}

static void
test_stepped_overlap_reads_first (void)
{
  g_autoptr (GtTensor) a = ones (GT_INTS (8));
  g_autoptr (GtTensor) later = every (a, 2, 2, 3);
  g_autoptr (GtTensor) earlier = every (a, 0, 2, 3);

  ok (add_into (later, earlier, later, MUST));
  assert_values (a, DOUBLES (1, 1, 2, 1, 2, 1, 2, 1));
}

static void
test_expanded_output_takes_only_fill (void)
{
  g_autoptr (GtTensor) base = ones (GT_INTS (1));
  g_autoptr (GtTensor) expanded = ok (gt_expand (base, GT_INTS (3), MUST));
  g_autoptr (GtTensor) seven = FLOATS (GT_NO_INTS, 7);

  assert_fails (add_into (expanded, seven, expanded, &error), NOT_WRITABLE, "share memory");
  assert_fails (gt_copy (expanded, seven, &error), NOT_WRITABLE, "share memory");
  assert_fails (gt_copy_from (expanded, seven, &error), NOT_WRITABLE, "share memory");
  assert_values (base, DOUBLES (1));
  gt_unref (ok (gt_fill (expanded, seven, MUST)));
  assert_values (base, DOUBLES (7));
}

static void
test_read_only_refuses_writes (void)
{
  static float memory[] = { 1, 2 };
  g_autoptr (GtStorage) storage =
      gt_storage_new_borrowed (memory, sizeof memory, GT_STORAGE_READ_ONLY, NULL, NULL);
  g_autoptr (GtTensor) tensor =
      ok (gt_tensor_new_on_storage (storage, GT_FLOAT32, GT_INTS (2), MUST));
  g_autoptr (GtTensor) number = tensor_range (GT_INT8, GT_NO_INTS);

  assert_fails (gt_zero (tensor, &error), NOT_WRITABLE, "read-only");
  assert_fails (gt_fill (tensor, number, &error), NOT_WRITABLE, "read-only");
  assert_fails (gt_copy (tensor, number, &error), NOT_WRITABLE, "read-only");
  assert_fails (gt_copy_from (tensor, number, &error), NOT_WRITABLE, "read-only");
  gt_unref (ok (gt_copy (tensor, tensor, MUST)));
  assert_values (tensor, DOUBLES (1, 2));
}

static void
test_copy_broadcasts_and_casts (void)
{
  for (int round = 0; round < 200; round++)
    {
      GtInts sizes = GT_INTS (round % 4, 3, 1 + round % 37);
      g_autoptr (GtTensor) to =
          tensor_random_strided (g_test_rand_int_range (GT_INT8, GT_N_DTYPES), sizes);
      g_autoptr (GtTensor) from =
          tensor_random_strided (g_test_rand_int_range (GT_BOOL, GT_N_DTYPES),
                                 GT_INTS (round % 2 ? 1 : 3, sizes.values[2]));

      gt_unref (ok (gt_copy (to, from, MUST)));
      for (gint64 i = 0; i < to->numel; i++)
        g_assert_cmpfloat (tensor_at (to, sizes, i), ==, tensor_at (from, sizes, i));
    }
}

static void
test_bad_sources (void)
{
  g_autoptr (GtTensor) bytes = tensor_range (GT_UINT8, GT_INTS (2));
  g_autoptr (GtTensor) matrix = ones (GT_INTS (1, 2));
  g_autoptr (GtTensor) large = ok (gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 256 }, MUST));

  assert_fails (gt_copy (bytes, matrix, &error), SHAPE, "[1, 2] do not broadcast to [2]");
  assert_fails (gt_fill (bytes, matrix, &error), SHAPE, "not one number");
  assert_fails (gt_fill (bytes, large, &error), DTYPE, "256 does not fit");
  assert_fails (gt_copy (bytes, large, &error), DTYPE, "256 does not fit");
  assert_values (bytes, DOUBLES (0, 1));
}

static void
test_copy_from_takes_sizes_and_dtype (void)
{
  g_autoptr (GtTensor) tensor = ones (GT_INTS (1));
  g_autoptr (GtTensor) view = gt_tensor_detach (tensor);
  g_autoptr (GtTensor) floats = FLOATS (GT_INTS (2, 1), 5, 6);
  g_autoptr (GtTensor) integers = tensor_range (GT_INT8, GT_INTS (3));

  gt_unref (ok (gt_copy_from (tensor, floats, MUST)));
  assert_sizes (tensor, GT_INTS (2, 1));
  assert_values (view, DOUBLES (5));
  gt_unref (ok (gt_stop_gradient (integers, tensor, MUST)));
  gt_unref (ok (gt_zero (integers, MUST)));
  g_assert_cmpint (tensor->dtype, ==, GT_INT8);
  assert_values (tensor, DOUBLES (0, 1, 2));
  assert_values (view, DOUBLES (5));
}

static void
test_stop_gradient_onto_itself (void)
{
  g_autoptr (GtTensor) tensor = tensor_range (GT_FLOAT32, GT_INTS (3));
  const GtStorage *storage = tensor->storage;
  gconstpointer data = gt_tensor_data (tensor);

  gt_unref (ok (gt_stop_gradient (tensor, tensor, MUST)));
  g_assert_true (tensor->storage == storage && gt_tensor_data (tensor) == data);
  g_assert_cmpuint (storage->version, ==, 0);
  assert_values (tensor, DOUBLES (0, 1, 2));
}

static void
test_legacy_lines_up_at_axis (void)
{
  g_autoptr (GtTensor) a = ok (gt_zeros (GT_INTS (2, 3), GT_FLOAT32, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) b = FLOATS (GT_INTS (2), 10, 20);
  g_autoptr (GtTensor) sum = ok (gt_legacy_add (a, b, 0, MUST));

  assert_values (sum, DOUBLES (10, 10, 10, 20, 20, 20));
  assert_fails (gt_legacy_add (a, b, -1, &error), SHAPE, "do not match [2, 3] from axis 1");
  assert_fails (gt_legacy_add (a, b, 2, &error), INDEX, "axis 2");
  assert_fails (gt_legacy_add (a, b, -2, &error), INDEX, "axis -2");
  assert_fails (gt_legacy_add (b, a, -1, &error), SHAPE, "more dimensions");
  assert_fails (run_into (&gt_op_legacy_add, a, b, 0, b, &error), ARGUMENT, "first operand");
  ok (run_into (&gt_op_legacy_mul, sum, b, 0, sum, MUST));
  assert_values (sum, DOUBLES (100, 100, 100, 400, 400, 400));
}

static void
test_legacy_ignores_only_outer_ones (void)
{
  g_autoptr (GtTensor) a = ones (GT_INTS (2, 3, 4, 5));
  g_autoptr (GtTensor) plane = tensor_range (GT_FLOAT32, GT_INTS (3, 4));
  g_autoptr (GtTensor) line = tensor_range (GT_FLOAT32, GT_INTS (1, 4, 1));
  g_autoptr (GtTensor) holed = ones (GT_INTS (3, 1, 5));
  g_autoptr (GtTensor) single = FLOATS (GT_INTS (1, 1, 1, 1, 1), 3);
  g_autoptr (GtTensor) by_plane = ok (gt_legacy_mul (a, plane, 1, MUST));
  g_autoptr (GtTensor) by_line = ok (gt_legacy_mul (a, line, 1, MUST));
  g_autoptr (GtTensor) by_single = ok (gt_legacy_mul (a, single, 9, MUST));

  assert_sizes (by_single, gt_tensor_sizes (a));
  for (gint64 i = 0; i < a->numel; i++)
    {
      gint64 place = i / 5;

      g_assert_cmpfloat (tensor_at (by_plane, gt_tensor_sizes (a), i), ==, place % 12);
      g_assert_cmpfloat (tensor_at (by_line, gt_tensor_sizes (a), i), ==, place % 4);
      g_assert_cmpfloat (tensor_at (by_single, gt_tensor_sizes (a), i), ==, 3);
    }
  assert_fails (gt_legacy_add (a, holed, 1, &error), SHAPE, "do not match");
}

static gboolean
are_equal (GtTensor *a, GtTensor *b)
{
  gboolean is_equal;

  ok (gt_tensor_equal (a, b, &is_equal, MUST));
  return is_equal;
}

static void
test_equal_needs_sizes_and_values (void)
{
  g_autoptr (GtTensor) floats = FLOATS (GT_INTS (2), -0.0, 1);
  g_autoptr (GtTensor) integers = tensor_range (GT_INT8, GT_INTS (2));
  g_autoptr (GtTensor) row = tensor_range (GT_FLOAT32, GT_INTS (1, 2));
  g_autoptr (GtTensor) not_a_number = FLOATS (GT_INTS (2), NAN, 1);
  g_autoptr (GtTensor) empty = ones (GT_INTS (0));
  g_autoptr (GtTensor) sparse = ok (gt_to_sparse_coo (integers, MUST));

  g_assert_true (are_equal (floats, integers) && are_equal (empty, empty)
                 && are_equal (sparse, floats));
  g_assert_false (are_equal (floats, row) || are_equal (floats, not_a_number)
                  || are_equal (not_a_number, not_a_number));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/writing/operand-output-is-not-resized", test_operand_output_is_not_resized);
  g_test_add_func ("/writing/other-output-is-resized", test_other_output_is_resized);
  g_test_add_func ("/writing/shifted-overlap-reads-first", test_shifted_overlap_reads_first);
  g_test_add_func ("/writing/stepped-overlap-reads-first", test_stepped_overlap_reads_first);
  g_test_add_func ("/writing/expanded-output-takes-only-fill",
                   test_expanded_output_takes_only_fill);
  g_test_add_func ("/writing/read-only-refuses-writes", test_read_only_refuses_writes);
  g_test_add_func ("/writing/copy-broadcasts-and-casts", test_copy_broadcasts_and_casts);
  g_test_add_func ("/writing/bad-sources", test_bad_sources);
  g_test_add_func ("/writing/copy-from-takes-sizes-and-dtype",
                   test_copy_from_takes_sizes_and_dtype);
  g_test_add_func ("/writing/stop-gradient-onto-itself", test_stop_gradient_onto_itself);
  g_test_add_func ("/writing/legacy-lines-up-at-axis", test_legacy_lines_up_at_axis);
  g_test_add_func ("/writing/legacy-ignores-only-outer-ones", test_legacy_ignores_only_outer_ones);
  g_test_add_func ("/writing/equal-needs-sizes-and-values", test_equal_needs_sizes_and_values);
  return g_test_run ();
}
