/* Each way to store weights: its size, its round trip, and its values at the edges. */
#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/copy.h"
#include "tests/support/support.h"

#define between(low, high) g_test_rand_int_range (low, (high) + 1)

static GtPackedWeights *
pack (GtTensor *weight, gint64 groups)
{
  g_autoptr (GtTensor) scale = tensor_of (GT_FLOAT32, GT_INTS (1), DOUBLES (1));

  return ok (gt_dtype_category (weight->dtype) == GT_CATEGORY_FLOAT
                 ? gt_packed_weights_new (weight, groups, NULL, MUST)
                 : gt_packed_weights_new_quantized (weight, 1, FALSE, scale, NULL, NULL, MUST));
}

static void
test_round_trip (void)
{
  const GtDType dtypes[] = { GT_FLOAT32, GT_FLOAT16, GT_BFLOAT16 };

  for (int round = 0; round < 200; round++)
    {
      GtDType dtype = dtypes[round % G_N_ELEMENTS (dtypes)];
      gboolean has_window = between (0, 1);
      gint64 groups = has_window ? between (1, 20) : 1, most = between (0, 2) ? 40 : 1;
      GtInts sizes = GT_INTS (groups * between (1, most), between (1, most), between (1, 3));

      sizes.length -= !has_window;
      g_autoptr (GtTensor) weight = tensor_random_strided (dtype, sizes);
      g_autoptr (GtTensor) copy = tensor_random_strided (dtype, sizes);
      g_autoptr (GtPackedWeights) packed = pack (weight, groups);

      gt_packed_weights_unpack (packed, copy);
      for (gint64 i = 0; i < weight->numel; i++)
        g_assert_cmpfloat (tensor_at (copy, sizes, i), ==, tensor_at (weight, sizes, i));
    }
}

static void
test_weights_keep_their_size (void)
{
  const GtDType dtypes[] = { GT_FLOAT32, GT_FLOAT16, GT_BFLOAT16, GT_INT8 };

  for (gsize i = 0; i < G_N_ELEMENTS (dtypes); i++)
    {
      g_autoptr (GtTensor) weight = tensor_random (dtypes[i], GT_INTS (64, 40));
      g_autoptr (GtPackedWeights) packed = pack (weight, 1);
      gboolean converts = gt_isa_base () != GT_ISA_BASELINE GT_IF_ARM (|| TRUE);
      GtDType kept = dtypes[i] == GT_FLOAT16 && !converts ? GT_FLOAT32 : dtypes[i];

      g_assert_cmpint (packed->total_panels * packed->panel_bytes, ==,
                       weight->numel * gt_dtype_size (kept));
    }
}

/* One term of each sum is @factor × @weight, and the rest are 0. */
static void
check_single_product (GtDType dtype, double factor, double weight)
{
  const gint64 row_counts[] = { 1, 5, 100 };
  g_autoptr (GtTensor) weights = tensor_random (GT_FLOAT32, GT_INTS (130, 6));

  gt_cpu_fill_int (weights, 0);
  for (gint64 i = 0; i < weights->sizes[0]; i++)
    ((float *) gt_tensor_data (weights))[6 * i + 3] = (float) weight;
  gt_replace (&weights, ok (gt_cpu_clone (weights, dtype, MUST)));
  g_autoptr (GtPackedWeights) packed = pack (weights, 1);

  for (gsize r = 0; r < G_N_ELEMENTS (row_counts); r++)
    {
      g_autoptr (GtTensor) rows = tensor_random (GT_FLOAT32, GT_INTS (row_counts[r], 6));

      for (gint64 i = 0; i < row_counts[r]; i++)
        ((float *) gt_tensor_data (rows))[6 * i + 3] = (float) factor;
      gt_replace (&rows, ok (gt_cpu_clone (rows, dtype, MUST)));
      g_autoptr (GtTensor) output =
          ok (gt_layer_multiply (&(GtLayer){ packed, .activation = GT_NO_ACTIVATION }, rows, MUST));

      for (gint64 i = 0; i < output->numel; i++)
        {
          double value = ((float *) gt_tensor_data (output))[i];

          g_assert_true (isnan (factor * weight) ? isnan (value) : value == factor * weight);
        }
    }
}

static void
test_special_values (void)
{
  check_single_product (GT_FLOAT16, 3, -0x1p-24);
  check_single_product (GT_FLOAT16, 65504, 65504);
  /* The dot-product instruction would take these subnormal numbers for 0. */
  check_single_product (GT_BFLOAT16, 0x1p100, -0x1p-130);
  check_single_product (GT_BFLOAT16, 0x1p-130, 0x1p100);
  for (GtDType dtype = GT_FLOAT16; dtype <= GT_BFLOAT16; dtype++)
    {
      check_single_product (dtype, 2, -INFINITY);
      check_single_product (dtype, 0, INFINITY);
      check_single_product (dtype, 2, NAN);
    }
}

static void
test_narrowing_is_exact (void)
{
  const float held[] = { 0, 1 + 0x1p-10F, -65504, 0x1p-14F, -0x3p-24F, 0x7ffp-24F };
  const float wider[] = { 1 + 0x1p-11F, 65536, 0x1p-25F, -0x3p-25F, 0x7ffp-25F, 0x1p-140F, NAN };

  g_assert_true (gt_floats_fit_float16 (held, G_N_ELEMENTS (held)));
  for (gsize i = 0; i < G_N_ELEMENTS (wider); i++)
    g_assert_false (gt_floats_fit_float16 (&wider[i], 1));
}

/* One scale for all rows would round the small one to nothing. */
static void
test_each_row_has_its_scale (void)
{
  g_autoptr (GtTensor) weight = tensor_of (GT_FLOAT32, GT_INTS (2, 2), DOUBLES (1, -0.5, 0, 0));
  g_autoptr (GtTensor) rows =
      tensor_of (GT_FLOAT32, GT_INTS (2, 2), DOUBLES (1e3, 1e3, -1e-3, 4e-3));
  g_autoptr (GtTensor) scales = NULL;
  g_autoptr (GtTensor) levels = ok (gt_quantize_weights (weight, &scales, MUST));
  g_autoptr (GtPackedWeights) packed =
      ok (gt_packed_weights_new_quantized (levels, 1, FALSE, scales, NULL, NULL, MUST));
  g_autoptr (GtTensor) output = ok (gt_layer_multiply (
      &(GtLayer){ packed, .activation = GT_NO_ACTIVATION, .quantizes_each_row = TRUE }, rows,
      MUST));
  const float *found = gt_tensor_data (output), expected[] = { 500, 0, -3e-3F, 0 };

  for (int i = 0; i < 4; i++)
    g_assert_cmpfloat (fabsf (found[i] - expected[i]), <=, 0.01F * fabsf (expected[i]));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/weight-formats/round-trip", test_round_trip);
  g_test_add_func ("/weight-formats/weights-keep-their-size", test_weights_keep_their_size);
  g_test_add_func ("/weight-formats/special-values", test_special_values);
  g_test_add_func ("/weight-formats/narrowing-is-exact", test_narrowing_is_exact);
  g_test_add_func ("/weight-formats/each-row-has-its-scale", test_each_row_has_its_scale);
  return g_test_run ();
}
