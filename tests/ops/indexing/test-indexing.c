#include "gtensor/base/threads.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#define TENSORS(...)                                                                               \
  ((GtTensors){ (GtTensor *[]){ __VA_ARGS__ }, G_N_ELEMENTS (((GtTensor *[]){ __VA_ARGS__ })) })
#define NO_TENSORS ((GtTensors){ NULL, 0 })

/* One of each size of element. */
static const GtDType dtypes[] = { GT_UINT8, GT_BFLOAT16, GT_FLOAT32, GT_INT64, GT_COMPLEX128 };

static double
at (const GtTensor *tensor, gint64 position)
{
  return tensor_at (tensor, gt_tensor_sizes (tensor), position);
}

static double *
elements_of (const GtTensor *tensor)
{
  double *elements = g_new0 (double, tensor->numel + 1);

  for (gint64 i = 0; i < tensor->numel; i++)
    elements[i] = at (tensor, i);
  return elements;
}

/* The random indices are below 8, so that is the size of the middle dimension. */
static void
check_middle_dim (GtDType dtype, gint64 outer, gint64 count, gint64 inner, gboolean picks_rows)
{
  GtInts sizes = GT_INTS (outer, count, inner);
  g_autoptr (GtTensor) self = tensor_random_strided (dtype, GT_INTS (outer, 8, inner));
  g_autoptr (GtTensor) index =
      tensor_random_strided (GT_INT64, picks_rows ? GT_INTS (count) : sizes);
  g_autoptr (GtTensor) source = tensor_random_strided (dtype, sizes);
  g_autoptr (GtTensor) picked =
      ok ((picks_rows ? gt_index_select : gt_gather) (self, 1, index, MUST));
  g_autoptr (GtTensor) written =
      ok (picks_rows ? gt_index_add (self, 1, index, source, MUST)
                     : gt_scatter (self, 1, index, source, GT_SCATTER_REDUCE_REPLACE, MUST));
  g_autofree double *expected = elements_of (self);

  assert_sizes (picked, sizes);
  for (gint64 i = 0; i < picked->numel; i++)
    {
      gint64 row = (gint64) at (index, picks_rows ? i / inner % count : i);
      gint64 place = (i / inner / count * 8 + row) * inner + i % inner;

      g_assert_cmpfloat (at (picked, i), ==, at (self, place));
      expected[place] = at (source, i) + (picks_rows ? expected[place] : 0);
    }
  assert_values (written, expected, self->numel);
}

static void
test_random_layouts (void)
{
  for (int round = 0; round < 300; round++)
    check_middle_dim (dtypes[round % G_N_ELEMENTS (dtypes)], g_test_rand_int_range (0, 4),
                      g_test_rand_int_range (0, 12), g_test_rand_int_range (0, 40),
                      g_test_rand_bit ());
}

static void
test_threads (void)
{
  gt_set_num_threads (3);
  for (int picks_rows = FALSE; picks_rows <= TRUE; picks_rows++)
    {
      check_middle_dim (GT_FLOAT32, 1, 3000, 17, picks_rows);
      check_middle_dim (GT_FLOAT32, 500, 100, 1, picks_rows);
      check_middle_dim (GT_INT64, 1, 6, 9001, picks_rows);
    }

  /* So large a vector is divided among the threads by index. */
  g_autoptr (GtTensor) zeros = ok (gt_zeros (GT_INTS (300000), GT_INT64, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) range = tensor_range (GT_INT64, GT_INTS (300000));
  g_autoptr (GtTensor) fifths = ok (gt_index (range, "::-5", NO_TENSORS, MUST));
  ok (gt_replace (&zeros, gt_index_add (zeros, 0, fifths, fifths, MUST)));
  for (gint64 i = 0; i < zeros->numel; i++)
    g_assert_cmpfloat (at (zeros, i), ==, i % 5 == 4 ? i : 0);
  gt_set_num_threads (0);
}

static void
test_masks (void)
{
  const gint64 lengths[] = { 0, 1, 7, 200, 16384, 70001 };

  for (gsize round = 0; round < G_N_ELEMENTS (lengths); round++)
    {
      g_autoptr (GtTensor) self =
          tensor_random_strided (dtypes[round % G_N_ELEMENTS (dtypes)], GT_INTS (lengths[round]));
      g_autoptr (GtTensor) mask = tensor_random_strided (GT_BOOL, GT_INTS (lengths[round]));
      g_autoptr (GtTensor) direct = ok (gt_index (self, "?", TENSORS (mask), MUST));
      g_autoptr (GtTensor) by_indices = ok (gt_index (self, "?, None", TENSORS (mask), MUST));
      g_autofree double *expected = elements_of (self);
      gsize n_selected = 0;

      for (gint64 i = 0; i < self->numel; i++)
        if (at (mask, i) != 0)
          expected[n_selected++] = expected[i];
      assert_values (direct, expected, n_selected);
      assert_values (by_indices, expected, n_selected);
    }
}

static void
put (GtTensor *self, const char *subscript, GtTensors tensors, GtTensor *values, gboolean adds)
{
  g_autoptr (GtTensor) result = ok (gt_index_put (self, subscript, tensors, values, adds, MUST));

  g_assert_true (result == self);
}

static void
test_overlap (void)
{
  g_autoptr (GtTensor) self = tensor_range (GT_INT64, GT_INTS (4));
  g_autoptr (GtTensor) head = ok (gt_index (self, ":-1", NO_TENSORS, MUST));
  g_autoptr (GtTensor) order = tensor_of (GT_INT8, GT_INTS (4), DOUBLES (1, 2, -1, 0));

  put (self, "1:", NO_TENSORS, head, TRUE);
  assert_values (self, DOUBLES (0, 1, 3, 5));
  put (self, "?", TENSORS (order), self, FALSE);
  assert_values (self, DOUBLES (5, 0, 1, 3));
  put (self, "::-1", NO_TENSORS, self, FALSE);
  assert_values (self, DOUBLES (3, 1, 0, 5));

  /* The first write would put the last index out of range. */
  g_autoptr (GtTensor) values = tensor_of (GT_INT64, GT_INTS (3), DOUBLES (70, 80, 90));
  g_autoptr (GtTensor) start = tensor_of (GT_INT64, GT_INTS (3), DOUBLES (2, 1, 0));
  put (self, ":3", NO_TENSORS, start, FALSE);
  put (self, "?", TENSORS (head), values, FALSE);
  assert_values (self, DOUBLES (90, 80, 70, 5));
}

static void
test_expanded_destination (void)
{
  g_autoptr (GtTensor) one = tensor_of (GT_FLOAT32, GT_INTS (1), DOUBLES (1));
  g_autoptr (GtTensor) expanded = ok (gt_expand (one, GT_INTS (3), MUST));
  g_autoptr (GtTensor) range = tensor_range (GT_INT64, GT_INTS (3));
  g_autoptr (GtTensor) seven = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (7));

  assert_fails (gt_index_put (expanded, ":", NO_TENSORS, range, FALSE, &error), NOT_WRITABLE,
                "share memory");
  assert_fails (gt_index_put (expanded, "?", TENSORS (range), range, FALSE, &error), NOT_WRITABLE,
                "share memory");
  put (expanded, "...", NO_TENSORS, seven, FALSE);
  assert_values (one, DOUBLES (7));
}

static void
test_failure_changes_nothing (void)
{
  g_autoptr (GtTensor) self = tensor_range (GT_INT8, GT_INTS (2, 2));
  g_autoptr (GtTensor) good = tensor_of (GT_INT64, GT_INTS (3), DOUBLES (0, 1, -2));
  g_autoptr (GtTensor) bad = tensor_of (GT_INT64, GT_INTS (3), DOUBLES (0, 1, -3));
  g_autoptr (GtTensor) huge = tensor_of (GT_UINT64, GT_INTS (1), DOUBLES (0x1p64));
  g_autoptr (GtTensor) half = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (0.5));
  g_autoptr (GtTensor) wide = ok (gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 128 }, MUST));

  assert_fails (gt_index_put (self, "0, ?", TENSORS (bad), good, FALSE, &error), INDEX,
                "index -3 is out of range for size 2");
  assert_fails (gt_index_put (self, "?, ?", TENSORS (good, bad), good, TRUE, &error), INDEX, "-3");
  assert_fails (gt_index_put (self, "?", TENSORS (huge), half, FALSE, &error), INDEX,
                "18446744073709551615");
  assert_fails (gt_index_put (self, "?", TENSORS (good), good, FALSE, &error), SHAPE,
                "[3] do not broadcast to [3, 2]");
  assert_fails (gt_index_put (self, "0", NO_TENSORS, half, TRUE, &error), DTYPE, "cannot go into");
  assert_fails (gt_index_put (self, "0", NO_TENSORS, wide, FALSE, &error), DTYPE,
                "128 does not fit");
  assert_values (self, DOUBLES (0, 1, 2, 3));
}

static void
test_bad_subscripts (void)
{
  const char *unreadable[] = { ",", "1 2", "1::2:3", "..", "-", "x", "1.5", "0,,", "\xff" };
  g_autoptr (GtTensor) self = tensor_range (GT_FLOAT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) pair = tensor_range (GT_INT32, GT_INTS (2));
  g_autoptr (GtTensor) triple = tensor_range (GT_INT32, GT_INTS (3));
  g_autoptr (GtTensor) mask = tensor_random (GT_BOOL, GT_INTS (3));
  g_autoptr (GString) axes = g_string_new ("");

  for (gsize i = 0; i < G_N_ELEMENTS (unreadable); i++)
    assert_fails (gt_index (self, unreadable[i], NO_TENSORS, &error), ARGUMENT, "cannot be read");
  assert_fails (gt_index (self, "?, ?", TENSORS (pair), &error), ARGUMENT,
                "2 question marks for 1");
  assert_fails (gt_index (self, "0", TENSORS (pair), &error), ARGUMENT, "0 question marks for 1");
  assert_fails (gt_index (self, "::0", NO_TENSORS, &error), ARGUMENT, "step");
  assert_fails (gt_index (self, "0, 0, 0", NO_TENSORS, &error), INDEX, "too many");
  assert_fails (gt_index (self, "..., ...", NO_TENSORS, &error), INDEX, "one ellipsis");
  assert_fails (gt_index (self, "-99999999999999999999", NO_TENSORS, &error), INDEX,
                "out of range");
  assert_fails (gt_index (self, "?", TENSORS (self), &error), DTYPE, "not float32");
  assert_fails (gt_index (self, "?", TENSORS (mask), &error), INDEX, "mask of sizes [3]");
  assert_fails (gt_index (self, "?, ?", TENSORS (pair, triple), &error), INDEX, "do not broadcast");

  for (int i = 0; i < 17; i++)
    g_string_append (axes, "None,");
  assert_fails (gt_index (self, axes->str, NO_TENSORS, &error), SHAPE, "rank 17");
  g_string_append (axes, axes->str);
  assert_fails (gt_index (self, axes->str, NO_TENSORS, &error), INDEX, "33 items");
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) self = tensor_range (GT_COMPLEX64, GT_INTS (2, 3));
  g_autoptr (GtTensor) empty = tensor_range (GT_FLOAT32, GT_INTS (0, 2));
  g_autoptr (GtTensor) vector = tensor_range (GT_INT64, GT_INTS (4));
  g_autoptr (GtTensor) matrix = tensor_range (GT_INT64, GT_INTS (2, 2));

  assert_fails (gt_index_select (empty, 0, vector, &error), INDEX,
                "index 0 is out of range for size 0");
  assert_fails (gt_index_select (empty, 1, vector, &error), INDEX, "index 2");
  assert_fails (gt_embedding (vector, self, &error), INDEX, "index 2");
  assert_fails (gt_embedding (vector, vector, &error), SHAPE, "not a matrix");
  assert_fails (gt_gather (self, 0, vector, &error), SHAPE, "do not suit");
  assert_fails (gt_gather (self, 1, matrix, &error), INDEX, "index 3");
  assert_fails (gt_scatter (self, 1, matrix, matrix, GT_SCATTER_REDUCE_MAX, &error), DTYPE,
                "no largest");
  assert_fails (gt_one_hot (vector, 3, GT_DTYPE_NONE, &error), INDEX, "index 3");
  assert_fails (gt_one_hot (vector, 0, GT_DTYPE_NONE, &error), INDEX, "index 0");
  assert_fails (gt_masked_fill (self, matrix, self, &error), DTYPE, "bools");
}

/* An expanded tensor has such indices without the memory. */
static void
test_indices_beyond_32_bits (void)
{
  g_autoptr (GtTensor) self = tensor_range (GT_INT8, GT_INTS (2));
  g_autoptr (GtTensor) index = tensor_of (GT_INT64, GT_INTS (2), DOUBLES (0x1p33, -0x1p33));

  ok (gt_replace (&self, gt_expand (self, GT_INTS ((gint64) 1 << 34, 2), MUST)));
  ok (gt_replace (&self, gt_index (self, "?, ::-1", TENSORS (index), MUST)));
  assert_values (self, DOUBLES (1, 0, 1, 0));
}

static void
test_into_self (void)
{
  g_autoptr (GtTensor) self = tensor_range (GT_FLOAT32, GT_INTS (3));
  g_autoptr (GtTensor) index = tensor_of (GT_INT64, GT_INTS (3), DOUBLES (2, 2, 1));
  GtArg args[] = { { .tensor = self }, { .integer = 0 }, { .tensor = index }, { .tensor = self } };
  GtArg result;

  ok (gt_op_invoke (&gt_op_index_add, args, self, &result, MUST));
  gt_unref (result.tensor);
  assert_values (self, DOUBLES (0, 3, 3));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/indexing/random-layouts", test_random_layouts);
  g_test_add_func ("/indexing/threads", test_threads);
  g_test_add_func ("/indexing/masks", test_masks);
  g_test_add_func ("/indexing/overlap", test_overlap);
  g_test_add_func ("/indexing/expanded-destination", test_expanded_destination);
  g_test_add_func ("/indexing/failure-changes-nothing", test_failure_changes_nothing);
  g_test_add_func ("/indexing/bad-subscripts", test_bad_subscripts);
  g_test_add_func ("/indexing/bad-arguments", test_bad_arguments);
  g_test_add_func ("/indexing/indices-beyond-32-bits", test_indices_beyond_32_bits);
  g_test_add_func ("/indexing/into-self", test_into_self);
  return g_test_run ();
}
