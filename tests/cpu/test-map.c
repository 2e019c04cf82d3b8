#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

static const GtDType dtypes[] = { GT_UINT8,   GT_INT16,   GT_INT64,   GT_FLOAT16,
                                  GT_FLOAT32, GT_FLOAT32, GT_FLOAT64, GT_COMPLEX128 };

static GtDType
random_dtype (void)
{
  return dtypes[g_test_rand_int_range (0, G_N_ELEMENTS (dtypes))];
}

/* Sizes on both sides of the widths of vectors, short rows and tiles. */
static GtShape
random_shape (gint64 max_numel)
{
  static const gint64 sizes[] = { 1, 2, 3, 8, 17, 33, 70, 300, 5000 };
  GtShape shape;

  do
    {
      shape.rank = g_test_rand_int_range (0, 5);
      for (int d = 0; d < shape.rank; d++)
        shape.sizes[d] = sizes[g_test_rand_int_range (0, G_N_ELEMENTS (sizes))];
    }
  while (gt_ints_product (gt_shape_sizes (&shape)) > max_numel);
  return shape;
}

static GtTensor *
random_operand (GtShape shape)
{
  int dropped = g_test_rand_int_range (0, 4) == 0 ? g_test_rand_int_range (0, shape.rank + 1) : 0;

  for (int d = 0; d < shape.rank; d++)
    if (g_test_rand_int_range (0, 5) == 0)
      shape.sizes[d] = 1;
  return tensor_random_strided (random_dtype (),
                                (GtInts){ shape.sizes + dropped, shape.rank - dropped });
}

static void
test_random_layouts (void)
{
  for (int round = 0; round < 600; round++)
    {
      GtShape shape = random_shape (round % 10 == 0 ? 200000 : 6000);
      g_autoptr (GtTensor) a = random_operand (shape);
      g_autoptr (GtTensor) b = random_operand (shape);

      gt_set_num_threads (1 + round % 3);
      g_autoptr (GtTensor) product = ok (gt_mul (a, b, MUST));
      GtInts sizes = gt_tensor_sizes (product);
      g_autoptr (GtTensor) out = tensor_random_strided (GT_COMPLEX64, sizes);
      GtArg result;

      ok (gt_op_invoke (&gt_op_add, (GtArg[]){ { .tensor = a }, { .tensor = b } }, out, &result,
                        MUST));
      gt_unref (result.tensor);
      for (gint64 i = 0; i < product->numel; i++)
        {
          g_assert_cmpfloat (tensor_at (product, sizes, i), ==,
                             tensor_at (a, sizes, i) * tensor_at (b, sizes, i));
          g_assert_cmpfloat (tensor_at (out, sizes, i), ==,
                             tensor_at (a, sizes, i) + tensor_at (b, sizes, i));
        }
    }
}

static void
test_random_copies (void)
{
  for (int round = 0; round < 600; round++)
    {
      GtShape shape = random_shape (round % 10 == 0 ? 200000 : 6000);
      GtInts sizes = gt_shape_sizes (&shape);
      g_autoptr (GtTensor) from = random_operand (shape);
      g_autoptr (GtTensor) to =
          tensor_random_strided (g_test_rand_bit () ? from->dtype : random_dtype (), sizes);

      gt_cpu_copy (to, from);
      for (gint64 i = 0; i < to->numel; i++)
        g_assert_cmpfloat (tensor_at (to, sizes, i), ==, tensor_at (from, sizes, i));
    }
}

static void
test_streamed_output (void)
{
  const gint64 columns = 1000003;
  g_autoptr (GtTensor) row = tensor_range (GT_FLOAT32, GT_INTS (columns));
  g_autoptr (GtTensor) column = tensor_range (GT_FLOAT32, GT_INTS (7, 1));
  g_autoptr (GtTensor) sum = ok (gt_add (row, column, MUST));
  const float *values = gt_tensor_data (sum);

  for (gint64 y = 0; y < column->numel; y++)
    for (gint64 x = 0; x < columns; x++)
      g_assert_cmpfloat (values[y * columns + x], ==, x + y);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/map/random-layouts", test_random_layouts);
  g_test_add_func ("/map/random-copies", test_random_copies);
  g_test_add_func ("/map/streamed-output", test_streamed_output);
  return g_test_run ();
}
