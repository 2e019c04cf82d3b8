/* Sparse operators against plain loops over the dense values. */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/value/equal.h"
#include "tests/support/support.h"

#define INDICES(sizes, ...) tensor_of (GT_INT64, sizes, DOUBLES (__VA_ARGS__))

static double
element (const GtTensor *tensor, gint64 position)
{
  return tensor_at (tensor, gt_tensor_sizes (tensor), position);
}

/* Unordered, with duplicates, on parts in random layouts. Its elements go to @expected. */
static GtTensor *
random_coo (GtDType dtype, GtInts sizes, int sparse_dim, gint64 nnz, double **expected)
{
  GtShape block = { .rank = 1, .sizes = { gt_ints_product (sizes) > 0 ? nnz : 0 } };
  for (gsize d = sparse_dim; d < sizes.length; d++)
    block.sizes[block.rank++] = sizes.values[d];

  nnz = block.sizes[0];
  g_autoptr (GtTensor) indices = tensor_random_strided (GT_INT64, GT_INTS (sparse_dim, nnz));
  g_autoptr (GtTensor) values = tensor_random_strided (dtype, gt_shape_sizes (&block));
  gint64 block_size = values->numel / MAX (nnz, 1);

  *expected = g_new0 (double, gt_ints_product (sizes) + 1);
  for (gint64 i = 0; i < nnz; i++)
    {
      gint64 key = 0;

      for (int d = 0; d < sparse_dim; d++)
        {
          gint64 index = g_test_rand_int_range (0, sizes.values[d]);

          ((gint64 *) gt_tensor_data (indices))[d * indices->strides[0] + i * indices->strides[1]] =
              index;
          key = key * sizes.values[d] + index;
        }
      for (gint64 j = 0; j < block_size; j++)
        (*expected)[key * block_size + j] += element (values, i * block_size + j);
    }
  return ok (gt_sparse_new_coo (indices, values, sizes, MUST));
}

static void
assert_dense (GtTensor *tensor, const double *expected, gsize n_expected)
{
  g_autoptr (GtTensor) dense = ok (gt_to_dense (tensor, MUST));

  assert_values (dense, expected, n_expected);
}

/* Takes both. */
static void
assert_same (GtTensor *actual, GtTensor *expected)
{
  g_autoptr (GtTensor) dense = ok (gt_to_dense (actual, MUST));

  assert_sizes (dense, gt_tensor_sizes (expected));
  g_assert_cmpint (dense->dtype, ==, expected->dtype);
  for (gint64 i = 0; i < dense->numel; i++)
    g_assert_cmpfloat (element (dense, i), ==, element (expected, i));
  gt_unref (actual);
  gt_unref (expected);
}

#define assert_like_dense(op, ...)                                                                 \
  assert_same (ok (op (sparse, __VA_ARGS__)), ok (op (dense, __VA_ARGS__)))

static void
check_operators (GtTensor *sparse, const double *expected)
{
  g_autoptr (GtTensor) dense = ok (gt_to_dense (sparse, MUST));
  g_autoptr (GtTensor) coalesced = ok (gt_coalesce (sparse, MUST));
  g_autoptr (GtTensor) found = ok (gt_to_sparse_coo (dense, MUST));
  g_autoptr (GtTensor) two = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (2));
  gboolean is_coalesced = FALSE, is_equal = FALSE;

  assert_values (dense, expected, sparse->numel);
  assert_dense (coalesced, expected, sparse->numel);
  ok (gt_sparse_check_order (coalesced, &is_coalesced, MUST)
      && gt_tensor_equal (sparse, found, &is_equal, MUST));
  g_assert_true (is_coalesced && is_equal);

  assert_like_dense (gt_clone, MUST);
  assert_like_dense (gt_neg, MUST);
  assert_like_dense (gt_cast, GT_BOOL, MUST);
  assert_like_dense (gt_mul, two, MUST);
  assert_like_dense (gt_div, two, MUST);
  assert_like_dense (gt_add, dense, MUST);
  assert_like_dense (gt_sum, GT_NO_INTS, FALSE, MUST);
  assert_same (ok (gt_add (sparse, found, MUST)), ok (gt_add (dense, dense, MUST)));
  assert_same (ok (gt_sub (coalesced, sparse, MUST)), ok (gt_sub (dense, dense, MUST)));
  for (int d = 0; d < sparse->rank; d++)
    {
      assert_like_dense (gt_transpose, 0, d, MUST);
      assert_like_dense (gt_sum, GT_INTS (d), d % 2, MUST);
    }
}

static void
test_operators_match_dense (void)
{
  static const GtDType dtypes[] = { GT_INT16, GT_UINT64, GT_FLOAT16, GT_FLOAT32, GT_COMPLEX128 };

  for (int round = 0; round < 300; round++)
    {
      GtShape shape = { .rank = round % 4 };
      for (int d = 0; d < shape.rank; d++)
        shape.sizes[d] = g_test_rand_int_range (0, shape.rank == 2 && round % 3 == 0 ? 70 : 6);

      g_autofree double *expected = NULL;
      GtDType dtype = dtypes[round % G_N_ELEMENTS (dtypes)];
      int sparse_dim = dtype == GT_FLOAT16 ? shape.rank : g_test_rand_int_range (0, shape.rank + 1);
      g_autoptr (GtTensor) coo = random_coo (dtype, gt_shape_sizes (&shape), sparse_dim,
                                             g_test_rand_int_range (0, 25), &expected);

      check_operators (coo, expected);
      if (shape.rank == 2)
        {
          g_autoptr (GtTensor) csr = ok (gt_to_sparse_csr (coo, MUST));

          check_operators (csr, expected);
        }
    }
}

static void
check_product (GtTensor *matrix, const double *elements, GtTensor *dense)
{
  gint64 depth = matrix->sizes[1], width = dense->sizes[2];
  g_autoptr (GtTensor) product = ok (gt_matmul (matrix, dense, MUST));
  g_autoptr (GtTensor) left = ok (gt_transpose (dense, 1, 2, MUST));
  g_autoptr (GtTensor) right = ok (gt_transpose (matrix, 0, 1, MUST));
  g_autoptr (GtTensor) mirrored = ok (gt_matmul (left, right, MUST));

  assert_sizes (product, GT_INTS (dense->sizes[0], matrix->sizes[0], width));
  for (gint64 i = 0; i < product->numel; i++)
    {
      gint64 batch = i / width / matrix->sizes[0], row = i / width % matrix->sizes[0];
      double sum = 0;

      for (gint64 k = 0; k < depth; k++)
        if (elements[row * depth + k] != 0)
          sum +=
              elements[row * depth + k] * element (dense, (batch * depth + k) * width + i % width);
      g_assert_cmpfloat (element (product, i), ==, matrix->dtype == GT_BOOL ? sum != 0 : sum);
    }
  assert_same (ok (gt_transpose (mirrored, 1, 2, MUST)), g_steal_pointer (&product));
}

/* Every mixture of whole and partial panels, for the widest vectors too. */
static void
test_products_at_every_width (void)
{
  static const GtDType dtypes[] = { GT_FLOAT32, GT_FLOAT64, GT_BOOL, GT_INT32, GT_COMPLEX64 };

  for (gint64 width = 0; width < 280; width += width < 36 ? 1 : 13)
    for (gsize i = 0; i < G_N_ELEMENTS (dtypes); i++)
      {
        GtInts sizes = GT_INTS (g_test_rand_int_range (0, 6), g_test_rand_int_range (0, 12));
        g_autofree double *elements = NULL;
        g_autoptr (GtTensor) coo = random_coo (dtypes[i], sizes, 2, 30, &elements);
        g_autoptr (GtTensor) sorted = ok (gt_coalesce (coo, MUST));
        g_autoptr (GtTensor) csr = ok (gt_to_sparse_csr (coo, MUST));
        g_autoptr (GtTensor) dense =
            tensor_random_strided (dtypes[i], GT_INTS (1 + width % 2, sizes.values[1], width));

        check_product (coo, elements, dense);
        check_product (sorted, elements, dense);
        check_product (csr, elements, dense);
      }
}

static void
test_threads_cover_every_row (void)
{
  g_autofree double *elements = NULL;
  g_autoptr (GtTensor) coo = random_coo (GT_FLOAT32, GT_INTS (300, 200), 2, 9000, &elements);
  g_autoptr (GtTensor) csr = ok (gt_to_sparse_csr (coo, MUST));
  g_autoptr (GtTensor) dense = tensor_random (GT_FLOAT32, GT_INTS (1, 200, 100));

  gt_set_num_threads (3);
  check_product (csr, elements, dense);
  gt_set_num_threads (0);
}

/* Takes @result. */
static void
assert_total (GtTensor *result, gint64 position, double expected)
{
  g_autoptr (GtTensor) dense = ok (gt_to_dense (result, MUST));

  g_assert_cmpfloat (element (dense, position), ==, expected);
  gt_unref (result);
}

static GtTensor *
repeated (GtDType dtype, double value, GtInts sizes)
{
  g_autoptr (GtTensor) one = tensor_of (dtype, GT_NO_INTS, &value, 1);

  return ok (gt_expand (one, sizes, MUST));
}

/* In single precision, 2²⁴ + 1 is 2²⁴. So after a first term of that size, every 1 would be lost.
 */
static void
test_long_sums_keep_growing (void)
{
  static const GtDType dtypes[] = { GT_FLOAT32, GT_COMPLEX64, GT_BFLOAT16 };
  const gint64 count = (1 << 17) + 1024;
  const double total = (1 << 24) + (1 << 17);

  for (gsize i = 0; i < G_N_ELEMENTS (dtypes); i++)
    for (gint64 size = 3; size < 2000; size *= 600)
      {
        g_autofree double *terms = g_new0 (double, count);
        terms[0] = 1 << 24;
        for (gint64 k = 1024; k < count; k++)
          terms[k] = 1;

        g_autoptr (GtTensor) values = tensor_of (dtypes[i], GT_INTS (count), terms, count);
        g_autoptr (GtTensor) indices = repeated (GT_INT64, 1, GT_INTS (2, count));
        g_autoptr (GtTensor) ones = repeated (dtypes[i], 1, GT_INTS (size, size / 9 + 1));
        g_autoptr (GtTensor) coo =
            ok (gt_sparse_new_coo (indices, values, GT_INTS (size, size), MUST));

        assert_total (ok (gt_to_dense (coo, MUST)), size + 1, total);
        assert_total (ok (gt_coalesce (coo, MUST)), size + 1, total);
        assert_total (ok (gt_to_sparse_csr (coo, MUST)), size + 1, total);
        assert_total (ok (gt_add (coo, coo, MUST)), size + 1, 2 * total);
        assert_total (ok (gt_sum (coo, GT_INTS (0), FALSE, MUST)), 1, total);
        assert_total (ok (gt_matmul (coo, ones, MUST)), 2 * ones->sizes[1] - 1, total);
      }
}

typedef struct
{
  GtTensor *pointers;
  GtTensor *columns;
  GtTensor *values;
  GtTensor *csr;
} Example;

static void
example_clear (Example *example)
{
  gt_unref (example->pointers);
  gt_unref (example->columns);
  gt_unref (example->values);
  gt_unref (example->csr);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Example, example_clear)

/* The matrix [[2, 0, 1], [0, 3, 0]]. */
static Example
example_new (void)
{
  Example example = { INDICES (GT_INTS (3), 0, 2, 3), INDICES (GT_INTS (3), 2, 0, 1),
                      tensor_of (GT_FLOAT32, GT_INTS (3), DOUBLES (1, 2, 3)) };

  example.csr = ok (
      gt_sparse_new_csr (example.pointers, example.columns, example.values, GT_INTS (2, 3), MUST));
  return example;
}

static void
test_bad_parts_fail_at_once (void)
{
  g_auto (Example) e = example_new ();
  g_autoptr (GtTensor) indices = INDICES (GT_INTS (1, 3), 0, 4, -1);
  g_autoptr (GtTensor) falling = INDICES (GT_INTS (4), 0, 2, 1, 3);
  g_autoptr (GtTensor) late = INDICES (GT_INTS (3), 1, 2, 3);
  g_autoptr (GtTensor) short_of_end = INDICES (GT_INTS (3), 0, 1, 2);

  assert_fails (gt_sparse_new_coo (indices, e.values, GT_INTS (4), &error), INDEX,
                "index 4 of entry 1");
  assert_fails (gt_sparse_new_coo (indices, e.values, GT_INTS (5), &error), INDEX, "index -1");
  assert_fails (gt_sparse_new_coo (indices, e.values, GT_NO_INTS, &error), SHAPE, "too many");
  assert_fails (gt_sparse_new_coo (indices, e.values, GT_INTS (5, 2), &error), SHAPE,
                "3 entries of sizes [2]");
  assert_fails (gt_sparse_new_coo (e.columns, e.values, GT_INTS (5), &error), SHAPE, "rank 2");
  assert_fails (gt_sparse_new_coo (e.values, e.values, GT_INTS (5), &error), DTYPE, "int64");
  assert_fails (gt_sparse_new_coo (indices, e.csr, GT_INTS (5), &error), LAYOUT, "to_dense");
  assert_fails (gt_sparse_new_csr (falling, e.columns, e.values, GT_INTS (3, 3), &error), INDEX,
                "row pointer 2 is 1");
  assert_fails (gt_sparse_new_csr (late, e.columns, e.values, GT_INTS (2, 3), &error), INDEX,
                "from 1 to 3");
  assert_fails (gt_sparse_new_csr (short_of_end, e.columns, e.values, GT_INTS (2, 3), &error),
                INDEX, "from 0 to 2");
  assert_fails (gt_sparse_new_csr (e.pointers, e.columns, e.values, GT_INTS (2, 2), &error), INDEX,
                "index 2");
  assert_fails (gt_sparse_new_csr (e.pointers, e.columns, e.values, GT_INTS (3, 3), &error), SHAPE,
                "4 row pointers");
  assert_fails (gt_sparse_new_csr (e.pointers, e.columns, e.values, GT_INTS (2), &error), SHAPE,
                "rank 2");
}

static void
test_parts_are_shared_but_keep_their_sizes (void)
{
  g_auto (Example) e = example_new ();

  ok (gt_tensor_resize (e.values, GT_INTS (100000), MUST)
      && gt_tensor_resize (e.columns, GT_INTS (0), MUST)
      && gt_tensor_set_data (e.pointers, e.values, MUST));
  ((float *) gt_tensor_data (e.values))[2] = 9;
  assert_dense (e.csr, DOUBLES (2, 0, 1, 0, 9, 0));
}

static void
assert_readers_fail (GtTensor *sparse)
{
  for (gint64 width = 1; width < 200; width *= 3)
    {
      g_autoptr (GtTensor) dense = tensor_random (GT_FLOAT32, GT_INTS (3, width));

      assert_fails (gt_matmul (sparse, dense, &error), INDEX, "matmul");
    }
  assert_fails (gt_to_dense (sparse, &error), INDEX, "to_dense");
  assert_fails (gt_coalesce (sparse, &error), INDEX, "coalesce");
  assert_fails (gt_transpose (sparse, 0, 1, &error), INDEX, "transpose");
  assert_fails (gt_add (sparse, sparse, &error), INDEX, "add");
  assert_fails (gt_sum (sparse, GT_INTS (0), FALSE, &error), INDEX, "sum");
}

static void
test_changed_indices_fail_when_read (void)
{
  static const gint64 invalid[] = { -1, 4, G_MAXINT64, G_MININT64 };
  g_auto (Example) e = example_new ();
  g_autoptr (GtTensor) coo = ok (gt_to_sparse_coo (e.csr, MUST));
  GtTensor *parts[] = { e.pointers, e.columns, coo->parts[GT_SPARSE_INDICES] };

  for (gsize p = 0; p < G_N_ELEMENTS (parts); p++)
    for (gint64 i = 0; i < parts[p]->numel * (gint64) G_N_ELEMENTS (invalid); i++)
      {
        gint64 *index = (gint64 *) gt_tensor_data (parts[p]) + i / G_N_ELEMENTS (invalid);
        gint64 valid = *index;

        *index = invalid[i % G_N_ELEMENTS (invalid)];
        assert_readers_fail (p < 2 ? e.csr : coo);
        *index = valid;
      }
}

static void
test_coo_only_grows (void)
{
  g_autoptr (GtTensor) indices = INDICES (GT_INTS (1, 1), 1);
  g_autoptr (GtTensor) values = tensor_of (GT_FLOAT32, GT_INTS (1, 2), DOUBLES (4, 5));
  g_autoptr (GtTensor) coo = ok (gt_sparse_new_coo (indices, values, GT_INTS (2, 2), MUST));

  assert_fails (gt_sparse_resize (coo, GT_INTS (9, 1), &error), SHAPE, "neither shrink");
  assert_fails (gt_sparse_resize (coo, GT_INTS (2, 2, 1), &error), SHAPE, "rank");
  ok (gt_sparse_resize (coo, GT_INTS (3, 2), MUST));
  g_assert_true (coo->parts[GT_SPARSE_VALUES]->storage == values->storage);
  ok (gt_sparse_resize (coo, GT_INTS (3, 3), MUST));
  assert_dense (coo, DOUBLES (0, 0, 0, 4, 5, 0, 0, 0, 0));

  gt_unref (ok (gt_zero (coo, MUST)));
  ok (gt_sparse_resize (coo, GT_INTS (1, 3), MUST) && gt_sparse_resize (coo, GT_INTS (2), MUST));
  assert_dense (coo, DOUBLES (0, 0));
}

static void
test_csr_gains_and_loses_rows (void)
{
  g_auto (Example) e = example_new ();

  assert_fails (gt_sparse_resize (e.csr, GT_INTS (2, 2), &error), SHAPE, "lose columns");
  assert_fails (gt_sparse_resize (e.csr, GT_INTS (6), &error), SHAPE, "rank 2");
  ok (gt_sparse_resize (e.csr, GT_INTS (1, 4), MUST));
  g_assert_cmpint (gt_sparse_nnz (e.csr), ==, 2);
  ok (gt_sparse_resize (e.csr, GT_INTS (2, 4), MUST));
  assert_dense (e.csr, DOUBLES (2, 0, 1, 0, 0, 0, 0, 0));
  assert_values (e.pointers, DOUBLES (0, 2, 3));
}

static void
test_sparse_outputs (void)
{
  g_auto (Example) e = example_new ();
  g_autoptr (GtTensor) coo = ok (gt_empty (GT_INTS (7), GT_INT8, GT_LAYOUT_SPARSE_COO, MUST));
  g_autoptr (GtTensor) dense = tensor_range (GT_INT32, GT_INTS (2, 3));
  GtArg result;

  ok (gt_op_invoke (&gt_op_add, (GtArg[]){ { .tensor = e.csr }, { .tensor = e.csr } }, e.csr,
                    &result, MUST));
  gt_unref (result.tensor);
  assert_dense (e.csr, DOUBLES (4, 0, 2, 0, 6, 0));
  assert_values (e.values, DOUBLES (1, 2, 3));

  assert_fails (gt_copy (coo, e.csr, &error), SHAPE, "[7]");
  assert_fails (gt_copy (e.csr, dense, &error), LAYOUT, "dense result");
  gt_unref (ok (gt_copy_from (coo, e.csr, MUST)));
  g_assert_true (coo->kind == GT_TENSOR_COO && coo->dtype == GT_FLOAT32);
  gt_unref (ok (gt_copy (dense, coo, MUST)));
  assert_values (dense, DOUBLES (4, 0, 2, 0, 6, 0));
}

static void
test_nothing_is_made_dense_unasked (void)
{
  g_autoptr (GtTensor) indices = INDICES (GT_INTS (2, 3), 99999999, 0, 99999999, 5, 7, 5);
  g_autoptr (GtTensor) values = tensor_of (GT_FLOAT32, GT_INTS (3), DOUBLES (1, 2, 4));
  g_autoptr (GtTensor) huge =
      ok (gt_sparse_new_coo (indices, values, GT_INTS (100000000, 100000000), MUST));
  g_autoptr (GtTensor) doubled = ok (gt_add (huge, huge, MUST));
  g_autoptr (GtTensor) one = tensor_of (GT_FLOAT32, GT_NO_INTS, DOUBLES (1));

  assert_values (doubled->parts[GT_SPARSE_VALUES], DOUBLES (4, 10));
  assert_fails (gt_relu (huge, &error), LAYOUT, "to_dense");
  assert_fails (gt_add (huge, one, &error), SHAPE, "to_dense");
  assert_fails (gt_mul (huge, values, &error), LAYOUT, "one number");
  assert_fails (gt_div (one, huge, &error), LAYOUT, "one number");
  assert_fails (gt_matmul (huge, huge, &error), LAYOUT, "only one");
  assert_fails (gt_matmul (huge, values, &error), SHAPE, "cannot be multiplied");
  assert_fails (gt_matmul (one, huge, &error), SHAPE, "cannot be multiplied");
  assert_fails (gt_to_dense (huge, &error), NO_MEMORY, "to_dense");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/sparse/operators-match-dense", test_operators_match_dense);
  g_test_add_func ("/sparse/products-at-every-width", test_products_at_every_width);
  g_test_add_func ("/sparse/threads-cover-every-row", test_threads_cover_every_row);
  g_test_add_func ("/sparse/long-sums-keep-growing", test_long_sums_keep_growing);
  g_test_add_func ("/sparse/bad-parts-fail-at-once", test_bad_parts_fail_at_once);
  g_test_add_func ("/sparse/parts-are-shared-but-keep-their-sizes",
                   test_parts_are_shared_but_keep_their_sizes);
  g_test_add_func ("/sparse/changed-indices-fail-when-read", test_changed_indices_fail_when_read);
  g_test_add_func ("/sparse/coo-only-grows", test_coo_only_grows);
  g_test_add_func ("/sparse/csr-gains-and-loses-rows", test_csr_gains_and_loses_rows);
  g_test_add_func ("/sparse/sparse-outputs", test_sparse_outputs);
  g_test_add_func ("/sparse/nothing-is-made-dense-unasked", test_nothing_is_made_dense_unasked);
  return g_test_run ();
}
