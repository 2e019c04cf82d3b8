#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#define TENSORS(...)                                                                               \
  ((GtTensors){ (GtTensor *[]){ __VA_ARGS__ },                                                     \
                sizeof ((GtTensor *[]){ __VA_ARGS__ }) / sizeof (GtTensor *) })

#define N_LETTERS 5
#define MAX_OPERANDS 4

static GtTensor *
repeated (GtDType dtype, gint64 value, GtInts sizes)
{
  g_autoptr (GtTensor) one = ok (gt_tensor_new (dtype, GT_NO_INTS, MUST));

  gt_cpu_fill_int (one, value);
  return ok (gt_expand (one, sizes, MUST));
}

static void
test_no_terms_give_zeros (void)
{
  g_autoptr (GtTensor) a = tensor_random (GT_FLOAT32, GT_INTS (4, 0));
  g_autoptr (GtTensor) b = tensor_random (GT_FLOAT32, GT_INTS (0, 4));
  g_autoptr (GtTensor) product = ok (gt_matmul (a, b, MUST));

  assert_sizes (product, GT_INTS (4, 4));
  assert_values (product, (double[16]){ 0 }, 16);
}

static void
assert_dot (GtDType dtype, gint64 value, gint64 length, double expected)
{
  g_autoptr (GtTensor) vector = repeated (dtype, value, GT_INTS (length));
  g_autoptr (GtTensor) product = ok (gt_matmul (vector, vector, MUST));

  g_assert_cmpint (product->dtype, ==, dtype);
  assert_values (product, &expected, 1);
}

static void
test_long_and_wrapping_sums (void)
{
  assert_dot (GT_FLOAT32, 1, 100000000, 1e8);
  assert_dot (GT_FLOAT16, 1, 4096, 4096);
  assert_dot (GT_BOOL, 1, 256, 1);
  assert_dot (GT_INT8, 100, 3, 30000 % 256);
  assert_dot (GT_INT64, ((gint64) 1 << 62) + 1, 20, 20);
}

/* Large enough for oneDNN, in each layout that it can take and some that it cannot. */
static void
test_large_float32 (void)
{
  for (int round = 0; round < 8; round++)
    {
      g_autoptr (GtTensor) a = tensor_random_strided (GT_FLOAT32, GT_INTS (256, 259));
      g_autoptr (GtTensor) b = tensor_random_strided (GT_FLOAT32, GT_INTS (259, 257));
      g_autoptr (GtTensor) product = ok (gt_matmul (a, b, MUST));

      for (gint64 i = 0; i < product->numel; i += 641)
        {
          double sum = 0;

          for (gint64 k = 0; k < 259; k++)
            sum += tensor_at (a, gt_tensor_sizes (a), i / 257 * 259 + k)
                   * tensor_at (b, gt_tensor_sizes (b), k * 257 + i % 257);
          g_assert_cmpfloat (tensor_at (product, gt_tensor_sizes (product), i), ==, sum);
        }
    }
}

/* The row-major position that @letters have, when each has its @index. */
static gint64
position_of (const char *letters, const gint64 *sizes, const gint64 *index)
{
  gint64 position = 0;

  for (; *letters != '\0'; letters++)
    position = position * sizes[*letters - 'a'] + index[*letters - 'a'];
  return position;
}

static GtShape
shape_of (const char *letters, const gint64 *sizes)
{
  GtShape shape = { .rank = 0 };

  for (; *letters != '\0'; letters++)
    shape.sizes[shape.rank++] = sizes[*letters - 'a'];
  return shape;
}

/* Visits every value of every letter. */
static void
assert_einsum (GtTensor *result, GtTensors operands, char **inputs, const char *output,
               const gint64 *sizes)
{
  g_autofree double *expected = g_new0 (double, result->numel);
  GtShape shape = shape_of (output, sizes);

  assert_sizes (result, gt_shape_sizes (&shape));
  for (gint64 i = 0; i < gt_ints_product ((GtInts){ sizes, N_LETTERS }); i++)
    {
      gint64 index[N_LETTERS];
      double product = 1;

      for (gint64 letter = 0, rest = i; letter < N_LETTERS; rest /= sizes[letter++])
        index[letter] = rest % sizes[letter];
      for (gsize t = 0; t < operands.length; t++)
        product *= tensor_at (operands.values[t], gt_tensor_sizes (operands.values[t]),
                              position_of (inputs[t], sizes, index));
      expected[position_of (output, sizes, index)] += product;
    }
  assert_values (result, expected, result->numel);
}

static void
check_random_equation (GtDType dtype)
{
  g_autoptr (GPtrArray) operands = g_ptr_array_new_with_free_func (gt_unref);
  g_autoptr (GString) output = g_string_new (NULL);
  char letters[MAX_OPERANDS][5] = { { 0 } };
  char *inputs[MAX_OPERANDS + 1] = { NULL };
  gint64 sizes[N_LETTERS];

  for (int letter = 0; letter < N_LETTERS; letter++)
    sizes[letter] = g_test_rand_int_range (1, 5);
  for (int t = 0, count = g_test_rand_int_range (1, MAX_OPERANDS + 1); t < count; t++)
    {
      inputs[t] = letters[t];
      for (int d = 0, rank = g_test_rand_int_range (0, 5); d < rank; d++)
        inputs[t][d] = (char) ('a' + g_test_rand_int_range (0, N_LETTERS));

      GtShape shape = shape_of (inputs[t], sizes);
      g_ptr_array_add (operands, tensor_random_strided (dtype, gt_shape_sizes (&shape)));
    }

  g_autofree char *left = g_strjoinv (",", inputs);
  for (int letter = 0; letter < N_LETTERS; letter++)
    if (strchr (left, 'a' + letter) == NULL)
      sizes[letter] = 1;
    else if (g_test_rand_bit ())
      g_string_insert_c (output, g_test_rand_bit () ? 0 : -1, (char) ('a' + letter));

  g_autofree char *equation = g_strconcat (left, "->", output->str, NULL);
  GtTensors tensors = { (GtTensor **) operands->pdata, operands->len };
  g_autoptr (GtTensor) result = ok (gt_einsum (equation, tensors, MUST));
  assert_einsum (result, tensors, inputs, output->str, sizes);
}

static void
test_random_equations (void)
{
  for (int round = 0; round < 600; round++)
    check_random_equation (round % 2 ? GT_INT32 : GT_FLOAT32);
}

/* From left to right, the first product would have 2^40 elements. */
static void
test_order_keeps_products_small (void)
{
  g_autoptr (GtTensor) x = repeated (GT_INT64, 1, GT_INTS (1 << 20));
  g_autoptr (GtTensor) result = ok (gt_einsum ("i,j,i,j", TENSORS (x, x, x, x), MUST));

  assert_values (result, DOUBLES (0x1p40));
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) number = tensor_random (GT_FLOAT32, GT_NO_INTS);
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (2, 3));
  g_autoptr (GtTensor) two = tensor_random (GT_FLOAT32, GT_INTS (2, 3, 3));
  g_autoptr (GtTensor) three = tensor_random (GT_FLOAT32, GT_INTS (3, 3, 3));
  g_autoptr (GtTensor) deep = tensor_random (GT_FLOAT32, GT_INTS (2, 2, 2, 2, 2, 2, 2, 2, 2));

  assert_fails (gt_matmul (x, x, &error), SHAPE, "[2, 3] and [2, 3]");
  assert_fails (gt_matmul (number, x, &error), SHAPE, "[] and [2, 3]");
  assert_fails (gt_matmul (two, three, &error), SHAPE, "[2, 3, 3] and [3, 3, 3]");
  assert_fails (gt_outer (x, x, &error), SHAPE, "two vectors");
  assert_fails (gt_vecdot (x, three, 0, &error), SHAPE, "differs");
  assert_fails (gt_vecdot (x, three, -1, &error), SHAPE, "broadcast");
  assert_fails (gt_vecdot (number, x, -1, &error), INDEX, "-1");
  assert_fails (gt_tensordot (x, x, GT_INTS (0), GT_NO_INTS, &error), ARGUMENT, "in number");
  assert_fails (gt_tensordot (x, x, GT_INTS (0), GT_INTS (1), &error), SHAPE, "differs");
  assert_fails (gt_tensordot (x, x, GT_INTS (0, 0), GT_INTS (0, 1), &error), ARGUMENT, "twice");
  assert_fails (gt_tensordot (deep, deep, GT_NO_INTS, GT_NO_INTS, &error), SHAPE, "rank 18");

  assert_fails (gt_einsum ("i.j", TENSORS (x), &error), ARGUMENT, "from “.j” on");
  assert_fails (gt_einsum ("...i...", TENSORS (x), &error), ARGUMENT, "from “...” on");
  assert_fails (gt_einsum ("ij->i,j", TENSORS (x), &error), ARGUMENT, "from “,j” on");
  assert_fails (gt_einsum ("ij,jk", TENSORS (x), &error), ARGUMENT, "not for 1");
  assert_fails (gt_einsum ("ij", TENSORS (x, x), &error), ARGUMENT, "not for 2");
  assert_fails (gt_einsum ("", (GtTensors){ NULL, 0 }, &error), ARGUMENT, "missing");
  assert_fails (gt_einsum ("ij->k", TENSORS (x), &error), ARGUMENT, "“k”");
  assert_fails (gt_einsum ("ij->jj", TENSORS (x), &error), ARGUMENT, "“j”");
  assert_fails (gt_einsum ("i", TENSORS (x), &error), SHAPE, "1 letters");
  assert_fails (gt_einsum ("ii", TENSORS (x), &error), SHAPE, "unequal");
  assert_fails (gt_einsum ("ij,jk", TENSORS (x, x), &error), SHAPE, "along “j”");
  assert_fails (gt_einsum ("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ", TENSORS (x), &error), SHAPE,
                "limit");
  assert_fails (gt_einsum ("abcdefghi,jklmnopqr", TENSORS (deep, deep), &error), SHAPE, "limit");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/product/no-terms-give-zeros", test_no_terms_give_zeros);
  g_test_add_func ("/product/long-and-wrapping-sums", test_long_and_wrapping_sums);
  g_test_add_func ("/product/large-float32", test_large_float32);
  g_test_add_func ("/product/random-equations", test_random_equations);
  g_test_add_func ("/product/order-keeps-products-small", test_order_keeps_products_small);
  g_test_add_func ("/product/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
