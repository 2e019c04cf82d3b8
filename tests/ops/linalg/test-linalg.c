/* Each factorisation multiplies back to its operand. tests/peers compares them with NumPy's. */
#include "gtensor/base/threads.h"
#include "gtensor/ops/linalg/batch.h"
#include "tests/support/support.h"

#include <math.h>

#define ADJOINT(matrices) TRANSPOSED (DO (conj, matrices))

#ifdef GT_HAVE_LAPACK

static const GtDType dtypes[] = { GT_FLOAT32, GT_FLOAT64, GT_COMPLEX64, GT_COMPLEX128 };

static GtTensor *
random_matrices (GtSteps *steps, GtDType dtype, gint64 count, gint64 rows, gint64 columns)
{
  GtTensor *real = DO (randn, GT_INTS (count, rows, columns), gt_dtype_real_part (dtype),
                       GT_LAYOUT_STRIDED, NULL);

  /* A spectrum is as random, and complex. */
  return dtype == real->dtype ? real : DO (fft, real, -1, -1, GT_FFT_NORM_ORTHO);
}

static void
assert_near (GtSteps *steps, GtTensor *actual, GtTensor *expected)
{
  GtTensor *distance = DO (div, DO (vector_norm, DO (sub, actual, expected), GT_NO_INTS, FALSE, 2),
                           DO (vector_norm, expected, GT_NO_INTS, FALSE, 2));

  g_assert_no_error (steps->first_error);
  g_assert_cmpfloat (tensor_at (distance, GT_NO_INTS, 0), <,
                     distance->dtype == GT_FLOAT32 ? 1e-4 : 1e-12);
}

static void
check_rectangles (GtDType dtype, gint64 count, gint64 rows, gint64 columns)
{
  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *a = random_matrices (steps, dtype, count, rows, columns);
  gint64 k = MIN (rows, columns);

  for (int is_full = 0; is_full < 2; is_full++)
    {
      g_autoptr (GtTensor) r = NULL;
      g_autoptr (GtTensor) values = NULL;
      g_autoptr (GtTensor) vh = NULL;
      GtTensor *q = DO (qr, a, is_full ? GT_QR_MODE_COMPLETE : GT_QR_MODE_REDUCED, &r);
      GtTensor *u = DO (svd, a, is_full, &values, &vh);

      assert_near (steps, PRODUCT (q, r), a);
      assert_near (steps, PRODUCT (ADJOINT (q), q), IDENTITY (is_full ? rows : k, dtype));
      assert_near (steps, PRODUCT (ADJOINT (u), u), IDENTITY (is_full ? rows : k, dtype));
      assert_near (steps, PRODUCT (vh, ADJOINT (vh)), IDENTITY (is_full ? columns : k, dtype));
      assert_near (
          steps,
          PRODUCT (DO (mul, DO (narrow, u, -1, 0, k), AS_ROW (values)), DO (narrow, vh, -2, 0, k)),
          a);
      assert_near (steps, DO (svdvals, a), values);
    }
  ok (gt_steps_finish (steps, MUST));
}

static void
check_squares (GtDType dtype, gint64 count, gint64 n)
{
  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *a = random_matrices (steps, dtype, count, n, n);
  GtTensor *definite =
      DO (add, DO (div, PRODUCT (a, ADJOINT (a)), NUMBER (n)), IDENTITY (n, dtype));
  GtTensor *factor = DO (cholesky, definite, FALSE);
  g_autoptr (GtTensor) vectors = NULL;
  g_autoptr (GtTensor) orthonormal = NULL;
  g_autoptr (GtTensor) logarithms = NULL;
  GtTensor *values = DO (eig, a, &vectors);
  GtTensor *real_values = DO (eigh, definite, FALSE, &orthonormal);

  assert_near (steps, PRODUCT (factor, ADJOINT (factor)), definite);
  assert_near (steps, PRODUCT (factor, DO (solve_triangular, factor, a, FALSE)), a);
  assert_near (steps, PRODUCT (definite, DO (solve, definite, a)), a);
  assert_near (steps, PRODUCT (DO (inv, definite), definite), IDENTITY (n, dtype));
  assert_near (steps, PRODUCT (a, vectors), DO (mul, vectors, AS_ROW (values)));
  assert_near (steps, PRODUCT (definite, orthonormal), DO (mul, orthonormal, AS_ROW (real_values)));
  assert_near (steps, DO (eigvalsh, definite, TRUE), real_values);
  assert_near (steps, DO (slogdet, definite, &logarithms), NUMBER (1));
  assert_near (steps, logarithms, DO (sum, DO (log, real_values), GT_INTS (-1), FALSE));
  ok (gt_steps_finish (steps, MUST));
}

/* One matrix that is large enough for LAPACK's blocked code, and a batch for our threads. */
static void
test_factors (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (dtypes); i++)
    {
      check_rectangles (dtypes[i], 1, 150, 40);
      check_rectangles (dtypes[i], 1, 40, 50);
      check_rectangles (dtypes[i], 300, 3, 5);
      check_squares (dtypes[i], 1, 80);
      check_squares (dtypes[i], 300, 4);
    }
}

static gpointer
factorize_some (gpointer index)
{
  for (int i = 0; i < 10; i++)
    {
      GtSteps *steps = &(GtSteps){ 0 };
      gint64 n = i % 2 ? 120 : 6;
      GtTensor *a = DO (add, random_matrices (steps, GT_FLOAT64, i % 2 ? 1 : 400, n, n),
                        DO (mul, IDENTITY (n, GT_FLOAT64), NUMBER (50)));

      assert_near (steps, PRODUCT (DO (inv, a), a), IDENTITY (n, GT_FLOAT64));
      gt_steps_finish (steps, NULL);
    }
  return NULL;
}

static void
test_threads (void)
{
  GThread *threads[6];

  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("factorize", factorize_some, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

static void
test_bad_matrices (void)
{
  g_autoptr (GtTensor) singular = tensor_of (GT_FLOAT32, GT_INTS (2, 2), DOUBLES (1, 2, 2, 4));
  g_autoptr (GtTensor) batch = tensor_of (GT_FLOAT64, GT_INTS (4, 1, 1), DOUBLES (1, 2, 0, 0));
  g_autoptr (GtTensor) not_finite = tensor_of (GT_FLOAT32, GT_INTS (2, 2), DOUBLES (1, 0, NAN, 1));
  g_autoptr (GtTensor) from_upper = ok (gt_eigvalsh (not_finite, TRUE, MUST));

  assert_fails (gt_inv (singular, &error), ARGUMENT, "inv: the matrix is singular");
  assert_fails (gt_inv (batch, &error), ARGUMENT,
                "at number 2 of the batch, the matrix is singular");
  assert_fails (gt_cholesky (singular, FALSE, &error), ARGUMENT, "not positive definite");
  assert_fails (gt_cholesky (not_finite, FALSE, &error), ARGUMENT, "NaN or infinity");
  assert_fails (gt_svdvals (not_finite, &error), ARGUMENT, "NaN or infinity");
  assert_fails (gt_eigvals (not_finite, &error), ARGUMENT, "NaN or infinity");
  assert_fails (gt_eigvalsh (not_finite, FALSE, &error), ARGUMENT, "NaN or infinity");
  assert_values (from_upper, DOUBLES (1, 1));
}

#else

static void
test_without_lapack (void)
{
  g_autoptr (GtTensor) matrix = tensor_range (GT_FLOAT32, GT_INTS (2, 2));

  assert_fails (gt_inv (matrix, &error), NOT_SUPPORTED, "it needs liblapack");
}

#endif

static void
test_bad_sizes (void)
{
  g_autoptr (GtTensor) vector = tensor_range (GT_FLOAT32, GT_INTS (2));
  g_autoptr (GtTensor) oblong = tensor_range (GT_FLOAT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) square = tensor_range (GT_INT32, GT_INTS (3, 3));
  g_autoptr (GtTensor) one = tensor_range (GT_FLOAT32, GT_INTS (1));
  g_autoptr (GtTensor) vast = ok (gt_expand (one, GT_INTS (20001, 20000), MUST));

  assert_fails (gt_svdvals (vector, &error), SHAPE, "[2] holds no matrices");
  assert_fails (gt_det (oblong, &error), SHAPE, "[2, 3] are not square");
  assert_fails (gt_solve (square, vector, &error), SHAPE,
                "[3, 3] do not suit right-hand sides of sizes [2]");
  assert_fails (gt_cross (oblong, vector, -1, &error), SHAPE, "do not both have 3");
  assert_fails (gt_matrix_power (square, -1, &error), DTYPE, "int32");
  assert_fails (gt_svdvals (vast, &error), NOT_SUPPORTED, "more than 400000000 elements");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  gt_set_num_threads (2);
  g_tensor_generator_reseed (g_tensor_generator_get_default (), 1);
#ifdef GT_HAVE_LAPACK
  g_test_add_func ("/linalg/factors", test_factors);
  g_test_add_func ("/linalg/threads", test_threads);
  g_test_add_func ("/linalg/bad-matrices", test_bad_matrices);
#else
  g_test_add_func ("/linalg/without-lapack", test_without_lapack);
#endif
  g_test_add_func ("/linalg/bad-sizes", test_bad_sizes);
  return g_test_run ();
}
