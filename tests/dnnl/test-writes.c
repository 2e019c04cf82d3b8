/* Writes to oneDNN tensors, and writes to weights that the library cannot see. */
#include "gtensor/dnnl/backend.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#define CHANNELS 16

/* Each output channel is the sum of its weights. */
static GtTensor *
convolve_ones (GtTensor *weight)
{
  g_autoptr (GtTensor) ones =
      ok (gt_ones (GT_INTS (1, CHANNELS, 2, 2), GT_FLOAT32, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) input = ok (gt_to_dnnl (ones, MUST));

  return ok (gt_conv2d (input, weight, NULL, GT_NO_INTS, GT_NO_INTS, GT_NO_INTS, 1, MUST));
}

static void
assert_all (GtTensor *tensor, double expected)
{
  g_autoptr (GtTensor) dense = ok (gt_to_dense (tensor, MUST));

  for (gint64 i = 0; i < dense->numel; i++)
    g_assert_cmpfloat (tensor_at (dense, gt_tensor_sizes (dense), i), ==, expected);
}

static void
test_blocked_tensor_takes_zero_and_scalars (void)
{
  for (gint64 channels = 3; channels <= 17; channels += 14)
    {
      g_autoptr (GtTensor) weight = tensor_random (GT_FLOAT32, GT_INTS (channels, CHANNELS, 1, 1));
      g_autoptr (GtTensor) blocked = convolve_ones (weight);
      g_autoptr (GtTensor) twin = gt_tensor_detach (blocked);
      g_autoptr (GtTensor) five = ok (gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 5 }, MUST));

      g_assert_true (gt_dnnl_is_tensor (blocked));
      gt_unref (ok (gt_zero (blocked, MUST)));
      assert_all (twin, 0);

      g_autoptr (GtTensor) sum = ok (gt_add (blocked, five, MUST));
      assert_all (sum, 5);
      gt_unref (ok (gt_fill (blocked, five, MUST)));
      assert_all (twin, 5);
    }
}

static void
assert_weights_are (GtTensor *weight, double value)
{
  g_autoptr (GtTensor) output = convolve_ones (weight);

  assert_all (output, value * CHANNELS);
}

static void
write_unseen (gconstpointer data, float value)
{
  for (int i = 0; i < CHANNELS * CHANNELS; i++)
    ((float *) data)[i] = value;
}

static void
test_exported_weights_are_never_stale (void)
{
  g_autoptr (GtTensor) weight =
      ok (gt_ones (GT_INTS (CHANNELS, CHANNELS, 1, 1), GT_FLOAT32, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GTensor) wrapper = gt_tensor_wrap (gt_ref (weight));

  assert_weights_are (weight, 1);
  GBytes *bytes = ok (g_tensor_export_bytes (wrapper, NULL, MUST));
  write_unseen (g_bytes_get_data (bytes, NULL), 2);
  g_bytes_unref (bytes);
  assert_weights_are (weight, 2);

  bytes = ok (g_tensor_export_bytes (wrapper, NULL, MUST));
  for (int value = 3; value <= 4; value++)
    {
      write_unseen (g_bytes_get_data (bytes, NULL), value);
      assert_weights_are (weight, value);
      g_assert_true (weight->storage->derived == NULL);
    }
  g_bytes_unref (bytes);
}

static void
test_borrowed_weights_are_never_stale (void)
{
  float memory[CHANNELS * CHANNELS];
  g_autoptr (GTensor) wrapper = ok (g_tensor_new_from_memory (
      memory, LIST (CHANNELS, CHANNELS, 1, 1), G_TENSOR_DTYPE_FLOAT32, NULL, NULL, MUST));
  g_autoptr (GtTensor) weight = gt_tensor_unwrap (wrapper);

  for (int value = 1; value <= 2; value++)
    {
      write_unseen (memory, value);
      assert_weights_are (weight, value);
    }
}

static void
test_weights_as_output_are_never_stale (void)
{
  g_autoptr (GtTensor) weight =
      ok (gt_ones (GT_INTS (CHANNELS, CHANNELS, 1, 1), GT_FLOAT32, GT_LAYOUT_STRIDED, MUST));
  g_autoptr (GtTensor) input = ok (gt_to_dnnl (weight, MUST));
  GtArg args[GT_MAX_PARAMS] = { { .tensor = input }, { .tensor = weight } };
  GtArg result;

  for (int i = 2; i < gt_op_conv2d.n_params; i++)
    args[i] = gt_op_conv2d.params[i].fallback;
  ok (gt_op_invoke (&gt_op_conv2d, args, weight, &result, MUST));
  gt_unref (result.tensor);

  g_autoptr (GtTensor) output =
      ok (gt_conv2d (input, weight, NULL, GT_NO_INTS, GT_NO_INTS, GT_NO_INTS, 1, MUST));
  assert_all (output, CHANNELS * CHANNELS);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/writes/blocked-tensor-takes-zero-and-scalars",
                   test_blocked_tensor_takes_zero_and_scalars);
  g_test_add_func ("/writes/exported-weights-are-never-stale",
                   test_exported_weights_are_never_stale);
  g_test_add_func ("/writes/borrowed-weights-are-never-stale",
                   test_borrowed_weights_are_never_stale);
  g_test_add_func ("/writes/weights-as-output-are-never-stale",
                   test_weights_as_output_are_never_stale);
  return g_test_run ();
}
