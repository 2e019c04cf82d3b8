#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/matmul.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <complex.h>

static const GtDType dtypes[] = { GT_INT32,   GT_INT64,     GT_FLOAT32,
                                  GT_FLOAT64, GT_COMPLEX64, GT_COMPLEX128 };

#define PICK(array) ((array)[g_test_rand_int_range (0, G_N_ELEMENTS (array))])

/* Whole numbers, in both parts of a complex one, so that every order of adding is exact. */
static GtTensor *
random_operand (GtDType dtype, GtInts sizes)
{
  if (g_test_rand_int_range (0, 6) == 0)
    return tensor_random_strided (GT_UINT8, sizes);

  GtTensor *tensor = tensor_random_strided (dtype, sizes);
  GtDType part = gt_dtype_real_part (dtype);
  if (part != dtype)
    {
      g_autoptr (GtTensor) parts =
          tensor_random (part, GT_INTS ((gint64) tensor->storage->n_bytes / gt_dtype_size (part)));

      memcpy (tensor->storage->data, gt_tensor_data (parts), gt_tensor_n_bytes (parts));
    }
  return tensor;
}

static GtTensor *
widen (GtTensor *tensor)
{
  return ok (gt_cpu_clone (tensor, GT_COMPLEX128, MUST));
}

static void
check_operands (GtDType dtype, GtTensor *left, GtTensor *right)
{
  gint64 batch = left->sizes[0], m = left->sizes[1], k = left->sizes[2];
  gint64 b_batch = right->sizes[0], n = right->sizes[2];
  g_autoptr (GtTensor) a = gt_ref (left);
  g_autoptr (GtTensor) b = gt_ref (right);
  g_autoptr (GtTensor) c = tensor_random (dtype, GT_INTS (batch, m, n));
  g_autoptr (GtTensor) before = widen (c);
  GtMatmul matmul;

  gt_matmul_init (&matmul, c, a, b);
  matmul.first.accumulates = g_test_rand_bit ();
  ok (gt_matmul_run (&matmul, MUST));

  gt_replace (&a, widen (a));
  gt_replace (&b, widen (b));
  gt_replace (&c, widen (c));
  for (gint64 i = 0; i < c->numel; i++)
    {
      const double complex *row = (double complex *) gt_tensor_data (a) + i / n * k;
      const double complex *column =
          (double complex *) gt_tensor_data (b) + i / (m * n) % b_batch * k * n + i % n;
      double complex sum =
          matmul.first.accumulates ? ((double complex *) gt_tensor_data (before))[i] : 0;

      for (gint64 term = 0; term < k; term++)
        sum += row[term] * column[term * n];
      if (((double complex *) gt_tensor_data (c))[i] != sum)
        g_error ("element %" PRId64 " of %s is wrong for sizes %s", i, gt_dtype_name (dtype),
                 GT_TEXT (GT_INTS (batch, m, n, k)));
    }
}

static void
check_product (GtDType dtype, gint64 batch, gint64 m, gint64 n, gint64 k)
{
  gint64 b_batch = g_test_rand_bit () ? batch : 1;
  g_autoptr (GtTensor) a = random_operand (dtype, GT_INTS (batch, m, k));
  g_autoptr (GtTensor) b = random_operand (dtype, GT_INTS (b_batch, k, n));

  check_operands (dtype, a, b);
}

static void
test_small (void)
{
  static const gint64 sizes[] = { 1, 1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 17, 24, 33, 70 };

  for (int round = 0; round < 900; round++)
    check_product (PICK (dtypes), g_test_rand_int_range (1, 4), PICK (sizes), PICK (sizes),
                   PICK (sizes));
}

/* Sizes past each block of the algorithm: batch, m, n and k. */
static void
test_blocks (void)
{
  static const gint64 sizes[][4] = {
    { 1, 50, 290, 260 }, { 1, 31, 70, 512 }, { 1, 2, 700, 90 },  { 1, 700, 1, 90 },
    { 1, 27, 3, 2100 },  { 1, 2, 3, 33000 }, { 1, 1, 1, 50000 }, { 3, 60, 40, 50 },
    { 900, 2, 2, 3 },    { 1, 9, 9000, 8 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    for (gsize d = 0; d < G_N_ELEMENTS (dtypes); d++)
      {
        gt_set_num_threads (g_test_rand_int_range (1, 5));
        check_product (dtypes[d], sizes[i][0], sizes[i][1], sizes[i][2], sizes[i][3]);
      }
  gt_set_num_threads (0);
}

/* The matrix has contiguous rows or columns, and is on either side. */
static void
test_vector_by_halves (void)
{
  static const gint64 sizes[][2] = {
    { 64, 64 }, { 70, 131 }, { 9, 16500 }, { 16500, 9 }, { 300, 65 }
  };

  for (gsize round = 0; round < 8 * G_N_ELEMENTS (sizes); round++)
    {
      gint64 rows = sizes[round / 8][0], columns = sizes[round / 8][1];
      GtDType dtype = round & 1 ? GT_FLOAT16 : GT_BFLOAT16;
      g_autoptr (GtTensor) matrix = tensor_random (dtype, GT_INTS (1, rows, columns));

      if (round & 2)
        gt_replace (&matrix, ok (gt_transpose (matrix, 1, 2, MUST)));
      g_autoptr (GtTensor) vector = random_operand (g_test_rand_bit () ? dtype : GT_FLOAT32,
                                                    round & 4 ? GT_INTS (1, 1, matrix->sizes[1])
                                                              : GT_INTS (1, matrix->sizes[2], 1));
      check_operands (GT_FLOAT32, round & 4 ? vector : matrix, round & 4 ? matrix : vector);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/matmul/small", test_small);
  g_test_add_func ("/matmul/blocks", test_blocks);
  g_test_add_func ("/matmul/vector-by-halves", test_vector_by_halves);
  return g_test_run ();
}
