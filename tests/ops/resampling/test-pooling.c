#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#define NONE GT_NO_INTS

static void
assert_result (GtTensor *taken, const GtTensor *input, const double *values, gsize n_values)
{
  g_autoptr (GtTensor) result = taken;

  g_assert_cmpint (result->kind, ==, input->kind);
  assert_values (result, values, n_values);
}

/* 0, 1, 2 and so on. */
static GtTensor *
make_range (GtInts sizes, gconstpointer uses_dnnl)
{
  g_autoptr (GtTensor) dense = tensor_range (GT_FLOAT32, sizes);

  return uses_dnnl != NULL ? ok (gt_to_dnnl (dense, MUST)) : gt_ref (dense);
}

static void
test_values (gconstpointer uses_dnnl)
{
  if (uses_dnnl != NULL)
    skip_without_dnnl ();
  g_autoptr (GtTensor) line = make_range (GT_INTS (1, 1, 5), uses_dnnl);
  g_autoptr (GtTensor) volume = make_range (GT_INTS (1, 1, 2, 2, 4), uses_dnnl);
  g_autoptr (GtTensor) empty = make_range (GT_INTS (0, 1, 5), uses_dnnl);

  assert_result (ok (gt_max_pool1d (line, GT_INTS (2), NONE, NONE, NONE, TRUE, MUST)), line,
                 DOUBLES (1, 3, 4));
  assert_result (ok (gt_max_pool1d (line, GT_INTS (1), GT_INTS (2), NONE, NONE, FALSE, MUST)), line,
                 DOUBLES (0, 2, 4));
  assert_result (ok (gt_avg_pool1d (line, GT_INTS (3), NONE, GT_INTS (1), FALSE, FALSE, MUST)),
                 line, DOUBLES (0.5, 3));
  assert_result (ok (gt_max_pool3d (volume, GT_INTS (2), NONE, NONE, NONE, FALSE, MUST)), volume,
                 DOUBLES (13, 15));
  assert_result (ok (gt_avg_pool3d (volume, GT_INTS (2), NONE, NONE, FALSE, TRUE, MUST)), volume,
                 DOUBLES (6.5, 8.5));
  assert_result (ok (gt_adaptive_avg_pool (line, GT_INTS (3), MUST)), line, DOUBLES (0.5, 2, 3.5));
  assert_result (ok (gt_adaptive_max_pool (volume, GT_INTS (2, 1, 1), MUST)), volume,
                 DOUBLES (7, 15));
  assert_result (ok (gt_adaptive_avg_pool (empty, GT_INTS (1), MUST)), empty, NULL, 0);
}

static void
test_bad_arguments (gconstpointer uses_dnnl)
{
  if (uses_dnnl != NULL)
    skip_without_dnnl ();
  g_autoptr (GtTensor) line = make_range (GT_INTS (1, 1, 5), uses_dnnl);
  g_autoptr (GtTensor) volume = make_range (GT_INTS (1, 1, 2, 2, 4), uses_dnnl);
  g_autoptr (GtTensor) flat = make_range (GT_INTS (1, 1, 0), uses_dnnl);

  assert_fails (gt_max_pool1d (line, GT_INTS (0), NONE, NONE, NONE, FALSE, &error), ARGUMENT,
                "kernel");
  assert_fails (gt_avg_pool1d (line, GT_INTS (2), GT_INTS (0), NONE, FALSE, TRUE, &error), ARGUMENT,
                "stride");
  assert_fails (gt_max_pool3d (volume, GT_INTS (1), GT_INTS (1, 0, 1), NONE, NONE, FALSE, &error),
                ARGUMENT, "stride");
  assert_fails (gt_avg_pool3d (volume, GT_INTS (1, 1, 0), NONE, NONE, FALSE, TRUE, &error),
                ARGUMENT, "kernel");
  assert_fails (gt_max_pool3d (line, GT_INTS (1), NONE, NONE, NONE, FALSE, &error), SHAPE,
                "[1, 1, 5]");
  assert_fails (gt_max_pool1d (line, GT_INTS (2), NONE, GT_INTS (1), GT_INTS (6), FALSE, &error),
                ARGUMENT, "only padding");
  assert_fails (gt_adaptive_avg_pool (volume, GT_INTS (1), &error), SHAPE, "“sizes”");
  assert_fails (gt_adaptive_avg_pool (line, NONE, &error), SHAPE, "“sizes”");
  assert_fails (gt_adaptive_max_pool (line, GT_INTS (0), &error), SHAPE, "to [0]");
  assert_fails (gt_adaptive_max_pool (flat, GT_INTS (1), &error), SHAPE, "[1, 1, 0]");
  assert_fails (gt_adaptive_max_pool (line, GT_INTS (G_MAXINT64), &error), SHAPE, "too large");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_data_func ("/pooling/values", NULL, test_values);
  g_test_add_data_func ("/pooling/dnnl/values", "dnnl", test_values);
  g_test_add_data_func ("/pooling/bad-arguments", NULL, test_bad_arguments);
  g_test_add_data_func ("/pooling/dnnl/bad-arguments", "dnnl", test_bad_arguments);
  return g_test_run ();
}
