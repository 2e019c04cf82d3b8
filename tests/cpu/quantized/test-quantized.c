/* The block formats on each instruction set. The peers suite compares them with the gguf package.
 */
#include "gtensor/base/threads.h"
#include "gtensor/cpu/quantized/formats.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <math.h>

#define between(low, high) g_test_rand_int_range (low, (high) + 1)
#define RANDOM_BYTES (-1)

static gboolean
read_memory (gpointer buffer, gsize offset, gsize n_bytes, gpointer blocks, GError **error)
{
  memcpy (buffer, (char *) blocks + offset, n_bytes);
  return TRUE;
}

/* Blocks of any bits, or of @byte throughout, but for their finite factors. */
static GtTensor *
make_weight (GtBlockType type, GtInts sizes, int byte)
{
  const GtBlockFormat *format = &gt_block_formats[type];
  gsize n_bytes = gt_ints_product (sizes) / format->length * format->n_bytes;
  g_autofree guint8 *blocks = g_malloc (n_bytes), *exported = g_malloc (n_bytes);

  for (gsize i = 0; i < n_bytes; i++)
    blocks[i] = byte != RANDOM_BYTES ? byte : g_test_rand_int ();
  for (gsize at = gt_block_factors_offset (format); at < n_bytes; at += format->n_bytes)
    gt_convert (blocks + at, GT_FLOAT16,
                (double[]){ g_test_rand_double_range (-1, 1), g_test_rand_double_range (-1, 1) },
                GT_FLOAT64, gt_block_n_factors (format));

  GtTensor *weight = ok (gt_quantized_new (type, sizes, read_memory, blocks, MUST));
  gt_quantized_export (weight, 0, sizes.values[0], exported);
  g_assert_cmpmem (exported, n_bytes, blocks, n_bytes);
  return weight;
}

/* Values that int8 holds exactly: each 32 have a scale, and each 16 of them reach its end. */
static GtTensor *
make_input (gint64 n_rows, gint64 length, int level)
{
  GtTensor *input = ok (gt_tensor_new (GT_FLOAT32, GT_INTS (n_rows, length), MUST));
  float *values = gt_tensor_data (input), scale = 1;

  for (gint64 i = 0; i < input->numel; i++)
    {
      if (i % 32 == 0)
        scale = ldexpf (1, between (-3, 0));
      values[i] = scale * (float) (level != 0 ? level : i % 16 == 5 ? -127 : between (-127, 127));
    }
  return input;
}

static void
assert_product (GtTensor *result, GtTensor *input, GtTensor *weight, GtTensor *bias)
{
  g_autoptr (GtTensor) dense = ok (gt_to_dense (weight, MUST));
  gint64 n_outputs = weight->sizes[0], length = weight->sizes[1];
  const float *weights = gt_tensor_data (dense), *values = gt_tensor_data (input);
  double largest = 0;

  assert_sizes (result, GT_INTS (input->sizes[0], n_outputs));
  for (gint64 i = 0; i < dense->numel; i++)
    largest = MAX (largest, fabsf (weights[i]));
  for (gint64 i = 0; i < result->numel; i++)
    {
      double sum = bias != NULL ? tensor_at (bias, gt_tensor_sizes (result), i) : 0;

      for (gint64 k = 0; k < length; k++)
        sum += (double) values[i / n_outputs * length + k] * weights[i % n_outputs * length + k];
      g_assert_cmpfloat_with_epsilon (((float *) gt_tensor_data (result))[i], sum,
                                      1e-5 + 2e-7 * 127 * largest * (double) length);
    }
}

static void
test_products (void)
{
  for (int round = 0; round < 12 * GT_N_BLOCK_TYPES; round++)
    {
      GtBlockType type = round % GT_N_BLOCK_TYPES;
      gint64 length = (gint64) gt_block_length (type) * between (1, 3);
      gint64 n_rows = (gint64[]){ 1, between (2, 20), 1, between (127, 131) }[round / 8 % 4];
      g_autoptr (GtTensor) weight =
          make_weight (type, GT_INTS (between (1, 70), length), RANDOM_BYTES);
      g_autoptr (GtTensor) input = make_input (n_rows, length, 0);
      g_autoptr (GtTensor) bias =
          between (0, 1) ? tensor_random_strided (GT_FLOAT16, GT_INTS (weight->sizes[0])) : NULL;
      g_autoptr (GtTensor) result = ok (gt_linear (input, weight, bias, MUST));

      assert_product (result, input, weight, bias);
    }
}

/* Where sums of 16 bits would overflow or saturate. */
static void
test_extreme_levels (void)
{
  const int bytes[] = { 0x00, 0xff, 0x80, 0x7f };

  for (GtBlockType type = 0; type < GT_N_BLOCK_TYPES; type++)
    for (int round = 0; round < 16; round++)
      {
        g_autoptr (GtTensor) weight = make_weight (type, GT_INTS (3, 256), bytes[round % 4]);
        g_autoptr (GtTensor) input = make_input (round & 4 ? 1 : 2, 256, round & 8 ? 127 : -127);
        g_autoptr (GtTensor) result = ok (gt_linear (input, weight, NULL, MUST));

        assert_product (result, input, weight, NULL);
      }
}

static void
test_several_layers (void)
{
  const GtBlockType types[] = { GT_Q5_0, GT_Q5_0, GT_Q8_0, GT_Q4_K,
                                GT_Q4_K, GT_Q4_K, GT_Q4_K, GT_Q4_K };
  g_autoptr (GPtrArray) weights = g_ptr_array_new_with_free_func (gt_unref);
  g_autoptr (GPtrArray) biases = g_ptr_array_new_with_free_func (gt_unref);

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    {
      gint64 n_outputs = between (200, 700);

      g_ptr_array_add (weights, make_weight (types[i], GT_INTS (n_outputs, 256), RANDOM_BYTES));
      g_ptr_array_add (biases, tensor_random (GT_FLOAT32, GT_INTS (n_outputs)));
    }
  gt_set_num_threads (3);
  for (gint64 n_rows = 1; n_rows < 6; n_rows += 4)
    {
      g_autoptr (GtTensor) input = make_input (n_rows, 256, 0);
      g_autoptr (GPtrArray) results =
          ok (gt_multi_linear (input, (GtTensors){ (GtTensor **) weights->pdata, weights->len },
                               (GtTensors){ (GtTensor **) biases->pdata, biases->len }, MUST));

      g_assert_cmpuint (results->len, ==, weights->len);
      for (guint i = 0; i < results->len; i++)
        assert_product (results->pdata[i], input, weights->pdata[i], biases->pdata[i]);
    }
  gt_set_num_threads (0);
}

static void
test_input_that_is_not_finite (void)
{
  for (GtBlockType type = 0; type < GT_N_BLOCK_TYPES; type++)
    {
      g_autoptr (GtTensor) weight = make_weight (type, GT_INTS (2, 256), RANDOM_BYTES);
      g_autoptr (GtTensor) input = make_input (3, 256, 0);

      ((float *) gt_tensor_data (input))[40] = NAN;
      ((float *) gt_tensor_data (input))[256 + 40] = -INFINITY;

      g_autoptr (GtTensor) result = ok (gt_linear (input, weight, NULL, MUST));
      for (int i = 0; i < 6; i++)
        g_assert_cmpint (isfinite (((float *) gt_tensor_data (result))[i]) != 0, ==, i >= 4);
    }
}

/* Uniform values that are rounded to a step have an error of step / √12. */
static void
test_rounding (void)
{
  g_autoptr (GtTensor) dense = ok (gt_tensor_new (GT_FLOAT32, GT_INTS (3, 13, 512), MUST));
  float *values = gt_tensor_data (dense);

  for (gint64 i = 0; i < dense->numel; i++)
    values[i] = i < 256 ? 0 : i < 512 ? -0.5F : (float) g_test_rand_double_range (-1, 1);
  for (GtBlockType type = 0; type < GT_N_BLOCK_TYPES; type++)
    {
      g_autoptr (GtTensor) quantized = ok (gt_quantize (dense, (GtQuantization) type, MUST));
      g_autoptr (GtTensor) rounded = ok (gt_dequantize (quantized, MUST));
      double step = 2.0 / ((1 << gt_block_formats[type].bits) - 1), squares = 0;

      for (gint64 i = 0; i < dense->numel; i++)
        {
          double error = ((float *) gt_tensor_data (rounded))[i] - values[i];

          g_assert_cmpfloat (fabs (error), <=, i < 256 ? 0 : i < 512 ? 1e-3 : 1.5 * step);
          squares += error * error;
        }
      g_assert_cmpfloat (sqrt (squares / (double) dense->numel), <, step / sqrt (12));
    }
}

static void
test_embedding (void)
{
  g_autoptr (GtTensor) ids = tensor_of (GT_INT32, GT_INTS (2, 2), DOUBLES (36, 0, -2, 17));
  g_autoptr (GtTensor) outside = tensor_of (GT_INT64, GT_INTS (1), DOUBLES (37));

  for (GtBlockType type = 0; type < GT_N_BLOCK_TYPES; type++)
    {
      g_autoptr (GtTensor) weight = make_weight (type, GT_INTS (37, 512), RANDOM_BYTES);
      g_autoptr (GtTensor) dense = ok (gt_to_dense (weight, MUST));
      g_autoptr (GtTensor) rows = ok (gt_embedding (ids, weight, MUST));
      g_autoptr (GtTensor) expected = ok (gt_embedding (ids, dense, MUST));

      assert_sizes (rows, GT_INTS (2, 2, 512));
      g_assert_cmpmem (gt_tensor_data (rows), gt_tensor_n_bytes (rows), gt_tensor_data (expected),
                       gt_tensor_n_bytes (expected));
      assert_fails (gt_embedding (outside, weight, &error), INDEX, "37");
    }
}

static void
test_refusals (void)
{
  g_autoptr (GtTensor) dense = tensor_random (GT_FLOAT32, GT_INTS (2, 256));
  g_autoptr (GtTensor) ragged = tensor_random (GT_FLOAT32, GT_INTS (2, 96));
  g_autoptr (GtTensor) weight = ok (gt_quantize (dense, GT_QUANTIZATION_Q4_K, MUST));
  const float too_large[] = { NAN, INFINITY, -9e8F };

  assert_fails (gt_quantize (ragged, GT_QUANTIZATION_Q6_K, &error), SHAPE, "that 256 divides");
  assert_fails (gt_linear (ragged, weight, NULL, &error), SHAPE, "does not match");
  assert_fails (gt_zero (weight, &error), NOT_WRITABLE, "read-only");
  for (GtBlockType type = 0; type < GT_N_BLOCK_TYPES; type++)
    for (gsize i = 0; i < G_N_ELEMENTS (too_large); i++)
      {
        ((float *) gt_tensor_data (dense))[300] = too_large[i];
        assert_fails (gt_quantize (dense, (GtQuantization) type, &error), ARGUMENT,
                      gt_block_type_name (type));
      }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/quantized/products", test_products);
  g_test_add_func ("/quantized/extreme-levels", test_extreme_levels);
  g_test_add_func ("/quantized/several-layers", test_several_layers);
  g_test_add_func ("/quantized/input-that-is-not-finite", test_input_that_is_not_finite);
  g_test_add_func ("/quantized/rounding", test_rounding);
  g_test_add_func ("/quantized/embedding", test_embedding);
  g_test_add_func ("/quantized/refusals", test_refusals);
  return g_test_run ();
}
