#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#define RANDOM(low, high) ((gint64) g_test_rand_int_range (low, (high) + 1))

typedef struct
{
  int rank;
  gboolean is_transposed;
  gint64 batch, groups;
  /* Per group. */
  gint64 inputs, outputs;
  gint64 sizes[3], kernel[3], stride[3], padding[3], dilation[3], output_padding[3];
} Problem;

static GtTensor *
random_operand (GtDType dtype, gint64 first, gint64 second, const gint64 *rest, int rank)
{
  gint64 sizes[] = { first, second, rest[0], rest[1], rest[2] };

  return tensor_random_strided (dtype, (GtInts){ sizes, rank + 2 });
}

static GtTensor *
convolve (const Problem *p, GtTensor *input, GtTensor *weight, GtTensor *bias)
{
  GtInts stride = { p->stride, p->rank };
  GtInts padding = { p->padding, p->rank };
  GtInts dilation = { p->dilation, p->rank };

  if (!p->is_transposed)
    return ok ((p->rank == 1 ? gt_conv1d
                : p->rank == 2
                    ? gt_conv2d
                    : gt_conv3d) (input, weight, bias, stride, padding, dilation, p->groups, MUST));
  return ok ((p->rank == 1   ? gt_conv_transpose1d
              : p->rank == 2 ? gt_conv_transpose2d
                             : gt_conv_transpose3d) (input, weight, bias, stride, padding,
                                                     (GtInts){ p->output_padding, p->rank },
                                                     p->groups, dilation, MUST));
}

/* The pixel of @image under a tap of the window at a place of @grid, or -1 in the padding. */
static gint64
pixel_under (const Problem *p, const GtTensor *image, const GtTensor *grid, gint64 place,
             gint64 tap)
{
  gint64 pixel = 0;
  gint64 stride = 1;

  for (int d = p->rank - 1; d >= 0; d--)
    {
      gint64 at = place % grid->sizes[d + 2] * p->stride[d] + tap % p->kernel[d] * p->dilation[d]
                  - p->padding[d];

      if (at < 0 || at >= image->sizes[d + 2])
        return -1;
      pixel += at * stride;
      stride *= image->sizes[d + 2];
      place /= grid->sizes[d + 2];
      tap /= p->kernel[d];
    }
  return pixel;
}

/* By the definition, on contiguous doubles. */
static void
add_products (const Problem *p, GtTensor *output, GtTensor *input, GtTensor *weight)
{
  GtTensor *image = p->is_transposed ? output : input;
  GtTensor *grid = p->is_transposed ? input : output;
  double *pixels = gt_tensor_data (image), *places = gt_tensor_data (grid);
  const double *weights = gt_tensor_data (weight);
  gint64 n_filters = weight->sizes[0], depth = weight->sizes[1];
  gint64 n_taps = weight->numel / n_filters / depth;
  gint64 n_places = grid->numel / p->batch / n_filters;
  gint64 n_pixels = image->numel / p->batch / image->sizes[1];

  for (gint64 i = 0; i < n_places * n_taps; i++)
    {
      gint64 pixel = pixel_under (p, image, grid, i / n_taps, i % n_taps);

      for (gint64 plane = 0; pixel >= 0 && plane < p->batch * n_filters; plane++)
        for (gint64 channel = 0; channel < depth; channel++)
          {
            double *a =
                &pixels[(plane / (n_filters / p->groups) * depth + channel) * n_pixels + pixel];
            double *b = &places[plane * n_places + i / n_taps];
            double factor = weights[(plane % n_filters * depth + channel) * n_taps + i % n_taps];

            *(p->is_transposed ? a : b) += factor * *(p->is_transposed ? b : a);
          }
    }
}

static void
check_convolution (const Problem *p, GtDType dtype)
{
  gint64 n_inputs = p->groups * p->inputs, n_outputs = p->groups * p->outputs;
  g_autoptr (GtTensor) input = random_operand (dtype, p->batch, n_inputs, p->sizes, p->rank);
  g_autoptr (GtTensor) weight =
      random_operand (dtype, p->is_transposed ? n_inputs : n_outputs,
                      p->is_transposed ? p->outputs : p->inputs, p->kernel, p->rank);
  g_autoptr (GtTensor) bias =
      g_test_rand_bit () ? tensor_random_strided (dtype, GT_INTS (n_outputs)) : NULL;
  g_autoptr (GtTensor) result = convolve (p, input, weight, bias);
  g_autoptr (GtTensor) expected = ok (gt_tensor_new (GT_FLOAT64, gt_tensor_sizes (result), MUST));
  double *values = gt_tensor_data (expected);

  for (gint64 i = 0; i < result->numel; i++)
    values[i] = bias == NULL ? 0
                             : tensor_at (bias, GT_INTS (n_outputs),
                                          i / (result->numel / p->batch / n_outputs));
  gt_replace (&input, ok (gt_cpu_clone (input, GT_FLOAT64, MUST)));
  gt_replace (&weight, ok (gt_cpu_clone (weight, GT_FLOAT64, MUST)));
  add_products (p, expected, input, weight);
  g_assert_cmpint (result->dtype, ==, dtype);
  assert_values (result, values, result->numel);
}

static Problem
random_problem (void)
{
  static const gint64 channels[] = { 1, 1, 1, 2, 3, 8, 17 };
  Problem p = { (int) RANDOM (1, 3), g_test_rand_bit (),      RANDOM (1, 2),
                RANDOM (1, 3),       channels[RANDOM (0, 6)], channels[RANDOM (0, 6)] };

  for (int d = 0; d < p.rank; d++)
    {
      p.kernel[d] = RANDOM (1, 3);
      p.stride[d] = RANDOM (1, 3);
      p.dilation[d] = g_test_rand_bit () ? 1 : RANDOM (1, 3);
      p.padding[d] = g_test_rand_bit () ? 0 : RANDOM (0, 2);
      p.output_padding[d] = RANDOM (0, MAX (p.stride[d], p.dilation[d]) - 1);

      /* The smallest size that gives a result. */
      gint64 excess = (p.kernel[d] - 1) * p.dilation[d] - 2 * p.padding[d];
      p.sizes[d] = 1 + MAX (p.is_transposed ? -excess : excess, 0) + RANDOM (0, 9 / p.rank);
    }
  return p;
}

static void
test_random_convolutions (void)
{
  for (int round = 0; round < 400; round++)
    {
      Problem problem = random_problem ();

      check_convolution (&problem, round % 2 ? GT_FLOAT64 : GT_FLOAT32);
    }
}

/* Several boxes, matrices of channels and threads, and more taps than a matrix has rows. */
static void
test_large_convolutions (void)
{
  static const Problem problems[] = {
    { 2, FALSE, 1, 1, 40, 9, { 19, 23 }, { 3, 3 }, { 1, 1 }, { 1, 1 }, { 1, 1 } },
    { 2, FALSE, 1, 1, 300, 7, { 17, 18 }, { 1, 1 }, { 1, 1 }, { 0, 0 }, { 1, 1 } },
    { 2, FALSE, 1, 7, 1, 1, { 50, 60 }, { 3, 3 }, { 1, 1 }, { 1, 1 }, { 1, 1 } },
    { 1, FALSE, 1, 3, 1, 1, { 5000 }, { 4 }, { 2 }, { 3 }, { 1 } },
    { 1, FALSE, 1, 1, 2, 3, { 900 }, { 300 }, { 1 }, { 9 }, { 2 } },
  };

  for (gsize i = 0; i < 4 * G_N_ELEMENTS (problems); i++)
    {
      Problem problem = problems[i / 4];

      problem.is_transposed = i % 4 >= 2;
      gt_set_num_threads ((int) RANDOM (1, 3));
      check_convolution (&problem, i % 2 ? GT_FLOAT64 : GT_FLOAT32);
    }
  gt_set_num_threads (0);
}

static void
test_linear (void)
{
  for (int round = 0; round < 60; round++)
    {
      GtDType dtype = round % 2 ? GT_FLOAT64 : GT_FLOAT32;
      gint64 n_inputs = RANDOM (0, 40), n_outputs = RANDOM (0, 20);
      gint64 sizes[] = { RANDOM (1, 3), RANDOM (0, 9), n_inputs };
      GtInts shape = { sizes + round % 3, 3 - round % 3 };
      g_autoptr (GtTensor) input = tensor_random_strided (dtype, shape);
      g_autoptr (GtTensor) weight = tensor_random_strided (dtype, GT_INTS (n_outputs, n_inputs));
      g_autoptr (GtTensor) bias = tensor_random_strided (dtype, GT_INTS (n_outputs));
      g_autoptr (GtTensor) result = ok (gt_linear (input, weight, bias, MUST));

      for (gint64 i = 0; i < result->numel; i++)
        {
          double sum = tensor_at (bias, GT_INTS (n_outputs), i);

          for (gint64 k = 0; k < n_inputs; k++)
            sum += tensor_at (input, shape, i / n_outputs * n_inputs + k)
                   * tensor_at (weight, gt_tensor_sizes (weight), i * n_inputs + k);
          g_assert_cmpfloat (tensor_at (result, gt_tensor_sizes (result), i), ==, sum);
        }
    }
}

static void
test_bad_arguments (void)
{
  g_autoptr (GtTensor) x = tensor_random (GT_FLOAT32, GT_INTS (1, 2, 4));
  g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (2, 3, 3));
  g_autoptr (GtTensor) flat = tensor_random (GT_FLOAT32, GT_INTS (2, 2, 0));
  g_autoptr (GtTensor) bias = tensor_random (GT_FLOAT32, GT_INTS (2));
  g_autoptr (GtTensor) integers = tensor_random (GT_INT32, GT_INTS (2, 2, 2));
  g_autoptr (GtTensor) point = tensor_random (GT_FLOAT32, GT_INTS (1, 2, 1));
  g_autoptr (GtTensor) vast = ok (gt_expand (point, GT_INTS (1, 2, (gint64) 1 << 55), MUST));
  GtInts none = GT_NO_INTS;

  assert_fails (gt_conv1d (x, weight, NULL, none, none, none, 1, &error), SHAPE, "channels");
  assert_fails (gt_conv1d (x, flat, NULL, none, none, none, 1, &error), ARGUMENT, "kernel");
  assert_fails (gt_conv3d (x, weight, NULL, none, none, none, 1, &error), SHAPE, "5 dimensions");
  assert_fails (gt_conv1d (integers, integers, NULL, none, none, none, 1, &error), DTYPE, "int32");
  assert_fails (gt_conv1d (vast, point, NULL, none, none, none, 1, &error), NO_MEMORY, "conv1d");

#define TRANSPOSED(input, ...) gt_conv_transpose1d (input, weight, __VA_ARGS__, none, &error)
  assert_fails (TRANSPOSED (x, NULL, GT_INTS (0), none, none, 1), ARGUMENT, "stride");
  assert_fails (TRANSPOSED (x, NULL, none, none, none, 0), ARGUMENT, "groups");
  assert_fails (TRANSPOSED (x, NULL, none, none, none, G_MAXINT64), SHAPE, "channels");
  assert_fails (TRANSPOSED (x, NULL, none, none, GT_INTS (1), 1), ARGUMENT, "output_padding");
  assert_fails (TRANSPOSED (x, NULL, none, GT_INTS (3), none, 1), SHAPE, "no result");
  assert_fails (TRANSPOSED (vast, NULL, GT_INTS (30000), none, none, 1), SHAPE, "no result");
  assert_fails (TRANSPOSED (x, bias, none, none, none, 1), SHAPE, "[3]");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/layer/random-convolutions", test_random_convolutions);
  g_test_add_func ("/layer/large-convolutions", test_large_convolutions);
  g_test_add_func ("/layer/linear", test_linear);
  g_test_add_func ("/layer/bad-arguments", test_bad_arguments);
  return g_test_run ();
}
